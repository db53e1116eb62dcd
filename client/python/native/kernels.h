// The kernel objects behind eager calls of one op, and when a call lets go of the GIL.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_KERNELS_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_KERNELS_H_

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "client/python/native/arrays.h"
#include "client/python/native/signature.h"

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
  Owned<OF_Kernel, OF_DeleteKernel> kernel_;
  const OF_Node* node_;
  bool may_wait_;
  int quick_calls_ = 0;  // In a row.
};

// One kernel for each set of attr values and input types, up to a number. Beyond that, the kernel
// that has been unused for longest is dropped. A stateful op's kernels are never dropped: a call
// that needs one too many is refused.
class KernelCache {
 public:
  explicit KernelCache(bool may_wait, OF_Device* device = nullptr)
      : may_wait_(may_wait || device != nullptr), device_(device) {}

  // `argument_sizes` is empty if each argument is one tensor.
  std::shared_ptr<EagerKernel> Find(const Signature& signature, PyObject* const* values,
                                    Span<int32_t> argument_sizes, TensorArray* inputs) {
    return IsLikeLast(values + signature.num_inputs(), argument_sizes, inputs)
               ? last_.kernel
               : FindByValue(signature, values, argument_sizes, inputs);
  }

 private:
  struct Entry {
    std::shared_ptr<EagerKernel> kernel;
    uint64_t last_use;
  };

  // The latest call whose attrs were immutable objects, which their addresses identify.
  struct LastCall {
    std::shared_ptr<EagerKernel> kernel;
    std::vector<nb::object> attrs;
    std::vector<int32_t> argument_sizes;
  };

  bool IsLikeLast(PyObject* const* attrs, Span<int32_t> argument_sizes, TensorArray* inputs) const;
  std::shared_ptr<EagerKernel> FindByValue(const Signature& signature, PyObject* const* values,
                                           Span<int32_t> argument_sizes, TensorArray* inputs);
  void DropOldest();

  bool may_wait_;
  OF_Device* device_;
  LastCall last_;
  std::unordered_map<std::string, Entry> entries_;
  uint64_t uses_ = 0;
};

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_KERNELS_H_
