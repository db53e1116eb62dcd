"""The frameworks' CUDA tensors and streams: on simulated GPUs."""

import ctypes
import functools

import jax
import numpy as np
import opforge.torch
import pytest
import torch
from opforge._bridge import Op
from opforge.jax import _handler
from opforge.torch import _cuda
from opforge.torch._operator import operators
from opforge.torch._registration import bridge

X = np.arange(6, dtype=np.float32).reshape(2, 3)


class SimulatedTensor:
    """As much of a CUDA tensor as the bridge uses, over the memory of a simulated GPU."""

    is_cpu = False

    def __init__(self, values, index=0):
        self.array = opforge.to_device(values, f"GPU:{index}")
        self.shape, self.dtype = values.shape, getattr(torch, values.dtype.name)
        self.device = torch.device("cuda", index)
        # A DLManagedTensor starts with the address of the elements.
        capsule = self.array.__dlpack__(stream=-1)
        prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        managed = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        self.address = ctypes.c_void_p.from_address(managed).value
        self.array.numpy()  # Waits for the copy.

    def is_contiguous(self):
        return True

    def data_ptr(self):
        return self.address

    def to(self, device):
        assert device == self.device
        return self


class Machine:
    """Stands in for PyTorch's allocator and streams, and calls operators' CUDA kernels."""

    def __init__(self, library):
        self.library = library
        self.tensors = []  # Kept, as there is no allocator to order their reuse.

    @functools.cache  # noqa: B019
    def stream(self, name, index):
        with opforge.device(f"GPU:{index}"):
            return int(self.library.simulator_new_stream())

    def empty(self, index, shape, dtype):
        self.tensors.append(SimulatedTensor(torch.zeros(shape, dtype=dtype).numpy(), index))
        return self.tensors[-1]

    def call(self, op, *args, stream="default", is_capturing=False):
        self.current, self.is_capturing = stream, is_capturing
        return operators[bridge.function(op)].run_on_gpu(*args)

    def read(self, tensor, stream="default"):
        """After all that is on the stream."""
        api, device = ctypes.CDLL("libopforge.so"), ctypes.c_void_p()
        name = f"GPU:{tensor.device.index}".encode()
        assert not api.OF_FindDevice(name, ctypes.c_uint64(len(name)), ctypes.byref(device))
        handle = ctypes.c_void_p(self.stream(stream, tensor.device.index))
        assert not api.OF_SynchronizeStream(device, handle)
        return tensor.array.numpy()


@pytest.fixture(scope="module")
def machine(simulator):
    if torch.cuda.is_available():
        pytest.skip("the simulated GPUs cannot be loaded beside real ones")
    library = opforge.load_op_library(simulator)
    made = Machine(library)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_cuda.Gpu, "empty", lambda gpu, *how: made.empty(gpu.device.index, *how))
        patch.setattr(
            _cuda.Gpu,
            "streams",
            lambda gpu: [made.stream(name, gpu.device.index) for name in (made.current, "default")],
        )
        patch.setattr(_cuda.Gpu, "is_capturing", lambda gpu: made.is_capturing)
        yield made
    library.unload()


@pytest.mark.parametrize("index", [0, 1])
def test_a_kernel_reads_and_writes_pytorchs_memory_on_its_device(machine, index):
    x = SimulatedTensor(X, index)
    before = machine.library.simulator_counts()
    y = machine.call("Square", x)
    after = machine.library.simulator_counts()
    assert y is machine.tensors[-1]
    np.testing.assert_array_equal(machine.read(y), X * X)
    # The stand-in for torch.empty makes one copy each way itself.
    assert (np.array(after[:3]) - before[:3]).tolist() == [1, 1, 0]


def test_an_input_may_be_on_the_cpu(machine):
    x = SimulatedTensor(X)
    assert machine.read(machine.call("Mul", torch.tensor(2.0), x)).tolist() == (2 * X).tolist()
    axis = torch.tensor(0, dtype=torch.int32)
    assert machine.read(machine.call("Sum", x, axis)).tolist() == [3, 5, 7]


@pytest.mark.parametrize(("writer", "reader"), [("other", "default"), ("default", "other")])
def test_a_call_on_another_stream_is_fenced_against_the_default_one(machine, writer, reader):
    x = SimulatedTensor(X)
    late = machine.call("Simulator>SlowCopy", x, 300, stream=writer)
    machine.call("Simulator>SlowCopy", x, 0, stream="other")
    np.testing.assert_array_equal(machine.read(late, reader), X)


def test_only_a_plugins_own_kernel_outside_a_capture_is_fenced(machine):
    class Recording:
        def run_on_streams(self, args, *how):
            return found.append(how)

    found, gpu, machine.current = [], _cuda.Gpu(torch.device("cuda", 0)), "other"
    for op, is_capturing in [
        ("Simulator>SlowCopy", False),
        ("Square", False),
        ("Simulator>SlowCopy", True),
    ]:
        machine.is_capturing = is_capturing
        gpu.run(Recording(), operators[bridge.function(op)].op.may_use_default_stream, ())
    assert [current != default for current, default, _ in found] == [True, False, False]


def test_a_capture_refuses_an_input_that_would_be_copied(machine):
    x = SimulatedTensor(X)
    assert machine.read(machine.call("Square", x, is_capturing=True)).tolist() == (X * X).tolist()
    with pytest.raises(RuntimeError, match="Mul cannot be captured in a CUDA graph"):
        machine.call("Mul", torch.tensor(2.0), x, is_capturing=True)


def test_temporaries_come_from_pytorchs_allocator(machine):
    x, count = SimulatedTensor(np.ones(100_000, np.float32)), len(machine.tensors)
    total = machine.call("Sum", x, torch.tensor(0, dtype=torch.int32))
    assert machine.read(total) == 100_000
    assert len(machine.tensors) > count + 1


def test_tensors_on_two_gpus_are_refused(machine):
    with pytest.raises(RuntimeError, match="input 'y': expected a tensor on cuda:0, but got one"):
        machine.call("Mul", SimulatedTensor(X, 0), SimulatedTensor(X, 1))


def test_an_op_with_no_gpu_kernel_says_which_it_has(machine, conformance_plugin):
    opforge.torch.load(conformance_plugin)
    with pytest.raises(RuntimeError, match=r"(?s)Cube.*GPU.*kernels are.*CPU"):
        machine.call("Cube", SimulatedTensor(X))


def test_a_traced_result_is_on_the_gpu_if_any_input_is(conformance_plugin):
    lib = opforge.torch.load(conformance_plugin)
    with torch._subclasses.FakeTensorMode():
        y = lib.scaled_sum(torch.ones(()), [torch.ones(3, device="cuda:0")])
    assert y.device == torch.device("cuda:0")


@pytest.mark.parametrize("index", [0, 1])
def test_jaxs_handler_runs_a_kernel_on_xlas_device_and_stream(machine, build_plugin, root, index):
    source = root / "tests/interop/xla_gpu_caller.cc"
    caller = ctypes.CDLL(build_plugin(source, "-isystem", jax.ffi.include_dir(), "-O0")).CallOnGpu
    caller.argtypes, caller.restype = [ctypes.c_void_p] * 8, ctypes.c_bool
    x, y = SimulatedTensor(X, index), SimulatedTensor(0 * X, index)
    use = _handler.describe(Op.find("Square").use([1], ["float32"], {}))
    handler, stream = _handler.register().OpForgeXlaGpuHandler, machine.stream("xla", index)
    assert caller(handler, use.ctypes.data, use.size, x.address, y.address, X.size, stream, index)
    np.testing.assert_array_equal(machine.read(y, "xla"), X * X)
