#define OPFORGE_DEFINES_NUMPY_API
#include "client/python/native/numpy.h"

#include <cstring>

namespace opforge::python {
namespace {

struct TypePair {
  int numpy;
  DataType dtype;
};

// Where two of NumPy's types are the same, the one that results have comes last.
constexpr TypePair kTypePairs[] = {
    {NPY_LONGLONG, DT_INT64},    {NPY_ULONGLONG, DT_UINT64}, {NPY_BOOL, DT_BOOL},
    {NPY_INT8, DT_INT8},         {NPY_INT16, DT_INT16},      {NPY_INT32, DT_INT32},
    {NPY_INT64, DT_INT64},       {NPY_UINT8, DT_UINT8},      {NPY_UINT16, DT_UINT16},
    {NPY_UINT32, DT_UINT32},     {NPY_UINT64, DT_UINT64},    {NPY_HALF, DT_HALF},
    {NPY_FLOAT, DT_FLOAT},       {NPY_DOUBLE, DT_DOUBLE},    {NPY_CFLOAT, DT_COMPLEX64},
    {NPY_CDOUBLE, DT_COMPLEX128}};

DataType types_by_number[NPY_NTYPES_LEGACY];
PyArray_Descr* descrs[detail::kNumDataTypes];  // Never released.

PyArray_Descr* AsDescr(nb::object dtype) {
  return reinterpret_cast<PyArray_Descr*>(dtype.release().ptr());
}

nb::object NumpyDtype() { return nb::module_::import_("numpy").attr("dtype"); }

PyArray_Descr* ImportBfloat16() {
  try {
    return AsDescr(NumpyDtype()(nb::module_::import_("ml_dtypes").attr("bfloat16")));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ImportError)) throw;
    Refuse("UnimplementedError", "NumPy has no bfloat16 of its own. Run: pip install ml_dtypes");
  }
}

}  // namespace

void ImportNumpy() {
  if (_import_array() < 0) throw nb::python_error();
  for (const auto [number, dtype] : kTypePairs) {
    types_by_number[number] = dtype;
    descrs[dtype] = PyArray_DescrFromType(number);
  }
  descrs[DT_STRING] = PyArray_DescrFromType(NPY_OBJECT);
  // Metadata makes it another object than a string's, so that `tensor.dtype` can be passed back.
  nb::dict metadata;
  metadata["opforge"] = "resource";
  descrs[DT_RESOURCE] = AsDescr(NumpyDtype()("O", nb::arg("metadata") = metadata));
}

void RefuseIfMasked(nb::handle array) {
  if (PyArray_CheckExact(array.ptr())) return;
  const nb::object masked = nb::module_::import_("numpy.ma").attr("MaskedArray");
  if (!nb::isinstance(array, masked)) return;
  Refuse(kWrongType, "a masked array would lose its mask. Pass .filled(value), or .data");
}

DataType NumericTypeOf(const PyArray_Descr* descr) {
  if (descr->type_num >= 0 && descr->type_num < NPY_NTYPES_LEGACY) {
    return types_by_number[descr->type_num];
  }
  return std::strcmp(descr->typeobj->tp_name, "ml_dtypes.bfloat16") == 0 ? DT_BFLOAT16 : DT_INVALID;
}

bool HoldsText(const PyArray_Descr* descr) {
  return std::string_view("OSTU").find(descr->kind) != std::string_view::npos;
}

PyArray_Descr* NewDescr(DataType dtype) {
  if (OPFORGE_UNLIKELY(descrs[dtype] == nullptr)) descrs[dtype] = ImportBfloat16();
  Py_INCREF(descrs[dtype]);
  return descrs[dtype];
}

DataType ReadDataType(nb::handle dtype) {
  if (dtype.ptr() == reinterpret_cast<PyObject*>(descrs[DT_RESOURCE])) return DT_RESOURCE;
  if (PyUnicode_Check(dtype.ptr())) {
    const std::string_view name = View(TextOf(dtype));
    for (int32_t i = 0; i < detail::kNumDataTypes; ++i) {
      if (detail::IsValidType(i) && name == detail::RowOf(i).name) return static_cast<DataType>(i);
    }
  }
  // NumPy would take None for float64, and any other class for `object`.
  PyArray_Descr* descr = nullptr;
  if (!dtype.is_none() && PyArray_DescrConverter(dtype.ptr(), &descr) == NPY_SUCCEED) {
    const nb::object owner = nb::steal(reinterpret_cast<PyObject*>(descr));
    const bool is_other_class = descr->kind == 'O' && dtype.is_type() &&
                                !dtype.is(nb::handle(&PyBaseObject_Type)) &&
                                !dtype.is(nb::handle(&PyObjectArrType_Type));
    if (HoldsText(descr) && !is_other_class) return DT_STRING;
    if (const DataType type = NumericTypeOf(descr); type != DT_INVALID) return type;
  }
  PyErr_Clear();
  Refuse(kWrongType, "expected an element type, such as numpy.float32 or 'string', but got ",
         Describe(dtype));
}

nb::object ToDtype(DataType dtype) {
  return nb::steal(reinterpret_cast<PyObject*>(NewDescr(dtype)));
}

std::string NumpyName(DataType dtype) {
  if (dtype == DT_HALF) return "float16";
  if (dtype == DT_FLOAT) return "float32";
  return dtype == DT_DOUBLE ? "float64" : DataTypeString(dtype);
}

}  // namespace opforge::python
