// Literal: a tensor written in source code, as in 3, "text" or {{1.f, 2.f}, {3.f, 4.f}}.

#ifndef OPFORGE_CC_LITERAL_H_
#define OPFORGE_CC_LITERAL_H_

#include <cstring>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"
#include "opforge/base/tensor.h"

namespace opforge {
namespace detail {

template <typename T>
inline constexpr bool kIsElement = TypeOf<T>::value != DT_INVALID;

}  // namespace detail

// A tensor whose element type is the type of the C++ values. A ragged list, or a list of mixed
// types, has a failed status(), which the function that takes the literal reports.
class Literal {
 public:
  // Shares the elements of `tensor`.
  Literal(Tensor tensor) : tensor_(std::move(tensor)) {}

  // Makes a scalar of a number, a bool or text.
  template <typename T, std::enable_if_t<detail::kIsElement<T>, int> = 0>
  Literal(const T& value) : tensor_(DataTypeToEnum<T>::value, {}) {
    tensor_.scalar<T>()() = value;
  }
  Literal(const char* text) : Literal(std::string(text)) {}
  Literal(std::string_view text) : Literal(std::string(text)) {}

  // Makes a tensor of rank 1 with a copy of the values.
  template <typename T, std::enable_if_t<detail::kIsElement<T>, int> = 0>
  Literal(const std::vector<T>& values) : tensor_(DataTypeToEnum<T>::value, {values.size()}) {
    T* out = tensor_.flat<T>().data();
    for (const auto& value : values) *out++ = value;
  }

  // Stacks the rows along a new first dimension. An empty list is of type float.
  Literal(std::initializer_list<Literal> rows) { status_ = Stack(rows); }

  // Returns why the literal is not a tensor, or OK if it is one.
  const Status& status() const { return status_; }
  // Returns the value, which means nothing unless status() is OK.
  const Tensor& tensor() const { return tensor_; }

  // Converts the numbers to the type T. The result has a failed status() if T is an integer type
  // that cannot hold a value exactly.
  template <typename T>
  Literal As() const {
    if (!status_.ok() || tensor_.dtype() == DataTypeToEnum<T>::value) return *this;
    Literal result = Tensor(DataTypeToEnum<T>::value, tensor_.shape());
    if (tensor_.NumElements() == 0) return result;
    if constexpr (!detail::IsText(DataTypeToEnum<T>::value)) {
      if (ConvertFromAny<T, bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float,
                         double>(&result)) {
        return result;
      }
    }
    result.status_ = errors::InvalidArgument("a literal of type ", tensor_.dtype(),
                                             " cannot become ", DataTypeToEnum<T>::value);
    return result;
  }

 private:
  Status Stack(std::initializer_list<Literal> rows) {
    const Tensor first = rows.size() == 0 ? Tensor(DT_FLOAT, {}) : rows.begin()->tensor_;
    for (const Literal& row : rows) {
      OPFORGE_RETURN_IF_ERROR(row.status_);
      if (!row.tensor_.IsInitialized() || row.tensor_.dtype() != first.dtype() ||
          !row.tensor_.IsSameSize(first)) {
        return errors::InvalidArgument(
            "the items of a literal must have one type and shape, but it has both ", first, " and ",
            row.tensor_);
      }
    }
    TensorShape shape = first.shape();
    shape.InsertDim(0, static_cast<int64_t>(rows.size()));
    tensor_ = Tensor(first.dtype(), shape);
    auto* out = static_cast<char*>(tensor_.data());
    for (const Literal& row : rows) {
      if (detail::IsText(first.dtype())) {
        const auto* from = static_cast<const std::string*>(row.tensor_.data());
        for (int64_t i = 0; i < first.NumElements(); ++i)
          reinterpret_cast<std::string*>(out)[i] = from[i];
      } else {
        std::memcpy(out, row.tensor_.data(), first.TotalBytes());
      }
      out += first.TotalBytes();
    }
    return OkStatus();
  }

  template <typename To, typename... From>
  bool ConvertFromAny(Literal* result) const {
    return ((tensor_.dtype() == DataTypeToEnum<From>::value &&
             (result->status_ = Convert<To, From>(&result->tensor_), true)) ||
            ...);
  }

  template <typename To, typename From>
  Status Convert(Tensor* result) const {
    To* out = result->flat<To>().data();
    for (const From value : tensor_.flat<From>()) {
      if constexpr (std::is_integral_v<To>) {
        const auto exact = static_cast<long double>(value);
        if (!(exact >= std::numeric_limits<To>::min() && exact <= std::numeric_limits<To>::max()) ||
            static_cast<long double>(static_cast<To>(exact)) != exact) {
          return errors::InvalidArgument(value, " does not fit in ", DataTypeToEnum<To>::value);
        }
        *out++ = static_cast<To>(exact);
      } else {
        *out++ = static_cast<To>(static_cast<double>(value));
      }
    }
    return OkStatus();
  }

  Tensor tensor_;
  Status status_;
};

// Returns a literal as a tensor, as in MakeTensor({{1, 2}, {3, 4}}) or MakeTensor<int64>({1, 2}).
// Throws an Error for a bad literal.
inline Tensor MakeTensor(const Literal& literal) {
  if (!literal.status().ok()) throw Error(literal.status());
  return literal.tensor();
}
template <typename T>
Tensor MakeTensor(const Literal& literal) {
  return MakeTensor(literal.As<T>());
}

}  // namespace opforge

#endif  // OPFORGE_CC_LITERAL_H_
