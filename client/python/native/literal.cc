#include "client/python/native/literal.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "client/python/native/arrays.h"
#include "client/python/native/numpy.h"
#include "opforge/base/visit_type.h"

namespace opforge::python {
namespace {

// This is NumPy's limit. It also stops the recursion into a list that contains itself.
constexpr int kMostDimensions = 64;

// Exact for any integer that fits an integer type.
long double IntegerValue(PyObject* integer) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(integer, &overflow);
  if (overflow == 0) return value;
  const uint64_t large = PyLong_AsUnsignedLongLong(integer);
  if (PyErr_Occurred() == nullptr) return large;
  PyErr_Clear();
  const double rounded = PyLong_AsDouble(integer);
  // An integer just below int64's range would round into that range, so keep it outside.
  if (PyErr_Occurred() == nullptr) return rounded == -0x1p63 ? rounded - 1.0L : rounded;
  PyErr_Clear();
  return overflow * std::numeric_limits<long double>::max();
}

ValueRange RangeOfFloat(PyObject* number) {
  const double value = std::isfinite(PyFloat_AS_DOUBLE(number)) ? PyFloat_AS_DOUBLE(number) : 0;
  return {ValueRange::kFloat, value, value};
}

// Returns the range of one element. Its kind is kNothing if the value cannot be an element.
ValueRange RangeOf(nb::handle element) {
  PyObject* object = element.ptr();
  if (PyBool_Check(object)) return {ValueRange::kBool};
  if (PyLong_Check(object)) {
    const long double value = IntegerValue(object);
    return {ValueRange::kInt, value, value};
  }
  if (PyUnicode_Check(object) || PyBytes_Check(object)) return {ValueRange::kText};
  if (PyFloat_CheckExact(object)) return RangeOfFloat(object);
  if (PyArray_IsScalar(object, Generic)) return {};
  if (PyFloat_Check(object)) return RangeOfFloat(object);
  if (PyComplex_Check(object)) return {ValueRange::kComplex};
  return {PyByteArray_Check(object) ? ValueRange::kText : ValueRange::kNothing};
}

bool IsSequence(nb::handle value) {
  return PyList_Check(value.ptr()) || PyTuple_Check(value.ptr());
}

// The Store functions below return whether the number is within the type's range.
template <typename T>
bool StoreReal(long double value, char* out) {
  const T stored(static_cast<detail::Widened<T>>(value));
  std::memcpy(out, &stored, sizeof(T));
  return std::isfinite(static_cast<double>(stored)) || !std::isfinite(value);
}

bool StoreInexact(long double real, double imaginary, DataType dtype, char* out) {
  return detail::VisitNumberType(dtype, [&](auto zero) {
    using Part = decltype(zero);
    return StoreReal<Part>(real, out) &&
           (!DataTypeIsComplex(dtype) || StoreReal<Part>(imaginary, out + sizeof(Part)));
  });
}

bool StoreNumber(nb::handle number, const ValueRange& range, DataType dtype, char* out) {
  if (ValueRange::KindOf(dtype) <= ValueRange::kInt) {
    const uint64_t bits = PyLong_AsUnsignedLongLongMask(number.ptr());
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    std::memcpy(out, &bits, DataTypeSize(dtype));
    return range.FitsIn(dtype);
  }
  if (range.kind == ValueRange::kInt) return StoreInexact(range.most, 0, dtype, out);
  return StoreInexact(PyComplex_RealAsDouble(number.ptr()), PyComplex_ImagAsDouble(number.ptr()),
                      dtype, out);
}

// Writes one element. A string borrows its bytes from the Python object.
void Store(nb::handle element, DataType dtype, char* out) {
  const ValueRange range = RangeOf(element);
  if (range.kind != ValueRange::KindOf(dtype) && !ValueRange{range.kind}.FitsIn(dtype)) {
    Refuse(kWrongType, "expected ", NumpyName(dtype), " values, but got ", Describe(element));
  }
  if (range.kind == ValueRange::kText) {
    new (out) OF_String(TextOf(element));
  } else if (!StoreNumber(element, range, dtype, out)) {
    Refuse(kOverflow, Describe(element), " does not fit in ", NumpyName(dtype));
  }
}

}  // namespace

