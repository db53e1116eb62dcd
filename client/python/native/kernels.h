// The kernel objects behind eager calls of one op, and when a call lets go of the GIL.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_KERNELS_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_KERNELS_H_

#include <memory>
#include <vector>

#include "client/python/native/arrays.h"
#include "client/python/native/function_signature.h"

namespace opforge::python {

// Giving up the GIL costs as much as a small kernel does, and far more when another thread takes
// it. So a kernel keeps it, but only for small inputs, and only while it keeps proving quick.
class EagerKernel {
 public:
  // A kernel that `may_wait`, for another thread perhaps, never keeps the GIL.
  EagerKernel(OF_Kernel* kernel, bool may_wait)
      : kernel_(kernel), node_(OF_KernelNode(kernel)), may_wait_(may_wait) {}

  const OF_Kernel* handle() const { return kernel_.get(); }
  const OF_Node& node() const { return *node_; }
  void Call(TensorArray* inputs, TensorArray* outputs, const OF_CallOptions* options = nullptr);

 private:
  detail::KernelHandle kernel_;
  const OF_Node* node_;
  bool may_wait_;
  int quick_calls_ = 0;  // In a row.
};

// Finds the kernel for a call in the host's cache. A call that is like the last one skips even
// that.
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
  // The latest call whose attrs were immutable objects, which their addresses identify.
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
