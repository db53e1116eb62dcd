#include "framework/host/function/arrays.h"

#include <algorithm>
#include <cstring>

#include "framework/host/cpu/active_isa.h"

namespace opforge::host {
namespace {

template <typename Visit>
void VisitFloating(int32_t dtype, Visit visit) {
  if (dtype == DT_HALF) return visit(half());
  if (dtype == DT_BFLOAT16) return visit(bfloat16());
  if (dtype == DT_FLOAT) return visit(float());
  return visit(double());
}

template <typename From, typename To>
void Convert(const void* from, void* to, int64_t count) {
  WithActiveIsa([=](auto) {
    for (int64_t i = 0; i < count; ++i) {
      static_cast<To*>(to)[i] = static_cast<To>(static_cast<const From*>(from)[i]);
    }
  });
}

template <typename Real>
void Add(const void* terms, void* sums, int64_t count) {
  WithActiveIsa([=](auto) {
    for (int64_t i = 0; i < count; ++i) {
      static_cast<Real*>(sums)[i] += static_cast<const Real*>(terms)[i];
    }
  });
}

}  // namespace

void ConvertArray(int32_t from_type, const void* from, int32_t to_type, void* to, int64_t count) {
  if (from_type == to_type) return void(std::memcpy(to, from, count * detail::RowOf(to_type).size));
  if (from_type == DT_INT32) return Convert<int32_t, int64_t>(from, to, count);
  VisitFloating(from_type, [&](auto source) {
    VisitFloating(to_type, [&](auto target) {
      using From = decltype(source);
      using To = decltype(target);
      if constexpr (sizeof(From) != sizeof(To)) Convert<From, To>(from, to, count);
    });
  });
}

void RepeatFirst(int32_t dtype, void* array, int64_t count) {
  for (int64_t done = 1; done < count; done *= 2) {
    ConvertArray(dtype, array, dtype, ElementOf(dtype, array, done), std::min(done, count - done));
  }
}

void AddArray(int32_t dtype, const void* terms, void* sums, int64_t count) {
  (dtype == DT_FLOAT ? Add<float> : Add<double>)(terms, sums, count);
}

void SumIntoFirst(int32_t dtype, void* array, int64_t count) {
  while (count > 1) {
    const int64_t kept = (count + 1) / 2;
    AddArray(dtype, ElementOf(dtype, array, kept), array, count - kept);
    count = kept;
  }
}

}  // namespace opforge::host