Literal::Literal(nb::handle value) { Read(value, 0); }

bool Literal::IsLiteral(nb::handle value) {
  return IsSequence(value) || RangeOf(value).kind != ValueRange::kNothing;
}

void Literal::Read(nb::handle value, int depth) {
  if (IsSequence(value)) {
    // Iterate over a copy, in case converting an item changes the list.
    const nb::tuple items(value);
    NoteSize(depth, static_cast<int64_t>(items.size()));
    if (items.empty()) NoteRank(depth + 1);
    for (const nb::handle item : items) Read(item, depth + 1);
  } else if (const ValueRange range = RangeOf(value); range.kind != ValueRange::kNothing) {
    NoteRank(depth);
    range_.Merge(range);
    leaves_.push_back(nb::borrow(value));
  } else if (PyArray_Check(value.ptr()) || PyArray_IsScalar(value.ptr(), Generic)) {
    ReadNumpy(Own(PyArray_FROM_O(value.ptr())), depth);
  } else {
    Refuse(kWrongType, "a list may hold numbers, text and NumPy arrays, but this one holds ",
           Describe(value));
  }
}

void Literal::ReadNumpy(nb::handle value, int depth) {
  RefuseIfMasked(value);
  PyArrayObject* array = AsArray(value);
  for (int d = 0; d < PyArray_NDIM(array); ++d) NoteSize(depth + d, PyArray_DIM(array, d));
  NoteRank(depth + PyArray_NDIM(array));
  if (HoldsText(PyArray_DESCR(array))) {
    range_.Merge({ValueRange::kText});
    const nb::object flat = Own(PyArray_Ravel(array, NPY_CORDER));
    for (const nb::handle item : Own(PyArray_ToList(AsArray(flat)))) {
      InContext([] { return "in an array of objects"; }, [&] { return TextOf(item); });
      leaves_.push_back(nb::borrow(item));
    }
    return;
  }
  const DataType dtype = NumericTypeOf(PyArray_DESCR(array));
  if (dtype == DT_INVALID) {
    const nb::object descr = value.attr("dtype");
    Refuse(kWrongType, "OpForge has no element type for ", nb::str(descr).c_str());
  }
  if (dtype_ != DT_INVALID && dtype_ != dtype) {
    Refuse(kWrongType, "the list holds both ", NumpyName(dtype_), " and ", NumpyName(dtype),
           " NumPy values, and those are never cast");
  }
  dtype_ = dtype;
  leaves_.push_back(nb::borrow(value));
}

void Literal::NoteSize(int depth, int64_t size) {
  if (depth == kMostDimensions) Refuse(kWrongValue, "the list is nested too deeply");
  if (depth == shape_.dims() && !has_rank_) {
    shape_.AddDim(size);
  } else if (depth >= shape_.dims()) {
    NoteRank(depth + 1);
  } else if (shape_.dim_size(depth) != size) {
    Refuse(kWrongValue, "the list is ragged: dimension ", depth, " has both size ",
           shape_.dim_size(depth), " and size ", size);
  }
}

void Literal::NoteRank(int rank) {
  has_rank_ = true;
  if (rank == shape_.dims()) return;
  Refuse(kWrongValue, "the list is ragged: it holds both lists and elements at depth ",
         std::min(rank, shape_.dims()));
}

Tensor Literal::ToTensor(DataType dtype) const {
  Tensor tensor;
  Check(OF_AllocateTensor(dtype, OF_ShapeDims(&shape_.abi()), shape_.dims(), &tensor.abi()));
  auto* out = static_cast<char*>(tensor.data());
  for (const nb::object& leaf : leaves_) {
    if (PyArray_Check(leaf.ptr())) {
      const Tensor part = Borrow(leaf);
      out = std::copy_n(static_cast<const char*>(part.data()), part.TotalBytes(), out);
    } else {
      Store(leaf, dtype, out);
      out += detail::RowOf(dtype).size;
    }
  }
  if (!detail::IsText(dtype)) return tensor;
  Tensor owning;
  Check(OF_CopyTensorTo(nullptr, &tensor.abi(), &owning.abi()));
  return owning;
}

}  // namespace opforge::python
