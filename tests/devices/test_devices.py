"""Devices from Python and from the command, on the simulated GPUs and with the real CUDA plugin."""

import os
import re
import shutil
import sys

import numpy as np
import opforge
import pytest
from opforge import ops


class Foreign:
    """What another library's array looks like: it has DLPack, and no more."""

    def __init__(self, array):
        self.__dlpack_device__ = array.__dlpack_device__
        self.streams = []
        self._array = array

    def __dlpack__(self, *, stream=None, **options):
        self.streams.append(stream)
        return self._array.__dlpack__(stream=stream, **options)


def copies(gpus):
    return np.array(gpus.simulator_counts()[:3])


def test_devices_are_listed_with_the_cpu_first(gpus):
    assert [name.rpartition("device:")[2] for name in opforge.devices()] == [
        "CPU:0",
        "GPU:0",
        "GPU:1",
    ]


def test_a_call_on_arrays_runs_on_the_device_of_its_block(gpus):
    before = copies(gpus)
    with opforge.device("GPU:1"):
        result = ops.add_v2(np.float32([1, 2]), 10.0)
        with pytest.raises(opforge.Error, match="no kernel for GPU"):
            ops.transpose(result, [0])
    assert result.tolist() == [11, 12]
    assert (copies(gpus) - before).tolist() == [2, 1, 0]
    with opforge.device("GPU:2"), pytest.raises(opforge.Error, match="no device matches 'GPU:2'"):
        ops.neg(1.0)


def test_device_arrays_stay_on_their_device(gpus):
    x = opforge.to_device(np.float32([[1, 2], [3, 4]]), "GPU:1")
    before = copies(gpus)
    y = ops.sum(ops.mat_mul(x, x), [0])
    assert ops.shape(y).tolist() == [2]  # A HostMemory output.
    assert (copies(gpus) == before).all()
    assert repr(y) == "<opforge.DeviceArray shape=(2,) dtype=float32 on GPU:1>"
    assert y.numpy().tolist() == [22, 32]
    assert opforge.to_device(opforge.to_device(y, "GPU:0"), "CPU").tolist() == [22, 32]
    with pytest.raises(TypeError, match="numpy"):
        np.asarray(y)


def test_a_result_is_no_alias_of_its_input(gpus):
    x = opforge.to_device(np.float32([1, -2]), "GPU:0")
    assert ops.neg(ops.identity(x)).numpy().tolist() == [-1, 2]
    assert ops.neg(x).numpy().tolist() == [-1, 2]
    assert x.numpy().tolist() == [1, -2]


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float16", "float64", "complex64"])
def test_dlpack_carries_device_tensors_out_and_in_with_no_copy(gpus, dtype):
    values = np.arange(6).reshape(2, 3).astype(dtype)
    foreign = Foreign(opforge.to_device(values, "GPU:1"))
    assert foreign.__dlpack_device__() == (2, 1)
    before = copies(gpus)
    result = ops.reshape(foreign, [3, 2])
    assert (copies(gpus) == before).all()
    assert foreign.streams[0] not in (None, -1)
    assert result.device == "GPU:1"
    np.testing.assert_array_equal(result.numpy(), values.reshape(3, 2), strict=True)


def test_a_library_that_names_no_stream_is_given_the_default_one(gpus):
    array = gpus.simulator_slow_copy(opforge.to_device(np.float32([1, 2]), "GPU:0"))
    assert "dltensor" in repr(array.__dlpack__())
    del array  # Its block is kept until the default stream has got this far.
    assert opforge.to_device(np.float32([3, 4]), "GPU:0").numpy().tolist() == [3, 4]


def test_a_session_takes_device_arrays_and_explains_itself(gpus):
    with opforge.Graph():
        x = opforge.placeholder("float32")
        with opforge.device("GPU:1"):
            y = ops.transpose(ops.neg(x, name="neg"), [0], name="turn")
        with pytest.raises(opforge.Error, match="With soft placement"):
            opforge.Session().run(y, {x: [1.0]})
        session = opforge.Session(soft_placement=True)
    value = opforge.to_device(np.float32([1, 2]), "GPU:1")
    before = copies(gpus)
    assert session.run(y, {x: value}).tolist() == [-1, -2]
    assert (copies(gpus) - before).tolist() == [0, 1, 0]
    assert session.placement()["neg"] == ("/job:localhost/task:0/device:GPU:1", "it asks for it")
    assert "overlooks its request" in session.placement()["turn"].reason


def test_variables_on_a_device_are_saved_and_restored(gpus, tmp_path):
    with opforge.Graph(), opforge.device("GPU:0"):
        variable = ops.variable_v2(shape=[2], dtype="float32", name="v")
        init, doubled = ops.assign(variable, [1.0, 2.0]), ops.add_v2(variable, variable)
        first, second = opforge.Session(), opforge.Session()
    first.run(init.op)
    opforge.save_variables(first, tmp_path / "v.safetensors")
    opforge.restore_variables(second, tmp_path / "v.safetensors")
    before = copies(gpus)
    assert second.run(doubled).tolist() == [2, 4]
    assert (copies(gpus) - before).tolist() == [0, 1, 0]


