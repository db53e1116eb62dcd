#define OPFORGE_DEFINES_NUMPY_API
#include "client/python/native/numpy.h"

#include <string_view>

#include "opforge/base/foreign_types.h"

namespace opforge::python {
namespace {

DataType types_by_number[NPY_NTYPES_LEGACY];
PyArray_Descr* descrs[detail::kNumDataTypes];  // Never released.

PyArray_Descr* AsDescr(nb::object dtype) {
  return reinterpret_cast<PyArray_Descr*>(dtype.release().ptr());
}

nb::object NumpyDtype() { return nb::module_::import_("numpy").attr("dtype"); }

// The package ml_dtypes has the numeric types that NumPy lacks, under the same names.
constexpr std::string_view kOtherTypes = "ml_dtypes.";

PyArray_Descr* ImportDescr(DataType dtype) {
  const std::string name = NumpyName(dtype);
  try {
    return AsDescr(NumpyDtype()(nb::module_::import_("ml_dtypes").attr(name.c_str())));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ImportError)) throw;
    Refuse("UnimplementedError", "NumPy has no ", name, " of its own. Run: pip install ml_dtypes");
  }
}

}  // namespace

void ImportNumpy() {
  if (_import_array() < 0) throw nb::python_error();
  for (const detail::ForeignType& type : detail::kForeignTypes) {
    if (type.npy.empty()) continue;
    descrs[type.dtype] = AsDescr(NumpyDtype()(std::string(type.npy).c_str()));
    types_by_number[descrs[type.dtype]->type_num] = type.dtype;
  }
  // NumPy gives `long long` and `long` different type numbers, although they are the same here.
  types_by_number[NPY_LONGLONG] = DT_INT64;
  types_by_number[NPY_ULONGLONG] = DT_UINT64;
  descrs[DT_STRING] = PyArray_DescrFromType(NPY_OBJECT);
  // Metadata distinguishes this dtype from a string's, so that `tensor.dtype` can be passed back.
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
#ifdef Py_LIMITED_API
  const nb::str full_name = nb::type_name(reinterpret_cast<PyObject*>(descr->typeobj));
  const std::string_view name = full_name.c_str();
#else
  const std::string_view name = descr->typeobj->tp_name;
#endif
  if (name.substr(0, kOtherTypes.size()) != kOtherTypes) return DT_INVALID;
  return detail::FromForeign(&detail::ForeignType::numpy, name.substr(kOtherTypes.size()));
}

bool HoldsText(const PyArray_Descr* descr) {
  return std::string_view("OSTU").find(descr->kind) != std::string_view::npos;
}

PyArray_Descr* NewDescr(DataType dtype) {
  if (OPFORGE_UNLIKELY(descrs[dtype] == nullptr)) descrs[dtype] = ImportDescr(dtype);
  Py_INCREF(reinterpret_cast<PyObject*>(descrs[dtype]));
  return descrs[dtype];
}

DataType ReadDataType(nb::handle dtype) {
  if (dtype.ptr() == reinterpret_cast<PyObject*>(descrs[DT_RESOURCE])) return DT_RESOURCE;
  if (PyUnicode_Check(dtype.ptr())) {
    const DataType named = detail::TypeNamed(View(TextOf(dtype)));
    if (named != DT_INVALID) return named;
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

std::string NumpyName(DataType dtype) { return std::string(detail::ForeignNamesOf(dtype).numpy); }

}  // namespace opforge::python
