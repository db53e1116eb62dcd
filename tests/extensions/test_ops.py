"""The ops that stand for an extension's functions: from a spec, a Meta kernel or the signature."""

import re
import shutil
from pathlib import Path

import numpy as np
import opforge as package
import pytest

HERE = Path(__file__).parent
X = np.float32([[1, -2, 3], [4, 5, -6]])


def in_a_graph(build):
    with package.Graph() as graph:
        x = package.placeholder(np.float32, X.shape)
        fetches = build(x)
    return package.Session(graph).run(fetches, {x: X})


def test_a_meta_kernel_gives_types_and_shapes_and_autograd_the_gradient(lib):
    def build(x):
        y, is_positive = lib.scaled_square(x, 3)
        assert (y.shape, is_positive.dtype) == ((2, 3), np.bool_)
        return y, is_positive, *package.gradients(y, [x])

    np.testing.assert_equal(in_a_graph(build), (3 * X * X, X > 0, 6 * X))


def test_functions_of_aten_around_an_autograd_function_have_gradients_too(specified):
    (gradient,) = in_a_graph(lambda x: package.gradients(specified.reverse_and_add(x), [x]))
    np.testing.assert_equal(gradient, np.full_like(X, 2))


def test_the_error_that_asks_for_a_spec_shows_a_file_that_works(root, tmp_path):
    source = root / "examples/extension/smooth.cc"
    plain = package.load([source], prefix="unspecified", cpu="x86-64")
    with pytest.raises(package.Error, match="A graph needs the types and the shapes") as raised:
        in_a_graph(plain.smooth)
    text = raised.value.message.partition("\n\n")[2]
    assert 'GradientOp("SmoothBackward"' in text
    (tmp_path / "spec.cc").write_text(text)
    completed = package.load([source, tmp_path / "spec.cc"], prefix="suggested", cpu="x86-64")
    np.testing.assert_equal(in_a_graph(completed.smooth), plain.smooth(X))
    (gradient,) = in_a_graph(lambda x: package.gradients(completed.smooth(x), [x]))
    assert gradient.tolist() == [[0.875, 0.75, 0.5]] * 2


def test_the_example_passes_the_checker(root, build_plugin, opforge):
    sources = [root / "examples/extension" / name for name in ("smooth.cc", "smooth_spec.cc")]
    assert "2 ops: 1 passed, 1 partly checked" in opforge("check", build_plugin(*sources)).stdout


def test_an_op_with_no_spec_runs_from_the_command_and_loses_no_write(opforge, lib):
    def call(op, *arguments, **options):
        return opforge("call", "--plugin", lib._path, "--prefix=p", op, *arguments, **options)

    assert "[6]" in call("OldSum", "arg0=[1,2,3]", "T_result=int32").stdout
    assert "[0, 2]" in call("ClearQuietly", "x=[1.0,2.0]").stdout.replace(".0", "")
    message = call("AddAndCount", "x=[1.0]", "counter=0.0", status=1).stderr
    assert "writes to 'counter', which its signature does not say" in message
    assert 'REGISTER_OP("AddAndCount")' in message


def test_a_spec_may_make_a_parameter_an_output_or_mutable(specified):
    assert specified.add_into(X[0], amount=1).tolist() == [2, -1, 4]
    counter = np.array(5)
    np.testing.assert_equal(specified.count_call(X, counter), 2 * X)
    assert counter == 6


def test_results_reach_the_right_outputs_whatever_memory_they_were_made_in(specified):
    np.testing.assert_equal(specified.turned(X[:, ::-1]), X[:, ::-1].T)
    np.testing.assert_equal(tuple(specified.scaled_rows(X)), (0 * X[0], X[1]))
    assert specified.noise_2d(3).shape == (2, 3)


