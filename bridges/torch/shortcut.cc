// _core.TorchShortcut: what an operator calls instead of PyTorch's dispatcher.
//
// PyTorch's stable C functions cannot register a kernel for autograd, so every call that goes
// through the dispatcher comes back to Python. Most calls need neither the dispatcher nor Python,
// because their tensors are plain and no mode, transform or profiler is active. The shortcut runs
// the kernel directly for such calls.

#include <Python.h>
#include <cxxabi.h>

#include <algorithm>

#include "bridges/torch/internals.h"
#include "bridges/torch/kernel.h"

namespace opforge::python {
namespace {

using torch_internals::ThreadState;

struct Shortcut {
  // `parts` is an opforge.torch._shortcut.Parts.
  explicit Shortcut(nb::handle parts)
      : dispatch(parts.attr("dispatch")),
        record(parts.attr("record")),
        translate(parts.attr("translate")),
        has_torch_function(parts.attr("has_torch_function")),
        flags(parts.attr("flags")),
        requires_grad(Own(PyUnicode_InternFromString("requires_grad"))) {}

  bool IsWatched() const {
    for (const nb::handle flag : flags) {
      Items items(flag.ptr());
      PyObject* const* parts = items.begin();
      if (PyDict_GetItem(parts[0], parts[1]) != parts[2]) return true;
    }
    return Own(PyObject_CallOneArg(has_torch_function.ptr(), Py_None)).ptr() == Py_True;
  }

  // Returns null if the call must go through the dispatcher, which also reports any bad arguments.
  nb::object TryCall(PyObject* const* arguments, size_t count, PyObject* keywords) const {
    const ThreadState state = torch_internals::StateOfThread();
    if (kernel.is_none() || state == ThreadState::kWatched || IsWatched()) return {};
    const nb::object kept = kernel;  // Another thread may reload the op meanwhile.
    TorchKernel& runner = *nb::inst_ptr<TorchKernel>(kept);
    const FunctionSignature& signature = runner.signature();
    detail::ShortArray<PyObject*> values(signature.num_parameters());
    try {
      signature.Match(arguments, count, keywords, values.data());
    } catch (const BadValue&) {
      return {};
    }
    PyObject** const attrs = values.data() + signature.num_inputs();
    PyObject** const name = attrs + signature.attrs().size();
    if (*name != nullptr || !std::all_of(values.data(), attrs, IsPlainInput) ||
        !AreExact(signature, attrs))
      return {};
    const auto needs_gradient = [&](PyObject* input) {
      return input != nullptr && Own(PyObject_GetAttr(input, requires_grad.ptr())).ptr() == Py_True;
    };
    if (!bridges::torch::shim.grad_mode_is_enabled() ||
        std::none_of(values.data(), attrs, needs_gradient))
      return runner.Run(values.data());
    if (state != ThreadState::kPlain || record.is_none()) return {};
    return Record({values.data(), signature.num_inputs()}, name);
  }

  static bool IsPlainInput(PyObject* value) {
    return value == nullptr || torch_internals::IsPlain(value);
  }

  // Returns whether each attr has exactly the type that its parameter has in the schema.
  static bool AreExact(const FunctionSignature& signature, PyObject* const* values) {
    return std::all_of(signature.attrs().begin(), signature.attrs().end(),
                       [&](const OF_AttrInfo* attr) {
                         PyObject* const value = *values++;
                         if (value == nullptr || attr->is_list != 0) return value == nullptr;
                         if (attr->kind == OF_ATTR_INT) return PyLong_CheckExact(value) != 0;
                         if (attr->kind == OF_ATTR_BOOL) return PyBool_Check(value) != 0;
                         if (attr->kind == OF_ATTR_STRING) return PyUnicode_CheckExact(value) != 0;
                         return detail::IsRealKind(attr->kind) &&
                                (PyFloat_CheckExact(value) || PyLong_CheckExact(value));
                       });
  }

  // `record` takes a tuple of all the arguments, which end at `end`, and then the given inputs.
  nb::object Record(Span<PyObject*> inputs, PyObject* const* end) const {
    const nb::object all = Own(PyTuple_New(end - inputs.data()));
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(all.ptr()); ++i)
      PyTuple_SET_ITEM(all.ptr(), i,
                       Py_NewRef(inputs.data()[i] != nullptr ? inputs.data()[i] : Py_None));
    detail::ShortArray<PyObject*> arguments(1 + inputs.size());
    arguments[0] = all.ptr();
    PyObject** last = std::remove_copy(inputs.begin(), inputs.end(), arguments.data() + 1, nullptr);
    return Own(
        PyObject_Vectorcall(record.ptr(), arguments.data(), last - arguments.data(), nullptr));
  }

  const nb::object dispatch, record, translate, has_torch_function;
  const nb::tuple flags;
  const nb::object requires_grad;
  nb::object kernel = nb::none();  // The CPU's TorchKernel, once it has been made.
};

// Converts the exception that is being handled to the error that PyTorch's users expect.
void Translate(const Shortcut& self) {
  SetPythonError();
  const nb::python_error error;
  if (const nb::object made =
          nb::steal(PyObject_CallOneArg(self.translate.ptr(), error.value().ptr())))
    PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(made.ptr())), made.ptr());
}

PyObject* Call(PyObject* object, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  const Shortcut& self = *nb::inst_ptr<Shortcut>(object);
  try {
    if (nb::object result = self.TryCall(arguments, count, keywords)) return result.release().ptr();
  } catch (abi::__forced_unwind&) {
    throw;  // Python is ending a daemon thread that asked for the GIL during shutdown.
  } catch (...) {
    Translate(self);
    return nullptr;
  }
  return PyObject_Vectorcall(self.dispatch.ptr(), arguments, count, keywords);
}

// Returns a key that is equal for tensors with equal types and shapes.
nb::bytes LayoutKey(const nb::tuple& tensors) {
  using bridges::torch::Check, bridges::torch::shim;
  std::string key;
  for (const nb::handle value : tensors) {
    bridges::torch::TorchTensor* tensor = torch_internals::Unwrap(value);
    int32_t dtype = 0;
    int64_t rank = 0, *sizes = nullptr;
    Check(shim.get_dtype(tensor, &dtype) | shim.get_dim(tensor, &rank) |
          shim.get_sizes(tensor, &sizes));
    key.append({static_cast<char>(dtype), static_cast<char>(rank)});
    key.append(reinterpret_cast<const char*>(sizes), rank * sizeof(int64_t));
  }
  return nb::bytes(key.data(), key.size());
}

}  // namespace

OPFORGE_BINDING(TorchShortcut, m) {
  // A built-in function is faster to call than a nanobind object.
  static PyMethodDef method = {"call", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(Call)),
                               METH_FASTCALL | METH_KEYWORDS, nullptr};
  nb::class_<Shortcut>(m, "TorchShortcut")
      .def(nb::init<nb::handle>())
      .def(
          "use", [](Shortcut& self, nb::handle kernel) { self.kernel = nb::borrow(kernel); },
          nb::arg().none())
      .def("function", [](nb::handle self) { return Own(PyCFunction_New(&method, self.ptr())); });
  m.def("torch_layout_key", LayoutKey);
}

}  // namespace opforge::python
