// _core.Function: the callable for one op. It is a plain CPython type and not a nanobind class, so
// that Python can call it directly. Everything off the fast path is left to its `wrapper`, an
// opforge._wrapper.Wrapper.

#include <Python.h>
#include <cxxabi.h>
#include <structmember.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>

#include "client/python/native/device_array.h"
#include "client/python/native/kernels.h"

namespace opforge::python {
namespace {

const uint64_t* registry_generation = nullptr;
// A context variable that is set within a `with` block of a graph, a scope or a device.
PyObject* context = nullptr;

// One version of an op. A call holds a reference to it, in case another thread reloads the library
// meanwhile.
struct Version {
  explicit Version(nb::handle layout)
      : signature(layout),
        kernels(nb::cast<bool>(layout.attr("may_wait"))),
        identity(layout.attr("identity")) {}

  FunctionSignature signature;
  KernelFinder kernels;
  std::map<OF_Device*, KernelFinder> device_kernels;
  nb::object identity;
};

struct Function {
  PyObject head;
  vectorcallfunc vectorcall;
  PyObject* wrapper;
  uint64_t generation;
  std::shared_ptr<Version> version;
};

Function* AsFunction(PyObject* object) { return reinterpret_cast<Function*>(object); }

// Updates the version if the op has changed. Otherwise the kernels, and their state, are kept.
void Refresh(Function* self, uint64_t generation) {
  const nb::object layout = nb::handle(self->wrapper).attr("layout")();
  const nb::object identity = layout.attr("identity");
  if (self->version == nullptr || !self->version->identity.equal(identity)) {
    self->version = std::make_shared<Version>(layout);
  }
  self->generation = generation;
}

nb::object RunNow(const FunctionSignature& signature, KernelFinder* kernels,
                  PyObject* const* values, Span<int32_t> argument_sizes, TensorArray* inputs,
                  const OF_CallOptions* options = nullptr) {
  const std::shared_ptr<EagerKernel> kernel =
      kernels->Find(signature, values, argument_sizes, inputs);
  TensorArray outputs(kernel->node().num_outputs);
  kernel->Call(inputs, &outputs, options);
  if (signature.returns_one_tensor()) return ToArray(outputs.data());
  nb::list arrays;
  for (size_t i = 0; i < outputs.size() && outputs.data()[i].dtype != DT_INVALID; ++i)
    arrays.append(ToArray(outputs.data() + i));
  return signature.Pack(kernel->node(), arrays, /*in_place=*/true);
}

nb::object AddNode(nb::handle wrapper, const FunctionSignature& signature, PyObject* const* values,
                   const Inputs& inputs) {
  signature.CheckTypes(inputs.use);
  signature.ReadAttrs(values);  // Refuses bad attrs by Python name, before a node is added.
  nb::list arguments;
  for (size_t i = 0; i < signature.num_inputs(); ++i) arguments.append(nb::list());
  signature.ForEachInput(inputs.use.argument_sizes, [&](size_t i, size_t argument) {
    nb::borrow<nb::list>(arguments[argument])
        .append(nb::make_tuple(inputs.operands[i].ToObject(inputs.use.input_types[i]),
                               DataTypeString(inputs.use.input_types[i]).c_str()));
  });
  nb::dict attrs;
  PyObject* const* value = values + signature.num_inputs();
  for (const OF_AttrInfo* attr : signature.attrs()) {
    if (const nb::handle given = *value++) attrs[ToStr(attr->name)] = given;
  }
  nb::object operation =
      wrapper.attr("add_node")(arguments, attrs, nb::handle(*value != nullptr ? *value : Py_None));
  if (signature.info().num_outputs == 0) return operation;
  const auto node = nb::cast<NodeHandle>(operation.attr("_handle"));
  const nb::object outputs = operation.attr("outputs");
  return signature.Pack(*OF_OperationNode(node.operation), nb::list(outputs), /*in_place=*/false);
}

// What the enclosing `with` blocks have set; null if they ask for neither a graph nor a device.
nb::object Surroundings() {
  nb::object current = ValueOfContextVariable(context);
  if (!current) return current;
  const bool asks =
      !current.attr("graph").is_none() || nb::len(nb::object(current.attr("device"))) != 0;
  return asks ? current : nb::object();
}

bool IsOutOfDate(const Function* self, uint64_t* generation) {
  *generation = __atomic_load_n(registry_generation, __ATOMIC_ACQUIRE);
  return *generation != self->generation || self->version == nullptr;
}

// Returns null if finding the device loaded its plugin. The op may then have new kernels.
[[gnu::noinline]] nb::object ConvertAndCall(Function* self, Version* version,
                                            PyObject* const* values, nb::handle surroundings) {
  const FunctionSignature& signature = version->signature;
  const Inputs inputs = signature.ReadInputs(values);
  if (inputs.AnyIsInGraph() || (surroundings && !surroundings.attr("graph").is_none())) {
    return AddNode(self->wrapper, signature, values, inputs);
  }
  OF_Device* device = nullptr;
  TensorArray tensors(inputs.operands.size());
  signature.ForEachInput(inputs.use.argument_sizes, [&](size_t i, size_t argument) {
    tensors.Add(inputs.operands[i].ToInput(inputs.use.input_types[i], signature.input(argument)));
    if (device == nullptr) device = inputs.operands[i].device();
  });
  OF_CallOptions options = {};
  options.struct_size = sizeof(options);
  options.keep_on_device = device != nullptr;
  options.flags = OF_CALL_IN_PLACE;
  if (surroundings) device = FindDevice(surroundings.attr("device"));
  if (device == nullptr) {
    return RunNow(signature, &version->kernels, values, inputs.use.argument_sizes, &tensors,
                  signature.has_plain_inputs() ? nullptr : &options);
  }
  if (uint64_t generation = 0; IsOutOfDate(self, &generation)) return {};
  KernelFinder& kernels = version->device_kernels.try_emplace(device, true, device).first->second;
  return RunNow(signature, &kernels, values, inputs.use.argument_sizes, &tensors, &options);
}

// Calls the op through the bridge of a framework, if any of `inputs` is one of its tensors or a
// list of them. Otherwise gives null.
[[gnu::noinline]] nb::object CallInFramework(Function* self, Span<PyObject*> inputs,
                                             PyObject* const* arguments, size_t count,
                                             PyObject* keywords) {
  nb::list objects;
  const auto add = [&](PyObject* item) {
    if (nb::isinstance<OutputHandle>(item)) return false;
    if (PyType_HasFeature(Py_TYPE(item), Py_TPFLAGS_HEAPTYPE)) objects.append(nb::handle(item));
    return true;
  };
  for (PyObject* input : inputs) {
    if (input == nullptr) continue;
    if (PyList_CheckExact(input) || PyTuple_CheckExact(input)) {
      Items items(input);
      if (!std::all_of(items.begin(), items.end(), add)) return {};
    } else if (!add(input)) {
      return {};
    }
  }
  if (objects.empty()) return {};
  const nb::object function = nb::handle(self->wrapper).attr("in_framework_of")(objects);
  return function.is_none() ? nb::object()
                            : Own(PyObject_Vectorcall(function.ptr(), arguments, count, keywords));
}

nb::object Call(Function* self, PyObject* const* arguments, size_t count, PyObject* keywords) {
  if (uint64_t generation = 0; OPFORGE_UNLIKELY(IsOutOfDate(self, &generation))) {
    Refresh(self, generation);
  }
  const std::shared_ptr<Version> version = self->version;
  const FunctionSignature& signature = version->signature;
  detail::ShortArray<PyObject*> values(signature.num_parameters());
  try {
    signature.Match(arguments, count, keywords, values.data());
  } catch (const BadValue&) {
    // A bridge may have further keywords.
    if (nb::object result = CallInFramework(self, {arguments, count}, arguments, count, keywords))
      return result;
    throw;
  }

  const nb::object surroundings = Surroundings();
  if (!surroundings && signature.has_plain_inputs()) {
    TensorArray tensors(signature.num_inputs());
    while (tensors.size() < signature.num_inputs() && tensors.TryBorrow(values[tensors.size()])) {
    }
    if (tensors.size() == signature.num_inputs()) {
      return RunNow(signature, &version->kernels, values.data(), {}, &tensors);
    }
  }
  nb::object result;
  if (!surroundings)
    result =
        CallInFramework(self, {values.data(), signature.num_inputs()}, arguments, count, keywords);
  if (!result) result = ConvertAndCall(self, version.get(), values.data(), surroundings);
  return result ? result : Call(self, arguments, count, keywords);
}

PyObject* Vectorcall(PyObject* self, PyObject* const* arguments, size_t count, PyObject* keywords) {
  try {
    return Call(AsFunction(self), arguments, PyVectorcall_NARGS(count), keywords).release().ptr();
  } catch (abi::__forced_unwind&) {
    throw;  // Python is ending a daemon thread that asked for the GIL during shutdown.
  } catch (...) {
    SetPythonError();
    return nullptr;
  }
}

PyObject* New(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* wrapper = nullptr;
  if (PyArg_ParseTuple(arguments, "O", &wrapper) == 0) return nullptr;
  PyObject* object = PyType_GenericAlloc(type, 0);
  if (object == nullptr) return nullptr;
  Function* self = AsFunction(object);
  new (&self->version) std::shared_ptr<Version>();
  self->vectorcall = Vectorcall;
  self->wrapper = Py_NewRef(wrapper);
  return object;
}

// There is no tp_clear: a cycle passes through the wrapper, and is broken there.
int Traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(AsFunction(self)->wrapper);
  return 0;
}

void Delete(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  std::destroy_at(&AsFunction(self)->version);
  Py_DECREF(AsFunction(self)->wrapper);
  PyObject_GC_Del(self);
  Py_DECREF(type);
}

// Gets an attribute that the wrapper's method with this name computes.
PyObject* AskWrapper(PyObject* self, void* method) {
  return PyObject_CallMethod(AsFunction(self)->wrapper, static_cast<const char*>(method), nullptr);
}

PyGetSetDef Computed(const char* attribute, const char* method) {
  return {attribute, AskWrapper, nullptr, nullptr, const_cast<char*>(method)};
}

PyObject* Repr(PyObject* self) { return PyObject_Repr(AsFunction(self)->wrapper); }

PyObject* Reduce(PyObject* self, PyObject* /*unused*/) {
  return PyObject_CallMethod(AsFunction(self)->wrapper, "reduce", nullptr);
}

// With __get__, help() and inspect treat the object as a function. Like a built-in function, it
// does not bind to an instance.
PyObject* Get(PyObject* self, PyObject* /*instance*/, PyObject* /*type*/) {
  return Py_NewRef(self);
}

}  // namespace

