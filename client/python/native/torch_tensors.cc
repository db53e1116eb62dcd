#include "client/python/native/torch_tensors.h"

#include "client/python/native/arrays.h"
#include "client/python/native/numpy.h"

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

TorchTensors::TorchTensors()
    : empty_keywords_(nb::make_tuple(Intern("dtype"), Intern("device"))),
      data_ptr_(Intern("data_ptr")),
      dtype_(Intern("dtype")),
      is_contiguous_(Intern("is_contiguous")),
      is_cpu_(Intern("is_cpu")),
      shape_(Intern("shape")) {
  const nb::module_ torch = nb::module_::import_("torch");
  empty_ = torch.attr("empty");
  cpu_ = torch.attr("device")("cpu");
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

Tensor TorchTensors::Borrow(nb::handle value) const {
  if (!Get(value, is_cpu_).is(nb::handle(Py_True))) {
    Refuse(kWrongValue, "expected a tensor on the CPU, but got one on ",
           nb::str(nb::object(value.attr("device"))).c_str(), ". Move it with .cpu()");
  }
  const DataType dtype = TypeOf(value);
  nb::object dense = nb::borrow(value);
  if (!CallMethod(dense, is_contiguous_).is(nb::handle(Py_True))) {
    dense = dense.attr("contiguous")();
  }
  void* data = DataOf(dense);
  if (!IsAligned(data, dtype)) data = DataOf(dense = dense.attr("clone")());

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
  return tensor;
}

nb::object TorchTensors::Allocate(const Tensor& tensor, void** data) const {
  const nb::object& dtype = dtypes_[tensor.dtype()];
  if (!dtype.is_valid()) Refuse(kWrongType, "PyTorch has no tensors of type ", tensor.dtype());
  const nb::object sizes = Own(PyTuple_New(tensor.dims()));
  for (int d = 0; d < tensor.dims(); ++d) {
    PyTuple_SET_ITEM(sizes.ptr(), d, nb::int_(tensor.dim_size(d)).release().ptr());
  }
  PyObject* const arguments[] = {sizes.ptr(), dtype.ptr(), cpu_.ptr()};
  nb::object made = Own(PyObject_Vectorcall(empty_.ptr(), arguments, 1, empty_keywords_.ptr()));
  *data = DataOf(made);
  return made;
}

void TorchTensors::Configure(OF_CallOptions* options) const {
  options->num_threads = nb::cast<int32_t>(get_num_threads_());
}

}  // namespace opforge::python