@pytest.mark.parametrize("of_variable", [False, True])
def test_a_tensor_is_not_overwritten_while_a_slow_gpu_has_yet_to_copy_it(gpus, of_variable):
    with opforge.Graph():
        x = opforge.placeholder("float32")
        with opforge.device("GPU:1"):
            pause = gpus.simulator_slow_copy(x)
        with opforge.device("GPU:0"):
            variable = ops.variable_v2(shape=[], dtype="float32")
            source = ops.assign(variable, ops.neg(x)) if of_variable else ops.neg(x)
        with opforge.device("GPU:1"):
            total = source + ops.square(pause)
        with opforge.device("GPU:0"), opforge.control_dependencies([total.op]):
            in_place = ops.assign_add(source, 12.0) if of_variable else ops.square(source)
        session = opforge.Session(executor="inline")
    assert session.run([total, in_place], {x: 3.0}) == [6, 9]


def test_using_one_gpu_makes_no_context_on_another(run, simulator):
    script = f"""import opforge
library = opforge.load_op_library({str(simulator)!r})
opforge.ops.neg(opforge.to_device(1.0, "GPU:1")).numpy()
print(library.simulator_counts().contexts)"""
    assert run(sys.executable, "-c", script).stdout == "1\n"


def test_the_command_shows_the_placement(gpus, simulator, tmp_path, request):
    with opforge.Graph() as graph, opforge.device("GPU:1"):
        ops.neg(3.0, name="y")
    opforge.save_graph(graph, tmp_path / "g.pb")
    command = request.getfixturevalue("opforge")
    arguments = ["run", tmp_path / "g.pb", "--fetch", "y", "--show-placement"]
    result = command(*arguments, "--plugin", simulator)
    assert result.stdout == '{"y": -3.0}\n'
    assert "y: /job:localhost/task:0/device:GPU:1, as it asks for it" in result.stderr
    assert "-3" in command(*arguments, "--soft-placement").stdout


@pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="this machine has a GPU")
def test_with_no_gpu_the_error_and_the_doctor_say_why(run, dist):
    built = (dist / "lib/libopforge_cuda.so").exists()
    why = "no NVIDIA driver is installed" if built else "built without the CUDA Toolkit"
    script = "import opforge\nwith opforge.device('GPU:0'): opforge.ops.neg(1.0)"
    assert why in run(sys.executable, "-c", script, status=1).stderr
    assert why in run(dist / "bin/opforge", "doctor").stdout


@pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="this machine has a GPU")
def test_a_net_with_a_layer_on_a_gpu_looks_for_one(run):
    script = """import opforge.nn
net = opforge.nn.Net()
net.add_input("x", "float32", [None, 2])
with opforge.device("GPU:0"):
    net.add_layer(opforge.nn.Linear(2, 2), "x", "y")
net.compile()"""
    error = run(sys.executable, "-c", script, status=1).stderr
    assert re.search("no NVIDIA driver is installed|built without the CUDA Toolkit", error)


def test_a_session_that_is_older_than_the_first_request_for_a_gpu_says_so(run):
    script = """import opforge
with opforge.Graph(), opforge.Session() as session, opforge.device("GPU:0"):
    session.run(opforge.ops.neg(1.0))"""
    assert "before the session is made" in run(sys.executable, "-c", script, status=1).stderr


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="the CUDA Toolkit is not installed")
def test_the_cuda_plugin_has_code_for_each_generation_and_needs_no_cuda_library(run, dist):
    plugin = dist / "lib/libopforge_cuda.so"
    assert set(re.findall(rb"arch (sm_\d+)", plugin.read_bytes())) >= {b"sm_75", b"sm_80", b"sm_90"}
    assert "libcu" not in run("readelf", "--dynamic", plugin).stdout
    assert "MatMul" in run(dist / "bin/opforge", "inspect", plugin).stdout


def test_a_prepared_run_fuses_on_the_cpu_and_leaves_the_gpus_nodes_alone(gpus):
    rows, w = np.float32([[1, -2], [3, 4]]), np.float32([[1, 2], [3, -4]])
    with opforge.Graph(), opforge.Session() as session:
        x = opforge.placeholder(np.float32, [None, 2])
        with opforge.device("GPU:0"):
            first = ops.relu(ops.mat_mul(x, w))
        with opforge.device("CPU:0"):
            second = ops.identity(ops.relu(ops.mat_mul(ops.identity(first), ops.neg(w))))
            folded = ops.square(w)
        with opforge.device("GPU:1"):
            y = ops.mat_mul(second, folded)
        expected = np.maximum(np.maximum(rows @ w, 0) @ -w, 0) @ w**2
        assert expected.any()
        for _ in range(2):
            np.testing.assert_array_equal(session.run(y, {x: rows}), expected)
