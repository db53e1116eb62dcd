// _core.TorchKernel: runs one version of an op on PyTorch's tensors, on one device.

#include "bridges/torch/tensors.h"
#include "client/python/native/kernels.h"

namespace opforge::python {
namespace {

// The outputs of one call, which the kernel writes straight into PyTorch's memory.
struct Results {
  // OF_CallOptions.allocate_output. It takes the GIL, on whichever thread the kernel asks.
  static OF_Status* Allocate(void* user, int32_t index, OF_Tensor* tensor) {
    const nb::gil_scoped_acquire acquired;
    Results& self = *static_cast<Results*>(user);
    try {
      self.made[index] = self.torch.Allocate(OF_KernelMemory(self.kernel, 1, index), tensor);
      return nullptr;
    } catch (const nb::python_error& error) {
      return OF_NewStatus(OF_RESOURCE_EXHAUSTED, ToAbi(nb::str(error.value()).c_str()));
    }
  }

  const TorchTensors& torch;
  const OF_Kernel* kernel;
  detail::ShortArray<nb::object> made;
};

// Many ops that were written for TensorFlow launch their work on the default stream, and nothing
// tells which. So for a call on another stream, the default one waits for that before the call, and
// that waits for the default one after it.
struct Streams {
  void Enter(OF_Device* device) const {
    if (current != standard) Check(OF_StreamWaitFor(device, standard, current));
  }
  OF_Status* Leave(OF_Device* device) const {
    return current == standard ? nullptr : OF_StreamWaitFor(device, current, standard);
  }

  void* current = nullptr;
  void* standard = nullptr;
};

class TorchKernel {
 public:
  // Finding a GPU may load more kernels for the op, so that comes before the op is looked up.
  // Kernels never keep the GIL, as any of their threads may need it to allocate an output.
  TorchKernel(nb::handle layout, nb::handle gpu)
      : torch_(gpu), signature_(layout), kernels_(/*may_wait=*/true, torch_.device()) {}

  // Takes the op's inputs and then its attrs, and returns as the op's own function does.
  nb::object Run(const nb::tuple& arguments, Streams streams) {
    detail::ShortArray<PyObject*> values(signature_.num_parameters());
    signature_.Match(PySequence_Fast_ITEMS(arguments.ptr()), arguments.size(), nullptr,
                     values.data());
    detail::ShortArray<int32_t> storage(signature_.num_inputs());
    const Span<int32_t> sizes(storage.data(), signature_.num_inputs());
    size_t count = 0;
    for (size_t i = 0; i < sizes.size(); ++i) {
      count += storage[i] = TakesList(i)           ? static_cast<int32_t>(nb::len(values[i]))
                            : values[i] != nullptr ? 1
                                                   : 0;
    }

    TensorArray inputs(count);
    for (size_t i = 0; i < sizes.size(); ++i) {
      const nb::handle value = values[i];
      for (int32_t k = 0; k < sizes[i]; ++k) {
        const nb::object tensor = TakesList(i) ? nb::object(value[k]) : nb::borrow(value);
        InContext([&] { return signature_.NameInput(i, k); },
                  [&] { inputs.Add(torch_.Borrow(tensor, signature_.input(i))); });
      }
    }
    const auto kernel = kernels_.Find(signature_, values.data(), sizes, &inputs);
    return Call(*kernel, &inputs, streams);
  }

 private:
  bool TakesList(size_t argument) const { return IsList(signature_.input(argument)); }

  nb::object Call(EagerKernel& kernel, TensorArray* inputs, Streams streams) const {
    const OF_Node& node = kernel.node();
    for (const int32_t type : Span<int32_t>(node.output_types, node.num_outputs)) {
      if (!detail::IsText(type)) continue;
      Refuse("UnimplementedError", View(node.op), " cannot run in PyTorch: an output has type ",
             static_cast<DataType>(type), ", which it lacks.");
    }
    Results results = {torch_, kernel.handle(), detail::ShortArray<nb::object>(node.num_outputs)};
    OF_CallOptions options = {};
    options.struct_size = sizeof(options);
    options.user = &results;
    options.allocate_output = Results::Allocate;
    options.num_threads = torch_.NumThreads();
    options.stream = streams.current;
    options.keep_on_device = 1;
    options.flags = OF_CALL_IN_PLACE;
    TensorArray outputs(node.num_outputs);
    streams.Enter(torch_.device());
    try {
      kernel.Call(inputs, &outputs, &options);
    } catch (const Error&) {
      OF_DeleteStatus(streams.Leave(torch_.device()));
      throw;
    }
    Check(streams.Leave(torch_.device()));

    if (signature_.returns_one_tensor()) return results.made[0];
    nb::list tensors;
    for (size_t i = 0; i < outputs.size() && results.made[i].is_valid(); ++i)
      tensors.append(results.made[i]);
    return signature_.Pack(node, tensors, /*in_place=*/true);
  }

  const TorchTensors torch_;
  const FunctionSignature signature_;
  KernelFinder kernels_;
};

}  // namespace

OPFORGE_BINDING(TorchKernel, m) {
  nb::class_<TorchKernel>(m, "TorchKernel")
      .def(nb::init<nb::handle, nb::handle>(), nb::arg(), nb::arg().none())
      .def("run", [](TorchKernel& self, const nb::tuple& args) { return self.Run(args, {}); })
      .def("run_on_streams", [](TorchKernel& self, const nb::tuple& args, nb::handle current,
                                nb::handle standard) {
        return self.Run(args, {PyLong_AsVoidPtr(current.ptr()), PyLong_AsVoidPtr(standard.ptr())});
      });
}

}  // namespace opforge::python
