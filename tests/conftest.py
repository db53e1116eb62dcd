"""Fixtures for tests of the installed product, which ./dev test puts in dist/opforge."""

import json
import os
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def run_command(*command, status=0, env=None, **options):
    """Runs a command with `env` added to the environment, and checks its exit status."""
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="backslashreplace",
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        check=False,
        **{"timeout": 600, **options},
    )
    assert result.returncode == status, f"{result.args}\n{result.stdout}\n{result.stderr}"
    return result


def as_file(source, path):
    """`source` if it is a Path already, else `path` with that text written to it."""
    if isinstance(source, Path):
        return source
    path.write_text(source)
    return path


@pytest.fixture(scope="session")
def run():
    """run(*command, status=0, env=None, cwd=...) -> CompletedProcess, with text output."""
    return run_command


@pytest.fixture(scope="session")
def root():
    """The repository's root."""
    return ROOT


@pytest.fixture(scope="session")
def dist():
    """The installed tree: bin/, include/ and lib/."""
    tree = ROOT / "dist" / "opforge"
    if not tree.is_dir():
        pytest.fail("dist/opforge is missing: run the tests with ./dev test")
    return tree


@pytest.fixture(scope="session")
def simulator():
    """The path of the plugin that offers two simulated GPUs."""
    return ROOT / "dist" / "simulator.so"


@pytest.fixture
def loopback_only(root):
    """The command that runs another where no address but loopback exists."""
    script = root / "tools/dev/lib/loopback_only.sh"
    tried = subprocess.run([script, "true"], capture_output=True, text=True, check=False)
    if tried.returncode != 0:
        pytest.skip(tried.stderr)
    return script


@pytest.fixture
def ucx_library(dist):
    """The path of the library for `--transport ucx`."""
    library = dist / "lib/libopforge_ucx.so"
    if not library.exists():
        pytest.skip("OpForge was built without UCX's headers")
    return library


@pytest.fixture(scope="session", autouse=True)
def build_cache():
    """Keeps the tests' plugin builds out of the user's cache, and between runs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPFORGE_CACHE_DIR", str(ROOT / ".cache" / "plugins"))
        yield


@pytest.fixture(scope="session")
def opforge(dist):
    """opforge(*arguments, status=0, ...) runs the installed command, as `run` does."""
    return lambda *arguments, **options: run_command(dist / "bin/opforge", *arguments, **options)


@pytest.fixture(scope="session")
def call(opforge):
    """call(plugin, op, name=value, ...) -> what `opforge call` printed, decoded."""

    def call_op(plugin, op, /, **values):
        arguments = [f"{name}={json.dumps(value)}" for name, value in values.items()]
        return json.loads(opforge("call", "--plugin", plugin, op, *arguments).stdout)

    return call_op


@pytest.fixture(scope="session")
def build_plugin(opforge, tmp_path_factory):
    """build_plugin(source, *flags, name="plugin") -> the path of the plugin that it built.

    `source` is C++ text, or the Path of a file.
    """

    def build(source, *flags, name="plugin", **options):
        plugin = tmp_path_factory.mktemp(name) / f"{name}.so"
        source = as_file(source, plugin.with_suffix(".cc"))
        opforge("build", source, "-o", plugin, *flags, **options)
        return plugin

    return build


@pytest.fixture(scope="session")
def build_program(opforge, tmp_path_factory):
    """build_program(source, *flags) -> the path of a C++ program linked to libopforge.so.

    `source` is C++ text, or the Path of a file. Warnings are errors.
    """
    opforge_flags = shlex.split(opforge("flags", "--cflags", "--libs").stdout)

    def build(source, *flags, compiler="g++"):
        program = tmp_path_factory.mktemp("program") / "program"
        source = as_file(source, program.with_suffix(".cc"))
        warnings = ["-Wall", "-Wextra", "-Werror"]
        run_command(compiler, *warnings, source, "-o", program, *opforge_flags, *flags)
        return program

    return build


@pytest.fixture
def python(run, dist, tmp_path):
    """python(script, *arguments, ...) runs a script in a new process, as `run` does."""

    def run_script(script, *arguments, env=None, **options):
        file = tmp_path / "script.py"
        file.write_text(textwrap.dedent(script))
        env = {"PYTHONPATH": dist.parent / "python", **(env or {})}
        return run(sys.executable, file, *arguments, env=env, **{"cwd": tmp_path, **options})

    return run_script
