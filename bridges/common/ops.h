// Registered ops as a bridge sees them: finding one, and whether a framework can express it.

#ifndef OPFORGE_BRIDGES_COMMON_OPS_H_
#define OPFORGE_BRIDGES_COMMON_OPS_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "opforge/base/data_type.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"
#include "opforge/base/span.h"
#include "opforge/cc/signature.h"

// In this namespace a failure is a thrown Error, which each callback catches with Guard.
namespace opforge::bridges {

using detail::Guard;
using detail::ThrowIfFailed;
using detail::ToAbi;
using detail::View;

// Throws an InvalidArgument.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Refuse(const Parts&... parts) {
  throw Error(errors::InvalidArgument(parts...));
}

// Returns a failure's message with each NUL and each non-UTF-8 byte written as \xNN. A framework's
// C API would stop at a NUL, and its Python side would raise another error on invalid UTF-8.
std::string MessageOf(const Status& status);

// The version of an op that is registered when this object is made. It is cheap to copy.
class Op {
 public:
  explicit Op(std::string_view name) : handle_(detail::FindOp(name)) {}

  const OF_Op* handle() const { return handle_.get(); }
  const OF_OpInfo& info() const { return *OF_DescribeOp(handle()); }
  std::string_view name() const { return View(info().name); }
  Span<const OF_ArgInfo*> inputs() const { return {info().inputs, Count(info().num_inputs)}; }
  Span<const OF_ArgInfo*> outputs() const { return {info().outputs, Count(info().num_outputs)}; }
  Span<const OF_AttrInfo*> attrs() const { return {info().attrs, Count(info().num_attrs)}; }

 private:
  static size_t Count(int32_t count) { return static_cast<size_t>(count); }

  std::shared_ptr<const OF_Op> handle_;
};

// The attr that says how many tensors a list argument has, or -1 if the argument is one tensor.
inline int32_t ListAttr(const OF_ArgInfo& argument) {
  return argument.length_attr >= 0 ? argument.length_attr : argument.type_list_attr;
}

struct Framework {
  std::string_view name;
  bool (*has_type)(DataType type);
  bool has_tensor_list_attrs;
};

// The types that a type attr allows and the framework has. Resources are never among them.
std::vector<DataType> UsableTypes(const OF_AttrInfo& attr, const Framework& framework);

// Returns a sentence that says why the framework can never run the op, or "" if it can.
std::string WhySkipped(const Op& op, const Framework& framework);

}  // namespace opforge::bridges

#endif  // OPFORGE_BRIDGES_COMMON_OPS_H_
