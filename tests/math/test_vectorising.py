"""Which loops the default flags vectorise, as `opforge build --explain` reports it."""

import re
from pathlib import Path

import pytest

FUNCTIONS = [
    "exp",
    "expm1",
    "log",
    "log1p",
    "tanh",
    "erf",
    "sigmoid",
    "sqrt",
    "rsqrt",
    "sin",
    "cos",
    "abs",
    "floor",
]
CALLS = [
    *(f"math::{name}(x(r, i))" for name in FUNCTIONS),
    *(f"math::{name}(x(r, i), y(r, i))" for name in ("pow", "min", "max")),
    "math::where(x(r, i) > 0, x(r, i), 0)",
    *(f"std::{name}(x(r, i))" for name in ("exp", "log", "tanh")),
]
LOOP = """
void Loop{number}(TensorView<const {dtype}, 2> x, TensorView<{dtype}, 2> y) {{
  for (int64 r = 0; r < x.dimension(0); ++r) {{
    for (int64 i = 0; i < x.dimension(1); ++i) y(r, i) = {call};
  }}
}}"""
HEAD = (
    '#include <cmath>\n#include "opforge/math.h"\n#include "opforge/op.h"\nusing namespace opforge;'
)

STUBBORN = """#include "opforge/math.h"
float Elsewhere(float x);
void Calls(const float* x, float* y, int rows, int n) {
  for (int row = 0; row < rows; ++row) {
    for (int i = 0; i < n; ++i) y[row * n + i] = Elsewhere(x[i]);
  }
}
void Carries(float* y, int n) {
  for (int i = 1; i < n; ++i) y[i] = y[i] * y[i - 1];
}
void Doubles(float* y, int n) {
  for (int i = 0; i < n; ++i) y[i] *= 2;
}
"""

both_compilers = pytest.mark.parametrize("compiler", ["g++", "clang++"])


@both_compilers
@pytest.mark.parametrize("cpu", ["x86-64-v3", "x86-64"])
def test_a_loop_over_any_function_vectorises(opforge, tmp_path, compiler, cpu):
    cases = [(dtype, call) for dtype in ("float", "double") for call in CALLS]
    cases += [("half", "2 * x(r, i)"), ("bfloat16", "math::exp(x(r, i))")]
    loops = (LOOP.format(number=n, dtype=dtype, call=call) for n, (dtype, call) in enumerate(cases))
    (tmp_path / "a.cc").write_text(HEAD + "".join(loops))
    built = opforge("build", "a.cc", "--explain", "--cpu", cpu, cwd=tmp_path, env={"CXX": compiler})
    assert built.stderr == f"Innermost loops for {cpu}: {len(cases)} vectorised, 0 not.\n"


@both_compilers
def test_the_sample_ops_vectorise_as_they_are(opforge, root, compiler):
    sources = [root / "user_ops/soft_cap.cc", *(root / "examples/transformer").glob("*.cc")]
    report = opforge(
        "build", *sources, "--explain", "--cpu=x86-64-v3", env={"CXX": compiler}
    ).stderr
    assert report.startswith("Innermost loops")
    assert report.endswith(" vectorised, 0 not.\n")


@both_compilers
def test_explain_lists_the_innermost_loops_that_did_not_vectorise(opforge, tmp_path, compiler):
    (tmp_path / "my loops.cc").write_text(STUBBORN)
    for _ in "compiled", "cached":
        built = opforge("build", "my loops.cc", "--explain", cwd=tmp_path, env={"CXX": compiler})
        found = [line for line in built.stderr.splitlines() if not line.startswith(" ")]
        assert [line.split(": ")[0] for line in found[:-1]] == ["my loops.cc:5", "my loops.cc:9"]
        assert all(len(line.split(": ", 2)[2]) > 10 for line in found[:-1])
        assert "It calls a function" in built.stderr
        assert found[-1].endswith(": 1 vectorised, 2 not.")
        assert Path(built.stdout.strip()).is_file()


def test_the_c_library_can_be_kept(opforge, run, root):
    def imports(*flags):
        plugin = opforge("build", root / "user_ops/soft_cap.cc", *flags).stdout.strip()
        return {
            line.split()[-1].split("@")[0] for line in run("nm", "-Du", plugin).stdout.splitlines()
        }

    assert {"tanh", "tanhf"} <= imports("-DOPFORGE_SYSTEM_LIBM")
    assert not {"tanh", "tanhf"} & imports()


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [("g++", []), ("g++", ["-std=c++20"]), ("clang++", []), ("clang++", ["-stdlib=libc++"])],
)
def test_other_uses_of_the_standard_functions_still_compile(build_plugin, compiler, flags):
    source = """
extern "C" {
#include <math.h>
}
#include <cmath>
#include <complex>
#include "opforge/op.h"
using namespace opforge;
namespace math { const int kMine = 1; }
int Mine() { return math::kMine; }
#ifndef __clang__
static_assert(std::log(2.f) > 0.69f && std::exp(1.0) > 2.7);
#endif
double (*const kPointer)(double) = &std::exp;
double Mixed(int i) {
  return kPointer(i) + std::log(i) + expf(i) + std::exp(std::complex<float>(i)).real();
}
"""
    assert build_plugin(source, *flags, "-Wall", "-Werror", env={"CXX": compiler}).is_file()


@both_compilers
def test_explain_reports_a_reduction_whose_term_does_not_vectorise(opforge, tmp_path, compiler):
    (tmp_path / "sum.cc").write_text("""#include <cmath>
#include "opforge/math.h"
float Angles(const float* x, int n) {
  return opforge::math::sum(n, [&](long i) { return std::atan(x[i]); });
}""")
    report = opforge("build", "sum.cc", "--explain", cwd=tmp_path, env={"CXX": compiler}).stderr
    assert report.endswith(" 1 not.\n")


def test_a_source_may_have_a_macro_with_any_name_that_the_inline_code_uses(run, dist, tmp_path):
    headers = [f"sdk/math/{name}.h" for name in ("real", "exponential", "logarithm")]
    text = "".join(
        (dist / "include/opforge" / x).read_text() for x in [*headers, "base/bit_cast.h"]
    )
    names = set(re.findall(r"\b[A-Z][A-Za-z0-9]*\b", re.sub(r"//.*", "", text)))
    assert {"Real", "T"} <= names
    (tmp_path / "a.cc").write_text("#include <cmath>\nfloat F(float x) { return std::exp(x); }")
    include = [f"-I{dist}/include", f"-isystem{dist}/include/opforge/libm"]
    for name in sorted(names):
        run("g++", "-O2", "-fsyntax-only", *include, f"-D{name}=double", tmp_path / "a.cc")