OPFORGE_BINDING(Function, m) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Function, vectorcall), READONLY, nullptr},
      {"_wrapper", T_OBJECT, offsetof(Function, wrapper), READONLY, nullptr},
      {}};
  static PyGetSetDef attributes[] = {Computed("__doc__", "doc"),
                                     Computed("__name__", "name"),
                                     Computed("__qualname__", "name"),
                                     Computed("__signature__", "signature"),
                                     {}};
  static PyMethodDef methods[] = {{"__reduce__", Reduce, METH_NOARGS, nullptr}, {}};
  PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void*>(New)},
                         {Py_tp_dealloc, reinterpret_cast<void*>(Delete)},
                         {Py_tp_traverse, reinterpret_cast<void*>(Traverse)},
                         {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                         {Py_tp_repr, reinterpret_cast<void*>(Repr)},
                         {Py_tp_descr_get, reinterpret_cast<void*>(Get)},
                         {Py_tp_members, members},
                         {Py_tp_getset, attributes},
                         {Py_tp_methods, methods},
                         {}};
  PyType_Spec spec = {"opforge._core.Function", sizeof(Function), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                          Py_TPFLAGS_IMMUTABLETYPE,
                      slots};
  m.attr("Function") = Own(PyType_FromSpec(&spec));

  Check(OF_RegistryGeneration(&registry_generation));
  context =
      nb::module_::import_("contextvars").attr("ContextVar")("opforge.context").release().ptr();
  m.attr("context") = nb::handle(context);
}

}  // namespace opforge::python
