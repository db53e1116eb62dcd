"""SavedModels, on the one that make_saved_model.py had TensorFlow write."""

import shutil
from pathlib import Path

import numpy as np
import opforge as of
import pytest

HERE = Path(__file__).parent
MODEL = HERE / "saved_model"
DATA, INDEX = "variables/variables.data-00000-of-00001", "variables/variables.index"
W, OFFSET = np.array([[1, -2], [3, 4]]), np.array([0.5, 0.25])
X = np.array([[1, 2], [-3, 0.25]], np.float32)
Y = X @ W @ W + OFFSET


def call(session, **inputs):
    signature = session.graph.signature
    feeds = {signature.inputs[name]: value for name, value in inputs.items()}
    return {name: x.tolist() for name, x in session.run(signature.outputs, feeds).items()}


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(MODEL, tmp_path / "model")


@pytest.fixture(scope="module")
def lookup_plugin(build_plugin):
    return build_plugin(HERE / "lookup_op.cc", "-O0", name="lookup")


def test_the_default_signature_runs_with_the_checkpoints_values():
    graph = of.load_graph(MODEL)
    inputs = {name: (x.name, x.dtype, x.shape) for name, x in graph.signature.inputs.items()}
    assert inputs == {
        "ids": ("serving_default_ids:0", np.int32, (None,)),
        "x": ("serving_default_x:0", np.float32, (None, 2)),
    }
    assert call(of.Session(graph), x=X, ids=[2, 1, 0]) == {
        "column": X[:, 1].tolist(),
        "words": [b"two", b"", b"zero"],
        "x": X.tolist(),
        "y": Y.tolist(),
    }


def test_a_variable_that_is_only_read_is_a_constant_that_its_readers_take_directly():
    graph = of.load_graph(MODEL)
    weights = graph.get_operation_by_name("w")
    assert (weights.type, weights.get_attr("value").tolist()) == ("Const", W.tolist())
    products = [node for node in graph.get_operations() if node.type == "MatMul"]
    assert [node.inputs[1].op for node in products] == [weights, weights]
    assert products[1].inputs[0].op is products[0]
    assert not any(node.control_inputs for node in graph.get_operations())


def test_a_variable_that_is_written_starts_from_the_checkpoint_in_each_session(tmp_path):
    graph = of.load_graph(MODEL, signature="count")
    for session in of.Session(graph), of.Session(graph, executor="inline"):
        assert call(session, n=1) == {"before": 10, "after": 11, "seen": [7, 1]}
        assert call(session, n=5) == {"before": 11, "after": 16, "seen": [7, 1, 5]}
    of.save_variables(session, tmp_path / "state")
    resumed = of.Session(graph)
    of.restore_variables(resumed, tmp_path / "state")
    assert call(resumed, n=2) == {"before": 16, "after": 18, "seen": [7, 1, 5, 2]}


@pytest.mark.parametrize("name", ["frozen.pb", "frozen.pbtxt"])
def test_a_saved_graph_keeps_the_signature_and_the_values(opforge, tmp_path, name):
    opforge("graph", MODEL, "-o", tmp_path / name)
    assert call(of.Session(of.load_graph(tmp_path / name)), x=X, ids=[0])["y"] == Y.tolist()


def test_any_other_graph_has_an_empty_signature():
    signature = of.Graph().signature
    assert (signature.inputs, signature.outputs) == ({}, {})


def test_a_ported_op_reads_a_variable_once_its_plugin_is_loaded(
    lookup_plugin, opforge, run_graph, tmp_path
):
    with pytest.raises(
        of.errors.NotFoundError, match=r"1 thing .*\n  'FileLookup' .* Load the lib"
    ):
        of.load_graph(MODEL, "lookup")
    expected = {"found": [True, False, True], "values": [4 + W.sum(), W.sum() - 1.5, 1 + W.sum()]}
    model = [MODEL, "--signature", "lookup", "--plugin", lookup_plugin]
    assert run_graph(*model, "--feed", "ids=[3,4,0]", "--repeat", 2) == expected
    opforge("graph", *model, "-o", tmp_path / "frozen.pb")
    assert run_graph(tmp_path / "frozen.pb", *model[3:], "--feed", "ids=[3,4,0]") == expected


@pytest.fixture(scope="module")
def writing_plugin(build_plugin):
    return build_plugin(HERE / "writing_ops.cc", "-O0", name="writing")


def with_signature(copy, nodes, output):
    """Replaces the model's graph by one with the variable `w` and these nodes."""
    (copy / "saved_model.pb").unlink()
    (copy / "saved_model.pbtxt").write_text(WITH_W.replace("NODES", nodes).replace("OUT", output))
    return copy


