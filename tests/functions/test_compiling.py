"""What the compiler and the loader say about a function, when it is right and when it is not."""

import re
import shutil

import pytest

SOURCE = """#include <cmath>
#include "opforge/function.h"
using namespace opforge;
REGISTER_OP("F"){spec};
template <class T> {function}
REGISTER_FUNCTION("{op}", F);
{more}
"""
SPEC = '.Attr("T: {float, double}").Input("x: T[...]").Output("y: T[...]")'
ROWS = SPEC.replace("...", "..., C")

both_compilers = pytest.mark.parametrize("compiler", ["g++", "clang++"])


@pytest.fixture
def build(opforge, tmp_path):
    """build(function, ...) builds f.so from f.cc, and returns what the compiler said."""

    def run(function, *flags, spec=SPEC, op="F", more="", name="f.cc", status=0, compiler="g++"):
        (tmp_path / name).write_text(SOURCE.format(spec=spec, function=function, op=op, more=more))
        command = ("build", name, "-o", "f.so", *(flags or ["--cpu=x86-64", "-O0"]))
        return opforge(*command, cwd=tmp_path, status=status, env={"CXX": compiler}).stderr

    return run


@pytest.fixture
def refusal(build, opforge, tmp_path):
    """refusal(function, ...) -> why the plugin does not load."""

    def of(function="T F(T x) { return x; }", **options):
        build(function, **options)
        return opforge("inspect", "f.so", cwd=tmp_path, status=1).stderr

    return of


@both_compilers
@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("return 2 * std::exp(x);", "would lose the gradient of T. Use one of opforge/math.h"),
        ("return std::pow(x, 2) + x;", "would lose the gradient of T. Use one of opforge/math.h"),
        ("return atan(x);", "would lose the gradient of T. Use one of opforge/math.h"),
        ("return static_cast<float>(x);", "would lose its gradient. If that is meant, write value"),
        ("return (int)x;", "would lose its gradient. If that is meant, write value"),
    ],
)
def test_losing_a_gradient_is_one_short_error_at_the_line(build, compiler, body, advice):
    said = build(f"T F(T x) {{ {body} }}", status=1, compiler=compiler)
    assert said.count("error:") == 1
    assert advice in said
    assert "f.cc:5:" in said
    assert len(said.splitlines()) < 35


@both_compilers
@pytest.mark.parametrize("body", ["double d = x; return d;", "return ::exp(x);"])
def test_no_implicit_conversion_loses_a_gradient(build, compiler, body):
    said = build(f"T F(T x) {{ {body} }}", status=1, compiler=compiler)
    assert re.search(r".*error:.*", said)[0].startswith("f.cc:5:")


@both_compilers
@pytest.mark.parametrize("namespace", ["opforge", "opforge::math", "std"])
def test_a_bare_exp_has_its_gradient_whatever_is_in_scope(
    build, call, tmp_path, compiler, namespace
):
    body = f"using namespace {namespace}; return exp(x) * exp(0.0) + max(x, 2 * x) + abs(-x);"
    assert build(f"T F(T x) {{ {body} }}", compiler=compiler) == ""
    printed = call(tmp_path / "f.so", "FGrad", x=[1.0], grad_y=[1.0])
    assert printed["grad_x"] == [pytest.approx(2.7182818 + 2 + 1)]


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("y(0) = x(value(x(0)));", "An index must be an integer"),
        ("y(0) = x(0, 0);", "A view takes one index for each of its dimensions"),
    ],
)
def test_a_wrong_use_of_a_view_does_not_compile(build, statement, advice):
    assert advice in build(
        f"void F(In<T, 1> x, Out<T, 1> y) {{ {statement} }}", spec=ROWS, status=1
    )


def test_a_signature_that_does_not_fit_is_shown_beside_the_spec(refusal):
    spec = ROWS + '.Input("bias: optional T[C]").Attr("eps: double = 1")'
    said = refusal("void F(In<T, 1>, In<T, 1>, double, Out<T, 1>) {}", spec=spec)
    assert said.endswith(
        "f.cc:6: the function F does not fit the op F (f.cc:4): "
        "'bias' must be Optional<In<T, 1>>, but is In<T, 1>.\n"
        "  The spec is:     x: T[..., C], bias: optional T[C], eps: double = 1 -> y: T[..., C]\n"
        "  It needs:        void F(In<T, 1> x, Optional<In<T, 1>> bias, double eps, Out<T, 1> y)\n"
        "  The function is: void F(In<T, 1>, In<T, 1>, double, Out<T, 1>)\n"
    )


