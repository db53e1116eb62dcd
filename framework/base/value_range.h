// ValueRange: the kind and range of untyped values, such as Python or JSON numbers. It decides
// which element types can hold them.

#ifndef OPFORGE_BASE_VALUE_RANGE_H_
#define OPFORGE_BASE_VALUE_RANGE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "opforge/base/data_type.h"
#include "opforge/base/visit_type.h"

namespace opforge::detail {

struct ValueRange {
  // A type that holds one of the numeric kinds also holds the kinds before it.
  enum Kind : int32_t { kNothing, kBool, kInt, kFloat, kComplex, kText };

  static Kind KindOf(DataType dtype) {
    if (IsText(dtype)) return kText;
    if (DataTypeIsComplex(dtype)) return kComplex;
    if (DataTypeIsFloating(dtype)) return kFloat;
    return dtype == DT_BOOL ? kBool : kInt;
  }

  void Merge(const ValueRange& other) {
    kind = std::max(kind, other.kind);
    least = std::min(least, other.least);
    most = std::max(most, other.most);
  }

  // Returns whether the type holds every value. A floating-point type may round a value, but must
  // not overflow to infinity.
  bool FitsIn(DataType dtype) const {
    const Kind held = KindOf(dtype);
    if (kind == kNothing) return true;
    if (kind == kText || held == kText) return kind == held;
    if (kind == kFloat && held == kFloat) {
      return VisitNumberType(dtype, [&](auto zero) {
        using T = decltype(zero);
        const T largest(static_cast<Widened<T>>(std::max(-least, most)));
        return std::isfinite(static_cast<double>(largest));
      });
    }
    if (kind != kInt || held != kInt) return kind <= held;
    const uint64_t all_ones = ~uint64_t{0} >> (64 - 8 * DataTypeSize(dtype));
    if (DataTypeIsUnsigned(dtype)) return least >= 0 && most <= all_ones;
    return most <= all_ones >> 1 && -least - 1 <= all_ones >> 1;
  }

  Kind kind = kNothing;
  long double least = 0;  // `least` and `most` bound the integers and the finite floats.
  long double most = 0;
};

}  // namespace opforge::detail

#endif  // OPFORGE_BASE_VALUE_RANGE_H_
