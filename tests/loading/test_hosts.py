"""Plugins load, reload and debug alike in whatever process the host finds itself."""

import shutil
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
GREET = ("run", "Greet", "x")

CALL_MAIN = """
import ctypes, os, sys
words = [os.fsencode(word) for word in sys.argv[1:]]
host = ctypes.CDLL(sys.argv[1], mode=os.RTLD_LOCAL)
sys.exit(host.main(len(words), (ctypes.c_char_p * len(words))(*words)))
"""


def greeting(version):
    return f"{version}: a greeting too long for a short string, x"


def test_a_host_that_exports_the_sdk_and_has_ops_of_its_own(host, build_program, compile_bare):
    program = build_program(HERE / "host.cc", HERE / "greet.cc", "-rdynamic")
    # A variable that the program exports is shared on purpose, so the plugin's gets another name.
    plugin = compile_bare("g++", "-DVersion=PluginVersion", '-DVERSION="2"')
    lines = host(("load", plugin, "v2"), ("run", "v2>Greet", "x"), command=[program])
    assert lines == ["ops: v2>Greet", greeting(2)]


def test_a_host_that_was_opened_with_rtld_local(host, build_program, versions, compile_bare):
    library = build_program(HERE / "host.cc", "-shared", "-fPIC")
    with_libcxx = compile_bare("clang++", "-std=c++17", "-stdlib=libc++")
    lines = host(
        ("load", versions[1], ""),
        ("load", with_libcxx, "libcxx"),
        GREET,
        ("run", "libcxx>Greet", "nobody"),
        command=[sys.executable, "-c", CALL_MAIN, library],
    )
    assert lines[:3] == ["ops: Greet", "ops: libcxx>Greet", greeting(2)]
    assert lines[3].endswith("cannot greet nobody")


def test_a_file_overwritten_in_place_runs_its_old_code_until_reloaded(host, versions, tmp_path):
    shutil.copy(versions[0], tmp_path / "greet.so")
    lines = host(
        ("load", "greet.so", ""),
        ("copy", versions[1], "greet.so"),
        GREET,
        ("reload",),
        GREET,
        ("copy", HERE / "echo.c", "greet.so"),
        cwd=tmp_path,
        env={"HOME": "/nonexistent", "TMPDIR": "/nonexistent"},
    )
    assert lines == ["ops: Greet", "copied", greeting(1), "ops: Greet", greeting(2), "copied"]


def test_eight_threads_load_reload_and_unload_while_ops_run(host, versions):
    own = {f"loaded {greeting(1)}", f"reloaded {greeting(2)}"}
    assert set(host(("churn", *versions))) - {f"neighbour {greeting(v)}" for v in (1, 2)} == own


@pytest.mark.parametrize(
    ("soname", "flags"),
    [
        ("libneeded.so", ["-Wl,--enable-new-dtags,-rpath,$ORIGIN/lib"]),
        ("libneeded.so", ["-Wl,--disable-new-dtags,-rpath,/nonexistent:${ORIGIN}/lib"]),
        ("$ORIGIN/lib/libneeded.so", []),
    ],
)
def test_dependencies_are_found_through_origin(host, run, compile_bare, tmp_path, soname, flags):
    needed = tmp_path / "lib/libneeded.so"
    needed.parent.mkdir()
    run("gcc", "-shared", f"-Wl,-soname,{soname}", "-o", needed, "-xc", "-", input="int needed;")
    built = compile_bare("gcc", "-Wl,--no-as-needed", needed, *flags, source="echo.c")
    moved = shutil.copy(built, tmp_path)
    lines = host(("load", built, ""), ("load", moved, ""))
    assert "depends on libneeded.so" in lines[0]
    assert lines[1] == "ops: Echo"


def test_a_sanitized_plugin_is_refused_by_a_plain_host(host, compile_bare):
    [line] = host(("load", compile_bare("gcc", "-fsanitize=address", source="echo.c"), ""))
    assert "LD_PRELOAD set to libasan" in line


def test_gdb_shows_the_source_of_a_loaded_copy(host, host_program, compile_bare):
    plugin = compile_bare("gcc", "-g", source="echo.c")
    script = ["set breakpoint pending on", "break echo.c:Compute", "run", "next"]
    gdb = ["gdb", "-nx", "-batch", *(f"-ex={line}" for line in script), "--args", host_program]
    lines = host(("load", plugin, ""), ("run", "Echo", "x"), command=gdb, timeout=120)
    assert any("host->set_output(frame, 0, frame->inputs[0]);" in line for line in lines)
