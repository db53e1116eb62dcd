"""The debugging recipes of docs/building.md."""

import json
import shlex
from pathlib import Path

import pytest

DEBUGGED = Path(__file__).with_name("debugged_ops.cc")
ALL_LOGS = {"TF_CPP_MIN_LOG_LEVEL": 0}
SHOWN = [
    ("float", "[[1,2.5],[3,4]]", "float[2,2] [[1 2.5] [3 4]]", "1 2.5 3..."),
    ("int8", "-7", "int8[] -7", "-7"),
    ("half", "[0.5,2]", "half[2] [0.5 2]", "0.5 2"),
    ("bfloat16", "[0.5,2]", "bfloat16[2] [0.5 2]", "0.5 2"),
    (
        "uint64",
        "[18446744073709551615]",
        "uint64[1] [18446744073709551615]",
        "18446744073709551615",
    ),
    ("complex64", '[{"real":1,"imag":2}]', "complex64[1] [(1,2)]", "(1,2)"),
    ("double", "double[0,3]", "double[0,3] []", ""),
    ("int32", str(list(range(200))), "int32[200] [0 1 2 ... 197 198 199]", "0 1 2..."),
]

READS_TOO_FAR = """
#include "opforge/op.h"
using namespace opforge;
REGISTER_OP("Pick").Input("index: int32").Output("value: int32");
struct PickOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    const std::vector<int32> table = {10, 20};
    Tensor* value = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {}, &value));
    value->scalar<int32>()() = table.data()[context->input(0).scalar<int32>()()];
  }
};
REGISTER_KERNEL_BUILDER(Name("Pick").Device(DEVICE_CPU), PickOp);
"""


def test_gdb_stops_in_a_kernel_and_shows_its_source(build_plugin, run, root, dist):
    plugin = build_plugin(root / "user_ops/my_op.cc", "--debug")
    gdb = ["gdb", "-batch", "-nx", "-ex", "set breakpoint pending on", "-ex", "break MyOp::Compute"]
    steps = ["-ex", "run", "-ex", "print context->input(1).NumElements()"]
    call = [dist / "bin/opforge", "call", "--plugin", plugin, "My", "msg=hi", "a=[3,2,1]"]
    output = run(*gdb, *steps, "--args", *call).stdout
    assert "Breakpoint 1, MyOp::Compute" in output
    assert "context->input(0).flat<string>()" in output
    assert "$1 = 3" in output


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_call_runs_a_sanitized_plugin_and_names_the_bad_line(build_plugin, opforge, call, compiler):
    plugin = build_plugin(READS_TOO_FAR, "--sanitize=address", "--debug", env={"CXX": compiler})
    assert call(plugin, "Pick", index=1) == {"value": 20}
    assert "Pick" in opforge("inspect", plugin).stdout
    report = opforge("call", "--plugin", plugin, "Pick", "index=2", status=1).stderr
    assert "heap-buffer-overflow" in report
    assert "plugin.cc:11" in report


def line_of(comment):
    return next(n for n, line in enumerate(DEBUGGED.read_text().splitlines(), 1) if comment in line)


@pytest.fixture(scope="module", params=["g++", "clang++", "g++ -DPORTED"])
def debugged(request, build_plugin):
    compiler, *flags = request.param.split()
    return build_plugin(DEBUGGED, "--debug", "--cpu=x86-64", *flags, env={"CXX": compiler})


@pytest.fixture(scope="module")
def native(build_plugin):
    return build_plugin(DEBUGGED, "--debug")


@pytest.fixture(scope="module")
def gdb_prints(run, opforge, dist):
    def print_at(line, expressions, *arguments):
        commands = ["set breakpoint pending on", f"break {DEBUGGED.name}:{line}", "run"]
        commands += [f"print {expression}" for expression in expressions]
        gdb = ["gdb", "-batch", "-nx", *shlex.split(opforge("flags", "--gdb").stdout)]
        gdb += [word for command in commands for word in ("-ex", command)]
        output = run(*gdb, "--args", dist / "bin/opforge", "call", "--plugin", *arguments).stdout
        return [line.split(" = ", 1)[1] for line in output.splitlines() if line.startswith("$")]

    return print_at


