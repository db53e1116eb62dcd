#include "checker/values/json_element.h"

#include <absl/strings/escaping.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "framework/host/text/strings.h"
#include "opforge/base/utf8.h"
#include "opforge/base/visit_type.h"

namespace opforge::cli {
namespace {

template <typename Part>
struct Complex {
  Part real, imag;
};

template <typename T>
constexpr bool kIsNarrowFloat = !std::is_arithmetic_v<T>;

// Calls `visit` with a null pointer to the C++ type of an element.
template <typename Visit>
auto WithElementType(DataType dtype, Visit visit) {
  if (detail::IsText(dtype)) return visit(static_cast<std::string*>(nullptr));
  return detail::VisitNumberType(dtype, [&](auto zero) {
    using Part = decltype(zero);
    if constexpr (std::is_floating_point_v<Part>) {
      if (DataTypeIsComplex(dtype)) return visit(static_cast<Complex<Part>*>(nullptr));
    }
    return visit(static_cast<Part*>(nullptr));
  });
}

// The Read functions return what is wrong, or "".

std::string Read(const Json& json, bool* value) {
  *value = json.text == "true";
  return json.kind == Json::kBool ? "" : "it must be true or false";
}

std::string Read(const Json& json, std::string* value) {
  if (!IsText(json)) return "a string needs double quotes";
  *value = json.text;
  if (json.kind == Json::kString) return "";
  const Json& encoded = json.items[0];
  const bool is_valid = encoded.kind == Json::kString && absl::Base64Unescape(encoded.text, value);
  return is_valid ? "" : R"(it must hold valid base64, as in {"base64": "/w=="})";
}

template <typename T>
std::string Read(const Json& json, T* value) {
  if constexpr (std::is_integral_v<T>) {
    if (json.kind == Json::kNumber && ParseNumber(json.text, value)) return "";
    return StrCat("it must be an integer from ", +std::numeric_limits<T>::min(), " to ",
                  +std::numeric_limits<T>::max());
  } else {
    if (json.kind != Json::kNumber && !IsNonFinite(json)) return "it must be a number";
    std::conditional_t<kIsNarrowFloat<T>, float, T> number = 0;
    // from_chars refuses underflow as well as overflow. The JSON parser has refused a double's
    // overflow, so a number that is no double is all but zero.
    if (double wide = 0; !ParseNumber(json.text, &number)) {
      ParseNumber(json.text, &wide);
      number = std::fabs(wide) < 1 ? wide : INFINITY;
    }
    *value = number;
    return IsNonFinite(json) || std::isfinite(static_cast<double>(*value)) ? "" : "it is too large";
  }
}

template <typename Part>
std::string Read(const Json& json, Complex<Part>* value) {
  value->imag = 0;
  if (json.kind != Json::kObject) return Read(json, &value->real);
  const Json* real = json.Find("real");
  const Json* imag = json.Find("imag");
  if (!real || !imag || json.keys.size() != 2) return R"(it must be as in {"real": 1, "imag": 2})";
  const std::string problem = Read(*real, &value->real);
  return problem.empty() ? Read(*imag, &value->imag) : problem;
}

Json Write(bool value) { return Json::Bool(value); }
Json Write(const std::string& value) { return TextToJson(value); }

template <typename T>
Json Write(T value) {
  if constexpr (std::is_integral_v<T>) {
    return Json::Number(StrCat(+value));
  } else if constexpr (kIsNarrowFloat<T>) {
    return Write(static_cast<float>(value));
  } else {
    if (std::isnan(value)) return Json::String("NaN");
    if (std::isinf(value)) return Json::String(value < 0 ? "-Infinity" : "Infinity");
    char buffer[32];
    const std::string digits(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
    return Json::Number(digits.find_first_of(".e") == digits.npos ? digits + ".0" : digits);
  }
}

template <typename Part>
Json Write(Complex<Part> value) {
  return Json::Object().Add("real", Write(value.real)).Add("imag", Write(value.imag));
}

}  // namespace

Status ElementFromJson(const Json& json, size_t index, Tensor* tensor) {
  const std::string problem = WithElementType(tensor->dtype(), [&](auto* type) {
    return Read(json, static_cast<decltype(type)>(tensor->data()) + index);
  });
  if (problem.empty()) return Status();
  return errors::InvalidArgument(json, " is not a value of type ", tensor->dtype(), ": ", problem);
}

Json ElementToJson(const Tensor& tensor, size_t index) {
  return WithElementType(tensor.dtype(), [&](auto* type) {
    return Write(static_cast<const std::remove_pointer_t<decltype(type)>*>(tensor.data())[index]);
  });
}

Json TextToJson(std::string_view bytes) {
  if (detail::IsUtf8(bytes)) return Json::String(bytes);
  return Json::Object().Add("base64", Json::String(absl::Base64Escape(ToAbsl(bytes))));
}

bool IsText(const Json& json) {
  return json.kind == Json::kString || (json.keys.size() == 1 && json.keys[0] == "base64");
}

bool IsNonFinite(const Json& json) {
  return json.kind == Json::kString &&
         (json.text == "NaN" || json.text == "Infinity" || json.text == "-Infinity");
}

}  // namespace opforge::cli
