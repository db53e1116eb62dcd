// _core.TorchKernel: runs one version of an op on PyTorch's tensors.

#include <cstring>

#include "client/python/native/kernels.h"
#include "client/python/native/torch_tensors.h"

namespace opforge::python {
namespace {

// The outputs of one call, which the kernel writes straight into PyTorch's memory.
class Results {
 public:
  Results(const TorchTensors& torch, int32_t count) : torch_(torch), made_(count) {}

  // OF_CallOptions.allocate_output. It takes the GIL, on whichever thread the kernel asks.
  static OF_Status* Allocate(void* user, int32_t index, OF_Tensor* tensor) {
    const nb::gil_scoped_acquire acquired;
    Results& self = *static_cast<Results*>(user);
    try {
      self.made_[index] = self.torch_.Allocate(Tensor::FromAbi(*tensor), &tensor->data);
      tensor->buffer = NewArrayBuffer(self.made_[index]);
      return nullptr;
    } catch (const nb::python_error& error) {
      return OF_NewStatus(OF_RESOURCE_EXHAUSTED, ToAbi(nb::str(error.value()).c_str()));
    }
  }

  // PyTorch's tensor for an output, which is a copy if the kernel did not get that to write to.
  nb::object Take(size_t index, const Tensor& output) {
    if (made_[index].is_valid()) return std::move(made_[index]);
    void* data = nullptr;
    nb::object copy = torch_.Allocate(output, &data);
    if (output.TotalBytes() != 0) std::memcpy(data, output.data(), output.TotalBytes());
    return copy;
  }

 private:
  const TorchTensors& torch_;
  detail::ShortArray<nb::object> made_;
};

class TorchKernel {
 public:
  // Kernels never keep the GIL, as any of their threads may need it to allocate an output.
  explicit TorchKernel(nb::handle layout) : signature_(layout), kernels_(/*may_wait=*/true) {}

  // Takes the op's inputs and then its attrs, and returns as the op's own function does.
  nb::object Run(const nb::tuple& arguments) {
    detail::ShortArray<PyObject*> values(signature_.num_parameters());
    signature_.Match(PySequence_Fast_ITEMS(arguments.ptr()), arguments.size(), nullptr,
                     values.data());
    detail::ShortArray<int32_t> storage(signature_.num_inputs());
    const Span<int32_t> sizes(storage.data(), signature_.num_inputs());
    size_t count = 0;
    for (size_t i = 0; i < sizes.size(); ++i) {
      count += storage[i] = TakesList(i) ? static_cast<int32_t>(nb::len(values[i])) : 1;
    }

    TensorArray inputs(count);
    for (size_t i = 0; i < sizes.size(); ++i) {
      for (int32_t k = 0; k < sizes[i]; ++k) {
        const nb::handle value = values[i];
        InContext(
            [&] { return signature_.NameInput(i, k); },
            [&] { inputs.Add(Read(TakesList(i) ? nb::object(value[k]) : nb::borrow(value))); });
      }
    }
    const auto kernel = kernels_.Find(signature_, values.data(), sizes, &inputs);
    return Call(*kernel, &inputs);
  }

 private:
  bool TakesList(size_t argument) const { return IsList(*signature_.info().inputs[argument]); }

  // A stateful kernel may keep its tensors, while PyTorch changes its own in place.
  bool SharesMemory() const { return signature_.info().is_stateful == 0; }

  Tensor Read(nb::handle value) const {
    Tensor borrowed = torch_.Borrow(value);
    if (SharesMemory()) return borrowed;
    Tensor copy;
    Check(OF_CopyTensor(&borrowed.abi(), &copy.abi()));
    return copy;
  }

  nb::object Call(Kernel& kernel, TensorArray* inputs) const {
    Results results(torch_, kernel.node().num_outputs);
    OF_CallOptions options = {};
    options.struct_size = sizeof(options);
    options.user = &results;
    options.allocate_output = SharesMemory() ? Results::Allocate : nullptr;
    torch_.Configure(&options);
    TensorArray outputs(kernel.node().num_outputs);
    kernel.Call(inputs, &outputs, &options);

    const auto take = [&](size_t i) { return results.Take(i, Tensor::FromAbi(outputs.data()[i])); };
    if (signature_.returns_one_tensor()) return take(0);
    nb::list tensors;
    for (size_t i = 0; i < outputs.size(); ++i) tensors.append(take(i));
    return signature_.Pack(kernel.node(), tensors);
  }

  const TorchTensors torch_;
  const Signature signature_;
  KernelCache kernels_;
};

}  // namespace

OPFORGE_BINDING(TorchKernel, m) {
  nb::class_<TorchKernel>(m, "TorchKernel")
      .def(nb::init<nb::handle>())
      .def("run", &TorchKernel::Run);
}

}  // namespace opforge::python
