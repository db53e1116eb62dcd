"""opforge run, graph and bench, on the files that the first release wrote."""

import json
import re
import shutil
import xml.etree.ElementTree as ET

import numpy as np
import pytest

# The model is y = FileScale(Relu(x @ w + b)), with the factor 2. Its `init` gives zeros, and `tick`
# adds 1 to `step`. The saved variables are these, and a step of 7.
W, B = np.array([[1, -2, 3], [4, 5, -6]]), np.array([0.5, 0, 1])
X = np.array([[1, 2], [-3, 0.25]], np.float32)
Y = 2 * np.maximum(X @ W + B, 0)


@pytest.fixture
def model(fixtures, scale_plugin):
    return [fixtures / "model.pb", "--plugin", scale_plugin]


@pytest.fixture
def trained(model, fixtures):
    return [*model, "--variables", fixtures / "model.safetensors"]


@pytest.mark.parametrize("name", ["model.pb", "model.pbtxt"])
def test_the_first_releases_files_give_the_same_results(run_graph, fixtures, trained, name):
    options = ["--feed", f"x={X.tolist()}", "--fetch", "y", "--fetch", "step:0"]
    assert run_graph(fixtures / name, *trained[1:], *options) == {"y": Y.tolist(), "step:0": 7}


def test_a_feed_may_be_the_text_of_a_file_from_windows(run_graph, trained):
    text = "\ufeff" + json.dumps(X.tolist(), indent=2).replace("\n", "\r\n")
    assert run_graph(*trained, "--feed", f"x={text}", "--fetch", "y") == {"y": Y.tolist()}


def test_run_reads_and_writes_npy_files(run_graph, trained, tmp_path):
    np.save(tmp_path / "x.npy", X)
    assert run_graph(*trained, "--feed", "x=@x.npy", "--fetch", "y=@y.npy", cwd=tmp_path) == {}
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), Y.astype(np.float32), strict=True)


def test_run_initialises_repeats_a_target_and_saves(run_graph, model, tmp_path):
    saved = tmp_path / "saved.safetensors"
    run_graph(
        *model, "--init", "init", "--target", "tick", "--repeat", 3, "--save-variables", saved
    )
    assert run_graph(*model, "--variables", saved, "--fetch", "step") == {"step": 3}


def test_an_output_that_cannot_be_written_does_not_lose_the_others(opforge, trained, tmp_path):
    options = ["--fetch", "dense/b=@.", "--fetch", "step", "--save-variables", "saved"]
    result = opforge("run", *trained, *options, cwd=tmp_path, status=1)
    assert "not a regular file" in result.stderr
    assert json.loads(result.stdout) == {"step": 7}
    assert (tmp_path / "saved").is_file()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ([], 2, "\n  --feed x  float[?,2]\n"),
        (["--fetch", "y=y.npy"], 2, "NAME=@FILE.npy"),
        (["--fetch", "y=@a", "--fetch", "x=@a"], 2, "'@a' twice"),
        (["--fetch", "y", "--repeat", "0"], 2, "--repeat takes a whole number"),
        (["--fetch", "y", "--feed", "x=float[2,"], 2, "neither @FILE.npy nor as in float[2,3]"),
        (["--fetch", "y"], 1, "needs a value for placeholder 'x'"),
        (["--fetch", "stpe"], 1, "Did you mean 'step'?"),
        (["--fetch", "y", "--feed", "x=double[1,2]"], 1, "given as double, but must be float"),
        (["--fetch", "y", "--feed", "x=[1]"], 1, "[?,2]"),
    ],
)
def test_run_says_what_is_wrong(run_graph, trained, options, status, message):
    assert message in run_graph(*trained, *options, status=status)


def test_run_writes_a_trace(run_graph, trained, tmp_path):
    options = ["--feed", "x=float[4,2]", "--fetch", "y", "--repeat", 2, "--trace", "trace.json"]
    assert np.shape(run_graph(*trained, *options, cwd=tmp_path)["y"]) == (4, 3)
    names = [
        event["name"] for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    ]
    assert (names.count("run"), names.count("y"), names.count("tick")) == (2, 2, 0)


def test_a_drawing_has_scopes_shapes_and_devices(opforge, model, tmp_path):
    opforge("graph", *model, "-o", tmp_path / "model.svg")
    svg = (tmp_path / "model.svg").read_text()
    assert opforge("graph", *model).stdout == svg

    def texts(kind):
        groups = ET.fromstring(svg).iterfind(f".//{{*}}g[@class='{kind}']")
        return [[text.text.strip() for text in group.iterfind(".//{*}text")] for group in groups]

    assert texts("cluster") == [["dense"]]
    assert ["MatMul", "/device:CPU:0"] in texts("node")
    assert ["y", "FileScale", "float[?,3]"] in texts("node")
    assert ["float[?,2]"] in texts("edge")


