// Handing an op, and one use of it, to the C API.

#ifndef OPFORGE_CC_SIGNATURE_H_
#define OPFORGE_CC_SIGNATURE_H_

#include <memory>
#include <string_view>
#include <vector>

#include "opforge/base/exception.h"
#include "opforge/base/signature.h"
#include "opforge/base/value_range.h"
#include "opforge/c_api.h"
#include "opforge/cc/arguments.h"

namespace opforge::detail {

template <auto kDelete>
struct Deleter {
  template <typename T>
  void operator()(T* object) const {
    kDelete(object);
  }
};

// Owns an object of the C API, as in Owned<OF_Op, OF_DeleteOp>.
template <typename T, auto kDelete>
using Owned = std::unique_ptr<T, Deleter<kDelete>>;

using OpHandle = Owned<OF_Op, OF_DeleteOp>;
using KernelHandle = Owned<OF_Kernel, OF_DeleteKernel>;

// Throws an Error if no op has the name.
inline OpHandle FindOp(std::string_view name) {
  OF_Op* op = nullptr;
  ThrowIfFailed(OF_FindOp(ToAbi(name), &op));
  return OpHandle(op);
}

// Borrows from the signature. Use it as an argument: OF_NewKernel(op, AbiSignature(use), &kernel).
class AbiSignature {
 public:
  explicit AbiSignature(const Signature& use, OF_Device* device = nullptr,
                        uint64_t symbolic_attrs = 0)
      : attrs_(ToAbi(use.attrs)),
        abi_{sizeof(abi_),
             static_cast<int32_t>(attrs_.size()),
             attrs_.data(),
             use.argument_sizes.data(),
             reinterpret_cast<const int32_t*>(use.input_types.data()),
             static_cast<int32_t>(use.argument_sizes.size()),
             device,
             symbolic_attrs} {}
  AbiSignature(const AbiSignature&) = delete;
  AbiSignature& operator=(const AbiSignature&) = delete;

  operator const OF_Signature*() const { return &abi_; }

 private:
  const std::vector<OF_Attr> attrs_;
  const OF_Signature abi_;
};

// Throws an Error if the op refuses the use, or if its kernel's constructor fails.
inline KernelHandle NewKernel(const OF_Op* op, const Signature& use, OF_Device* device = nullptr) {
  OF_Kernel* kernel = nullptr;
  ThrowIfFailed(OF_NewKernel(op, AbiSignature(use, device), &kernel));
  return KernelHandle(kernel);
}

// `dtype` is DT_INVALID for values that have no type of their own.
inline OF_Operand ToOperand(DataType dtype, const ValueRange& values = {}) {
  return {dtype, values.kind, values.least, values.most};
}

}  // namespace opforge::detail

#endif  // OPFORGE_CC_SIGNATURE_H_