WITH_W = """meta_graphs {
  graph_def {
    node { name: "w" op: "VarHandleOp" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "file" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
    node { name: "key" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
           attr { key: "value" value { tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } }
                                                string_val: "w/.ATTRIBUTES/VARIABLE_VALUE" } } } }
    node { name: "whole" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
           attr { key: "value" value { tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } }
                                                string_val: "" } } } }
    node { name: "saved" op: "RestoreV2" input: ["file", "key", "whole"]
           attr { key: "dtypes" value { list { type: DT_FLOAT } } } }
    node { name: "restore" op: "AssignVariableOp" input: ["w", "saved"] }
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    NODES
  }
  saver_def { filename_tensor_name: "file:0" restore_op_name: "restore" }
  signature_def {
    key: "serving_default"
    value { inputs { key: "x" value { name: "x:0" } } outputs { key: "y" value { name: "OUT:0" } } }
  }
}"""
STANDARD_READ = 'node { name: "read" op: "ReadVariableOp" input: ["w", "^write"] }'
OTHER_PLUGINS_READ = """
    node { name: "id" op: "Cast" input: "x" attr { key: "DstT" value { type: DT_INT32 } } }
    node { name: "found" op: "FileLookup" input: ["w", "id", "^write"] }
    node { name: "read" op: "Identity" input: "found:1" }"""


@pytest.mark.parametrize(
    ("op", "reader", "unchanged"),
    [
        ("FileBump", STANDARD_READ, W.tolist()),
        ("FileBumpLater", STANDARD_READ, W.tolist()),
        ("FileBump", OTHER_PLUGINS_READ, 1),
    ],
    ids=["standard", "asynchronous", "plugin"],
)
def test_a_ported_ops_write_that_another_read_would_miss_is_an_error(
    copy, writing_plugin, lookup_plugin, run_graph, op, reader, unchanged
):
    write = f'node {{ name: "write" op: "{op}" input: ["w", "x"] }}'
    model = [with_signature(copy, write + reader, "read"), "--plugin", writing_plugin]
    model += ["--plugin", lookup_plugin]
    assert run_graph(*model, "--feed", "x=0") == {"y": unchanged}
    message = run_graph(*model, "--feed", "x=1", status=1)
    assert f"{op} (node \"write\"): it has changed the SavedModel's variable 'w'" in message


def test_a_ported_op_may_change_a_variable_that_only_its_plugin_uses(copy, writing_plugin):
    write = 'node { name: "write" op: "FileBump" input: ["w", "x"] }'
    library = of.load_op_library(writing_plugin)
    graph = of.load_graph(with_signature(copy, write, "write"))
    with of.Session(graph) as session, of.Session(graph) as other:
        assert [call(session, x=10)["y"] for _ in range(2)] == [W[0, 0] + 10, W[0, 0] + 20]
        assert call(other, x=0) == {"y": W[0, 0]}
        assert session.run("w:0") == b"w", "the node gives the handle, and no stale value"
        with pytest.raises(of.errors.UnimplementedError, match=r"may have changed .* variable 'w'"):
            of.save_variables(session, copy / "state.safetensors")
        assert not (copy / "state.safetensors").exists()
    library.unload()


def test_one_message_lists_all_that_is_unsupported():
    with pytest.raises(of.errors.UnimplementedError) as failure:
        of.load_graph(MODEL, "unsupported")
    head, *lines = str(failure.value).split("\n  ")
    assert "its signature 'unsupported' needs 6 things" in head
    reasons = {line.split("'")[1]: line for line in lines}
    for op, reason in {
        "If": "no control flow",
        "StatelessWhile": "no control flow",
        "Cholesky": "No op named",  # It is within a branch.
        "HashTableV2": "no lookup tables",
        "LookupTableFindV2": "no lookup tables",
        "ResourceScatterUpdate": "can only be read, assigned",
    }.items():
        assert reason in reasons[op]


ENTANGLED = """meta_graphs {
  graph_def {
    node { name: "v" op: "VarHandleOp" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } }
    node { name: "custom" op: "FileLookup" input: ["v", "x"] }
    node { name: "set" op: "AssignVariableOp" input: ["v", "custom:1"] }
    node { name: "read" op: "ReadVariableOp" input: ["x", "^set"] }
    node { name: "init" op: "NoOp" input: "^custom" }
  }
  collection_def { key: "saved_model_main_op" value { node_list { value: "init" } } }
  signature_def {
    key: "serving_default"
    value {
      inputs { key: "sparse" value { coo_sparse { values_tensor_name: "x:0" } } }
      outputs { key: "y" value { name: "read:0" } }
    }
  }
}"""


