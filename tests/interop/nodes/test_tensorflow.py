"""What is TensorFlow's own: registration, tracing, tapes, saved models and reloads."""

import inspect
import re
import sys

import numpy as np
import opforge
import pytest
import tensorflow as tf
from opforge.tensorflow import load

each_mode = pytest.mark.parametrize(
    "mode", [lambda f: f, lambda f: tf.function(f, autograph=False)], ids=["eager", "function"]
)


def swish_slope(x, beta):
    gate = 1 / (1 + np.exp(-beta * x))
    return gate * (1 + beta * x * (1 - gate))


def standard_ops():
    return load(opforge._library.standard_library())


@each_mode
def test_strings_cross_in_both_directions(conformance_plugin, mode):
    shout = mode(load(conformance_plugin).shout)
    text = np.array([[b"", b"\xff\0a"], [b"short", b"long " * 50]], object)
    assert shout(tf.constant(text)).numpy().tolist() == (text + b"!").tolist()
    assert shout(tf.zeros([0, 2], tf.string)).shape == (0, 2)


def test_inputs_may_be_variables_arrays_or_lists(conformance_plugin):
    swish = load(conformance_plugin).swish
    expected = swish(tf.constant([1.0, 2.0])).numpy()
    for x in tf.Variable([1.0, 2.0]), np.float32([1, 2]), [1.0, 2.0]:
        np.testing.assert_allclose(swish(x), expected, rtol=1e-6)
    with pytest.raises(TypeError, match="int32"):
        swish(tf.constant([1]))
    for other in tf.ragged.constant([[1.0], []]), tf.constant([1], tf.qint8):
        with pytest.raises(
            TypeError, match=r"input 'x' takes a dense tensor of .*float32 or float64"
        ):
            swish(other)


