"""Saving graphs and loading them again."""

import os
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import opforge as of
import pytest

FORMS = ["graph.pb", "graph.pbtxt"]
NUMBER_TYPES = [*"?bBhHiIlLefdFD", ml_dtypes.bfloat16]


def reloaded(graph, path):
    of.save_graph(graph, path)
    return of.load_graph(path)


def constant(dtype, shape, values):
    dims = " ".join(f"dim {{ size: {size} }}" for size in shape)
    return f"""node {{ name: "c" op: "Const" attr {{ key: "dtype" value {{ type: {dtype} }} }}
      attr {{ key: "value"
              value {{ tensor {{ dtype: {dtype} tensor_shape {{ {dims} }} {values} }} }} }}
    }}"""


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("shape", [(), (3,), (5, 7), (0, 4), (1, 1, 1, 1, 1, 1, 2)])
def test_constants_of_every_type_keep_their_bits(tmp_path, name, shape):
    random = np.random.default_rng(0)
    arrays = []
    for dtype in map(np.dtype, NUMBER_TYPES):
        bits = random.integers(2 if dtype.kind == "b" else 256, size=(*shape, dtype.itemsize))
        arrays.append(bits.astype(np.uint8).view(dtype).reshape(shape))
    arrays.append(np.array([-0.0, np.inf, 1e-45], np.float32))
    arrays.append(np.array([0xFFC00123], np.uint32).view(np.float32))
    with of.Graph() as graph:
        names = [of.constant(array).name for array in arrays]
    results = of.Session(reloaded(graph, tmp_path / name)).run(names)
    for result, array in zip(results, arrays, strict=True):
        assert (result.dtype, result.shape) == (array.dtype, array.shape)
        assert result.tobytes() == array.tobytes()


@pytest.mark.parametrize("name", FORMS)
def test_attrs_edges_and_devices_come_back(assorted, tmp_path, name):
    attrs = {
        "i": -(2**63),
        "f": 0.25,
        "b": False,
        "s": b'\0\xff"\\\n',
        "shape": (None, 3),
        "ints": [1, -2],
        "floats": [1.5, float("inf")],
        "bools": [True, False],
        "strings": [b"", "é".encode()],
        "shapes": [(), None, (0,)],
        "tensors": [np.array([[b"a\0", b""]], object), np.arange(3)],
        "none": [],
    }
    with of.Graph() as graph:
        x, parts = of.placeholder("float32", (), name="x"), assorted.file_split(N=3)
        first = of.ops.no_op(name="first")
        with of.name_scope("outer"), of.device("/cpu:0"), of.control_dependencies([first]):
            node = assorted.file_attrs([parts[2], x], [of.constant(1), x], name="all", **attrs)[
                0
            ].op

    loaded = reloaded(graph, tmp_path / name)
    again = loaded.get_operation_by_name("outer/all")
    assert [op.name for op in loaded.get_operations()] == [op.name for op in graph.get_operations()]
    assert [tensor.name for tensor in again.inputs] == [tensor.name for tensor in node.inputs]
    assert [op.name for op in again.control_inputs] == ["first"]
    assert again.device == "/device:CPU:0"
    assert loaded.get_tensor_by_name("x").shape == ()
    for attr in attrs:
        assert repr(again.get_attr(attr)) == repr(node.get_attr(attr))
    of.save_graph(loaded, tmp_path / f"again-{name}")
    assert (tmp_path / f"again-{name}").read_bytes() == (tmp_path / name).read_bytes()


@pytest.mark.parametrize("name", FORMS)
def test_an_empty_graph_comes_back(tmp_path, name):
    assert reloaded(of.Graph(), tmp_path / name).get_operations() == []


