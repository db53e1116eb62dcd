// Python's own values as tensors: numbers, text, and nested lists of those.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_LITERAL_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_LITERAL_H_

#include <vector>

#include "client/python/native/binding.h"
#include "opforge/base/tensor.h"
#include "opforge/base/value_range.h"

namespace opforge::python {

using detail::ValueRange;

class Literal {
 public:
  // Refuses a ragged list, and any element other than numbers, text and NumPy's arrays and scalars.
  explicit Literal(nb::handle value);

  // Whether `value` is a list or a tuple, or is text or a number of Python's own.
  static bool IsLiteral(nb::handle value);

  // The type of any NumPy values in the literal, or DT_INVALID if there are none.
  DataType dtype() const { return dtype_; }
  const ValueRange& range() const { return range_; }

  // Refuses a value that `dtype` cannot hold. Rounding to a floating-point type is allowed.
  Tensor ToTensor(DataType dtype) const;

 private:
  void Read(nb::handle value, int depth);
  void ReadNumpy(nb::handle value, int depth);
  void NoteSize(int depth, int64_t size);
  void NoteRank(int rank);

  std::vector<nb::object> leaves_;  // Elements, and arrays of them.
  TensorShape shape_;
  bool has_rank_ = false;
  DataType dtype_ = DT_INVALID;
  ValueRange range_;
};

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_LITERAL_H_