def test_without_graphviz_only_dot_can_be_drawn(opforge, model, tmp_path):
    options = {"env": {"PATH": tmp_path}, "cwd": tmp_path}
    assert "Install Graphviz" in opforge("graph", *model, "-o", "m.svg", status=1, **options).stderr
    opforge("graph", *model, "-o", "m.dot", **options)
    assert [path.name for path in tmp_path.iterdir()] == ["m.dot"]
    assert "[style=dashed]" in (tmp_path / "m.dot").read_text()


def test_graph_converts_between_binary_and_text(opforge, model, tmp_path):
    opforge("graph", *model, "-o", "a.pbtxt", cwd=tmp_path)
    opforge("graph", "a.pbtxt", *model[1:], "-o", "b.pb", cwd=tmp_path)
    opforge("graph", *model, "-o", "a.pb", cwd=tmp_path)
    assert 'op: "FileScale"' in (tmp_path / "a.pbtxt").read_text()
    assert (tmp_path / "a.pb").read_bytes() == (tmp_path / "b.pb").read_bytes()
    assert "must end in" in opforge("graph", *model, "-o", "a.png", status=2).stderr


def test_bench_times_a_plugins_op(opforge, scale_plugin):
    command = ["bench", "--plugin", scale_plugin, "FileScale", "x=float32[8,2]", "--seconds", 0.01]
    figures = json.loads(opforge(*command, "factor=3", "--threads", 1, "--json").stdout)
    assert (figures["inputs"], figures["outputs"]) == (["float[8,2]"], ["float[8,2]"])
    assert 0 < figures["best"] <= figures["median"] <= figures["p90"]
    assert figures["calls"] >= 3
    text = opforge(*command).stdout
    assert re.match(r"FileScale\(float\[8,2\]\) -> \(float\[8,2\]\)\n[\d.]+ .?s a call", text)


def test_bench_reports_a_failing_op_and_no_time(opforge):
    result = opforge("bench", "MatMul", "a=float[2,3]", "b=float[2,3]", status=1)
    assert (result.stdout, "MatMul" in result.stderr) == ("", True)


def test_a_type_and_shape_give_the_same_values_each_time(opforge):
    def values(text):
        return json.loads(opforge("call", "Identity", f"input={text}").stdout)["output"]

    floats = values("float[1000]")
    assert floats == values("float[1000]")
    assert 0 < min(floats) < 0.01 < 0.99 < max(floats) <= 1
    assert (values("int64[2]"), values("bool[]"), values("half[0]")) == ([1, 1], True, [])


def test_only_graph_files_need_protobuf(dist, run, model, tmp_path):
    shutil.copytree(dist / "bin", tmp_path / "bin")
    shutil.copytree(dist / "lib", tmp_path / "lib", ignore=shutil.ignore_patterns("libprotobuf*"))
    assert run(tmp_path / "bin/opforge", "call", "Neg", "x=1").stdout == '{"y": -1}\n'
    error = run(tmp_path / "bin/opforge", "graph", *model, status=1).stderr
    assert "graph files need" in error
    assert "libprotobuf-of.so" in error


def test_the_bundled_protobuf_shares_no_symbol_with_another(dist, run):
    for library in ("libprotobuf-of.so", "libopforge_graphs.so"):
        symbols = run("nm", "-D", dist / "lib" / library).stdout
        assert "hNogle" in symbols
        assert "google" not in symbols
    assert "Google" in (dist / "share/licenses/protobuf/COPYRIGHT").read_text()


def test_a_cc_program_serves_the_model_in_a_locale_with_a_decimal_comma(
    build_program, run, model, fixtures, tmp_path
):
    serve = build_program(fixtures.parent / "serve.cc")
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE")
    np.save(tmp_path / "x.npy", X)
    (tmp_path / "in.pbtxt").write_text(
        (fixtures / "model.pbtxt").read_text().replace("f: 2", "f: 2.5")
    )
    files = [model[2], "in.pbtxt", fixtures / "model.safetensors", "x.npy", "out"]
    env = {"LOCPATH": tmp_path, "LC_ALL": "de_DE"}
    assert run(serve, *files, cwd=tmp_path, env=env).stdout == ",OK"

    out = tmp_path / "out"
    assert np.load(out / "y.npy").tolist() == (1.25 * Y).tolist()
    assert "f: 2.5\n" in (out / "model.pbtxt").read_text()
    assert (out / "model.safetensors").read_bytes() == (fixtures / "model.safetensors").read_bytes()
    assert json.loads((out / "trace.json").read_text())["traceEvents"][-1]["name"] == "run"
    assert "FileScale" in (out / "model.dot").read_text()
