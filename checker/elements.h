// Reading, changing and comparing the elements of tensors of any type. Text is in its C++ form.

#ifndef OPFORGE_CHECKER_ELEMENTS_H_
#define OPFORGE_CHECKER_ELEMENTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "opforge/base/tensor.h"

namespace opforge::check {

using Sizes = std::vector<int64_t>;

// A tensor with more elements than this is made by repeating a few, so that it can be written down.
inline constexpr int64_t kManyElements = 256;
// How many those are. A prime, so that rows of any usual length differ.
inline constexpr int64_t kPeriod = 61;

// Holds every value of every numeric type exactly.
using Number = long double;

Sizes SizesOf(const TensorShape& shape);
inline Sizes SizesOf(const Tensor& tensor) { return SizesOf(tensor.shape()); }
// The product, which cannot overflow.
double CountOf(const Sizes& sizes);

// A complex element counts as two numbers, and text as none.
int64_t CountNumbers(const Tensor& tensor);
Number NumberAt(const Tensor& tensor, int64_t index);
// Rounds to the type, and clamps to an integer type's range.
void SetNumber(Tensor* tensor, int64_t index, Number value);

// The distance from 1 to the next value of a floating-point or complex type; 0 for the others.
double Epsilon(DataType dtype);
// The largest finite value, and the smallest one above 0.
Number Largest(DataType dtype);
Number Tiniest(DataType dtype);

// Repeats `values`, which must not be empty. Text gets their digits.
Tensor Filled(DataType dtype, const Sizes& sizes, const std::vector<Number>& values);
// A copy with one number changed.
Tensor WithNumber(const Tensor& tensor, int64_t index, Number value);
// A new tensor that repeats the elements from `first` on, or has ones if there are none. With
// `period`, it repeats only that many.
Tensor Repeated(const Tensor& tensor, const Sizes& sizes, int64_t first = 0, int64_t period = 0);
// Repeated, with a period if the result has many elements.
Tensor Resized(const Tensor& tensor, const Sizes& sizes, int64_t first = 0);

// Whether two elements have the same bits.
bool SameElement(const Tensor& a, int64_t i, const Tensor& b, int64_t j);
// The first element in which tensors of one type and shape differ by more than rounding explains.
std::optional<int64_t> FirstDifference(const Tensor& a, const Tensor& b);

// As in "[1,2]".
std::string PlaceOf(const Tensor& tensor, int64_t element);
// As in "element [1,2] of input 'x'", or for a scalar only the label.
std::string ElementName(const Tensor& tensor, int64_t element, const std::string& label);
std::string ElementText(const Tensor& tensor, int64_t element);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_ELEMENTS_H_
