// CallOp: running one op at once, with no graph.

#ifndef OPFORGE_CC_CALL_H_
#define OPFORGE_CC_CALL_H_

#include <initializer_list>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "opforge/base/attr_value.h"
#include "opforge/base/text_tensor.h"
#include "opforge/cc/arguments.h"
#include "opforge/cc/library.h"
#include "opforge/cc/literal.h"
#include "opforge/cc/signature.h"

namespace opforge {

// One input argument: a tensor or a literal, or for a list argument a vector of tensors.
class Argument {
 public:
  // Takes one tensor or literal, the rows of a literal, or the tensors of a list argument. `{}`
  // leaves an optional input out.
  Argument() = default;
  template <typename T, std::enable_if_t<std::is_convertible_v<const T&, Literal>, int> = 0>
  Argument(const T& value) : values_(1, value) {}
  Argument(std::initializer_list<Literal> rows) : values_(1, Literal(rows)) {}
  Argument(const std::vector<Tensor>& list) : values_(list.begin(), list.end()) {}

  // Returns one value for each of the argument's tensors.
  const std::vector<Literal>& values() const { return values_; }

 private:
  std::vector<Literal> values_;
};

namespace detail {

inline OF_Tensor* AbiArray(std::vector<Tensor>* tensors) {
  return reinterpret_cast<OF_Tensor*>(tensors->data());
}

inline void ConvertText(std::vector<Tensor>* results) {
  for (Tensor& tensor : *results) {
    if (IsText(tensor.dtype())) tensor = ToCppForm(tensor);
  }
}

}  // namespace detail

// Runs one op on the arguments, as in:
//
//   CallOp("My", {"my op!", {3, 2}}, {}, &outputs);
//
// `outputs` gets every output tensor, in order. The op's kernel object is made for each call: to
// call one op often, use a session, or OF_NewKernel.
inline Status CallOp(std::string_view op, const detail::ListOf<Argument>& arguments,
                     const AttrList& attrs, std::vector<Tensor>* outputs) {
  detail::Signature signature = {{}, {}, attrs};
  std::vector<Tensor> inputs;
  for (const Argument& argument : arguments) {
    signature.AddArgument();
    for (const Literal& value : argument.values()) {
      OPFORGE_RETURN_IF_ERROR(value.status());
      signature.AddTensor(inputs.emplace_back(detail::ToAbiForm(value.tensor())).dtype());
    }
  }
  OPFORGE_RETURN_IF_ERROR(detail::RegisterLinkedOps());
  return Status::Adopt(detail::Guard([&] {
    const detail::KernelHandle kernel = detail::NewKernel(detail::FindOp(op).get(), signature);
    std::vector<Tensor> results(OF_KernelNode(kernel.get())->num_outputs);
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_CallKernel(kernel.get(), detail::AbiArray(&inputs),
                                                        detail::AbiArray(&results), nullptr)));
    detail::ConvertText(&results);
    *outputs = std::move(results);
    return OkStatus();
  }));
}

}  // namespace opforge

#endif  // OPFORGE_CC_CALL_H_
