#include "bridges/torch/tensors.h"

#include <string>
#include <vector>

#include "bridges/torch/internals.h"
#include "bridges/torch/shim/cpu_call.h"
#include "client/python/native/arrays.h"
#include "client/python/native/attrs.h"
#include "client/python/native/device_array.h"
#include "client/python/native/numpy.h"
#include "opforge/base/strides.h"

namespace opforge::python {
namespace {

using torch_internals::Unwrap;

std::string AttributeText(nb::handle object, const char* name) {
  return std::string(View(TextOf(Own(PyObject_Str(object.attr(name).ptr())))));
}

DataType TypeOf(nb::handle value) {
  const std::string name = AttributeText(value, "dtype");
  for (const DataType dtype : detail::kAllDataTypes) {
    if (name == "torch." + NumpyName(dtype)) return dtype;
  }
  Refuse(kWrongType, "OpForge has no type like ", name);
}

std::vector<int64_t> Numbers(nb::handle tuple) {
  std::vector<int64_t> numbers;
  for (const nb::handle number : tuple) numbers.push_back(nb::cast<int64_t>(number));
  return numbers;
}

void LayOver(nb::handle value, OF_Device* device, OF_Tensor* tensor) {
  tensor->data = PyLong_AsVoidPtr(value.attr("data_ptr")().ptr());
  tensor->buffer = NewArrayBuffer(value);
  tensor->buffer->device = device;
}

}  // namespace

TorchTensors::TorchTensors(nb::handle gpu)
    : gpu_(nb::borrow(gpu)), device_(gpu.is_none() ? nullptr : FindDevice(gpu.attr("name"))) {}

Tensor TorchTensors::Borrow(nb::handle value, const OF_ArgInfo& input) const {
  nb::object dense = nb::borrow(value);
  if (!torch_internals::IsPlain(value)) {
    if (!nb::cast<bool>(value.attr("is_cpu"))) return BorrowFromGpu(value, input);
    dense = value.attr("to_dense")();
    if (input.is_mutable != 0 && !dense.is(value))
      Refuse(kWrongValue, "it is changed in place, so it must not be sparse");
  }
  try {
    return bridges::torch::Borrow(Unwrap(dense), input);
  } catch (const Error& error) {
    TypeOf(value);  // This gives a better message for a type that OpForge lacks.
    Refuse(kWrongValue, error.status().message());
  }
}

Tensor TorchTensors::BorrowFromGpu(nb::handle value, const OF_ArgInfo& input) const {
  const std::string actual = AttributeText(value, "device");
  const std::string expected = device_ == nullptr ? "cpu" : AttributeText(gpu_, "device");
  if (actual != expected) {
    Refuse(kWrongValue, "expected a tensor on ", expected, ", but got one on ", actual,
           ". Move it with .to()");
  }
  const bool is_dense = nb::cast<bool>(value.attr("is_contiguous")());
  const bool keeps_strides = !is_dense && (input.is_strided != 0 || input.is_mutable != 0);
  const nb::object usable =
      is_dense || keeps_strides ? nb::borrow(value) : value.attr("to_dense")().attr("contiguous")();
  Tensor tensor;
  tensor.abi().dtype = TypeOf(value);
  new (&tensor.abi().shape) TensorShape(Numbers(usable.attr("shape")));
  LayOver(usable, device_, &tensor.abi());
  if (keeps_strides) detail::SetStrides(Numbers(usable.attr("stride")()).data(), &tensor);
  return tensor;
}

nb::object TorchTensors::AllocateOnGpu(OF_Tensor* tensor) const {
  const nb::object dtype =
      nb::module_::import_("torch").attr(NumpyName(static_cast<DataType>(tensor->dtype)).c_str());
  nb::object made = gpu_.attr("empty")(FromShape(tensor->shape), dtype);
  LayOver(made, device_, tensor);
  return made;
}

}  // namespace opforge::python
