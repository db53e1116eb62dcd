#include "bridges/torch/tensors.h"

#include <vector>

#include "client/python/native/arrays.h"
#include "client/python/native/attrs.h"
#include "client/python/native/device_array.h"
#include "client/python/native/numpy.h"
#include "opforge/base/strides.h"

namespace opforge::python {
namespace {

nb::object Intern(const char* name) { return Own(PyUnicode_InternFromString(name)); }

nb::object Get(nb::handle object, nb::handle name) {
  return Own(PyObject_GetAttr(object.ptr(), name.ptr()));
}

nb::object CallMethod(nb::handle object, nb::handle name) {
  return Own(PyObject_CallMethodNoArgs(object.ptr(), name.ptr()));
}

bool IsAligned(const void* data, DataType dtype) {
  const int alignment = DataTypeSize(dtype) / (DataTypeIsComplex(dtype) ? 2 : 1);
  return (reinterpret_cast<uintptr_t>(data) & (alignment - 1)) == 0;
}

}  // namespace

TorchTensors::TorchTensors(nb::handle gpu)
    : gpu_(nb::borrow(gpu)),
      device_(gpu.is_none() ? nullptr : FindDevice(gpu.attr("name"))),
      empty_keywords_(nb::make_tuple(Intern("dtype"), Intern("device"))),
      data_ptr_(Intern("data_ptr")),
      dtype_(Intern("dtype")),
      is_contiguous_(Intern("is_contiguous")),
      is_cpu_(Intern("is_cpu")),
      layout_(Intern("layout")),
      shape_(Intern("shape")),
      stride_(Intern("stride")) {
  const nb::module_ torch = nb::module_::import_("torch");
  empty_ = torch.attr("empty");
  cpu_ = torch.attr("device")("cpu");
  strided_ = torch.attr("strided");
  get_num_threads_ = torch.attr("get_num_threads");
  for (int32_t type = 0; type < detail::kNumDataTypes; ++type) {
    if (!detail::IsValidType(type) || detail::IsText(type)) continue;
    dtypes_[type] = torch.attr(NumpyName(static_cast<DataType>(type)).c_str());
  }
}

DataType TorchTensors::TypeOf(nb::handle value) const {
  const nb::object dtype = Get(value, dtype_);
  for (int32_t type = 0; type < detail::kNumDataTypes; ++type) {
    if (dtype.is(dtypes_[type])) return static_cast<DataType>(type);
  }
  Refuse(kWrongType, "OpForge has no type like ", nb::str(dtype).c_str());
}

void* TorchTensors::DataOf(nb::handle value) const {
  return PyLong_AsVoidPtr(CallMethod(value, data_ptr_).ptr());
}

OF_Device* TorchTensors::MemoryOf(nb::handle value) const {
  if (Get(value, is_cpu_).is(nb::handle(Py_True))) return nullptr;
  const nb::object actual = value.attr("device");
  const nb::object expected = device_ == nullptr ? cpu_ : nb::object(gpu_.attr("device"));
  if (actual.equal(expected)) return device_;
  Refuse(kWrongValue, "expected a tensor on ", nb::str(expected).c_str(), ", but got one on ",
         nb::str(actual).c_str(), ". Move it with .to()");
}

Tensor TorchTensors::Borrow(nb::handle value, const OF_ArgInfo& input) const {
  OF_Device* const memory = MemoryOf(value);
  const DataType dtype = TypeOf(value);
  nb::object dense = nb::borrow(value);
  const bool keeps_strides =
      (input.is_strided != 0 || input.is_mutable != 0) && Get(value, layout_).is(strided_);
  if (!keeps_strides && !CallMethod(dense, is_contiguous_).is(nb::handle(Py_True))) {
    dense = dense.attr("to_dense")().attr("contiguous")();
  }
  void* data = DataOf(dense);
  if (!IsAligned(data, dtype)) data = DataOf(dense = dense.attr("clone")());
  if (input.is_mutable != 0 && !dense.is(value))
    Refuse(kWrongValue,
           "it is changed in place, so it must not be sparse, and its elements must be aligned");

  TensorShape shape;
  for (const nb::handle size : nb::borrow<nb::tuple>(Get(dense, shape_))) {
    shape.AddDim(nb::cast<int64_t>(size));
  }
  Tensor tensor;
  OF_Tensor& abi = tensor.abi();
  abi.dtype = dtype;
  abi.data = data;
  detail::CopyShape(shape.abi(), &abi.shape);
  abi.buffer = NewArrayBuffer(dense);
  abi.buffer->device = memory;
  if (keeps_strides) {
    std::vector<int64_t> strides;
    for (const nb::handle stride : CallMethod(dense, stride_))
      strides.push_back(nb::cast<int64_t>(stride));
    detail::SetStrides(strides.data(), &tensor);
  }
  return tensor;
}

nb::object TorchTensors::Allocate(OF_Device* memory, OF_Tensor* tensor) const {
  const nb::object sizes = FromShape(tensor->shape);
  PyObject* const arguments[] = {sizes.ptr(), dtypes_[tensor->dtype].ptr(), cpu_.ptr()};
  nb::object made =
      memory == nullptr
          ? Own(PyObject_Vectorcall(empty_.ptr(), arguments, 1, empty_keywords_.ptr()))
          : gpu_.attr("empty")(sizes, dtypes_[tensor->dtype]);
  tensor->data = DataOf(made);
  tensor->buffer = NewArrayBuffer(made);
  tensor->buffer->device = memory;
  return made;
}

}  // namespace opforge::python
