"""Plugins from any compiler, standard library and flags run side by side in one host."""

import itertools
import re

import pytest

GREETING = "1: a greeting too long for a short string, world"
LEVELS = [
    ("-std=c++17", "-O2"),
    ("-std=c++20", "-O0"),
    ("-std=c++17", "-O0"),
    ("-std=c++20", "-O2"),
]
TOOLCHAINS = [
    ("g++", "-D_GLIBCXX_USE_CXX11_ABI=1"),
    ("g++", "-D_GLIBCXX_USE_CXX11_ABI=0"),
    ("clang++", "-stdlib=libc++"),
    ("clang++", "-stdlib=libstdc++"),
]
WARNINGS = ("-Wall", "-Wextra", "-Werror")


@pytest.fixture(scope="module")
def cpp_plugins(compile_bare):
    return [
        compile_bare(*toolchain, *level, *WARNINGS)
        for toolchain, level in itertools.product(TOOLCHAINS, LEVELS)
    ]


@pytest.fixture(scope="module")
def c_plugin(compile_bare):
    return compile_bare("gcc", "-std=c99", "-pedantic", *WARNINGS, source="echo.c")


def test_one_host_runs_them_all_with_strings_and_exceptions(host, cpp_plugins, c_plugin):
    loads = [("load", plugin, f"p{i}") for i, plugin in enumerate(cpp_plugins)]
    ops = [f"p{i}>Greet" for i in range(len(cpp_plugins))]
    runs = [("run", op, name) for op in ops for name in ("nobody", "world")]

    lines = host(*loads, *runs, ("load", c_plugin, ""), ("run", "Echo", "from C"))

    assert lines[: len(ops)] == [f"ops: {op}" for op in ops]
    results = lines[len(ops) : -2]
    for op, thrown, greeted in zip(ops, results[::2], results[1::2], strict=True):
        assert re.fullmatch(f"error: .*{op}.*cannot greet nobody", thrown)
        assert greeted == GREETING
    assert lines[-2:] == ["ops: Echo", "from C"]


def test_a_plugin_imports_nothing_from_opforge(run, cpp_plugins, c_plugin):
    for plugin in [*cpp_plugins, c_plugin]:
        imports = run("nm", "-D", "--undefined-only", "--demangle", plugin).stdout
        assert imports
        assert not re.search(r"opforge|\bOF_", imports)
        assert "libopforge" not in run("readelf", "--dynamic", plugin).stdout


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("header", ["opforge/op.h", "opforge/eigen.h", "opforge/client.h"])
def test_an_old_standard_stops_with_one_error_that_names_the_flag(run, dist, compiler, header):
    command = [compiler, "-std=c++14", "-fsyntax-only", "-I", dist / "include", "-xc++", "-"]
    messages = run(*command, input=f'#include "{header}"\n', status=1).stderr
    [error] = [line for line in messages.splitlines() if " error: " in line]
    assert "-std=c++17" in error
