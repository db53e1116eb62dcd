"""opforge.load. tests/cli/test_build.py tries the cache that it shares with `opforge build`."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import opforge
import pytest
from opforge.errors import BuildError, BuildWarning

VERSION_OP = Path(__file__).with_name("version_op.cc")

# Logs each run. While the file "hold" exists, it stops with half an output written.
COMPILER = """#!/bin/sh
cd "$(dirname "$0")"
echo run >>runs
for output; do :; done
while [ -e hold ]; do echo half >"$output"; touch held; sleep 0.05; done
exec g++ "$@"
"""

# With one CPU level, a build compiles the source and the level's note, and links them.
RUNS = 3

BUILD = "import opforge; print(opforge.load(['op.cc'], cpu='x86-64').version())"


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.libraries = []
        (folder / "cxx").write_text(COMPILER)
        (folder / "cxx").chmod(0o755)
        (folder / "op.cc").write_text(f'#include "number.h"\n#include "{VERSION_OP}"\n')
        self.set_number(1)

    def set_number(self, number):
        (self.folder / "number.h").write_text(f'#define NUMBER "{number}"\n')

    def load(self, *arguments, **options):
        self.libraries.append(opforge.load(*arguments, cpu="x86-64", **options))
        return self.libraries[-1]

    def start_build(self):
        command = [sys.executable, "-c", BUILD]
        return subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)

    def count_runs(self):
        return len((self.folder / "runs").read_text().split())


@pytest.fixture
def project(tmp_path, monkeypatch, dist):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CXX", str(tmp_path / "cxx"))
    monkeypatch.setenv("OPFORGE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(dist.parent / "python"))
    made = Project(tmp_path)
    yield made
    for library in made.libraries:
        library.unload()


def test_the_edit_loop(project, monkeypatch):
    lib = project.load(["op.cc"], flags=["--pch=off"])
    assert (lib.version(), project.count_runs()) == (1, RUNS)
    assert project.load(["op.cc"], flags=["--pch=off"]) is lib
    assert project.count_runs() == RUNS

    assert repr(lib) == "<opforge.Library of op.cc>"

    monkeypatch.chdir("/")
    (project.folder / "number.h").write_text("#error not yet\n")
    with pytest.raises(BuildError, match=r"number\.h:1:2: error: #error not yet\n"):
        lib.reload()
    assert lib.version() == 1

    project.set_number(2)
    lib.reload()
    assert lib.version() == 2


def test_the_command_and_python_share_one_cache(project, command):
    command("build", project.folder / "op.cc", "--cpu=x86-64")
    assert (project.load(["op.cc"]).version(), project.count_runs()) == (1, RUNS)


def test_other_flags_or_another_compiler_build_again(project):
    source = 'extern "C" int number() { return NUMBER; }'
    shutil.copy("cxx", "other-cxx")
    Path("runs").touch()
    for options in (
        {"flags": ["-DNUMBER=1"]},
        {"flags": ["-DNUMBER=2"]},
        {"compiler": "./other-cxx"},
    ):
        before = project.count_runs()
        with pytest.raises(opforge.errors.LoadError, match="not an OpForge plugin"):
            project.load(source=source, **{"flags": ["-DNUMBER=2"], **options})
        assert project.count_runs() >= before + 2


def test_inline_source_is_replaced_by_a_reload_or_by_its_name(dist):
    def text(number):
        return f'#define NUMBER "{number}"\n#include "version_op.cc"\n'

    options = {"include_dirs": [VERSION_OP.parent], "flags": ["--pch=off"]}
    lib = opforge.load(source=text(1), name="cell", **options)
    try:
        assert lib.version() == 1
        assert opforge.load(source=text(2), name="cell", **options) is lib
        assert lib.version() == 2
        with pytest.raises(opforge.errors.LoadError, match="the same name="):
            opforge.load(source=text(1), **options)
        lib.reload(source=text(1))
        assert lib.version() == 1
    finally:
        lib.unload()


def test_an_op_with_a_standard_ops_name_is_told_the_way_out(dist):
    source = '#include "opforge/op.h"\nREGISTER_OP("Relu");\n'
    with pytest.raises(opforge.errors.LoadError) as raised:
        opforge.load(source=source, flags=["--pch=off"])
    message = str(raised.value)
    assert message.startswith("Cannot load <the build of inline source>: op Relu is defined twice")
    assert 'prefix="mine"' in message
    assert "reload" not in message
    opforge.load(source=source, flags=["--pch=off"], prefix="mine").unload()


def test_the_compilers_warnings_are_pythons(dist):
    with pytest.warns(BuildWarning, match="mind the gap") as caught:
        opforge.load(source='#include "opforge/op.h"\n#warning mind the gap\n').unload()
    assert caught[0].filename == __file__


def test_after_a_killed_build_eight_processes_share_one_compile(project):
    Path("hold").touch()
    with project.start_build() as build:
        while not Path("held").exists():
            assert build.poll() is None
            time.sleep(0.02)
        os.killpg(build.pid, signal.SIGKILL)
    Path("hold").unlink()
    Path("runs").unlink()
    builds = [project.start_build() for _ in range(8)]
    assert [build.communicate(timeout=100)[0] for build in builds] == [b"1\n"] * 8
    assert project.count_runs() == RUNS


def test_no_compiler_is_reported_with_what_to_do(project, monkeypatch):
    monkeypatch.delenv("CXX")
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(BuildError, match=r"apt-get install g\+\+"):
        opforge.load(["op.cc"])


@pytest.mark.parametrize(
    ("mount_options", "reason"),
    [("ro", "Read-only file system"), ("size=4k", "No space left on device")],
)
def test_an_unusable_cache_is_reported_with_what_to_do(project, run, mount_options, reason):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode != 0:
        pytest.skip("this process may not make a mount namespace for a file system of its own")
    script = f'mkdir cache && mount -t tmpfs -o {mount_options} none cache && "$0" -c "$1"'
    message = run("unshare", "-rm", "sh", "-c", script, sys.executable, BUILD, status=1).stderr
    assert all(part in message for part in ("BuildError", reason, "set OPFORGE_CACHE_DIR"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs files in `sources`"),
        ({"sources": "op.cc"}, r"takes a list, as in sources=\['op.cc'\]"),
        ({"sources": ["absent.cc"]}, "absent.cc"),
        ({"sources": ["op.cc"], "flags": "-O3"}, "`flags` takes a list"),
        ({"sources": ["op.cc"], "flags": ["-j", 2]}, "`flags` takes a list of str"),
        ({"sources": ["op.cc"], "name": ["cell"]}, "`name` must be of type str"),
        ({"source": Path("op.cc")}, r"sources=\["),
        ({"sources": ['#include "opforge/op.h"\n']}, "source="),
    ],
)
def test_bad_arguments_are_explained(project, options, message):
    with pytest.raises(opforge.Error, match=message):
        opforge.load(**options)


def test_a_missing_compiler_that_was_passed_is_not_blamed_on_cxx(dist):
    with pytest.raises(BuildError, match=r"'nope' was not found\. Install it, or name another"):
        opforge.load(source="int x;", compiler="nope")
