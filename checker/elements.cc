#include "checker/elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "checker/values/json_element.h"
#include "opforge/base/visit_type.h"

namespace opforge::check {
namespace {

using detail::VisitNumberType;

int NumbersPerElement(DataType dtype) {
  return detail::IsText(dtype) ? 0 : DataTypeIsComplex(dtype) ? 2 : 1;
}

const std::string* Strings(const Tensor& tensor) {
  return static_cast<const std::string*>(tensor.data());
}
std::string* Strings(Tensor* tensor) { return static_cast<std::string*>(tensor->data()); }

}  // namespace

Sizes SizesOf(const TensorShape& shape) {
  return {shape.dim_sizes().begin(), shape.dim_sizes().end()};
}

double CountOf(const Sizes& sizes) {
  double count = 1;
  for (const int64_t size : sizes) count *= static_cast<double>(size);
  return count;
}

int64_t CountNumbers(const Tensor& tensor) {
  return tensor.NumElements() * NumbersPerElement(tensor.dtype());
}

Number NumberAt(const Tensor& tensor, int64_t index) {
  return VisitNumberType(tensor.dtype(), [&](auto zero) -> Number {
    // A bool is read as its byte, since a kernel may have left any value there.
    using T = std::conditional_t<std::is_same_v<decltype(zero), bool>, uint8_t, decltype(zero)>;
    return +static_cast<const T*>(tensor.data())[index];
  });
}

void SetNumber(Tensor* tensor, int64_t index, Number value) {
  if (tensor->dtype() == DT_BOOL) value = std::fmod(value, 2) != 0;
  VisitNumberType(tensor->dtype(), [&](auto zero) {
    using T = decltype(zero);
    T& number = static_cast<T*>(tensor->data())[index];
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      number = static_cast<T>(std::clamp<Number>(value, Limits::min(), Limits::max()));
    } else {
      number = static_cast<std::conditional_t<sizeof(T) == 8, double, float>>(value);
    }
  });
}

double Epsilon(DataType dtype) {
  if (dtype == DT_HALF) return 0x1p-10;
  if (dtype == DT_BFLOAT16) return 0x1p-7;
  if (dtype == DT_FLOAT8_E4M3FN) return 0x1p-3;
  if (dtype == DT_FLOAT8_E5M2) return 0x1p-2;
  return VisitNumberType(
      dtype, [](auto zero) -> double { return std::numeric_limits<decltype(+zero)>::epsilon(); });
}

Number Largest(DataType dtype) {
  if (dtype == DT_HALF) return 0x1.ffcp15;
  if (dtype == DT_BFLOAT16) return 0x1.fep127;
  if (dtype == DT_FLOAT8_E4M3FN) return 448;
  if (dtype == DT_FLOAT8_E5M2) return 57344;
  return VisitNumberType(
      dtype, [](auto zero) -> Number { return +std::numeric_limits<decltype(zero)>::max(); });
}

Number Tiniest(DataType dtype) {
  if (dtype == DT_HALF) return 0x1p-24;
  if (dtype == DT_BFLOAT16) return 0x1p-133;
  if (dtype == DT_FLOAT8_E4M3FN) return 0x1p-9;
  if (dtype == DT_FLOAT8_E5M2) return 0x1p-16;
  return VisitNumberType(dtype, [](auto zero) -> Number {
    return std::numeric_limits<decltype(+zero)>::denorm_min();
  });
}

Tensor Filled(DataType dtype, const Sizes& sizes, const std::vector<Number>& values) {
  Tensor pattern(dtype, {values.size()});
  for (int64_t i = 0; i < CountNumbers(pattern); ++i)
    SetNumber(&pattern, i, values[i % values.size()]);
  for (size_t i = 0; detail::IsText(dtype) && i < values.size(); ++i)
    Strings(&pattern)[i] = StrCat(values[i]);
  return Resized(pattern, sizes);
}

Tensor WithNumber(const Tensor& tensor, int64_t index, Number value) {
  Tensor copy = Repeated(tensor, SizesOf(tensor));
  SetNumber(&copy, index, value);
  return copy;
}

Tensor Repeated(const Tensor& tensor, const Sizes& sizes, int64_t first, int64_t period) {
  Tensor result(tensor.dtype(), TensorShape(sizes));
  const int64_t count = result.NumElements(), available = tensor.NumElements() - first;
  if (count == 0) return result;
  if (available <= 0) return Filled(tensor.dtype(), sizes, {1});
  period = period == 0 ? available : std::min(period, available);
  const int size = DataTypeSize(tensor.dtype());
  for (int64_t done = 0; done < count; done += period) {
    const int64_t run = std::min(period, count - done);
    if (detail::IsText(tensor.dtype())) {
      std::copy_n(Strings(tensor) + first, run, Strings(&result) + done);
    } else {
      std::memcpy(static_cast<char*>(result.data()) + done * size,
                  tensor.tensor_data().data() + first * size, run * size);
    }
  }
  return result;
}

Tensor Resized(const Tensor& tensor, const Sizes& sizes, int64_t first) {
  const bool many = TensorShape(sizes).num_elements() > kManyElements;
  return Repeated(tensor, sizes, first, many ? kPeriod : 0);
}

bool SameElement(const Tensor& a, int64_t i, const Tensor& b, int64_t j) {
  if (detail::IsText(a.dtype())) return Strings(a)[i] == Strings(b)[j];
  const int size = DataTypeSize(a.dtype());
  return std::memcmp(static_cast<const char*>(a.data()) + i * size,
                     static_cast<const char*>(b.data()) + j * size, size) == 0;
}

std::optional<int64_t> FirstDifference(const Tensor& a, const Tensor& b) {
  if (!detail::IsText(a.dtype()) && a.tensor_data() == b.tensor_data()) return std::nullopt;
  if (!DataTypeIsDifferentiable(a.dtype())) {
    for (int64_t i = 0; i < a.NumElements(); ++i) {
      if (!SameElement(a, i, b, i)) return i;
    }
    return std::nullopt;
  }
  // A sum in another order is wrong by a share of its terms, which may be larger than the sum.
  const int64_t count = CountNumbers(a);
  Number scale = 1;
  for (int64_t i = 0; i < count; ++i) {
    const Number both = std::fmin(std::fabs(NumberAt(a, i)), std::fabs(NumberAt(b, i)));
    if (std::isfinite(both)) scale = std::max(scale, both);
  }
  const Number tolerance = 2 * std::sqrt(Epsilon(a.dtype())) * scale;
  for (int64_t i = 0; i < count; ++i) {
    const Number x = NumberAt(a, i), y = NumberAt(b, i);
    if (x != y && !(std::isnan(x) && std::isnan(y)) && !(std::fabs(x - y) <= tolerance))
      return i / NumbersPerElement(a.dtype());
  }
  return std::nullopt;
}

std::string PlaceOf(const Tensor& tensor, int64_t element) {
  Sizes place = SizesOf(tensor);
  for (auto size = place.rbegin(); size != place.rend(); ++size)
    element /= std::exchange(*size, element % *size);
  return StrCat("[", StrJoin(place, ","), "]");
}

std::string ElementName(const Tensor& tensor, int64_t element, const std::string& label) {
  return tensor.dims() == 0 ? label : StrCat("element ", PlaceOf(tensor, element), " of ", label);
}

std::string ElementText(const Tensor& tensor, int64_t element) {
  const cli::Json json = cli::ElementToJson(tensor, element);
  return CountNumbers(tensor) != 0 && cli::IsNonFinite(json) ? json.text : json.DebugString();
}

}  // namespace opforge::check