def test_state_that_cannot_be_kept_as_tensorflow_keeps_it_is_listed(copy, lookup_plugin, run_graph):
    (copy / "saved_model.pb").unlink()
    (copy / "saved_model.pbtxt").write_text(ENTANGLED)
    message = run_graph(copy, "--plugin", lookup_plugin, status=1)
    assert "needs 5 things" in message
    for line in (
        "tensor 'sparse': OpForge has no sparse or ragged tensors",
        "'ReadVariableOp' (node 'read'): its handle does not come straight from a variable",
        "variable 'v': the signature changes it, so the custom op of node 'custom' cannot",
        "resource 'custom': TensorFlow sets it up while it loads the model",
        "variable 'v': the checkpoint does not restore it",
    ):
        assert line in message


@pytest.mark.parametrize(
    ("path", "signature", "message"),
    [
        ("", "serve", "no signature 'serve'. It has 'count', 'lookup', 'serving_default', 'uns"),
        ("", "__saved_model_init_op", "has no signature"),
        ("", 3, "`signature` must be"),
        ("variables", "serving_default", "a folder with no saved_model.pb"),
        ("saved_model.pb", "serving_default", "load the folder that holds it"),
        ("saved_model.pb", "count", "only a folder has signatures"),
        ("none", "count", "no such folder"),
    ],
)
def test_a_wrong_path_or_signature_is_refused_with_the_fix(path, signature, message):
    with pytest.raises(of.Error, match=message):
        of.load_graph(MODEL / path, signature)


def damaged_forms(whole):
    for i in range(len(whole)):
        yield whole[:i]
        yield whole[:i] + bytes([whole[i] ^ 1 << i % 8]) + whole[i + 1 :]
    yield whole + b"x"


@pytest.mark.parametrize("name", [DATA, INDEX])
def test_a_variables_file_that_is_cut_or_altered_anywhere_is_refused_by_name(copy, name):
    for content in damaged_forms((copy / name).read_bytes()):
        (copy / name).write_bytes(content)
        with pytest.raises(of.errors.DataLossError, match=f"the file {copy / name}: "):
            of.load_graph(copy)
    (copy / name).unlink()
    with pytest.raises(of.errors.NotFoundError, match=f"the file {copy / name}: .*no such file"):
        of.load_graph(copy)


def test_an_altered_weight_is_named(copy):
    (copy / DATA).write_bytes(np.float32(1.5).tobytes() + (copy / DATA).read_bytes()[4:])
    with pytest.raises(of.Error, match=r"damaged in the tensor 'w/.*do not match their checksum"):
        of.load_graph(copy)


def test_a_model_file_that_is_cut_short_is_refused_by_name(copy):
    whole = (copy / "saved_model.pb").read_bytes()
    for size in [0, 1, 2, 3, *range(4, len(whole), 997), len(whole) - 1]:
        (copy / "saved_model.pb").write_bytes(whole[:size])
        with pytest.raises(of.Error, match=r"saved_model\.pb: it is not a SavedModel"):
            of.load_graph(copy)


class TestTheCommand:
    FEEDS = ("--feed", f"x={X.tolist()}", "--feed", "ids=[2]")

    def test_a_fed_signature_prints_all_its_outputs(self, run_graph):
        printed = run_graph(MODEL, *self.FEEDS)
        assert (list(printed), printed["y"]) == (["column", "words", "x", "y"], Y.tolist())

    def test_a_fetch_is_a_name_of_the_signature_or_of_a_node(self, run_graph):
        printed = run_graph(MODEL, *self.FEEDS, "--fetch", "words", "--fetch", "w")
        assert printed == {"words": ["two"], "w": W.tolist()}
        assert "The signature has: column, words, x, y" in run_graph(MODEL, "--fetch=z", status=1)

    def test_with_nothing_to_do_it_lists_the_signature(self, run_graph):
        listed = run_graph(MODEL, "--signature", "count", status=2)
        assert "\n  --feed n  int32[]\n  --fetch after  int32[]\n" in listed


@pytest.mark.parametrize("source", ["serve_saved_model.c", "serve_saved_model.cc"])
def test_programs_load_a_signature_and_find_its_tensors(build_program, run, source):
    program = build_program(HERE / source, compiler="gcc" if source.endswith(".c") else "g++")
    assert run(program, MODEL, "count").stdout == "n: 3\nafter: 13\n"
    assert "has no signature 'none'" in run(program, MODEL, "none", status=1).stderr
