// The string and resource tensors of one kernel call, in the form that C++ code reads and writes.

#ifndef OPFORGE_SDK_TEXT_ARGUMENTS_H_
#define OPFORGE_SDK_TEXT_ARGUMENTS_H_

#include "opforge/base/exception.h"
#include "opforge/base/macros.h"
#include "opforge/base/tensor.h"
#include "opforge/base/text_tensor.h"
#include "opforge/plugin_abi.h"

namespace opforge::detail {

class TextArguments {
 public:
  using Factory = TextArguments* (*)(OF_Frame*);

  // The inputs and then the outputs. Only the entries for string and resource tensors are used.
  Tensor* tensors = nullptr;

  // Makes the C++ form of an output that the host has just allocated.
  virtual OF_Status* MirrorOutput(int index) noexcept = 0;
  // Hands the outputs to the host unless the call has failed, deletes this object, and returns the
  // call's result.
  virtual OF_Status* Finish(OF_Status* failure) noexcept = 0;

 protected:
  ~TextArguments() = default;
};

// The conversion code is a third of a small op's compile time, so a plugin compiles it only if it
// asks for a view of strings somewhere. In any other plugin this factory stays null, and strings
// pass through unconverted.
OPFORGE_HIDDEN inline TextArguments::Factory new_text_arguments = nullptr;

// This class is a template only so that it is compiled only where it is used.
template <typename Text>
class TextConverter final : public TextArguments {
 public:
  OPFORGE_COLD static TextArguments* New(OF_Frame* frame) {
    auto* converter = new TextConverter(frame);
    try {
      converter->tensors = new Tensor[frame->node->num_inputs + frame->node->num_outputs];
      for (int i = 0; i < frame->node->num_inputs; ++i) {
        const Tensor& input = Tensor::FromAbi(*frame->inputs[i]);
        if (IsText(input.dtype())) converter->tensors[i] = ToCppForm(input);
      }
    } catch (...) {
      Throw(converter->Finish(CurrentException()));
    }
    return converter;
  }

  OPFORGE_COLD OF_Status* MirrorOutput(int index) noexcept override {
    return Guard([&] {
      const Tensor& made = Tensor::FromAbi(frame_->outputs[index]);
      if (IsText(made.dtype())) output(index) = Tensor(made.dtype(), made.shape());
      return OkStatus();
    });
  }

  OPFORGE_COLD OF_Status* Finish(OF_Status* failure) noexcept override {
    for (int i = 0; i < frame_->node->num_outputs && failure == nullptr; ++i) {
      if (output(i).dtype() == DT_INVALID) continue;
      failure = Guard([&] {
        return Status::Adopt(
            frame_->node->host->set_output(frame_, i, &ToAbiForm(output(i)).abi()));
      });
    }
    delete[] tensors;
    delete this;
    return failure;
  }

 private:
  explicit TextConverter(OF_Frame* frame) : frame_(frame) {}

  Tensor& output(int index) { return tensors[frame_->node->num_inputs + index]; }

  OF_Frame* frame_;
};

template <typename Text>
OPFORGE_HIDDEN inline const bool kTextConverterInstalled =
    (new_text_arguments = &TextConverter<Text>::New, true);

template <typename T>
struct OnView<T, std::enable_if_t<IsText(DataTypeToEnum<T>::value)>> {
  static void Note() { static_cast<void>(&kTextConverterInstalled<T>); }
};

}  // namespace opforge::detail

#endif  // OPFORGE_SDK_TEXT_ARGUMENTS_H_