@each_mode
def test_a_list_with_tensors_in_it_is_packed(conformance_plugin, mode):
    cube = load(conformance_plugin).cube
    x = tf.constant(2.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = mode(lambda x: cube([[x, 1], [3, x]]))(x)
    assert y.numpy().tolist() == [[8, 1], [27, 8]]
    assert tape.gradient(y, x) == 24


def test_a_resource_is_refused_with_the_types_that_would_do():
    with pytest.raises(TypeError, match=r"of (?!.*resource.*but got).*but got .* of resource"):
        standard_ops().identity(tf.Variable(1.0).handle)


def test_autograph_leaves_the_function_and_its_errors_alone(conformance_plugin):
    swish = load(conformance_plugin).swish
    assert (swish.__name__, str(inspect.signature(swish))) == (
        "swish",
        "(x, beta=1.0, *, name=None)",
    )
    assert "sigmoid" in swish.__doc__
    assert tf.function(swish)(tf.constant(0.0), beta=2.0) == 0

    @tf.function
    def misuse(x):
        return swish(x, beta=x)

    with pytest.raises(opforge.errors.ArgumentTypeError, match="beta"):
        misuse(tf.constant(0.0))


def test_a_traced_op_is_one_node_with_its_shapes(conformance_plugin):
    nearest_k = load(conformance_plugin).nearest_k
    function = tf.function(lambda p, q: nearest_k(p, q, k=2, name="near"), autograph=False)
    traced = function.get_concrete_function(
        tf.TensorSpec([None, 9, 3]), tf.TensorSpec([4, None, 3])
    )
    node = traced.graph.get_operation_by_name("near")
    assert (node.type, node.get_attr("k")) == ("OpForge>NearestK", 2)
    assert [output.shape.as_list() for output in node.outputs] == [[4, None, 2]] * 2
    with pytest.raises(ValueError, match="NearestK: points: dimension 2 is 4"):
        function.get_concrete_function(tf.TensorSpec([1, 9, 4]), tf.TensorSpec([1, 1, 3]))


def test_a_shape_rule_sees_constant_inputs():
    reshape = standard_ops().reshape
    function = tf.function(lambda x: reshape(x, [3, -1]), autograph=False)
    assert function.get_concrete_function(tf.TensorSpec([6])).outputs[0].shape == (3, 2)


@each_mode
def test_names_and_defaults_that_tensorflow_would_abort_on(plugin, mode):
    awkward = load(plugin).awkward
    assert mode(lambda: awkward([1.0]))() == b"-9223372036854775808 10 -1 0 -1 2"
    given = {"variant": 7, "half_ref": "", "any": tf.TensorShape([2, None]), "words": ["a", "b"]}
    assert mode(lambda: awkward([1.0], **given, types=[tf.bool], x=[]))() == b"7 0 2 a b"


def test_a_node_that_leaves_attrs_out_gets_the_ops_defaults(plugin):
    """As does one in a model that was saved before the op gained them."""
    load(plugin)
    with tf.Graph().as_default() as graph:
        node = graph.create_op("OpForge>Awkward", [tf.constant([1.0])])
    np.testing.assert_equal(
        node.get_attr("attr_int4"), np.float32([1e-30, np.inf, -np.inf, np.nan, 0.1])
    )
    assert node.get_attr("attr_half_ref") == b"it's \\ \n\0\xff"
    assert node.get_attr("types") == [tf.float16, tf.uint64]
    assert node.get_attr("flags") == [True, False]
    with tf.compat.v1.Session(graph=graph) as session:
        assert session.run(node.outputs[0]) == b"-9223372036854775808 10 -1 0 -1 2"


@each_mode
def test_lists_may_be_empty(plugin, mode):
    count = load(plugin).count_lists
    assert mode(lambda: count([], [tf.constant("a"), 1]))().numpy().tolist() == [0, 2]
    assert mode(lambda: count([1.0], []))().numpy().tolist() == [1, 0]


@each_mode
def test_an_op_with_no_outputs_fails_with_its_own_code(plugin, mode):
    positive = load(plugin).positive
    assert positive(1.0) is None
    with pytest.raises(tf.errors.OutOfRangeError, match="x is too low"):
        mode(positive)(tf.constant(-1.0))


@each_mode
def test_a_kernel_works_on_tensorflows_own_memory(conformance_plugin, mode):
    x = tf.constant([1.0, 2.0])
    y = mode(load(conformance_plugin).addresses)(x)
    places = [np.asarray(memoryview(tensor)).ctypes.data for tensor in (x, y)]
    assert y.numpy().view(np.uint64).tolist() == places


def test_a_dataset_can_map_an_op(conformance_plugin):
    shout = load(conformance_plugin).shout
    dataset = tf.data.Dataset.from_tensor_slices(["a", "b"]).map(shout, num_parallel_calls=2)
    assert list(dataset.as_numpy_iterator()) == [b"a!", b"b!"]


def test_equal_nodes_share_a_kernel(plugin):
    census = load(plugin).census
    function = tf.function(lambda x: census(census(census(x, [1]), [2]), [1]), autograph=False)
    assert function(tf.constant(0.0)) == 2


def test_a_stateful_op_is_not_folded_and_may_keep_its_input(plugin):
    previous = load(plugin).previous
    function = tf.function(lambda x: previous(x + 1) + 1, autograph=False)
    assert [function(tf.constant(x)).numpy() for x in (1.0, 10.0, 20.0)] == [3, 3, 12]


@each_mode
def test_a_tape_follows_the_plugins_gradient(conformance_plugin, mode):
    swish, x = load(conformance_plugin).swish, tf.Variable([-1.0, 0.5, 2.0])

    def taped():
        with tf.GradientTape() as tape:
            y = swish(x, beta=1.5)
        return tape.gradient(y, x)

    np.testing.assert_allclose(mode(taped)(), swish_slope(x.numpy(), 1.5), rtol=1e-5)


def test_a_tape_goes_through_a_function_a_loop_and_sparse_gradients(conformance_plugin):
    swish, x = load(conformance_plugin).swish, tf.constant([-1.0, 0.5], tf.float64)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.float64)], autograph=False)
    def twice(x):
        (y,) = tf.while_loop(lambda _: True, lambda y: [swish(y)], [x], maximum_iterations=2)
        return tf.gather(swish(y), [1])

    with tf.GradientTape() as tape:
        tape.watch(x)
        y = twice(x)
    slopes = [swish_slope(value.numpy(), 1) for value in (x, swish(x), swish(swish(x)))]
    np.testing.assert_allclose(tape.gradient(y, x), np.prod(slopes, axis=0) * [0, 1])


def test_gradients_made_of_standard_ops_have_gradients_too():
    ops, x = standard_ops(), tf.Variable([2.0, 3.0])
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            y = ops.sum(ops.mul(ops.mul(x, x), x), [0])
        slope = inner.gradient(y, x)
    assert slope.numpy().tolist() == [12, 27]
    assert outer.gradient(slope, x).numpy().tolist() == [12, 18]


