"""What is ONNX Runtime's own: how ops are declared, inferred, registered and reloaded."""

import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import opforge
import opforge.onnxruntime
import pytest
from onnx import TensorProto, helper
from opforge.onnxruntime import make_node, register

FLOAT, DOUBLE, STRING = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.STRING


def model_of(nodes, **inputs):
    """Each input is a type and a shape. The last node's outputs are the model's, with no types."""
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info(name, *spec) for name, spec in inputs.items()],
        [onnx.ValueInfoProto(name=name) for name in nodes[-1].output],
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("opforge", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


def options_for(*plugins):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    for plugin in plugins:
        register(options, plugin)
    return options


def session_of(options, nodes, **inputs):
    return onnxruntime.InferenceSession(model_of(nodes, **inputs), options)


def outputs_of(session):
    return [(output.type, output.shape) for output in session.get_outputs()]


def floats(*values):
    return np.array(values, np.float32)


def test_strings_cross_in_both_directions(conformance_plugin):
    options = options_for(conformance_plugin)
    session = session_of(options, [make_node("Shout", ["x"], ["y"])], x=(STRING, None))
    text = np.array([["", "añ"], ["a\0b", "long " * 50]], object)
    assert session.run(None, {"x": text})[0].tolist() == (text + "!").tolist()
    assert session.run(None, {"x": np.empty((0, 2), object)})[0].shape == (0, 2)


@pytest.mark.parametrize(("element", "name"), [(FLOAT, "float"), (DOUBLE, "double")])
def test_inference_gives_types_and_sizes_and_keeps_named_dimensions(
    conformance_plugin, element, name
):
    options = options_for(conformance_plugin)
    node = make_node("NearestK", ["p", "q"], ["index", "distance"], k=2)
    session = session_of(options, [node], p=(element, ["b", 9, 3]), q=(element, ["b", "m", 3]))
    shape = ["b", "m", 2]
    assert outputs_of(session) == [("tensor(int32)", shape), (f"tensor({name})", shape)]


def test_sizes_that_only_a_run_tells_are_not_taken_to_be_equal(conformance_plugin):
    options = options_for(conformance_plugin)
    nodes = [
        make_node("RepeatRows", ["x", "few"], ["a"]),
        make_node("RepeatRows", ["x", "many"], ["b"]),
        helper.make_node("Concat", ["a", "b"], ["y"], axis=0),
    ]
    counts = (TensorProto.INT32, [])
    session = session_of(options, nodes, x=(FLOAT, [2, 1]), few=counts, many=counts)
    feeds = {"x": floats([5], [6]), "few": np.array(1, "int32"), "many": np.array(2, "int32")}
    assert sorted(session.run(None, feeds)[0].ravel()) == [5, 5, 5, 6, 6, 6]


def test_an_attr_can_give_an_outputs_type_and_shape():
    options = options_for(opforge._library.standard_library())
    cast = make_node("Cast", ["x"], ["y"], DstT=np.int16)
    assert outputs_of(session_of(options, [cast], x=(FLOAT, [3]))) == [("tensor(int16)", [3])]
    constant = make_node("Const", [], ["y"], value=np.eye(2, 3), dtype=np.float64)
    assert outputs_of(session_of(options, [constant])) == [("tensor(double)", [2, 3])]


@pytest.mark.parametrize(
    ("element", "shape", "attrs", "message"),
    [
        (TensorProto.INT32, [1, 9, 3], {"k": 2}, r"Type 'tensor\(int32\)' .* is invalid"),
        (FLOAT, [1, 9, 4], {"k": 2}, "NearestK: points: dimension 2 is 4"),
        (FLOAT, [1, 9, 3], {"k": 0}, "NearestK.*'k'"),
        (FLOAT, [1, 9, 3], {"k": "two"}, "NearestK.*'k'"),
        (FLOAT, [1, 9, 3], {}, "NearestK.*'k' has no default"),
    ],
)
def test_a_model_that_misuses_an_op_does_not_load(
    conformance_plugin, element, shape, attrs, message
):
    options = options_for(conformance_plugin)
    node = helper.make_node("NearestK", ["p", "p"], ["i", "d"], domain="opforge", **attrs)
    with pytest.raises(Exception, match=message):
        session_of(options, [node], p=(element, shape))


def test_attrs_of_the_kinds_that_onnx_lacks_arrive(plugin):
    options = options_for(plugin)

    def text(**attrs):
        session = session_of(options, [make_node("Awkward", ["x"], ["y"], **attrs)], x=(FLOAT, [1]))
        return session.run(None, {"x": floats(1)})[0].item()

    assert text() == "-9223372036854775808 10 -1 0 -1 2"
    given = {"variant": 7, "half_ref": b"a\0", "x": [None, (None, 3, 4)], "words": ["b", "", "c"]}
    assert text(**given, any=(2, None), flags=[], types=["bool"]) == "7 2 2 -1 3 b  c"
    assert text(any=None, x=[], words=[], half_ref="", variant=0) == "0 0 -1"

    node = helper.make_node("Awkward", ["x"], ["y"], domain="opforge", words=["a"])
    with pytest.raises(Exception, match=r"'words'.*as a tensor of strings"):
        session_of(options, [node], x=(FLOAT, [1]))
    with pytest.raises(opforge.Error, match=r"no attr 'word'.*words"):
        make_node("Awkward", ["x"], ["y"], word=["a"])


def test_a_node_with_several_lists_says_where_they_divide(plugin):
    options = options_for(plugin)

    def counts(**attrs):
        node = make_node("CountLists", ["x", "x", "x"], ["y"], **attrs)
        return session_of(options, [node], x=(FLOAT, [1])).run(None, {"x": floats(1)})[0].tolist()

    assert counts(N=2) == [2, 1]
    assert counts(N=0) == [0, 3]
    assert counts(Types=["float32"] * 2) == [1, 2]
    with pytest.raises(Exception, match="must give attr 'N'"):
        counts()
    with pytest.raises(Exception, match="3 inputs cannot be divided"):
        counts(N=4)


def test_a_kernel_works_on_the_sessions_own_memory(conformance_plugin):
    options = options_for(conformance_plugin)
    session = session_of(options, [make_node("Addresses", ["x"], ["y"])], x=(FLOAT, [2]))
    x = onnxruntime.OrtValue.ortvalue_from_numpy(floats(1, 2))
    (y,) = session.run_with_ort_values(None, {"x": x})
    assert y.numpy().view(np.uint64).tolist() == [x.data_ptr(), y.data_ptr()]


def test_equal_nodes_share_a_kernel_until_the_last_of_them_is_gone(plugin):
    options = options_for(plugin)

    def chain(*tags):
        nodes = [make_node("Census", [f"x{i}"], [f"x{i + 1}"], tag=t) for i, t in enumerate(tags)]
        session = session_of(options, nodes, x0=(FLOAT, []))
        return lambda: session.run(None, {"x0": np.zeros((), np.float32)})[0]

    first = chain([1, 2], [1, 2], [[1, 2]], ["a", "b"], ["ab", ""], [1, 2])
    second = chain([1, 2])
    assert (first(), second()) == (4, 4)
    del first
    assert second() == 1


def test_nodes_of_a_stateful_op_share_nothing(conformance_plugin):
    options = options_for(conformance_plugin)
    nodes = [make_node("CountCalls", ["x"], [name], tag="same") for name in "ab"]
    nodes.append(helper.make_node("Add", ["a", "b"], ["y"]))
    assert session_of(options, nodes, x=(FLOAT, [1])).run(None, {"x": floats(1)})[0] == 1 + 1


def test_a_stateful_kernel_may_keep_its_input(plugin):
    options = options_for(plugin)
    session = session_of(options, [make_node("Previous", ["x"], ["y"])], x=(FLOAT, [1]))
    x = floats(1)
    session.run(None, {"x": x})
    x[0] = 2
    assert session.run(None, {"x": x})[0] == 1


@pytest.mark.parametrize(
    ("op", "reason"),
    [
        ("TakesComplex", "'z' has type complex64"),
        ("TakesTensors", r"attr 'values' is a list\(tensor\)"),
    ],
)
def test_a_model_with_a_skipped_op_is_refused_with_the_reason(plugin, op, reason):
    options = options_for(plugin)
    with pytest.raises(Exception, match=f"{op} cannot run in ONNX Runtime: {reason}"):
        session_of(options, [make_node(op, ["x"], ["y"])], x=(FLOAT, [1]))


def test_options_take_several_plugins_prefixes_and_repeats(steps):
    options = options_for(steps[0], steps[0])
    register(options, steps[1], prefix="next")
    nodes = [make_node("Step", ["x"], ["a"]), make_node("next>Step", ["a"], ["y"])]
    assert session_of(options, nodes, x=(FLOAT, [1])).run(None, {"x": floats(0)})[0] == 3
    with pytest.raises(Exception, match=r"opforge:Step.* is not a registered"):
        session_of(options_for(), nodes, x=(FLOAT, [1]))


def test_a_reload_reaches_new_sessions_and_leaves_live_ones(steps):
    options = options_for()
    library = register(options, steps[0])
    nodes = [make_node("Step", ["x"], ["y"])]
    old = session_of(options, nodes, x=(FLOAT, [1]))
    library.reload(steps[1])
    assert session_of(options, nodes, x=(FLOAT, [1])).run(None, {"x": floats(0)})[0] == 2

    library.reload(steps[2])
    with pytest.raises(Exception, match=r"Step had other inputs or outputs.*Make new options"):
        register(options, library)
    doubles = session_of(options_for(library), nodes, x=(DOUBLE, [1]))
    assert doubles.run(None, {"x": np.zeros(1)})[0] == 3

    library.unload()
    assert old.run(None, {"x": floats(0)})[0] == 1
    with pytest.raises(Exception, match="Step"):
        session_of(options, nodes, x=(FLOAT, [1]))


def test_register_says_when_its_arguments_are_swapped(plugin):
    with pytest.raises(TypeError, match="SessionOptions and then a path"):
        register(plugin, onnxruntime.SessionOptions())


def test_a_cpp_program_needs_no_python(run, root, dist, conformance_plugin, tmp_path):
    (runtime,) = Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*")
    (tmp_path / "libonnxruntime.so.1").symlink_to(runtime)
    program, model, swish = tmp_path / "serve", tmp_path / "model.onnx", conformance_plugin
    source, headers = root / "examples/onnxruntime/serve.cc", os.environ["ONNXRUNTIME_INCLUDE_DIR"]
    run("g++", source, "-isystem", headers, runtime, f"-Wl,-rpath,{tmp_path}", "-o", program)
    node = helper.make_node("Swish", ["x"], ["y"], domain="opforge", beta=2.0)
    model.write_bytes(model_of([node], x=(FLOAT, [1, "n"])))
    bridge = dist / "lib/libopforge_onnxruntime.so"
    assert bridge.samefile(opforge.onnxruntime.library_path())

    x = np.array([-1, 0.5, 3])
    printed = run(program, bridge, swish, model, *x).stdout
    np.testing.assert_allclose(np.float64(printed.split()), x / (1 + np.exp(-2 * x)), rtol=1e-6)
    assert "missing.so" in run(program, bridge, tmp_path / "missing.so", model, 1, status=1).stderr


def test_the_native_library_asks_for_a_plugin():
    with pytest.raises(Exception, match=r"opforge.plugin.0"):
        options_for().register_custom_ops_library(opforge.onnxruntime.library_path())


def test_a_config_entry_gives_a_plugin_its_prefix(conformance_plugin):
    options = options_for()
    options.add_session_config_entry("opforge.plugin.0", str(conformance_plugin))
    options.add_session_config_entry("opforge.prefix.0", "configured")
    options.register_custom_ops_library(opforge.onnxruntime.library_path())
    node = helper.make_node("configured>Swish", ["x"], ["y"], domain="opforge")
    session = onnxruntime.InferenceSession(model_of([node], x=(FLOAT, [2])), options)
    assert session.run(None, {"x": np.float32([0, 40])})[0].tolist() == [0, 40]
