"""opforge build: the compiler driver and its cache."""

import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

# These plugins declare no op, so they compile at once. ctypes would keep each loaded, so their
# value is read from the file.
SOURCE = """
#include "value.h"
extern "C" __attribute__((visibility("default"))) const char value[] = "value=" VALUE ";";
"""

# Logs each run. While the file "hold" exists, it stops after writing half an output.
COMPILER = """#!/bin/sh
echo "$*" >>"{folder}/runs"
for output; do :; done
if [ -e "{folder}/hold" ]; then
  echo half >"$output"
  touch "{folder}/held"
  while [ -e "{folder}/hold" ]; do sleep 0.05; done
fi
exec {compiler} "$@"
"""


class Project:
    def __init__(self, folder, opforge, compiler="g++"):
        self.folder = folder
        self.opforge = opforge
        self.env = {"CXX": str(folder / "cxx"), "OPFORGE_CACHE_DIR": str(folder / "cache")}
        self.write("cxx", COMPILER.format(folder=folder, compiler=compiler)).chmod(0o755)
        self.write("op.cc", SOURCE)
        self.set_value("one")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def set_value(self, value, header="value.h"):
        self.write(header, f'#define VALUE "{value}"\n')

    def build(self, *flags, status=0, source="op.cc", output="op.so", **env):
        arguments = ["build", source, "-o", output, *flags]
        return self.opforge(*arguments, status=status, cwd=self.folder, env={**self.env, **env})

    def value(self, plugin="op.so"):
        return (self.folder / plugin).read_bytes().split(b"value=")[1].split(b";")[0].decode()

    def take_runs(self):
        log = self.folder / "runs"
        runs = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return runs


@pytest.fixture
def project(tmp_path, opforge):
    folder = tmp_path / "my project #1"
    folder.mkdir()
    return Project(folder, opforge)


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_second_build_runs_no_compiler(project):
    project.build()
    assert project.take_runs() != []
    (project.folder / "op.so").unlink()
    project.set_value("one")
    assert project.build().stdout == ""
    assert project.take_runs() == []
    assert project.value() == "one"


def test_a_change_to_an_included_header_rebuilds_even_at_the_same_size_and_time(project):
    source, header = project.folder / "op.cc", project.folder / "value.h"
    project.build(source=source)
    before = header.stat()
    project.set_value("two")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.build(source=source)
    assert project.value() == "two"


def test_a_cache_in_a_folder_above_the_sources_follows_their_headers(project):
    for value in ("one", "two"):
        project.set_value(value)
        project.build(source=project.folder / "op.cc", OPFORGE_CACHE_DIR=project.folder.parent)
        assert project.value() == value


def test_a_new_header_earlier_on_the_include_path_rebuilds(project):
    (project.folder / "value.h").unlink()
    project.set_value("late", "late/value.h")
    project.build("-Iearly", "-I", "./late")
    project.set_value("early", "early/value.h")
    project.build("-Iearly", "-I", "./late")
    assert project.value() == "early"


def test_a_change_of_flags_or_compiler_rebuilds(project):
    project.write("value.h", "")
    project.build('-DVALUE="a"')
    project.build("-D", 'VALUE="b"')
    assert project.value() == "b"
    project.write("cxx", '#!/bin/sh\nexec g++ "$@" -UVALUE -DVALUE=\'"c"\'\n')
    project.build("-D", 'VALUE="b"')
    assert project.value() == "c"


def test_a_change_to_a_linked_library_relinks(project, run):
    project.write("op.cc", 'extern "C" char text[]; [[gnu::visibility("default")]] auto p = text;')
    for value in ("one", "two"):
        project.write("text.c", f'const char text[] = "value={value};";')
        run("sh", "-c", "cc -c -fPIC text.c && ar rcs libtext.a text.o", cwd=project.folder)
        project.build("-L", project.folder, "-ltext")
        assert project.value() == value


def test_openmp_reaches_both_the_compiler_and_the_linker(project, run):
    project.write("op.cc", "[[gnu::constructor]] void f() {\n#pragma omp barrier\n}")
    project.build("-fopenmp")
    assert "GOMP_barrier@GOMP" in run("nm", "-D", project.folder / "op.so").stdout


def test_only_the_source_that_changed_is_compiled_again(project):
    project.write("other.c", "int class;")
    project.build("other.c")
    project.take_runs()
    project.write("other.c", "int new;")
    project.build("other.c")
    assert {"other.c" in run for run in project.take_runs() if " -c " in run} == {True}


def test_sources_compile_in_parallel(project):
    project.write("other.cc", "")
    hold = project.write("hold", "")
    with ThreadPoolExecutor() as pool:
        build = pool.submit(project.build, "other.cc", "-j2")
        runs = project.folder / "runs"
        try:
            wait_for(lambda: runs.exists() and len(runs.read_text().splitlines()) == 2)
        finally:
            hold.unlink()
        build.result()