def test_an_op_with_no_gradient_says_so(plugin):
    previous, x = load(plugin).previous, tf.Variable(1.0)
    with tf.GradientTape() as tape:
        y = previous(x)
    with pytest.raises(opforge.Error, match=r"Previous.* gradient"):
        tape.gradient(y, x)


def test_a_reload_reaches_eager_calls_and_traced_functions(steps):
    library, x = load(steps[0]), tf.constant(0.0)
    step = library.step
    function = tf.function(step, autograph=False)
    assert (step(x), function(x)) == (1, 1)
    library.reload(steps[1])
    assert (step(x), function(x)) == (2, 2)

    with tf.GradientTape() as tape:
        tape.watch(x)
        y = step(x)
    library.reload(steps[2])
    assert step(tf.constant(0, tf.float64)) == 3
    with pytest.raises(tf.errors.InvalidArgumentError, match="must have type double"):
        function(x)
    with pytest.raises(opforge.Error, match="Step has been reloaded"):
        tape.gradient(y, x)

    library.unload()
    with pytest.raises(tf.errors.NotFoundError, match="Step"):
        function(x)
    library.reload(steps[0])
    assert (step(x), function(x)) == (1, 1)


def test_a_prefix_may_start_in_lower_case(steps):
    assert load(steps[1], prefix="next").step(load(steps[0]).step(0.0)) == 3


SERVE = """
import sys, tensorflow as tf, opforge.tensorflow
opforge.tensorflow.load(sys.argv[1])
model, x = tf.saved_model.load(sys.argv[2]), tf.Variable([1.0], dtype=tf.float64)
with tf.GradientTape() as tape:
    y = model.f(x)
print(y.numpy()[0], tape.gradient(y, x).numpy()[0])
"""


def test_a_model_saved_after_a_reload_runs_and_trains_in_a_new_process(steps, run, dist, tmp_path):
    library, model = load(steps[0]), tf.Module()
    library.reload(steps[2])
    signature = [tf.TensorSpec([None], tf.float64)]
    model.f = tf.function(lambda x: library.step(x * 2), signature, autograph=False)
    tf.saved_model.save(model, str(tmp_path))
    environment = {"PYTHONPATH": dist.parent / "python"}
    assert (
        run(sys.executable, "-c", SERVE, steps[2], tmp_path, env=environment).stdout == "5.0 2.0\n"
    )


CHECK_DECLARATIONS = """
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"
#include "tensorflow/c/tf_tstring.h"
#include "bridges/tensorflow/api.h"
#define CHECK_TYPE(name, ...) static_assert(std::is_same_v<decltype(TF_##name), __VA_ARGS__>);
OPFORGE_TF_FUNCTIONS(CHECK_TYPE, TF_Code, TF_DataType)
static_assert(sizeof(TF_Code) == 4 && sizeof(TF_DataType) == 4);
static_assert(sizeof(TF_TString) == opforge::bridges::tf::kStringSize);
static_assert(offsetof(TF_Buffer, data) == 0 && offsetof(TF_Buffer, length) == sizeof(void*));
"""


def test_the_bridges_declarations_are_tensorflows(run, root, dist):
    folders = [f"-I{path}" for path in (root, dist / "include")]
    command = ["g++", "-std=c++17", "-fsyntax-only", f"-I{tf.sysconfig.get_include()}", *folders]
    run(*command, "-xc++", "-", input=CHECK_DECLARATIONS)


def test_the_example_on_its_page_prints_what_it_shows(root, conformance_plugin, capsys):
    (code,) = re.findall(
        r"```python\n(.*?)```", (root / "docs/tensorflow.md").read_text(), re.DOTALL
    )
    exec(code.replace("swish.so", str(conformance_plugin)), {})
    assert f"# {capsys.readouterr().out}" in code


@each_mode
def test_the_words_of_level_2_work_with_numbers_and_gradients(conformance_plugin, mode):
    lib = load(conformance_plugin)

    @mode
    def step(x, bias):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = lib.drop_half(lib.affine(None, x))
        return y, tape.gradient(y, x), lib.write_row(x, bias, 1), lib.show_doubles(x, 1 / 3)

    x = tf.ones([2, 50])
    y, gradient, written, doubles = step(x, tf.zeros([50]))
    np.testing.assert_array_equal(gradient, y)
    assert not np.array_equal(step(x, x[0])[0], y)
    assert (np.sum(written, 1).tolist(), np.sum(x)) == ([50, 0], 100)
    assert doubles.numpy()[0] == 1 / 3