@pytest.mark.parametrize(
    ("dtype", "values", "expected"),
    [
        ("DT_FLOAT", "float_val: [1, 2.5]", [1, 2.5, 2.5]),
        ("DT_DOUBLE", "", [0, 0, 0]),
        ("DT_INT8", "int_val: -3", [-3, -3, -3]),
        ("DT_UINT16", "int_val: [1, 65535]", [1, 65535, 65535]),
        ("DT_UINT32", "uint32_val: 4294967295", [2**32 - 1] * 3),
        ("DT_UINT64", "uint64_val: 18446744073709551615", [2**64 - 1] * 3),
        ("DT_HALF", "half_val: [15360, 49152]", [1, -2, -2]),
        ("DT_BFLOAT16", "half_val: 16256", [1, 1, 1]),
        ("DT_BOOL", r'tensor_content: "\000\001\377"', [False, True, True]),
        ("DT_COMPLEX64", "scomplex_val: [1, 2, 3, 4]", [1 + 2j, 3 + 4j, 3 + 4j]),
        ("DT_COMPLEX128", "dcomplex_val: [0, 1]", [1j, 1j, 1j]),
        ("DT_STRING", 'string_val: ["a", "bc"]', [b"a", b"bc", b"bc"]),
        ("DT_STRING", r'tensor_content: "\002\000\001abc"', [b"ab", b"", b"c"]),
    ],
)
def test_each_of_tensorflows_encodings_is_read(load_text, dtype, values, expected):
    assert of.Session(load_text(constant(dtype, [3], values))).run("c:0").tolist() == expected


def test_a_file_may_have_nodes_in_any_order_and_parts_that_only_tensorflow_uses(load_text):
    graph = load_text(
        """
        node { name: "sum" op: "AddN" input: "x:0" input: "^c" input: "c"
               device: "/job:localhost/replica:0/task:0/device:CPU:0"
               attr { key: "_class" value { list { s: "loc:@x" } } }
               attr { key: "_handler" value { func { name: "f" } } }
               experimental_debug_info { original_node_names: "add" } }
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } }
               attr { key: "shape" value { shape {} } } }
        library { function { signature { name: "f" } } }
        versions { producer: 21 }
        """
        + constant("DT_INT32", [2], "int_val: 5")
    )
    assert of.Session(graph).run("sum:0", {"x:0": [1, 2]}).tolist() == [6, 7]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.rstrip(),
        lambda text: "# Modèle\n".encode() + text,
    ],
    ids=["byte-order mark", "CRLF", "no last newline", "comment"],
)
def test_text_loads_as_editors_save_it(load_text, change):
    text = constant("DT_FLOAT", [], "float_val: 1.5").encode() + b"\n"
    assert of.Session(load_text(change(text))).run("c:0") == 1.5


def test_a_long_chain_loads_backwards(load_text):
    count = 100_000
    nodes = [f'node {{ name: "n{i}" op: "NoOp" input: "^n{i + 1}" }}' for i in range(count)]
    graph = load_text("\n".join([*nodes, f'node {{ name: "n{count}" op: "NoOp" }}']))
    assert graph.get_operation_by_name("n0").control_inputs[0].name == "n1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "it is empty"),
        ("# Nothing.\n", "neither nodes nor a version"),
        ('{"node": []}', "line 1, column 1"),
        ('node {\n name: "a"\n opp: "NoOp" }', 'line 3.*no field named "opp"'),
        ("node {}".encode("utf-16"), "UTF-16"),
        (b"\x93NUMPY\x01\x00", "it is a NumPy array"),
        (b"\x08\x01\x12\x00", "SavedModel"),
        (b"\n\xff\xff\xff\xff\x07\n", "cut short"),
        (b"\n\x00" * 1000, "node number 1 has no name"),
        ("library " + "{ a " * 100_000, "too deep"),
        ('node { name: "x" op: "NoOp" }' * 2, "Duplicate node name in graph: 'x'"),
        ('node { name: "a b" op: "NoOp" }', "'a b' cannot be a name"),
        ('node { name: "a" op: "NoOp" input: "^b" }', "input '.b', but the file has no such node"),
        (
            'node { name: "a" op: "NoOp" input: "^b" } node { name: "b" op: "Neg" input: "a" }',
            "cycle: 'a' needs 'b' needs 'a'",
        ),
        ('node { name: "a" op: "Neg" }', r"Neg \(node 'a'\): it has 0 input tensors"),
        ('node { name: "a" op: "Matmul" }', "Did you mean 'MatMul'"),
        ('node { name: "v" op: "VarHandleOp" }', "freeze the graph"),
        (constant("DT_VARIANT", [], ""), "attr 'dtype': .* not support the type DT_VARIANT"),
        (constant("DT_FLOAT", [-1], ""), r"no tensor can have the shape \[-1\]"),
        (constant("DT_FLOAT", [2**40, 2**40], ""), "no tensor can have the shape"),
        (constant("DT_FLOAT", [1] * 300, ""), "at most 254 dimensions"),
        (constant("DT_FLOAT", [2**40], "float_val: 1"), "limit of 256 MiB"),
        (constant("DT_STRING", [2**20], f'string_val: "{"a" * 9999}"'), "limit of 256 MiB"),
        (constant("DT_FLOAT", [2**40], 'tensor_content: "abcd"'), "bytes, but has 4"),
        (constant("DT_STRING", [2**40], 'tensor_content: "abcd"'), "do not fit"),
        (constant("DT_FLOAT", [1], "float_val: [1, 2]"), "too many for the shape"),
        (
            'node { name: "a" op: "NoOp" attr { key: "_opforge_format" value { i: 3 } } }',
            "format 3, but this OpForge reads formats up to 2",
        ),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_the_reason(load_text, text, message):
    with pytest.raises(of.Error, match=f"(?s)Cannot load the graph .*written.pbtxt: .*{message}"):
        load_text(text)