@pytest.mark.parametrize(
    ("function", "spec", "reason"),
    [
        (
            "T F(T x, double) { return x; }",
            SPEC,
            "it has 3 inputs, attrs and outputs, but the op has 2",
        ),
        ("T F(float x) { return x; }", SPEC, "'x' must be T, but is float"),
        ("double F(T x) { return value(x); }", SPEC, "'y' must be T, but is double"),
        ("void F(T, T) {}", SPEC, "'y' must be T, but is T"),
        (
            "T F(T x, int) { return x; }",
            SPEC + '.Attr("k: float")',
            "'k' must be float, but is int32",
        ),
    ],
)
def test_each_kind_of_misfit_is_named(refusal, function, spec, reason):
    assert reason in refusal(function, spec=spec)


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        (SPEC.replace("double", "int32"), "'x: T[...]': its types must be among half"),
        (SPEC.replace("[...]", ""), "'x: T': give it dimensions"),
        (SPEC.replace("y: T[...]", "y: T[..., ?]"), "with no '?'"),
        (SPEC.replace("x: T[...]", "x: T[B, ...]"), "'...' must come before the other dimensions"),
        (SPEC.replace("y: T[...]", "y: T[]"), "each element of '...' has its own outputs"),
        (SPEC.replace("x: T", "x: mutable T"), "mutable and strided arguments need an OpKernel"),
        (SPEC + '.Attr("s: shape")', "'s: shape': an attr must be a number"),
        (SPEC + ".SetIsStateful()", "stateful or random, or has no output, needs an OpKernel"),
    ],
)
def test_a_spec_that_no_function_can_serve_is_refused_with_the_reason(refusal, spec, reason):
    assert reason in refusal(spec=spec)


def test_a_function_needs_its_op_and_the_names_of_its_derivatives(refusal):
    assert "function for the op 'G', which this plugin does not define" in refusal(op="G")
    said = refusal(more='REGISTER_OP("FGrad");')
    assert "needs the name FGrad for a derivative, but f.cc:7 defines an op of that name" in said
    assert "two kernels for the same device" in refusal(more='REGISTER_FUNCTION("F", F);')


def test_the_arguments_of_a_derivative_avoid_the_ops_own_names(build, call, tmp_path):
    build("T F(T x) { return x * x; }", spec=SPEC.replace('"x:', '"grad_y:'))
    printed = call(tmp_path / "f.so", "FGrad", grad_y=[3.0], new_grad_y=[1.0])
    assert printed == {"grad_grad_y": [6]}


@pytest.mark.parametrize(
    ("compiler", "flag", "mark"),
    [
        ("g++", "-fopt-info-vec-optimized", "loop vectorized using 32 byte"),
        ("clang++", "-Rpass=loop-vectorize", "vectorized loop"),
    ],
)
def test_values_gradients_and_tangents_vectorise_across_a_branch(build, compiler, flag, mark):
    function = "T F(T x) { if (x > 1) return erf(x) * log(x); return x * sigmoid(x); }"
    said = build(function, "--cpu=x86-64-v3", flag, compiler=compiler)
    loops = [line for line in said.splitlines() if "elementwise_loops.h" in line and mark in line]
    assert len(loops) >= 2 * 3


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nvcc"), reason="the CUDA Toolkit is not installed")
def test_nvcc_refuses_a_helper_that_is_not_marked_for_the_gpu(build):
    function = "T G(T x) { return x * x; }\n"
    function += "template <class T> OPFORGE_HOST_DEVICE T F(T x) { return G(x); }"
    assert "calling a __host__ function" in build(function, "-arch=sm_80", name="f.cu", status=1)
    marked = "OPFORGE_HOST_DEVICE " + function
    assert build(marked, "-arch=sm_80", name="f.cu") == ""