def test_a_tensor_that_the_function_keeps_does_not_share_a_results_memory(specified):
    results = [specified.previous(X[0] * i) for i in (1, 2, 3)]
    np.testing.assert_equal(results, [0 * X[0], X[0], 2 * X[0]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda lib: lib.old_sum(X[0]), r"has the shape \[1\], but the op's spec gives it \[2\]"),
        (
            lambda lib: lib.same(X),
            "has type float, but the op's spec and attrs give it the type int32",
        ),
        (lambda lib: lib.scale_in_place(X, X), "writes to input 0, so the op's spec must declare"),
    ],
)
def test_a_spec_that_the_function_contradicts_is_an_error(specified, call, message):
    with pytest.raises(package.Error, match=message):
        call(specified)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('m.def("f(Tensor x -> Tensor");', "source.cc:2: bad::f.*a schema must have the form"),
        ('m.impl("f", [] {});', "no source of the plugin defines it"),
        (
            'm.def("f(int a) -> ()", [] {});',
            "the kernel has 0 parameters, but the schema is f.int a",
        ),
        (
            'm.def("f", [](int) {}); } REGISTER_OP("F"); void g() {',
            "the op F does not fit the function",
        ),
    ],
)
def test_a_wrong_registration_is_a_load_error(code, message):
    source = f"#include <torch/library.h>\nTORCH_LIBRARY(bad, m) {{ {code} }}"
    with pytest.raises(package.Error, match=message):
        package.load(source=source, flags=["-O0", "-include", "opforge/op.h"], cpu="x86-64")


def test_a_function_that_is_lacking_stops_the_compile_and_is_named(opforge, tmp_path):
    source = tmp_path / "a.cpp"
    source.write_text("#include <ATen/ATen.h>\nauto f(at::Tensor x) { return x.slogdet(); }")
    message = opforge("build", source, "--cpu=x86-64", "-o", tmp_path / "a.so", status=1).stderr
    assert re.search("error: .*has no member named .slogdet", message)


def test_every_declared_function_is_defined(run, dist, tmp_path):
    """It keeps every inline function, so each function that one of them calls must link."""
    source = tmp_path / "all.cc"
    source.write_text("#include <torch/csrc/stable/ops.h>\nTORCH_LIBRARY(none, m) {}")
    flags = [
        "-O0",
        "--cpu=x86-64",
        "-fkeep-inline-functions",
        "-Wl,--no-gc-sections",
        "-ltorch",
        "-lc10",
    ]
    run(dist / "bin/opforge", "build", source, *flags, "-o", tmp_path / "all.so")
    undefined = run("nm", "-uC", tmp_path / "all.so").stdout
    assert "memcpy" in undefined
    assert re.findall(r" (?:at|torch|opforge)::.*", undefined) == []


def test_other_sources_do_not_see_the_stand_in_for_python(build_plugin):
    source = '#include "opforge/op.h"\n#if __has_include(<torch/library.h>)\n#error\n#endif\n'
    assert build_plugin(source + 'REGISTER_OP("Plain");', "--cpu=x86-64").exists()


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc on PATH")
def test_a_cuda_source_compiles_with_nvcc(build_plugin, opforge):
    plugin = build_plugin(
        HERE / "gpu.cu", "-arch=sm_80", "--cpu=x86-64", "--nvcc=--ptxas-options=-O1"
    )
    assert "GPU" in opforge("inspect", plugin).stdout
    library = package.load_op_library(plugin, prefix="nvcc")
    assert library.total(np.int16([1, 2])) == 3
    with pytest.raises(package.Error, match="shuffle has no kernel for CPU tensors"):
        library.shuffle(X)


def test_a_function_runs_on_a_simulated_gpu(build_plugin, python, root, simulator):
    flags = [f"-I{root}/plugins/cuda/simulator/include", "-include", "cuda_runtime.h"]
    runtime = root / "plugins/cuda/simulator/include/last_error.cc"
    plugin = build_plugin((HERE / "gpu.cu").read_text(), runtime, *flags, "-O0", "--cpu=x86-64")
    script = """
        import sys, numpy as np, opforge
        opforge.load_op_library(sys.argv[1])
        x = np.float32([[1, 2, 9], [4, 5, 6]])
        found = opforge.load_op_library(sys.argv[2]).shuffle(opforge.to_device(x, "GPU:1"))
        copy = np.hstack([[[7], [7]], x[:, 1:]])
        assert found.device.endswith("GPU:1")
        np.testing.assert_equal(found.numpy(), (copy @ x.T + 4)[::-1].cumsum(1) + copy.argmax(1))
    """
    python(script, simulator, plugin)
