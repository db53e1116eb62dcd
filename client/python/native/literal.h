// Python's own values as tensors: numbers, text, and nested lists of those.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_LITERAL_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_LITERAL_H_

#include <vector>

#include "client/python/native/binding.h"
#include "opforge/base/span.h"
#include "opforge/base/tensor.h"

namespace opforge::python {

// What some Python values need of an element type.
struct Demands {
  // A type that holds one of the numeric kinds also holds those before it.
  enum Kind { kNothing, kBool, kInt, kFloat, kComplex, kText };

  void Merge(const Demands& other);
  bool AreMetBy(DataType dtype) const;
  // The first type that fits among `preferred`, the usual ones for the kind, and `allowed`. All are
  // allowed if none is listed. If none fits, it gives one for which conversion will say why.
  DataType Choose(DataType preferred = DT_INVALID, Span<DataType> allowed = {}) const;

  Kind kind = kNothing;
  long double least = 0;  // Of the integers and the finite floats.
  long double most = 0;
};

class Literal {
 public:
  // Refuses a ragged list, and anything in it but numbers, text and NumPy's arrays and scalars.
  explicit Literal(nb::handle value);

  // Whether `value` is a list or a tuple, or is text or a number of Python's own.
  static bool IsLiteral(nb::handle value);

  // The type of the NumPy values within it; DT_INVALID if there are none.
  DataType dtype() const { return dtype_; }
  const Demands& demands() const { return demands_; }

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
  Demands demands_;
};

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_LITERAL_H_
