// The only switch from a DataType to the C++ type of its numbers.

#ifndef OPFORGE_BASE_VISIT_TYPE_H_
#define OPFORGE_BASE_VISIT_TYPE_H_

#include <type_traits>

#include "opforge/base/data_type.h"
#include "opforge/base/exception.h"

namespace opforge::detail {

// Returns `visit(Part())`, where Part is the type of an element, or of each part of a complex
// element. Throws for a text type or an invalid type.
template <typename Visit>
auto VisitNumberType(DataType dtype, Visit visit) -> decltype(visit(float())) {
  switch (dtype) {
#define OPFORGE_CASE(NAME, name, kind, Part)                               \
  case DT_##NAME:                                                          \
    if constexpr (TypeKind::kind != TypeKind::kText) return visit(Part()); \
    break;
    OPFORGE_FOR_EACH_DATA_TYPE(OPFORGE_CASE)
#undef OPFORGE_CASE
    case DT_INVALID:
      break;
  }
  Throw(Failure(OF_INVALID_ARGUMENT, "elements of type %s are not numbers", RowOf(dtype).name));
}

// Arithmetic on a T is done in this type: float for the narrower floats, and otherwise T itself.
template <typename T>
using Widened = std::conditional_t<std::is_arithmetic_v<T>, T, float>;

}  // namespace opforge::detail

#endif  // OPFORGE_BASE_VISIT_TYPE_H_
