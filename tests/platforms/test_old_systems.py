"""Plugins and wheels that were built here, on glibc 2.28 and the libstdc++ of GCC 7."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from opforge._wheel_tag import platform_tag

MODERN = Path(__file__).with_name("modern_op.cc")
REPORT = "32 /usr/bin 1111 thrown 1"
TOO_NEW = """
#include <stdlib.h>
#include "opforge/op.h"
extern "C" __attribute__((visibility("default"))) unsigned Draw() { return arc4random(); }
"""


@pytest.fixture(scope="module")
def modern(opforge, tmp_path_factory):
    plugin = tmp_path_factory.mktemp("modern") / "modern.so"
    assert opforge("build", MODERN, "-include", "vector", "-o", plugin).stderr == ""
    return plugin


def glibc_of(plugin):
    return int(re.fullmatch(r"manylinux_2_(\d+)_\w+", platform_tag([plugin]))[1])


def test_a_plugin_asks_for_no_new_version_and_still_works_here(modern, call):
    assert glibc_of(modern) <= 28
    assert call(modern, "Modern", x=3) == {"report": REPORT}


def test_the_parts_of_libstdcxx_in_a_plugin_are_not_exported(modern, run):
    exported = run("nm", "-DC", "--defined-only", modern).stdout
    assert "OF_PluginManifest" in exported
    assert not re.search(r"std::to_chars|std::filesystem::status|\bstat\b", exported)


def test_a_source_that_needs_more_is_told_which_symbol(opforge, tmp_path):
    (tmp_path / "draw.cc").write_text(TOO_NEW)
    build = ["build", tmp_path / "draw.cc", "--cpu=x86-64", "-o", tmp_path / "draw.so"]
    assert "glibc 2.28, as it uses arc4random (GLIBC_2.36)." in opforge(*build).stderr
    assert glibc_of(tmp_path / "draw.so") == 36
    opforge("inspect", tmp_path / "draw.so")


def new_environment(run, python, folder, *pip_arguments):
    run(python, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--no-compile", *pip_arguments, env={"PYTHONPATH": ""})
    return folder


@pytest.fixture(scope="module")
def abi3_wheel(conda, run, root):
    run("./dev", "dist", "--abi3", cwd=root, timeout=3600)
    return next(root.glob("dist/abi3/*.whl"))


@pytest.fixture(scope="module", params=["3.11", "3.12", "3.15"])
def user(request, conda, run, tmp_path_factory):
    """A virtual environment with OpForge's wheel. conda-forge's Python runs on old systems."""
    wheel = request.getfixturevalue("wheel" if request.param == "3.11" else "abi3_wheel")
    python = conda(f"conda_python {request.param}")
    return new_environment(run, python, tmp_path_factory.mktemp("user"), wheel, "hatchling")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "abi"), [("wheel", "cp311-cp311"), ("abi3_wheel", "cp312-abi3")])
def test_auditwheel_confirms_the_tag(request, run, name, abi):
    wheel = request.getfixturevalue(name)
    assert wheel.name.endswith(f"-{abi}-manylinux_2_28_x86_64.whl")
    verdict = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).stdout.split())
    assert re.search(r'consistent with the following platform tag: "manylinux_2_2[0-8]_', verdict)


@pytest.mark.slow
def test_the_quick_start_works(user, run, root):
    page = (root / "docs/python.md").read_text()
    script, shown = re.search(r"```python\n(.*?)```\s+```\n(.*?)```", page, re.DOTALL).groups()
    shutil.copy(root / "user_ops/my_op.cc", user)
    assert run("bin/python", "-u", "-c", script, cwd=user, env={"PYTHONPATH": ""}).stdout == shown


@pytest.mark.slow
def test_the_wheels_command_runs_a_plugin_on_an_old_system(user, modern, on_old_system):
    (command,) = user.glob("lib/python3.*/site-packages/opforge/bin/opforge")
    printed = on_old_system(command, "call", "--plugin", modern, "Modern", "x=3").stdout
    assert json.loads(printed) == {"report": REPORT}


@pytest.mark.slow
def test_a_plugin_from_a_plain_link_does_not_run_there(user, opforge, run, on_old_system, tmp_path):
    (command,) = user.glob("lib/python3.*/site-packages/opforge/bin/opforge")
    plain = tmp_path / "plain.so"
    run(
        "g++", "-shared", "-fPIC", MODERN, *opforge("flags", "--cflags").stdout.split(), "-o", plain
    )
    assert "not found" in on_old_system(command, "inspect", plain, status=1).stderr


ON_OLD_SYSTEM = """
import ctypes, pathlib, platform, my_ops, opforge
print(platform.libc_ver()[1], "libstdc++.so.6.0.24" in pathlib.Path("/proc/self/maps").read_text())
with opforge.Graph() as graph:
    y = my_ops.scale(opforge.constant([1.0, 2.0]), factor=3)
opforge.save_graph(graph, "graph.pb")
print(opforge.Session(opforge.load_graph("graph.pb")).run(y.name))
for library in pathlib.Path(opforge.__file__).parent.glob("lib/**/libopforge*.so"):
    ctypes.CDLL(library)
"""


@pytest.mark.slow
def test_a_colleague_installs_a_project_offline_on_an_old_system(
    user, run, root, on_old_system, tmp_path
):
    run(user / "bin/opforge", "new", tmp_path / "my_ops")
    (pack,) = re.findall(r"```sh\n(.*?)```", (root / "docs/platforms.md").read_text(), re.DOTALL)
    env = {"PYTHONPATH": "", "PATH": f"{user}/bin:{os.environ['PATH']}"}
    run("bash", "-ec", pack, cwd=tmp_path / "my_ops", env=env)
    shutil.move(tmp_path / "my_ops/wheels", tmp_path)
    shutil.rmtree(tmp_path / "my_ops")
    offline = ["--no-index", "--find-links", tmp_path / "wheels", "my_ops"]
    colleague = new_environment(run, user / "bin/python", tmp_path / "colleague", *offline)
    printed = on_old_system(colleague / "bin/python", "-c", ON_OLD_SYSTEM, cwd=tmp_path).stdout
    assert printed == "2.28 True\n[3. 6.]\n"
