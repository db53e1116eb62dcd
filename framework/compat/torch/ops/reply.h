// Reply: the answer to a request from Python, with the memory of the tensors in it.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_REPLY_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_REPLY_H_

#include <map>
#include <memory>
#include <vector>

#include "framework/compat/torch/aten/call_scope.h"
#include "framework/compat/torch/ops/function.h"

namespace opforge::aten {

// The first number of a tensor in a request or a reply.
enum Location : int64_t {
  kInput,        // Then an index into the op's tensors. In a reply, it is that very tensor.
  kViewOfInput,  // Then that index, and a layout.
  kOnCpu,        // Then an index into the op's CPU results, and a layout.
  kOnGpu,        // The same for its GPU results.
  kMeta,         // Then 0, and a layout.
};
// A layout is a ScalarType, an offset in bytes, an Origin, the sizes and the strides.

// Where a result's gradient goes: nowhere, onto the tape, or straight to the input that it views.
enum Origin : int64_t { kConstant, kTape, kViewedInput };

// The type and the number of a function's results are known only after the call. So each storage
// leaves as an output of bytes, and the reply says how the results view them.
class Reply {
 public:
  // `inputs` are the handles that the function was given.
  Reply(CallScope* call, const Tensors& inputs);

  void Send(const IValue& value);

 private:
  // The outputs on one device. Storages that have no output of their own share the last one.
  struct Outputs {
    int begin = 0, end = 0;
    std::vector<at::Tensor> storages;
    std::map<const Storage*, std::pair<int64_t, int64_t>> places;  // An index and an offset.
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
