// _core.DeviceArray: a tensor in an accelerator's memory. DLPack carries such tensors in and out.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_DEVICE_ARRAY_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_DEVICE_ARRAY_H_

#include <nanobind/ndarray.h>

#include "client/python/native/binding.h"
#include "opforge/base/tensor.h"

namespace opforge::python {

// Its elements are ready on OpForge's own stream.
struct DeviceArray {
  Tensor tensor;
};

// Returns the device that holds the tensor, or null for the CPU.
inline OF_Device* DeviceOf(const OF_Tensor& tensor) {
  return tensor.buffer == nullptr ? nullptr : static_cast<OF_Device*>(tensor.buffer->device);
}

OF_Device* FindDevice(nb::handle name);

// Copies a tensor to `device`, or to the CPU if `device` is null.
Tensor CopyTo(OF_Device* device, const Tensor& tensor);

// Returns a DeviceArray that shares the memory of a DLPack object, or null if the object is not on
// a GPU.
nb::object ImportFromGpu(nb::handle value);

// DT_INVALID for a type that OpForge lacks.
DataType FromDlpackType(nb::dlpack::dtype given);

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_DEVICE_ARRAY_H_
