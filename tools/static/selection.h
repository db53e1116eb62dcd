// This is read before a source of the standard ops, and leaves out the ops and the element types
// that some graphs do not use. The compiler then drops their code. It needs two macros:
//
//   OPFORGE_KEPT_OPS    The names of the ops, with a blank before and after each.
//   OPFORGE_KEPT_TYPES  The bit 1 << DataType of each type.

#ifndef OPFORGE_TOOLS_STATIC_SELECTION_H_
#define OPFORGE_TOOLS_STATIC_SELECTION_H_

#include <cstdint>
#include <string_view>

#include "opforge/op.h"
#if __has_include("opforge/function.h")
#include "opforge/function.h"
#endif

namespace opforge::selection {

constexpr bool KeepsType(DataType dtype) { return (uint64_t{OPFORGE_KEPT_TYPES} >> dtype) & 1; }

// `arguments` is the text of a REGISTER_ macro's arguments, whose first string is the op's name.
constexpr bool Keeps(std::string_view arguments) {
  if (!KeepsType(DT_DOUBLE) && arguments.find("TypeConstraint<double>") != arguments.npos)
    return false;
  const size_t start = arguments.find('"') + 1;
  const std::string_view name = arguments.substr(start, arguments.find('"', start) - start);
  const std::string_view ops = OPFORGE_KEPT_OPS;
  if (name == "OpForge>") {  // Sessions add the fused ops, whose names start this way.
    return arguments.find("Transpose") == arguments.npos ||
           ops.find(" Conv2DBackpropInput ") != ops.npos;
  }
  for (size_t at = 1; (at = ops.find(name, at)) != ops.npos; ++at) {
    if (ops[at - 1] == ' ' && ops[at + name.size()] == ' ') return true;
  }
  return false;
}

// A type that is left out still appears in the ops' specs, but TypeSet::Visit never finds it.
template <typename T>
struct KeptType {
  struct Value {
    constexpr operator DataType() const { return DataTypeToEnum<T>::value; }
    friend constexpr bool operator==(DataType dtype, Value) {
      return KeepsType(DataTypeToEnum<T>::value) && dtype == DataTypeToEnum<T>::value;
    }
  };
  static constexpr Value value = {};
};

}  // namespace opforge::selection

#define DataTypeToEnum ::opforge::selection::KeptType
#include "plugins/standard/element_types.h"
#undef DataTypeToEnum

// Each declaration sits behind a constant. That of a function is found by the lookup of its name.
inline constexpr bool kOpForgeKeeps = true;
#undef OPFORGE_AT_LOAD
#define OPFORGE_AT_LOAD \
  static const bool OPFORGE_CONCAT(opforge_at_load_, __COUNTER__) = kOpForgeKeeps&&
#define OPFORGE_KEEPS(arguments) std::bool_constant<::opforge::selection::Keeps(#arguments)>::value

#undef REGISTER_OP
#define REGISTER_OP(name) \
  OPFORGE_AT_LOAD OPFORGE_KEEPS(name) && ::opforge::OpDefBuilder(name, __FILE__, __LINE__)

#undef REGISTER_KERNEL_BUILDER
#define REGISTER_KERNEL_BUILDER(builder, ...)                 \
  OPFORGE_AT_LOAD OPFORGE_KEEPS(builder) && [] {              \
    using ::opforge::Name;                                    \
    return builder.Register<__VA_ARGS__>(__FILE__, __LINE__); \
  }();

#undef REGISTER_FUNCTION
#define REGISTER_FUNCTION(op, function)                       \
  namespace OPFORGE_CONCAT(opforge_function_, __COUNTER__) {  \
    constexpr bool kOpForgeKeeps = OPFORGE_KEEPS(op);         \
    OPFORGE_REGISTER_FUNCTION(op, function, OpForgeFunction); \
  }

#endif  // OPFORGE_TOOLS_STATIC_SELECTION_H_
