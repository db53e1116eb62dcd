#include "client/python/native/attrs.h"

#include <cmath>
#include <vector>

#include "client/python/native/arrays.h"
#include "client/python/native/numpy.h"
#include "client/python/native/operand.h"
#include "opforge/base/attr_kind.h"

namespace opforge::python {
namespace {

bool IsBool(nb::handle value) {
  return PyBool_Check(value.ptr()) || PyArray_IsScalar(value.ptr(), Bool);
}

int64_t ReadInt(nb::handle value) {
  const nb::object index = nb::steal(IsBool(value) ? nullptr : PyNumber_Index(value.ptr()));
  if (!index.is_valid()) {
    PyErr_Clear();
    Refuse(kWrongType, "expected an int, but got ", Describe(value));
  }
  int overflow = 0;
  const int64_t number = PyLong_AsLongLongAndOverflow(index.ptr(), &overflow);
  if (overflow != 0) Refuse(kOverflow, Describe(value), " does not fit in int64");
  return number;
}

template <typename Real>
Real ReadReal(nb::handle value) {
  const bool is_real = !IsBool(value) && !PyArray_IsScalar(value.ptr(), ComplexFloating);
  const double number = is_real ? PyFloat_AsDouble(value.ptr()) : 0;
  const bool is_too_large = PyErr_ExceptionMatches(PyExc_OverflowError) != 0 ||
                            (std::isfinite(number) && std::isinf(static_cast<Real>(number)));
  const bool failed = !is_real || PyErr_Occurred() != nullptr;
  PyErr_Clear();
  if (is_too_large)
    Refuse(kOverflow, Describe(value), " does not fit in ", NumpyName(DataTypeToEnum<Real>::value));
  if (failed) Refuse(kWrongType, "expected a float, but got ", Describe(value));
  return static_cast<Real>(number);
}

bool ReadBool(nb::handle value) {
  if (!IsBool(value)) Refuse(kWrongType, "expected a bool, but got ", Describe(value));
  return PyObject_IsTrue(value.ptr()) == 1;
}

nb::tuple ReadItems(nb::handle value, const char* expected) {
  PyObject* object = value.ptr();
  if (PySequence_Check(object) == 0 || PyUnicode_Check(object) || PyBytes_Check(object) ||
      PyByteArray_Check(object) || PyArray_IsZeroDim(object)) {
    Refuse(kWrongType, "expected ", expected, ", but got ", Describe(value));
  }
  return nb::tuple(value);
}

template <typename Read>
AttrValue ReadElements(nb::handle value, bool is_list, Read read) {
  if (!is_list) return read(value);
  const nb::tuple items = ReadItems(value, "a list");
  std::vector<decltype(read(value))> elements;
  elements.reserve(items.size());
  for (const nb::handle item : items) elements.push_back(read(item));
  return elements;
}

nb::object FromElement(const OF_AttrValue& value, int64_t i) {
  switch (detail::ToAttrKind(value.kind)) {
    case OF_ATTR_INT:
      return nb::int_(static_cast<const int64_t*>(value.values)[i]);
    case OF_ATTR_FLOAT:
      return nb::float_(static_cast<const float*>(value.values)[i]);
    case OF_ATTR_DOUBLE:
      return nb::float_(static_cast<const double*>(value.values)[i]);
    case OF_ATTR_BOOL:
      return nb::bool_(static_cast<const uint8_t*>(value.values)[i] != 0);
    case OF_ATTR_STRING: {
      const OF_String text = static_cast<const OF_String*>(value.values)[i];
      return nb::bytes(text.data, text.size);
    }
    case OF_ATTR_TYPE:
      return ToDtype(static_cast<const DataType*>(value.values)[i]);
    case OF_ATTR_SHAPE:
      return FromShape(static_cast<const OF_Shape*>(value.values)[i]);
    case OF_ATTR_TENSOR:
      return CopyToArray(static_cast<const OF_Tensor*>(value.values)[i]);
  }
  __builtin_unreachable();
}

}  // namespace

PartialTensorShape ReadShape(nb::handle value) {
  if (value.is_none()) return {};
  std::vector<int64_t> sizes;
  for (const nb::handle item : ReadItems(value, "a shape, such as [None, 3]")) {
    sizes.push_back(item.is_none() ? -1 : ReadInt(item));
    if (sizes.back() < -1 || sizes.size() > OF_MAX_RANK) {
      Refuse(kWrongValue, "a shape has up to ", OF_MAX_RANK,
             " sizes, each None or at least 0, but got ", Describe(value));
    }
  }
  return PartialTensorShape(Span<int64_t>(sizes));
}

AttrValue ReadAttr(int32_t kind, bool is_list, nb::handle value) {
  switch (detail::ToAttrKind(kind)) {
    case OF_ATTR_INT:
      return ReadElements(value, is_list, ReadInt);
    case OF_ATTR_FLOAT:
      return ReadElements(value, is_list, ReadReal<float>);
    case OF_ATTR_DOUBLE:
      return ReadElements(value, is_list, ReadReal<double>);
    case OF_ATTR_BOOL:
      return ReadElements(value, is_list, ReadBool);
    case OF_ATTR_STRING:
      return ReadElements(value, is_list, [](nb::handle text) { return View(TextOf(text)); });
    case OF_ATTR_TYPE:
      return ReadElements(value, is_list, ReadDataType);
    case OF_ATTR_SHAPE:
      return ReadElements(value, is_list, ReadShape);
    case OF_ATTR_TENSOR:
      return ReadElements(value, is_list, [](nb::handle tensor) { return ReadTensor(tensor); });
  }
  __builtin_unreachable();
}

nb::object FromAttr(const OF_AttrValue& value) {
  if (value.is_list == 0) return FromElement(value, 0);
  nb::list elements;
  for (int64_t i = 0; i < value.count; ++i) elements.append(FromElement(value, i));
  return std::move(elements);
}

nb::object FromShape(const OF_Shape& shape) {
  if (shape.rank < 0) return nb::none();
  nb::list sizes;
  for (const int64_t size : TensorShape::FromAbi(shape).dim_sizes()) {
    sizes.append(size < 0 ? nb::object(nb::none()) : nb::int_(size));
  }
  return nb::tuple(sizes);
}

}  // namespace opforge::python
