// The kernel objects behind eager calls of one op, and when a call releases the GIL.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_KERNELS_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_KERNELS_H_

#include <memory>
#include <vector>

#include "client/python/native/arrays.h"
#include "client/python/native/function_signature.h"

namespace opforge::python {

// Releasing the GIL costs as much as a small kernel, and far more if another thread takes it. So a
// call keeps the GIL if its inputs are small and the kernel has recently been timed as quick.
class EagerKernel {
 public:
  // A kernel that `may_wait`, perhaps for another thread, always releases the GIL.
  EagerKernel(OF_Kernel* kernel, bool may_wait)
      : kernel_(kernel), node_(OF_KernelNode(kernel)), may_wait_(may_wait) {}

  const OF_Kernel* handle() const { return kernel_.get(); }
  const OF_Node& node() const { return *node_; }
  void Call(TensorArray* inputs, TensorArray* outputs, const OF_CallOptions* options = nullptr);

 private:
  detail::KernelHandle kernel_;
  const OF_Node* node_;
  bool may_wait_;
  int quick_calls_ = 0;  // The number of consecutive calls that were timed as quick.
};

// Finds the kernel for a call in the host's cache. A call that matches the previous call skips the
// lookup.
class KernelFinder {
 public:
  explicit KernelFinder(bool may_wait, OF_Device* device = nullptr);

  // `argument_sizes` is empty if each argument is one tensor.
  std::shared_ptr<EagerKernel> Find(const FunctionSignature& signature, PyObject* const* values,
                                    Span<int32_t> argument_sizes, TensorArray* inputs) {
    return IsLikeLast(values + signature.num_inputs(), argument_sizes, inputs)
               ? last_.kernel
               : FindByValue(signature, values, argument_sizes, inputs);
  }

 private:
  // The latest call whose attrs were all immutable objects, which can be compared by address.
  struct LastCall {
    std::shared_ptr<EagerKernel> kernel;
    std::vector<nb::object> attrs;
    std::vector<int32_t> argument_sizes;
  };

  bool IsLikeLast(PyObject* const* attrs, Span<int32_t> argument_sizes, TensorArray* inputs) const;
  std::shared_ptr<EagerKernel> FindByValue(const FunctionSignature& signature,
                                           PyObject* const* values, Span<int32_t> argument_sizes,
                                           TensorArray* inputs);

  bool may_wait_;
  OF_Device* device_;
  LastCall last_;
  Owned<OF_KernelCache, OF_DeleteKernelCache> cache_;
};

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_KERNELS_H_
