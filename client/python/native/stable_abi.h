// Python's C API as this module uses it. From Python 3.12 on, the module keeps to the stable ABI,
// so that one wheel serves every later version. That ABI hides the layout of objects, so the macros
// that reach into them become calls here.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_STABLE_ABI_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_STABLE_ABI_H_

#include <nanobind/nanobind.h>

#include "opforge/base/short_array.h"

#ifdef Py_LIMITED_API
#define PyByteArray_AS_STRING PyByteArray_AsString
#define PyByteArray_GET_SIZE PyByteArray_Size
#define PyBytes_AS_STRING PyBytes_AsString
#define PyBytes_GET_SIZE PyBytes_Size
#define PyFloat_AS_DOUBLE PyFloat_AsDouble
#define PyObject_CallOneArg(function, argument) \
  PyObject_CallFunctionObjArgs(function, argument, nullptr)
#define PyTuple_GET_ITEM PyTuple_GetItem
#define PyTuple_GET_SIZE PyTuple_Size
#define PyTuple_SET_ITEM PyTuple_SetItem
#endif

namespace opforge::python {

// The items of a list or a tuple, which stay that sequence's own.
class Items {
 public:
#ifdef Py_LIMITED_API
  explicit Items(PyObject* sequence) : size_(Py_SIZE(sequence)), items_(size_) {
    const auto get = PyTuple_Check(sequence) ? PyTuple_GetItem : PyList_GetItem;
    for (size_t i = 0; i < size_; ++i) items_[i] = get(sequence, static_cast<Py_ssize_t>(i));
  }
  PyObject** begin() { return items_.data(); }
#else
  explicit Items(PyObject* sequence)
      : size_(Py_SIZE(sequence)), items_(PySequence_Fast_ITEMS(sequence)) {}
  PyObject** begin() { return items_; }
#endif
  PyObject** end() { return begin() + size_; }

 private:
  size_t size_;
#ifdef Py_LIMITED_API
  detail::ShortArray<PyObject*> items_;
#else
  PyObject** items_;
#endif
};

// Returns a new reference to the value of a ContextVar. It is null if the variable is not set.
inline nanobind::object ValueOfContextVariable(PyObject* variable) {
#ifdef Py_LIMITED_API
  static PyObject* const get = PyUnicode_InternFromString("get");
  nanobind::object value =
      nanobind::steal(PyObject_CallMethodObjArgs(variable, get, Py_None, nullptr));
  if (!value) throw nanobind::python_error();
  return value.is_none() ? nanobind::object() : value;
#else
  PyObject* value = nullptr;
  if (PyContextVar_Get(variable, nullptr, &value) < 0) throw nanobind::python_error();
  return nanobind::steal(value);
#endif
}

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_STABLE_ABI_H_
