// Reply: the answer to a request from Python, with the memory of the tensors in it.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_REPLY_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_REPLY_H_

#include <map>
#include <memory>
#include <vector>

#include "framework/compat/torch/aten/call_scope.h"
#include "framework/compat/torch/ops/function.h"

namespace opforge::aten {

// A request or a reply describes a tensor as a list of numbers, of which the first is its Location.
// The comments below say which numbers follow.
enum Location : int64_t {
  kInput,        // An index into the op's input tensors. In a reply, the result is that input.
  kViewOfInput,  // An index into the op's input tensors, and a layout.
  kOnCpu,        // An index into the op's CPU results, and a layout.
  kOnGpu,        // An index into the op's GPU results, and a layout.
  kMeta,         // 0, and a layout.
};
// A layout is a ScalarType, an offset in bytes, an Origin, the sizes and the strides.

// Where a result's gradient goes: nowhere, onto the tape, or straight to the input that it views.
enum Origin : int64_t { kConstant, kTape, kViewedInput };

// The types and the number of a function's results are known only after the call. So each storage
// is returned as an output of raw bytes, and the reply says how each result views those bytes.
class Reply {
 public:
  // `inputs` are the handles that the function was given.
  Reply(CallScope* call, const Tensors& inputs);

  void Send(const IValue& value);

 private:
  // The op's outputs on one device. If there are more storages than outputs, the remaining storages
  // are packed into the last output.
  struct Outputs {
    int begin = 0, end = 0;
    std::vector<at::Tensor> storages;
    // For each storage, the index of its output and its offset in bytes there.
    std::map<const Storage*, std::pair<int64_t, int64_t>> places;
    int64_t shared_bytes = 0;
  };

  Sizes Describe(In tensor);
  void Deliver(const Outputs& outputs, at::Device device);

  CallScope* const call_;
  const Tensors& inputs_;
  Outputs outputs_[2];  // On the CPU and on the GPU.
};

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_REPLY_H_
