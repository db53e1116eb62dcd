// NumPy's C API, and the mapping between its element types and OpForge's.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_NUMPY_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_NUMPY_H_

#include "client/python/native/binding.h"
#include "opforge/base/data_type.h"

// Built with NumPy 2's headers, the module also runs on NumPy 1.
#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL opforge_numpy_api
#ifndef OPFORGE_DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

namespace opforge::python {

void ImportNumpy();

inline PyArrayObject* AsArray(nb::handle array) {
  return reinterpret_cast<PyArrayObject*>(array.ptr());
}

// Refuses a masked array, because no op would see the mask, and the masked elements are arbitrary.
void RefuseIfMasked(nb::handle array);

// DT_INVALID unless the elements are numbers of a type that OpForge has, in either byte order.
DataType NumericTypeOf(const PyArray_Descr* descr);
// Whether the elements are bytes, str or objects.
bool HoldsText(const PyArray_Descr* descr);
// Returns a new reference to the NumPy type. Strings and resources are objects; bfloat16 needs the
// package ml_dtypes.
PyArray_Descr* NewDescr(DataType dtype);

// Reads what numpy.dtype() takes, or a name that specs use: there, "float" is float32.
DataType ReadDataType(nb::handle dtype);
nb::object ToDtype(DataType dtype);
// Returns NumPy's name for the type, as in "float32".
std::string NumpyName(DataType dtype);

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_NUMPY_H_
