"""Graph files to and from real TensorFlow, and variables to and from the safetensors package."""

import sys

import numpy as np
import opforge as of
import pytest
import safetensors.numpy
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

RANDOM = np.random.default_rng(0)
IMAGES = RANDOM.uniform(size=(5, 28, 28, 3)).astype(np.float32)


def write(graph_def, path):
    tf.io.write_graph(graph_def, str(path.parent), path.name, as_text=path.suffix == ".pbtxt")
    return path


def read(path):
    if path.suffix == ".pbtxt":
        return text_format.Parse(path.read_text(), tf.compat.v1.GraphDef())
    return tf.compat.v1.GraphDef.FromString(path.read_bytes())


def run_in_tensorflow(graph_def, fetch, feeds):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return session.run(fetch, feeds)


@pytest.fixture(scope="module")
def conv_net():
    """A Keras model's frozen GraphDef, and its logits and probabilities for IMAGES."""
    tf.keras.utils.set_random_seed(0)
    layers = tf.keras.layers
    bias = {"bias_initializer": "random_normal"}
    model = tf.keras.Sequential(
        [
            tf.keras.Input(IMAGES.shape[1:]),
            layers.Conv2D(8, 3, padding="same", activation="relu", **bias),
            layers.MaxPooling2D(),
            layers.Conv2D(16, 5, strides=2, activation="tanh", **bias),
            layers.AveragePooling2D(2, padding="same"),
            layers.Flatten(),
            layers.Dense(32, activation="sigmoid", **bias),
            layers.Dense(10, **bias),
        ]
    )

    @tf.function(input_signature=[tf.TensorSpec((None, *IMAGES.shape[1:]), name="images")])
    def serve(images):
        logits = model(images)
        return logits, tf.nn.softmax(logits)

    frozen = convert_variables_to_constants_v2(serve.get_concrete_function())
    return frozen.graph.as_graph_def(add_shapes=True), [y.numpy() for y in serve(IMAGES)]


@pytest.mark.parametrize("name", ["frozen.pb", "frozen.pbtxt"])
def test_a_frozen_conv_net_gives_tensorflows_outputs(conv_net, opforge, tmp_path, name):
    graph_def, expected = conv_net
    path = write(graph_def, tmp_path / name)
    results = of.Session(of.load_graph(path)).run(
        ["Identity:0", "Identity_1:0"], {"images": IMAGES}
    )
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=0, atol=1e-5, strict=True)

    np.save(tmp_path / "images.npy", IMAGES)
    opforge("run", path, "--feed", "images=@images.npy", "--fetch", "Identity=@y.npy", cwd=tmp_path)
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), expected[0], rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", ["ours.pb", "ours.pbtxt"])
def test_tensorflow_runs_a_graph_that_opforge_built(tmp_path, name):
    with of.Graph() as graph, of.device("/cpu:0"):
        x = of.placeholder("float32", (None, *IMAGES.shape[1:]), name="x")
        kernel = RANDOM.normal(size=(3, 3, 3, 4)).astype(np.float32)
        features = of.ops.relu(of.ops.conv2d(x, kernel, strides=[1, 2, 2, 1], padding="SAME"))
        scale = of.placeholder("float32", (), name="scale")
        with of.control_dependencies([of.ops.no_op()]):
            of.ops.mul(of.ops.mean(features, [1, 2]), scale, name="y")
    of.save_graph(graph, tmp_path / name)
    feeds = {"x:0": IMAGES, "scale:0": 0.5}
    result = run_in_tensorflow(read(tmp_path / name), "y:0", feeds)
    np.testing.assert_allclose(result, of.Session(graph).run("y:0", feeds), rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", ["constants.pb", "constants.pbtxt"])
def test_constants_of_every_type_cross_both_ways(tmp_path, name):
    arrays = [
        np.asarray(values).astype(dtype)
        for dtype in [*"?bBhHiIlLefdFD", tf.bfloat16.as_numpy_dtype]
        for values in (3, [0, 1, 2], np.arange(20).reshape(4, 5), np.zeros((0, 2)))
    ] + [np.array([b"", b"\xff\0"], object)]
    with tf.Graph().as_default() as graph:
        names = [tf.constant(array).name for array in arrays]
        names.append(tf.compat.v1.constant([1.5, 2], shape=(2, 2)).name)
    arrays.append(np.array([[1.5, 2], [2, 2]], np.float32))

    loaded = of.load_graph(write(graph.as_graph_def(), tmp_path / name))
    of.save_graph(loaded, tmp_path / name)
    for results in (
        of.Session(loaded).run(names),
        run_in_tensorflow(read(tmp_path / name), names, {}),
    ):
        for result, array in zip(results, arrays, strict=True):
            np.testing.assert_array_equal(result, array, strict=True)


def test_a_graph_that_was_not_frozen_says_so(tmp_path):
    weight = tf.Variable(2.0)
    function = tf.function(lambda x: x * weight).get_concrete_function(tf.TensorSpec(()))
    with pytest.raises(of.Error, match=r"'ReadVariableOp' .* freeze the graph"):
        of.load_graph(write(function.graph.as_graph_def(), tmp_path / "live.pb"))


USE_OPFORGE = """
import opforge
opforge.save_graph(opforge.load_graph(sys.argv[1]), sys.argv[1])
assert opforge.Session(opforge.load_graph(sys.argv[1])).run("c:0") == 3
"""
USE_TENSORFLOW = """
import tensorflow as tf
library = tf.sysconfig.get_lib() + "/libtensorflow_framework.so.2"
# Its protobuf becomes visible, as in a program that links it.
ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
assert tf.function(lambda: tf.constant(1) + 2)() == 3
"""


@pytest.mark.parametrize(
    "steps",
    [[USE_TENSORFLOW, USE_OPFORGE], [USE_OPFORGE, USE_TENSORFLOW]],
    ids=["tensorflow first", "opforge first"],
)
def test_both_protobufs_work_in_one_process(run, tmp_path, steps):
    with of.Graph() as graph:
        of.constant(3, name="c")
    of.save_graph(graph, tmp_path / "c.pbtxt")
    script = "".join(["import ctypes, sys", *steps * 2, "print('done')"])
    assert run(sys.executable, "-c", script, tmp_path / "c.pbtxt").stdout == "done\n"


def test_the_safetensors_package_reads_our_variables_and_we_read_its(tmp_path):
    arrays = {f"v/{i}": np.arange(6).reshape(2, 3).astype(c) for i, c in enumerate("?bBhHiIlLefdF")}
    arrays |= {"scalar": np.array(1.5), "empty": np.zeros((0, 2), np.float32)}
    with of.Graph() as graph:
        for name, array in arrays.items():
            of.ops.variable_v2(shape=array.shape, dtype=array.dtype, name=name)
    session = of.Session(graph)
    safetensors.numpy.save_file(arrays, tmp_path / "theirs", metadata={"format": "np"})
    of.restore_variables(session, tmp_path / "theirs")
    of.save_variables(session, tmp_path / "ours")
    again = safetensors.numpy.load_file(tmp_path / "ours")
    for name, array in arrays.items():
        np.testing.assert_array_equal(session.run(f"{name}:0"), array, strict=True)
        np.testing.assert_array_equal(again[name], array, strict=True)