@pytest.mark.parametrize(
    ("at", "problem"),
    [
        ([0, 3], "[0,3] is outside the shape [2,3]"),
        ([-1, 0], "[-1,0] is outside the shape [2,3]"),
        ([1], "[1] is outside the shape [1]"),
    ],
)
def test_debug_checks_every_index_and_gives_the_line(debugged, opforge, call, at, problem):
    assert call(debugged, "Peek", x=[[1, 2, 3], [4, 5, 6]], at=[1, 2]) == {"y": 6}
    error = opforge("call", "--plugin", debugged, "Peek", "x=float[2,3]", f"at={at}", status=1)
    assert f"{DEBUGGED}:{line_of('Indexes.')}: the index {problem}" in error.stderr


def test_gdb_shows_tensors_and_views_as_shapes_and_values(debugged, gdb_prints):
    arguments = debugged, "Peek", "x=[[1,2,3],[4,5,6]]", "at=[1,2]"
    printed = gdb_prints(
        line_of("Stops."),
        ["input", "x", "at", "*(opforge::TensorShape*)&input.abi_.shape"],
        *arguments,
    )
    matrix = "float[2,3] [[1 2 3] [4 5 6]]"
    assert printed == [matrix, matrix, "int[2] [1 2]", "[2,3]"]


@pytest.mark.parametrize(("dtype", "value", "whole", "summary"), SHOWN)
def test_a_kernel_and_gdb_print_a_tensor_alike(
    native, opforge, gdb_prints, dtype, value, whole, summary
):
    arguments = native, "Show", f"T={dtype}", f"x={value}"
    logged = opforge("call", "--plugin", *arguments, env=ALL_LOGS).stderr
    assert logged == f"W {DEBUGGED.name}:{line_of('Shows.')}: {whole} | {summary}\n"
    assert gdb_prints(line_of("Shows."), ["x"], *arguments) == [whole]


def test_a_kernel_prints_strings_views_and_shapes(native, opforge):
    logged = opforge("call", "--plugin", native, "Show", "T=string", 'x=["a","b"]', env=ALL_LOGS)
    assert logged.stderr.endswith(": string[2] [a b] | a b\n")
    logged = opforge(
        "call", "--plugin", native, "Peek", "x=[[1,2],[3,4]]", "at=[0,0]", env=ALL_LOGS
    )
    assert logged.stderr.endswith(": float[2] [3 4] 3 [2,2]\n")


def test_an_op_that_does_not_print_includes_no_stream(opforge, run, root):
    flags = shlex.split(opforge("flags", "--cflags").stdout)
    headers = run("g++", "-std=c++17", *flags, "-M", root / "user_ops/twice.cc").stdout.split()
    assert not {"ostream", "sstream", "cmath"} & {Path(header).name for header in headers}


def test_clangd_reads_a_source_through_the_compile_commands(opforge, run, tmp_path):
    other = {"directory": "/elsewhere", "file": "b.cc", "command": "cc b.cc"}
    (tmp_path / "compile_commands.json").write_text(json.dumps([other]))
    source = tmp_path / 'an "op".cc'
    source.write_text('#include "opforge/op.h"\nstatic_assert(ANSWER == 42);\n')
    opforge("build", source, "-DANSWER=1", "--compile-commands", cwd=tmp_path, status=1)
    assert "static_assert" in run("clangd", f"--check={source}", status=3).stderr
    opforge("build", source.name, "-DANSWER=42", "--compile-commands", cwd=tmp_path)
    assert "0 errors" in run("clangd", f"--check={source}").stderr
    entries = json.loads((tmp_path / "compile_commands.json").read_text())
    assert [entry["file"] for entry in entries] == ["b.cc", source.name]
    assert entries[0] == other


def test_compile_commands_that_cannot_be_read_are_left_alone(opforge, root, tmp_path):
    (tmp_path / "compile_commands.json").write_text("[{")
    source = root / "user_ops/twice.cc"
    error = opforge("build", source, "--compile-commands", cwd=tmp_path, status=1).stderr
    assert "is not a JSON list" in error
    assert (tmp_path / "compile_commands.json").read_text() == "[{"


def test_a_new_project_has_compile_commands(opforge, tmp_path):
    opforge("new", tmp_path / "mine")
    (entry,) = json.loads((tmp_path / "mine/compile_commands.json").read_text())
    assert Path(entry["directory"], entry["file"]).is_file()
