"""What opforge/math.h, the standard functions and the 16-bit types compute in a plugin."""

import math
import re
from pathlib import Path

import ml_dtypes
import numpy as np
import opforge
import pytest

HERE = Path(__file__).parent
BUILDS = {
    "default": ("g++", []),
    "baseline": ("g++", ["--cpu=x86-64"]),
    "clang": ("clang++", []),
    "clang_reordering": ("clang++", ["--cpu=x86-64", "-ffast-math", "-fno-finite-math-only"]),
}
EXACT_BUILDS = ["default", "baseline", "clang"]
NARROW_TYPES = [np.float16, ml_dtypes.bfloat16]


@pytest.fixture(scope="module")
def ops():
    """ops(build) gives the probe's ops by their plain names."""

    def load(build="default"):
        compiler, flags = BUILDS[build]
        flags = [*flags, "-Wall", "-Wextra", "-Werror"]
        lib = opforge.load([HERE / "probe_ops.cc"], flags=flags, compiler=compiler, prefix=build)
        return lambda name, *args, **attrs: getattr(lib, name)(*args, **attrs)

    return load


def same_bits(a, b):
    """Any NaN counts as any other."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    return np.all((np.isnan(a) & np.isnan(b)) | ((a == b) & (np.signbit(a) == np.signbit(b))))


def stated_errors(root):
    """The manual's table, by function and type."""
    page = (root / "docs/fast-kernels.md").read_text()
    return {
        (name, dtype): float(limit)
        for names, *limits in re.findall(
            r"^\| (`.*`) \| ([\d.]+) \| ([\d.]+) \|", page, re.MULTILINE
        )
        for name in re.findall(r"`(\w+)", names)
        for dtype, limit in zip(("float", "double"), limits, strict=True)
    }


@pytest.mark.parametrize(
    ("compiler", "cpu", "step"),
    [
        ("g++", "native", 16411),
        ("g++", "x86-64", 16411),
        ("clang++", "native", 16411),
        pytest.param("g++", "native", 1, marks=pytest.mark.slow),
        pytest.param("g++", "x86-64", 1, marks=pytest.mark.slow),
    ],
)
def test_each_function_is_within_its_stated_error(build_program, run, root, compiler, cpu, step):
    flags = ["-std=c++17", "-O3", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"]
    program = build_program(HERE / "accuracy.cc", *flags, f"-march={cpu}", compiler=compiler)
    rows = [line.split() for line in run(program, step, timeout=7200).stdout.splitlines()]
    limits = stated_errors(root)
    assert {(name, dtype) for name, dtype, *_ in rows} == set(limits)
    assert [row for row in rows if not float(row[2]) <= limits[row[0], row[1]]] == []


@pytest.mark.parametrize("build", EXACT_BUILDS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_standard_functions_keep_their_special_values(ops, build, dtype):
    tiny, huge = np.finfo(dtype).smallest_subnormal, np.finfo(dtype).max
    x = np.tile(np.array([0, -0.0, np.inf, -np.inf, np.nan, huge, -huge, tiny, -tiny], dtype), 9)
    with np.errstate(all="ignore"):
        expected = [f(x.astype(np.longdouble)).astype(dtype) for f in (np.exp, np.log, np.tanh)]
    for result, wanted in zip(ops(build)("standard", x), expected, strict=False):
        assert same_bits(result, wanted)


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_standard_functions_are_accurate_whatever_the_flags(ops, build, dtype):
    x = np.random.default_rng(1).uniform(1e-3, 80, 1001).astype(dtype)
    for result, f in zip(ops(build)("standard", x), (np.exp, np.log, np.tanh), strict=False):
        np.testing.assert_allclose(result, f(x.astype(np.longdouble)), 4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("build", EXACT_BUILDS)
def test_the_users_own_arithmetic_is_rounded_as_it_is_written(ops, build):
    x = np.random.default_rng(2).normal(size=1001).astype(np.float32)
    assert same_bits(ops(build)("standard", x).fused, x * x + x)


@pytest.mark.parametrize("build", EXACT_BUILDS)
@pytest.mark.parametrize("dtype", NARROW_TYPES)
def test_every_16_bit_value_widens_exactly_and_computes_in_float(ops, build, dtype):
    x = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    wide, tripled = ops(build)("widen", x)
    with np.errstate(all="ignore"):
        assert same_bits(wide, x)
        assert same_bits(tripled, (x.astype(np.float32) * 3).astype(dtype))


@pytest.mark.parametrize("build", EXACT_BUILDS)
@pytest.mark.parametrize("dtype", NARROW_TYPES)
def test_floats_narrow_to_the_nearest_value_and_to_the_even_one_of_two(ops, build, dtype):
    steps = np.arange(0, 1 << 32, 1 << 12, dtype=np.uint32)  # These include every tie.
    x = np.concatenate([steps - 1, steps, steps + 1]).view(np.float32)
    with np.errstate(all="ignore"):
        assert same_bits(ops(build)("narrow", x, T=dtype), x.astype(dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, ml_dtypes.bfloat16])
@pytest.mark.parametrize("size", [1, 31, 32, 33, 1023, 1024, 1025, 100_003])
def test_reductions_are_accurate_and_give_the_same_bits_in_every_build(ops, dtype, size):
    x, y = np.random.default_rng(size).uniform(0.5, 2, (2, size)).astype(dtype)
    results = [ops(build)("reduce", x, y).tolist() for build in EXACT_BUILDS]
    assert results[0] == results[1] == results[2]
    a, b = x.astype(np.float64), y.astype(np.float64)
    expected = [math.fsum(a), a.max(), math.fsum(a * b), math.fsum(a), -a.min()]
    assert results[0] == pytest.approx(expected, rel=1e-14 if dtype == np.float64 else 1e-6)
    assert results[0][0] == results[0][3]


def test_reductions_of_nothing_and_of_nan(ops):
    call, empty = ops(), np.zeros(0, np.float32)
    assert call("reduce", empty, empty).tolist() == [0, -np.inf, 0, 0, -np.inf]
    for place in 0, 5, 40, 1029:
        x = np.ones(1030, np.float32)
        x[place] = np.nan
        assert np.isnan(call("reduce", x, x)).all()
    with pytest.raises(opforge.errors.InvalidArgumentError, match="got 2 and 1 elements"):
        call("reduce", [1.0, 2.0], [1.0])


def test_min_and_max_pass_nan_on_and_where_does_not(ops):
    x, y = (grid.ravel() for grid in np.meshgrid(*[np.float32([-1, 2, np.inf, np.nan])] * 2))
    expected = np.minimum(x, y), np.maximum(x, y), np.where(x > 0, y, 0)
    for result, wanted in zip(ops()("select", x, y), expected, strict=True):
        np.testing.assert_array_equal(result, wanted)


def test_a_reduction_refuses_a_row_with_strides(build_program, run):
    source = """
        #include <Eigen/Core>
        #include <cstdio>
        #include "opforge/math.h"
        int main() {
          const Eigen::Matrix2f m{{1, 2}, {10, 20}};
          std::printf("%g %g\\n", opforge::math::sum(m.col(0)), opforge::math::sum(m));
          try {
            opforge::math::dot(m.col(0), m.row(0));
          } catch (const opforge::Error& error) {
            std::puts(error.what());
          }
        }"""
    sums, error = run(build_program(source, "-std=c++17")).stdout.splitlines()
    assert sums == "11 33"
    assert "lie next to each other" in error
