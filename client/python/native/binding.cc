#include "client/python/native/binding.h"

#include <exception>

#include "client/python/native/numpy.h"

namespace opforge::python {
namespace {

const Binding* first_binding = nullptr;

nb::object Errors() { return nb::module_::import_("opforge.errors"); }

// Sets Python's error for an Error or a BadValue. Any other exception is rethrown.
void Translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    const nb::object kind = Errors().attr("_class_for")(static_cast<int>(error.status().code()));
    PyErr_SetObject(kind.ptr(), ToStr(ToAbi(error.status().message())).ptr());
  } catch (const BadValue& bad) {
    PyErr_SetObject(nb::getattr(Errors(), bad.kind).ptr(), ToStr(ToAbi(bad.message)).ptr());
  }
}

}  // namespace

Binding::Binding(void (*bind)(nb::module_& module)) noexcept
    : bind(bind), next(std::exchange(first_binding, this)) {}

void SetPythonError() noexcept {
  try {
    Translate(std::current_exception(), nullptr);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& exception) {
    PyErr_SetString(PyExc_RuntimeError, exception.what());
  }
}

nb::str ToStr(OF_String text) {
  return nb::borrow<nb::str>(Own(PyUnicode_DecodeUTF8(
      text.size == 0 ? "" : text.data, static_cast<Py_ssize_t>(text.size), "backslashreplace")));
}

OF_String TextOf(nb::handle text) {
  PyObject* object = text.ptr();
  Py_ssize_t size = 0;
  const char* data = nullptr;
  if (PyUnicode_Check(object)) {
    data = PyUnicode_AsUTF8AndSize(object, &size);
    if (data == nullptr) {
      PyErr_Clear();
      Refuse(kWrongValue, Describe(text), " has no UTF-8 form. Pass bytes instead");
    }
  } else if (PyBytes_Check(object)) {
    data = PyBytes_AS_STRING(object);
    size = PyBytes_GET_SIZE(object);
  } else if (PyByteArray_Check(object)) {
    data = PyByteArray_AS_STRING(object);
    size = PyByteArray_GET_SIZE(object);
  } else {
    Refuse(kWrongType, "expected str or bytes, but got ", Describe(text));
  }
  return {data, static_cast<uint64_t>(size)};
}

std::string Describe(nb::handle value) {
  if (value.is_none()) return "None";
  const std::string kind = StrCat("the ", nb::type_name(value.type()).c_str());
  try {
    return StrCat(kind, " ", nb::str(nb::module_::import_("reprlib").attr("repr")(value)).c_str());
  } catch (const nb::python_error&) {
    return kind;  // An int may have too many digits to print.
  }
}

}  // namespace opforge::python

NB_MODULE(_core, m) {
  using namespace opforge::python;
  // Objects that a program's globals still hold at exit are not leaks.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(Translate);
  ImportNumpy();
  for (const Binding* binding = first_binding; binding != nullptr; binding = binding->next) {
    binding->bind(m);
  }
}
