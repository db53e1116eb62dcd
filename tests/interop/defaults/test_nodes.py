"""In TensorFlow and ONNX Runtime, reloads and misspellings change no result without an error."""

import pickle

import numpy as np
import onnx
import onnxruntime
import opforge.onnxruntime
import opforge.tensorflow
import pytest
import tensorflow as tf
from onnx import helper


def onnx_session(plugin, op, **attrs):
    graph = helper.make_graph(
        [helper.make_node(op, ["x"], ["y"], domain="opforge", **attrs)],
        "test",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [None])],
        [onnx.ValueInfoProto(name="y")],
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("opforge", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    opforge.onnxruntime.register(options, plugin)
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


@pytest.mark.parametrize("typed", ["bata", "Beta", "bet", "betta", "btea"])
def test_a_misspelt_attr_of_an_onnx_node_is_refused(conformance_plugin, typed):
    with pytest.raises(Exception, match=f"{typed}.*beta"):
        onnx_session(conformance_plugin, "Swish", **{typed: 2.0})


def test_an_output_starts_as_zeros(library):
    session, lib = onnx_session(library, "AddToEvens"), opforge.tensorflow.load(library)
    x = np.ones(1000, np.float32)
    for _ in range(3):
        lib.times(x, 7.0)
        assert lib.add_to_evens(x).numpy().tolist() == [1, 0] * 500
        assert session.run(None, {"x": x})[0].tolist() == [1, 0] * 500


def value_and_slope(function, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return y, tape.gradient(y, x)


def test_a_traced_gradient_fails_once_a_reload_has_changed_it(scale, scale_plugin):
    lib, x = opforge.tensorflow.load(scale), tf.constant(1.0)
    inside = tf.function(lambda x: value_and_slope(lib.scale, x))
    forward = tf.function(lib.scale)
    functions = [inside, lambda x: value_and_slope(forward, x)]
    assert [function(x) for function in functions] == [(2, 2)] * 2
    lib.reload(scale_plugin(4, 2))
    assert [function(x) for function in functions] == [(4, 2)] * 2
    lib.reload(scale_plugin(3, 3))
    for function in functions:
        with pytest.raises(tf.errors.InvalidArgumentError, match="gradient of Scale has changed"):
            function(x)
    assert tf.function(lambda x: value_and_slope(lib.scale, x))(x) == (3, 3)


def test_a_tape_from_before_a_reload_is_an_error(scale, scale_plugin):
    lib, x = opforge.tensorflow.load(scale), tf.Variable(1.0)
    with tf.GradientTape() as tape:
        y = lib.scale(x)
    lib.reload(scale_plugin(3, 3))
    with pytest.raises(opforge.Error, match="Scale was reloaded"):
        tape.gradient(y, x)


def test_a_traced_op_on_constants_follows_a_reload(scale, scale_plugin):
    lib = opforge.tensorflow.load(scale)
    function = tf.function(lambda x: x + lib.scale(tf.constant(1.0) + 1))
    assert function(tf.constant(0.0)) == 4
    lib.reload(scale_plugin(3, 3))
    assert function(tf.constant(0.0)) == 6


def test_loading_another_plugin_keeps_a_stateful_ops_state(library, scale_plugin):
    lib, table = opforge.tensorflow.load(library), np.ones(3)
    assert lib.table_ticket(0.0, table) == 1
    opforge.load_op_library(scale_plugin(5, 5), prefix="another").unload()
    assert lib.table_ticket(0.0, table) == 2


def test_a_tensorflow_function_pickles(scale):
    function = opforge.tensorflow.load(scale).scale
    assert tf.function(pickle.loads(pickle.dumps(function)))(tf.constant(1.0)) == 2


def test_a_tape_around_a_function_from_before_a_reload_is_an_error(scale, scale_plugin):
    lib, x = opforge.tensorflow.load(scale), tf.Variable(1.0)
    function = tf.function(lib.scale)
    with tf.GradientTape() as tape:
        y = function(x)
    lib.reload(scale_plugin(4, 2))
    with pytest.raises(tf.errors.InvalidArgumentError, match="Scale was reloaded"):
        tape.gradient(y, x)
    assert value_and_slope(function, x) == (4, 2)


def test_recompute_grad_does_not_run_a_stateful_op_again(library):
    lib = opforge.tensorflow.load(library)
    with pytest.raises(opforge.Error, match=r"Ticket is stateful.*recompute_grad"):
        value_and_slope(tf.recompute_grad(lambda x: x * lib.ticket(x)), tf.constant(1.0))


def test_an_iterator_over_a_stateless_op_can_be_saved(scale, tmp_path):
    lib = opforge.tensorflow.load(scale)
    iterator = iter(tf.data.Dataset.from_tensor_slices([1.0, 2.0]).map(lib.scale))
    checkpoint = tf.train.Checkpoint(iterator=iterator)
    path = checkpoint.save(tmp_path / "saved")
    assert next(iterator) == 2
    checkpoint.restore(path)
    assert next(iterator) == 2
