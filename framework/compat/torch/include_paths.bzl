"""The include paths of PyTorch, and the header that each leads to."""

def _in(folder, names):
    return [folder + "/" + name + ".h" for name in names.split(" ")]

_TORCH = (
    _in("torch", "all autograd custom_class extension fft library python script torch types utils version") +
    _in("torch/serialize", "archive tensor") +
    _in("torch/csrc/api/include/torch", "all types version") +
    _in("torch/csrc/autograd", "VariableTypeUtils custom_function function grad_mode variable") +
    _in("torch/csrc/utils", "pybind") +
    _in("ATen", "ATen AccumulateType Config Context DeviceGuard Dispatch Dispatch_v2 ExpandUtils") +
    _in("ATen", "Functions NativeFunctions NumericUtils OpMathType Operators Parallel Scalar ScalarType") +
    _in("ATen", "Tensor TensorAccessor TensorIndexing TensorOperators TensorOptions TensorUtils Utils") +
    _in("ATen", "WrapDimUtils autocast_mode ceil_div record_function") +
    _in("ATen/core", "Dict List Tensor TensorAccessor TensorBase TensorBody grad_mode ivalue") +
    _in("ATen/core", "LegacyTypeDispatch dispatch/Dispatcher op_registration/op_registration") +
    _in("ATen/ops", "arange cat empty empty_like empty_strided from_blob full ones tensor zeros zeros_like") +
    _in("c10/core", "Device DeviceGuard DeviceType GradMode InferenceMode MemoryFormat Scalar") +
    _in("c10/core", "ScalarType SymInt TensorOptions") +
    _in("c10/macros", "Export Macros") +
    _in("c10/util", "ArrayRef BFloat16 BFloat16-math Exception Float8_e4m3fn Float8_e5m2 Half Logging") +
    _in("c10/util", "Optional SmallVector StringUtil accumulate complex intrusive_ptr irange string_view") +
    _in("pybind11", "complex detail/common embed functional numpy operators pybind11 pytypes stl stl_bind")
)

_STABLE = (
    _in("torch/csrc/stable", "accelerator c/shim device library macros ops stableivalue_conversions") +
    _in("torch/csrc/stable", "tensor tensor_struct version") +
    _in("torch/csrc/inductor/aoti_torch", "c/shim") +
    _in("torch/headeronly/core", "DeviceType Dispatch Dispatch_v2 Layout MemoryFormat ScalarType TensorAccessor") +
    _in("torch/headeronly/macros", "Macros") +
    _in("torch/headeronly/util", "BFloat16 Exception Half HeaderOnlyArrayRef complex shim_utils")
)

_CUDA = (
    _in("ATen/cuda", "CUDAContext CUDAContextLight Exceptions") +
    _in("c10/cuda", "CUDAException CUDAFunctions CUDAGuard CUDAMathCompat CUDAStream") +
    ["THC/THC.h", "THC/THCDeviceUtils.cuh", "ATen/cuda/DeviceUtils.cuh", "torch/cuda.h"]
)

_ATOMICS = [
    "ATen/cuda/Atomic.cuh",
    "ATen/cuda/CUDAApplyUtils.cuh",
    "ATen/native/cuda/KernelUtils.cuh",
    "THC/THCAtomics.cuh",
]

_TENSOR_INFO = ["ATen/cuda/detail/IndexUtils.cuh", "ATen/cuda/detail/TensorInfo.cuh"]

def _leading_to(header, paths):
    text = '#include "opforge/torch.h"\n'
    if header:
        text += '#include "opforge/compat/torch/{}"\n'.format(header)
    return {"opforge/torch/" + path: text for path in paths}

def torch_headers():
    """Makes the headers that stand at PyTorch's include paths.

    Returns:
      The text of each header, by its path under include/.
    """
    headers = {"opforge/torch/Python.h": '#include "opforge/compat/torch/python.h"\n'}
    parts = {
        "": _TORCH,
        "cuda.h": _CUDA,
        "cuda_atomics.h": _ATOMICS,
        "stable.h": _STABLE,
        "tensor_info.h": _TENSOR_INFO,
    }
    for header, paths in parts.items():
        headers.update(_leading_to(header, paths))

    # CPU sources include these too. This folder is searched last, so the real ones win.
    for name in ["cuda.h", "cuda_runtime.h", "cuda_runtime_api.h"]:
        headers["opforge/torch/no_cuda/" + name] = ""
    return headers
