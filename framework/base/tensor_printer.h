// Printing the values of tensors and views, as in `LOG(INFO) << tensor`. Everything here is a
// template, so a source that prints nothing compiles none of it.

#ifndef OPFORGE_BASE_TENSOR_PRINTER_H_
#define OPFORGE_BASE_TENSOR_PRINTER_H_

#include <iosfwd>
#include <string>

#include "opforge/base/tensor.h"
#include "opforge/base/visit_type.h"

namespace opforge {
namespace detail {

template <typename Text>
class TensorPrinter {
 public:
  explicit TensorPrinter(const OF_Tensor& tensor) : tensor_(Tensor::FromAbi(tensor)) {}

  Text Summary(int64_t limit) {
    if (const char* reason = WhyUnreadable()) return reason;
    const int64_t size = tensor_.NumElements(), count = limit < 0 || limit > size ? size : limit;
    for (int64_t i = 0; i < count; ++i) {
      if (i != 0) text_ += ' ';
      AddElement(i);
    }
    return count < size ? text_ + "..." : text_;
  }

  // As in "float[2,3] [[1 2 3] [4 5 6]]".
  Text Whole() {
    text_ = tensor_.DebugString() + ' ';
    if (const char* reason = WhyUnreadable()) return text_ + reason;
    if (tensor_.NumElements() == 0) return text_ + "[]";
    AddSlice(0, 0);
    return text_;
  }

 private:
  // If a tensor has more than kMostShownWhole elements, only the ends of each dimension are shown.
  static constexpr int64_t kMostShownWhole = 100, kShownAtEachEnd = 3;

  const char* WhyUnreadable() const {
    if (!tensor_.IsInitialized()) return "uninitialized";
    const OF_Buffer* buffer = tensor_.abi().buffer;
    return buffer != nullptr && buffer->device != nullptr ? "(on a device)" : nullptr;
  }

  void AddSlice(int dimension, int64_t index) {
    if (dimension == tensor_.dims()) return AddElement(index);
    const int64_t size = tensor_.dim_size(dimension);
    const bool is_cut = tensor_.NumElements() > kMostShownWhole && size > 2 * kShownAtEachEnd;
    for (int64_t i = 0; i < size; ++i) {
      text_ += i == 0 ? '[' : ' ';
      if (is_cut && i == kShownAtEachEnd) {
        text_ += "... ";
        i = size - kShownAtEachEnd;
      }
      AddSlice(dimension + 1, index * size + i);
    }
    text_ += ']';
  }

  template <typename T>
  const T& At(int64_t i) const {
    return static_cast<const T*>(tensor_.abi().data)[i];
  }

  // Converts an element's row-major position to its offset in memory.
  int64_t Offset(int64_t position) const {
    const int64_t* strides = StridesOf(tensor_.abi());
    if (strides == nullptr) return position;
    int64_t offset = 0;
    for (int d = tensor_.dims(); d-- > 0; position /= tensor_.dim_size(d))
      offset += position % tensor_.dim_size(d) * strides[d];
    return offset;
  }

  void AddElement(int64_t position) {
    const int64_t i = Offset(position);
    if (IsText(tensor_.dtype())) {
      return tensor_.abi().maker_bits == kHoldsStdStrings
                 ? StrAppend(&text_, At<std::string>(i))
                 : StrAppend(&text_, View(At<OF_String>(i)));
    }
    VisitNumberType(tensor_.dtype(), [&](auto zero) {
      const auto part = [&](int64_t k) { return +Widened<decltype(zero)>(At<decltype(zero)>(k)); };
      if (!DataTypeIsComplex(tensor_.dtype())) return StrAppend(&text_, part(i));
      StrAppend(&text_, '(', part(2 * i), ',', part(2 * i + 1), ')');
    });
  }

  const Tensor& tensor_;
  Text text_;
};

}  // namespace detail

// Prints the type, shape and values, as in "float[2,3] [[1 2 3] [4 5 6]]". If there are more than
// 100 elements, only the ends of each dimension are shown.
template <typename Char, typename Traits>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                             const Tensor& tensor) {
  return out << detail::TensorPrinter<std::basic_string<Char>>(tensor.abi()).Whole();
}

// Prints the view as a tensor of its shape. The elements must be in the CPU's memory.
template <typename Char, typename Traits, typename T, int kRank>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                             const TensorView<T, kRank>& view) {
  TensorShape shape;
  for (int d = 0; d < kRank; ++d) shape.AddDim(view.dimension(d));
  constexpr DataType kType = DataTypeToEnum<T>::value;
  const OF_Tensor borrowed = {kType,
                              detail::IsText(kType) ? detail::kHoldsStdStrings : 0,
                              const_cast<std::remove_const_t<T>*>(view.data()),
                              nullptr,
                              nullptr,
                              shape.abi()};
  return out << Tensor::FromAbi(borrowed);
}

// Prints the sizes, as in "[2,3]".
template <typename Char, typename Traits>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                             const TensorShape& shape) {
  return out << shape.DebugString();
}

}  // namespace opforge

#endif  // OPFORGE_BASE_TENSOR_PRINTER_H_
