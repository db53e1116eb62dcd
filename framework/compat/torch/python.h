// As much of Python.h as a source needs to make an empty module, which nothing then imports.

#ifndef OPFORGE_COMPAT_TORCH_PYTHON_H_
#define OPFORGE_COMPAT_TORCH_PYTHON_H_

#include <cstddef>

struct PyObject;
struct PyMethodDef {
  const char* ml_name;
  void* ml_meth;
  int ml_flags;
  const char* ml_doc;
};
struct PyModuleDef {
  int m_base;
  const char* m_name;
  const char* m_doc;
  std::ptrdiff_t m_size;
  PyMethodDef* m_methods = nullptr;
  void* m_slots = nullptr;
  void* m_traverse = nullptr;
  void* m_clear = nullptr;
  void* m_free = nullptr;
};

inline PyObject* PyModule_Create(PyModuleDef* /*definition*/) { return nullptr; }

#define PyModuleDef_HEAD_INIT 0
#define PyMODINIT_FUNC extern "C" PyObject*

#endif  // OPFORGE_COMPAT_TORCH_PYTHON_H_