def test_warnings_are_shown_again_on_a_hit(project):
    project.write("op.cc", "#warning mind the gap\n")
    assert "mind the gap" in project.build().stderr
    assert "mind the gap" in project.build().stderr


def test_a_compile_error_is_shown_and_the_old_plugin_stays(project):
    project.build()
    project.write("op.cc", "int x = missing;\n")
    assert "op.cc:1:9: error:" in project.build(status=1).stderr
    assert project.value() == "one"


def test_without_an_output_the_path_in_the_cache_is_printed(project):
    printed = project.opforge("build", "op.cc", cwd=project.folder, env=project.env).stdout
    assert project.value(printed.strip()) == "one"


def test_a_killed_build_does_not_disturb_the_next(project, dist):
    hold = project.write("hold", "")
    with subprocess.Popen(
        [dist / "bin/opforge", "build", "op.cc", "-o", "op.so"],
        cwd=project.folder,
        env={**os.environ, **project.env},
        start_new_session=True,
    ) as build:
        wait_for((project.folder / "held").exists)
        os.killpg(build.pid, signal.SIGKILL)
    hold.unlink()
    assert not (project.folder / "op.so").exists()
    project.build()
    assert project.value() == "one"


def test_eight_builds_at_once_share_one_compile(project):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: project.build(), range(8)))
    assert project.value() == "one"
    runs = project.take_runs()
    project.build(OPFORGE_CACHE_DIR=str(project.folder / "empty cache"))
    assert len(runs) == len(project.take_runs()) > 0


def test_no_compiler_is_reported_with_what_to_do(project):
    assert "apt-get install g++" in project.build(status=1, CXX="", PATH="/nowhere").stderr
    assert "'g++-99', named by CXX, was not found" in project.build(status=1, CXX="g++-99").stderr


@pytest.mark.parametrize(
    ("mount_options", "reason"),
    [("ro", "Read-only file system"), ("size=4k", "No space left on device")],
)
def test_an_unusable_cache_is_reported_with_what_to_do(project, dist, run, mount_options, reason):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode != 0:
        pytest.skip("this process may not make a mount namespace for a file system of its own")
    script = f'mkdir cache && mount -t tmpfs -o {mount_options} none cache && "$0" build op.cc'
    command = ["unshare", "-rm", "sh", "-c", script, dist / "bin/opforge"]
    message = run(*command, status=1, cwd=project.folder, env=project.env).stderr
    assert reason in message
    assert "set OPFORGE_CACHE_DIR" in message


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "No source file"),
        (["op.cc", "-o"], 2, "-o needs a value"),
        (["op.cc", "-o", "op.cc"], 2, "named like a source file"),
        (["op.cc", "--sanitize=all"], 2, "takes address"),
        (["op.cc", "-j0"], 2, "above 0"),
        (["op.cc", "-c"], 2, "cannot be used here"),
        (["notes.txt"], 2, "neither a source"),
        (["absent.cc"], 1, "Cannot read the source file absent.cc"),
        (["op.cc", "-o", "."], 2, "not a regular file"),
        (["op.cc", "-lno_such_library"], 1, "no_such_library"),
    ],
)
def test_bad_arguments_are_explained(project, arguments, status, message):
    result = project.opforge(
        "build", *arguments, status=status, cwd=project.folder, env=project.env
    )
    assert message in result.stderr
    assert (project.folder / "op.cc").read_text() == SOURCE


def uses_precompiled_header(project, edit, *flags, prologue=""):
    project.take_runs()
    project.write("op.cc", f'{prologue}#include "opforge/op.h"\n{SOURCE}// {edit}\n')
    project.build(*flags)
    return any("-include" in run for run in project.take_runs() if " -c " in run)


def test_a_header_is_precompiled_in_the_background_once_edits_repeat(project):
    steps = project.folder / "cache/steps"
    assert not uses_precompiled_header(project, 1)
    assert not list(steps.glob("*/pending"))
    assert not uses_precompiled_header(project, 2)
    wait_for(lambda: list(steps.glob("*/finished*[0-9]")))
    assert uses_precompiled_header(project, 3)
    assert not uses_precompiled_header(project, 4, prologue="#define EIGEN_NO_DEBUG\n")
    assert not uses_precompiled_header(project, 5, "--pch=off")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_precompiled_header_follows_the_headers_in_it(project, compiler):
    # It stands in for OpForge's header, and the name tells OpForge which compiler this is.
    project.env["CXX"] = shutil.move(project.folder / "cxx", project.folder / compiler)
    project.write(compiler, COMPILER.format(folder=project.folder, compiler=compiler))
    project.write("value.h", "")
    for value in ("one", "one", "two"):
        project.set_value(value, "inc/opforge/op.h")
        assert uses_precompiled_header(
            project, time.time(), "-Iinc", "--pch=on", "-Winvalid-pch", "-Werror"
        )
        assert project.value() == value
    project.set_value("three", "inc/opforge/op.h")
    project.build("-Iinc", "--pch=on", "-Winvalid-pch", "-Werror")
    assert project.value() == "three"
