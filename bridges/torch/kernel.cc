#include "bridges/torch/kernel.h"

#include "bridges/torch/internals.h"
#include "bridges/torch/shim/cpu_call.h"

namespace opforge::python {
namespace {

using bridges::torch::OwnedTensor;

// The outputs of one call, which the kernel writes straight into PyTorch's memory.
struct Results {
  struct Made {
    OwnedTensor on_cpu;
    nb::object on_gpu;
  };

  // Implements OF_CallOptions.allocate_output. It may run on any of the kernel's threads.
  static OF_Status* Allocate(void* user, int32_t index, OF_Tensor* tensor) {
    Results& self = *static_cast<Results*>(user);
    if (self.torch.device() == nullptr || OF_KernelMemory(self.kernel, 1, index) == nullptr) {
      if (self.gives_arrays) return nullptr;
      return detail::Guard(
          [&] { return self.made[index].on_cpu = bridges::torch::Allocate(tensor), OkStatus(); });
    }
    return self.AllocateOnGpu(tensor, &self.made[index].on_gpu);
  }

  // OF_CallOptions.allocate_temp. The tensor's buffer keeps PyTorch's tensor alive.
  static OF_Status* AllocateTemp(void* user, OF_Tensor* tensor) {
    return static_cast<Results*>(user)->AllocateOnGpu(tensor, nullptr);
  }

  OF_Status* AllocateOnGpu(OF_Tensor* tensor, nb::object* kept) const {
    const nb::gil_scoped_acquire acquired;
    try {
      nb::object allocated = torch.AllocateOnGpu(tensor);
      if (kept != nullptr) *kept = std::move(allocated);
      return nullptr;
    } catch (const nb::python_error& error) {
      return OF_NewStatus(OF_RESOURCE_EXHAUSTED, ToAbi(nb::str(error.value()).c_str()));
    }
  }

  nb::object Get(size_t index, TensorArray* outputs) {
    if (made[index].on_gpu) return made[index].on_gpu;
    return gives_arrays ? ToArray(outputs->data() + index)
                        : torch_internals::Wrap(made[index].on_cpu.get());
  }

  const TorchTensors& torch;
  const OF_Kernel* kernel;
  const bool gives_arrays;
  detail::ShortArray<Made> made;
};

// A replay of a CUDA graph repeats only the work on the stream, with the same addresses.
void CheckCapturable(const FunctionSignature& signature, const EagerKernel& kernel,
                     TensorArray* inputs) {
  const std::string_view op = View(signature.info().name);
  if (signature.info().is_stateful != 0)
    Refuse(kWrongValue, op, " is stateful, so a CUDA graph cannot hold it");
  for (int32_t i = 0; i < kernel.node().num_inputs; ++i) {
    const OF_Buffer* buffer = inputs->data()[i].buffer;
    if (buffer->device == OF_KernelMemory(kernel.handle(), 0, i) && signature.info().is_random == 0)
      continue;
    Refuse(kWrongValue, op,
           " cannot be captured in a CUDA graph if it is random, or if an input has to be copied ",
           "between the CPU and the GPU. Move the input first");
  }
}

OF_Status* Fence(OF_Device* device, void* waiting, void* awaited) {
  return waiting == awaited ? nullptr : OF_StreamWaitFor(device, waiting, awaited);
}

}  // namespace

TorchKernel::TorchKernel(nb::handle layout, nb::handle gpu, bool gives_arrays)
    : torch_(gpu),
      signature_(layout),
      kernels_(nb::cast<bool>(layout.attr("may_wait")), torch_.device()),
      increment_version_(nb::module_::import_("torch.autograd.graph").attr("increment_version")),
      gives_arrays_(gives_arrays) {}

nb::object TorchKernel::Run(const nb::tuple& arguments, Streams streams) {
  detail::ShortArray<PyObject*> values(signature_.num_parameters());
  signature_.Match(Items(arguments.ptr()).begin(), arguments.size(), nullptr, values.data());
  return Run(values.data(), streams);
}

nb::object TorchKernel::Run(PyObject* const* values, Streams streams) {
  detail::ShortArray<int32_t> storage(signature_.num_inputs());
  const Span<int32_t> sizes(storage.data(), signature_.num_inputs());
  size_t count = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const int32_t given = values[i] != nullptr ? 1 : 0;
    count += storage[i] =
        IsList(signature_.input(i)) ? static_cast<int32_t>(nb::len(values[i])) : given;
  }

  TensorArray inputs(count);
  for (size_t i = 0; i < sizes.size(); ++i) {
    const nb::handle value = values[i];
    const OF_ArgInfo& input = signature_.input(i);
    for (int32_t k = 0; k < sizes[i]; ++k) {
      const nb::object tensor = IsList(input) ? nb::object(value[k]) : nb::borrow(value);
      InContext([&] { return signature_.NameInput(i, k); },
                [&] { inputs.Add(torch_.Borrow(tensor, input)); });
      // Bump the version, so that a backward pass that saved the tensor notices the change.
      if (input.is_mutable != 0) increment_version_(tensor);
    }
  }
  return Call(*kernels_.Find(signature_, values, sizes, &inputs), &inputs, streams);
}

nb::object TorchKernel::Call(EagerKernel& kernel, TensorArray* inputs, Streams streams) const {
  const OF_Node& node = kernel.node();
  for (const int32_t type : Span<int32_t>(node.output_types, node.num_outputs)) {
    if (!detail::IsText(type)) continue;
    Refuse("UnimplementedError", View(node.op), " cannot run in PyTorch: an output has type ",
           static_cast<DataType>(type), ", which it lacks.");
  }
  if (streams.is_captured) CheckCapturable(signature_, kernel, inputs);
  Results results = {torch_, kernel.handle(), gives_arrays_,
                     detail::ShortArray<Results::Made>(node.num_outputs)};
  OF_CallOptions options = bridges::torch::CallOptions();
  options.user = &results;
  options.allocate_output = Results::Allocate;
  if (torch_.device() != nullptr) options.allocate_temp = Results::AllocateTemp;
  options.stream = streams.current;
  options.keep_on_device = 1;
  TensorArray outputs(node.num_outputs);
  Check(Fence(torch_.device(), streams.standard, streams.current));
  try {
    kernel.Call(inputs, &outputs, &options);
  } catch (const Error&) {
    OF_DeleteStatus(Fence(torch_.device(), streams.current, streams.standard));
    throw;
  }
  Check(Fence(torch_.device(), streams.current, streams.standard));

  if (signature_.returns_one_tensor()) return results.Get(0, &outputs);
  nb::list tensors;
  for (size_t i = 0; i < outputs.size() && outputs.data()[i].dtype != DT_INVALID; ++i)
    tensors.append(results.Get(i, &outputs));
  const nb::object packed = signature_.Pack(node, tensors, /*in_place=*/true);
  return PyTuple_Check(packed.ptr()) ? Own(PySequence_Tuple(packed.ptr())) : packed;
}

OPFORGE_BINDING(TorchKernel, m) {
  nb::class_<TorchKernel>(m, "TorchKernel")
      .def(nb::init<nb::handle, nb::handle, bool>(), nb::arg(), nb::arg().none(),
           nb::arg("gives_arrays") = false)
      .def("run", [](TorchKernel& self, const nb::tuple& args) { return self.Run(args); })
      .def("run_on_streams", [](TorchKernel& self, const nb::tuple& args, nb::handle current,
                                nb::handle standard, bool is_captured) {
        return self.Run(
            args, {PyLong_AsVoidPtr(current.ptr()), PyLong_AsVoidPtr(standard.ptr()), is_captured});
      });
}

}  // namespace opforge::python