def test_a_small_file_cannot_ask_for_endless_outputs(assorted, load_text):
    node = 'node {{ name: "n{}" op: "FileSplit" attr {{ key: "N" value {{ i: 1000000 }} }} }}'
    with pytest.raises(of.Error, match="over 4194304 outputs"):
        load_text("".join(map(node.format, range(1000))))


@pytest.mark.parametrize("name", FORMS)
def test_a_graph_that_is_cut_anywhere_is_refused(load_text, tmp_path, name):
    with of.Graph() as graph:
        of.ops.identity(of.constant([1.5, 2]))
    of.save_graph(graph, tmp_path / name)
    whole = (tmp_path / name).read_bytes().removesuffix(b"\n")
    for size in range(len(whole)):
        with pytest.raises(of.Error):
            load_text(whole[:size])


def test_what_is_no_file_or_too_large_is_refused_unread(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", 2**36)
    reasons = {"none": "no such file", "": "a folder", "pipe": "a pipe", "huge": "under 2 GiB"}
    for name, reason in reasons.items():
        with pytest.raises(of.Error, match=reason):
            of.load_graph(tmp_path / name)


@pytest.fixture(scope="module")
def versions(build_plugin):
    """Later versions of the plugin, by the default of the attr that the first lacks."""
    source = Path(__file__).with_name("scale_op.cc")
    return {n: build_plugin(source, f"-DOFFSET={n}", name="scale_v2") for n in (0, 100)}


class TestVersionsOfAPlugin:
    @pytest.fixture
    def saved_with(self, tmp_path):
        def save(plugin, prefix="", **attrs):
            library = of.load_op_library(plugin, prefix=prefix)
            with of.Graph() as graph:
                library.file_scale(of.constant(3.0), name="y", **attrs)
            library.unload()
            of.save_graph(graph, tmp_path / "graph.pb")
            return tmp_path / "graph.pb"

        return save

    def test_an_older_one_runs_an_attr_at_its_default(
        self, saved_with, versions, scale_plugin, run_graph
    ):
        graph = saved_with(versions[0])
        assert run_graph(graph, "--plugin", scale_plugin, "--fetch", "y") == {"y": 6}

    def test_an_older_one_names_an_attr_at_another_value(
        self, saved_with, versions, scale_plugin, run_graph
    ):
        graph = saved_with(versions[0], offset=1.5)
        error = run_graph(graph, "--plugin", scale_plugin, "--fetch", "y", status=1)
        assert f"sets attr 'offset' to 1.5, but the op in {scale_plugin} has no such" in error

    def test_a_changed_default_does_not_change_a_saved_graph(self, saved_with, versions, run_graph):
        graph = saved_with(versions[0])
        assert run_graph(graph, "--plugin", versions[100], "--fetch", "y") == {"y": 6}

    def test_a_newer_one_fills_in_its_new_attr(self, saved_with, versions, scale_plugin, run_graph):
        graph = saved_with(scale_plugin)
        assert run_graph(graph, "--plugin", versions[100], "--fetch", "y") == {"y": 106}

    def test_a_missing_one_is_named_and_not_loaded(self, saved_with, scale_plugin, run_graph):
        graph = saved_with(scale_plugin)
        shutil.copy(scale_plugin, graph.parent)
        error = run_graph(graph, "--fetch", "y", cwd=graph.parent, status=1)
        assert "'FileScale' (node 'y'): load the plugin 'scale.so' first" in error
        assert os.fsencode(scale_plugin.parent) not in graph.read_bytes()

    def test_a_missing_ones_prefix_is_named(self, saved_with, scale_plugin):
        with pytest.raises(of.Error, match=r"'scale\.so' under the prefix 'old'"):
            of.load_graph(saved_with(scale_plugin, prefix="old"))
