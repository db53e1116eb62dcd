#include "client/python/native/literal.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>

#include "client/python/native/arrays.h"
#include "client/python/native/numpy.h"
#include "opforge/base/visit_type.h"

namespace opforge::python {
namespace {

constexpr int kMostDimensions = 64;  // NumPy's limit. It also ends a list that contains itself.

Demands::Kind KindOf(DataType dtype) {
  if (detail::IsText(dtype)) return Demands::kText;
  if (DataTypeIsComplex(dtype)) return Demands::kComplex;
  if (DataTypeIsFloating(dtype)) return Demands::kFloat;
  return dtype == DT_BOOL ? Demands::kBool : Demands::kInt;
}

// Exact for any integer that fits an integer type.
long double IntegerValue(PyObject* integer) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(integer, &overflow);
  if (overflow == 0) return value;
  const uint64_t large = PyLong_AsUnsignedLongLong(integer);
  if (PyErr_Occurred() == nullptr) return large;
  PyErr_Clear();
  const double rounded = PyLong_AsDouble(integer);
  // Just below int64's range, an integer would round into it.
  if (PyErr_Occurred() == nullptr) return rounded == -0x1p63 ? rounded - 1.0L : rounded;
  PyErr_Clear();
  return overflow * std::numeric_limits<long double>::max();
}

Demands DemandsOfFloat(PyObject* number) {
  const double value = std::isfinite(PyFloat_AS_DOUBLE(number)) ? PyFloat_AS_DOUBLE(number) : 0;
  return {Demands::kFloat, value, value};
}

// Of kind kNothing if the value is no element.
Demands DemandsOf(nb::handle element) {
  PyObject* object = element.ptr();
  if (PyBool_Check(object)) return {Demands::kBool};
  if (PyLong_Check(object)) {
    const long double value = IntegerValue(object);
    return {Demands::kInt, value, value};
  }
  if (PyUnicode_Check(object) || PyBytes_Check(object)) return {Demands::kText};
  if (PyFloat_CheckExact(object)) return DemandsOfFloat(object);
  if (PyArray_IsScalar(object, Generic)) return {};
  if (PyFloat_Check(object)) return DemandsOfFloat(object);
  if (PyComplex_Check(object)) return {Demands::kComplex};
  return {PyByteArray_Check(object) ? Demands::kText : Demands::kNothing};
}

bool IsSequence(nb::handle value) {
  return PyList_Check(value.ptr()) || PyTuple_Check(value.ptr());
}

// These return whether the number is within the type's range.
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

bool StoreNumber(nb::handle number, const Demands& demands, DataType dtype, char* out) {
  if (KindOf(dtype) <= Demands::kInt) {
    const uint64_t bits = PyLong_AsUnsignedLongLongMask(number.ptr());
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    std::memcpy(out, &bits, DataTypeSize(dtype));
    return demands.AreMetBy(dtype);
  }
  const bool is_integer = demands.kind == Demands::kInt;
  const Py_complex parts = is_integer ? Py_complex{} : PyComplex_AsCComplex(number.ptr());
  return StoreInexact(is_integer ? demands.most : parts.real, parts.imag, dtype, out);
}

// Writes one element. A string's bytes stay the Python object's.
void Store(nb::handle element, DataType dtype, char* out) {
  const Demands demands = DemandsOf(element);
  if (demands.kind != KindOf(dtype) && !Demands{demands.kind}.AreMetBy(dtype)) {
    Refuse(kWrongType, "expected ", NumpyName(dtype), " values, but got ", Describe(element));
  }
  if (demands.kind == Demands::kText) {
    new (out) OF_String(TextOf(element));
  } else if (!StoreNumber(element, demands, dtype, out)) {
    Refuse(kOverflow, Describe(element), " does not fit in ", NumpyName(dtype));
  }
}

}  // namespace

void Demands::Merge(const Demands& other) {
  kind = std::max(kind, other.kind);
  least = std::min(least, other.least);
  most = std::max(most, other.most);
}

bool Demands::AreMetBy(DataType dtype) const {
  const Kind held = KindOf(dtype);
  if (kind == kNothing) return true;
  if (kind == kText || held == kText) return kind == held;
  if (kind == kFloat && held == kFloat) {
    char ignored[2 * sizeof(double)];
    return StoreInexact(std::max(-least, most), 0, dtype, ignored);
  }
  if (kind != kInt || held != kInt) return kind <= held;
  const uint64_t all_ones = ~uint64_t{0} >> (64 - 8 * DataTypeSize(dtype));
  if (DataTypeIsUnsigned(dtype)) return least >= 0 && most <= all_ones;
  return most <= all_ones >> 1 && -least - 1 <= all_ones >> 1;
}

DataType Demands::Choose(DataType preferred, Span<DataType> allowed) const {
  if (preferred != DT_INVALID && AreMetBy(preferred)) return preferred;
  static constexpr DataType kUsual[] = {DT_FLOAT,  DT_INT32,     DT_INT64,      DT_UINT64, DT_BOOL,
                                        DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128, DT_STRING};
  // Lower is better. A type of the values' own kind wins even if it is too small, so that a large
  // integer is an error and does not turn into a float.
  const auto rank = [&](DataType dtype) {
    const bool is_own_kind = kind == kNothing || KindOf(dtype) == kind;
    const bool fits = AreMetBy(dtype);
    return std::tuple(!is_own_kind, !fits, fits && !is_own_kind ? KindOf(dtype) : kNothing,
                      std::find(std::begin(kUsual), std::end(kUsual), dtype));
  };
  if (allowed.empty()) allowed = {kUsual, std::size(kUsual)};
  const DataType best = *std::min_element(
      allowed.begin(), allowed.end(), [&](DataType a, DataType b) { return rank(a) < rank(b); });
  const bool may_widen = std::find(allowed.begin(), allowed.end(), DT_INT64) != allowed.end();
  return kind == kInt && !AreMetBy(best) && may_widen ? DT_INT64 : best;
}

Literal::Literal(nb::handle value) { Read(value, 0); }

bool Literal::IsLiteral(nb::handle value) {
  return IsSequence(value) || DemandsOf(value).kind != Demands::kNothing;
}

void Literal::Read(nb::handle value, int depth) {
  if (IsSequence(value)) {
    // A copy, in case converting an item changes the list.
    const nb::tuple items(value);
    NoteSize(depth, static_cast<int64_t>(items.size()));
    if (items.empty()) NoteRank(depth + 1);
    for (const nb::handle item : items) Read(item, depth + 1);
  } else if (const Demands demands = DemandsOf(value); demands.kind != Demands::kNothing) {
    NoteRank(depth);
    demands_.Merge(demands);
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
    demands_.Merge({Demands::kText});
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
  Check(OF_CopyTensor(&tensor.abi(), &owning.abi()));
  return owning;
}

}  // namespace opforge::python
