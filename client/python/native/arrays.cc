#include "client/python/native/arrays.h"

#include <atomic>
#include <cstring>
#include <vector>

#include "client/python/native/device_array.h"
#include "client/python/native/numpy.h"
#include "opforge/base/strides.h"
#include "opforge/base/text_tensor.h"

namespace opforge::python {
namespace {

static_assert(std::is_same_v<npy_intp, int64_t>);

// Up to this size, copying a result costs less than making an object to own it.
constexpr size_t kMostBytesToCopy = 1024;

// The owner of an array's memory, for as long as any tensor uses it.
struct ArrayBuffer : OF_Buffer {
  PyObject* array;
  ArrayBuffer* next;
};

ArrayBuffer* spare_buffer = nullptr;
std::atomic<ArrayBuffer*> abandoned_buffers = nullptr;

void Free(ArrayBuffer* buffer) {
  PyObject* array = buffer->array;
  buffer->next = std::exchange(spare_buffer, buffer);
  Py_DECREF(array);
}

int FreeAbandoned(void* /*unused*/) {
  ArrayBuffer* buffer = abandoned_buffers.exchange(nullptr, std::memory_order_acquire);
  while (buffer != nullptr) Free(std::exchange(buffer, buffer->next));
  return 0;
}

// A kernel may drop the last reference on a thread that must not wait for the GIL, or while the
// host holds a lock. So the array is queued, and the next call or the interpreter releases it.
void Abandon(OF_Buffer* abi) {
  auto* buffer = static_cast<ArrayBuffer*>(abi);
  ArrayBuffer* first = abandoned_buffers.load(std::memory_order_relaxed);
  do {
    buffer->next = first;
  } while (!abandoned_buffers.compare_exchange_weak(first, buffer, std::memory_order_release));
  if (first == nullptr && Py_IsInitialized() != 0) Py_AddPendingCall(FreeAbandoned, nullptr);
}

nb::object NewArray(const Tensor& like, void* data) {
  return Own(PyArray_NewFromDescr(&PyArray_Type, NewDescr(like.dtype()), like.dims(),
                                  OF_ShapeDims(&like.abi().shape), nullptr, data,
                                  data != nullptr ? NPY_ARRAY_CARRAY : 0, nullptr));
}

nb::object CopyStrings(const Tensor& tensor) {
  const auto to_bytes = [](OF_String text) { return nb::bytes(text.data, text.size); };
  if (tensor.dims() == 0) return to_bytes(detail::AbiStrings(tensor)[0]);
  nb::object array = NewArray(tensor, nullptr);
  auto* out = static_cast<PyObject**>(PyArray_DATA(AsArray(array)));
  for (const OF_String text : detail::AbiStrings(tensor)) {
    Py_XDECREF(std::exchange(*out++, to_bytes(text).release().ptr()));
  }
  return array;
}

}  // namespace

OF_Buffer* NewArrayBuffer(nb::handle array) {
  ArrayBuffer* buffer =
      spare_buffer != nullptr ? std::exchange(spare_buffer, spare_buffer->next) : new ArrayBuffer;
  *buffer = {{sizeof(OF_Buffer), 0, 1, Abandon, nullptr}, array.inc_ref().ptr(), nullptr};
  return buffer;
}

bool TryBorrow(nb::handle value, OF_Tensor* tensor) {
  if (!PyArray_CheckExact(value.ptr())) return false;
  PyArrayObject* array = AsArray(value);
  const DataType dtype = NumericTypeOf(PyArray_DESCR(array));
  if (dtype == DT_INVALID || !PyArray_ISCARRAY_RO(array)) return false;
  const int rank = PyArray_NDIM(array);
  // Build the tensor in place. Copying a temporary would stall on the narrow stores just before.
  OF_Shape& shape = tensor->shape = {};
  if (OPFORGE_UNLIKELY(rank > OF_INLINE_RANK)) {
    TensorShape sizes;
    for (int d = 0; d < rank; ++d) sizes.AddDim(PyArray_DIM(array, d));
    new (&shape) TensorShape(std::move(sizes));
  } else {
    shape.rank = rank;
    for (int d = 0; d < rank; ++d) shape.inline_dims[d] = PyArray_DIM(array, d);
  }
  tensor->dtype = dtype;
  tensor->maker_bits = 0;
  tensor->data = PyArray_DATA(array);
  tensor->buffer = NewArrayBuffer(value);
  tensor->make_writable = nullptr;
  return true;
}

Tensor Borrow(nb::handle array) {
  const DataType dtype = NumericTypeOf(PyArray_DESCR(AsArray(array)));
  Tensor tensor;
  if (!TryBorrow(array, &tensor.abi())) {
    constexpr int kPlain = NPY_ARRAY_CARRAY_RO | NPY_ARRAY_ENSUREARRAY;
    TryBorrow(Own(PyArray_FromArray(AsArray(array), NewDescr(dtype), kPlain)), &tensor.abi());
  }
  return tensor;
}

Tensor BorrowView(nb::handle value) {
  PyArrayObject* array = AsArray(value);
  if (!PyArray_ISALIGNED(array) || !PyArray_ISNOTSWAPPED(array)) return {};
  const int rank = PyArray_NDIM(array);
  std::vector<int64_t> strides(rank);
  for (int d = 0; d < rank; ++d) {
    if (PyArray_DIM(array, d) > 1 && PyArray_STRIDE(array, d) % PyArray_ITEMSIZE(array) != 0)
      return {};
    strides[d] = PyArray_STRIDE(array, d) / PyArray_ITEMSIZE(array);
  }
  Tensor tensor;
  OF_Tensor& abi = tensor.abi();
  new (&abi.shape) TensorShape(Span<int64_t>(PyArray_DIMS(array), rank));
  abi.dtype = NumericTypeOf(PyArray_DESCR(array));
  abi.data = PyArray_DATA(array);
  abi.buffer = NewArrayBuffer(value);
  detail::SetStrides(strides.data(), &tensor);
  return tensor;
}

nb::object CopyToArray(const OF_Tensor& abi) {
  const Tensor& tensor = Tensor::FromAbi(abi);
  if (detail::IsText(tensor.dtype())) return CopyStrings(tensor);
  nb::object array = NewArray(tensor, nullptr);
  if (const size_t bytes = tensor.TotalBytes(); bytes != 0) {
    std::memcpy(PyArray_DATA(AsArray(array)), tensor.data(), bytes);
  }
  return array;
}

nb::object ToArray(OF_Tensor* abi) {
  const Tensor& tensor = Tensor::FromAbi(*abi);
  if (OPFORGE_UNLIKELY(DeviceOf(*abi) != nullptr)) return nb::cast(DeviceArray{tensor});
  if (tensor.TotalBytes() <= kMostBytesToCopy || detail::IsText(tensor.dtype())) {
    return CopyToArray(*abi);
  }
  nb::object array = NewArray(tensor, abi->data);
  nb::capsule owner(
      abi->buffer, [](void* buffer) noexcept { detail::Release(static_cast<OF_Buffer*>(buffer)); });
  abi->buffer = nullptr;
  if (PyArray_SetBaseObject(AsArray(array), owner.release().ptr()) < 0) throw nb::python_error();
  return array;
}

TensorArray::~TensorArray() {
  for (OF_Tensor *tensor = data(), *end = tensor + size_; tensor != end; ++tensor) {
    const OF_Buffer* buffer = tensor->buffer;
    if (buffer != nullptr && buffer->release == Abandon && detail::IsSoleOwner(buffer)) {
      Free(static_cast<ArrayBuffer*>(std::exchange(tensor->buffer, nullptr)));
    }
    Tensor::FromAbi(*tensor).~Tensor();
  }
  if (abandoned_buffers.load(std::memory_order_relaxed) != nullptr) FreeAbandoned(nullptr);
}

}  // namespace opforge::python
