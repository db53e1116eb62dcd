"""Awkward names and texts, in each kind of wrapper: Python's at load, its module, and C++'s."""

import importlib.util
import inspect
import os
import shutil
import sys

import opforge
import pytest

# For each op of name_ops.cc, its function in Python and in C++.
NAMES = {
    "Conv2D": ("conv2d", "Conv2D"),
    "Conv2d": ("conv2d_", "Conv2d"),
    "RowCenter": ("demo_row_center", "DemoRowCenter"),
    "EOF": ("eof", "EOF_"),
    "Lambda": ("lambda_", "Lambda"),
    "List": ("list", "List"),
    "Name": ("name", "Name"),
    "Print": ("print", "Print"),
    "Reload": ("reload_", "Reload"),
    "Scope": ("scope", "Scope"),
    "Str": ("str", "Str"),
}
DEFAULT_TEXT = b'*/ "`\n\0\377 ??/ \\'


@pytest.fixture(scope="module")
def generated(command, names, awkward, tmp_path_factory):
    """A folder with two plugins and their modules, which has been moved since they were made."""
    folder = tmp_path_factory.mktemp("generated")
    for name, library in {"names": names, "awkward": awkward}.items():
        plugin = shutil.copy(library, folder / f"{name}.so")
        command("gen", "--lang", "python", plugin, "--prefix", "generated", "-o", folder)
    return folder.rename(folder.with_name('moved "here"'))


@pytest.fixture(scope="module")
def modules(generated):
    found = {}
    for name in "names", "awkward":
        spec = importlib.util.spec_from_file_location(name, generated / name / "__init__.py")
        found[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(found[name])
    yield found
    for module in found.values():
        module._library.unload()


@pytest.fixture(params=["loaded", "generated"])
def wrappers(request, names, awkward):
    if request.param == "generated":
        return request.getfixturevalue("modules")
    return {"names": names, "awkward": awkward}


def test_each_function_runs_its_own_op(wrappers):
    ran = [getattr(wrappers["names"], function)().decode() for function, _ in NAMES.values()]
    assert ran == list(NAMES)


def test_each_cc_function_runs_its_own_op(names, command, build_program, run, tmp_path):
    options = ["--lang", "cc", "--prefix", "mine", "--name", "names"]
    command("gen", *options, os.fspath(names), "-o", tmp_path)
    calls = ", ".join(f"opforge::ops::{function}(scope)" for _, function in NAMES.values())
    source = f"""
        #include <iostream>
        #include "names.h"
        int main(int, char** argv) {{
          std::cerr << opforge::LoadOpLibrary(argv[1], {{"mine"}});
          const auto scope = opforge::Scope::NewRootScope();
          opforge::Session session;
          std::vector<opforge::Tensor> results;
          std::cerr << session.Create(scope) << session.Run({{}}, {{{calls}}}, {{}}, &results);
          for (const auto& result : results) std::cout << result.scalar<std::string>()() << ' ';
        }}
    """
    result = run(build_program(source, f"-I{tmp_path}"), os.fspath(names))
    assert result.stdout.split() == list(NAMES), result.stderr


def test_a_parameter_named_like_a_keyword_or_name_gets_an_underscore(wrappers):
    reserved = wrappers["awkward"].reserved
    parameters = ["scope", "class_", "attrs", "errno", "name_", "name"]
    assert list(inspect.signature(reserved).parameters) == parameters
    with opforge.Graph():
        text = reserved(scope=1, class_=2, attrs="x", errno=3, name_="attr", name="node")
        assert (text.name, opforge.Session().run(text)) == ("node:0", b"1,2,x,3,attr")


def test_the_kernel_gets_the_exact_text_of_a_default(wrappers):
    reserved = wrappers["awkward"].reserved
    assert reserved(1, 2, "x") == b"1,2,x,7," + DEFAULT_TEXT
    assert inspect.signature(reserved).parameters["name_"].default == DEFAULT_TEXT


def test_a_doc_stays_text(wrappers):
    assert wrappers["awkward"].reserved.__doc__.startswith("Ends in a backslash \\\n\n#error <b>")


def test_a_type_checker_understands_the_modules_and_the_package(generated, run, root, dist):
    (generated / "use.py").write_text(
        "import awkward, names, numpy, opforge\n"
        "names.list(name='a')\n"
        "awkward.demo_split_rows(numpy.zeros((2, 2)), 2, mode='even').parts[0]\n"
        "awkward.demo_split_rows([[1.0]], count='2')\n"
        "awkward.demo_split_rows([[1.0]], 2).part\n"
        "opforge.ops.mat_mul([[1]], [[1]], transpose=True)\n"
        "opforge.Session(opforge.Graph(), target=1)\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", f"--cache-dir={root}/.cache/mypy-tests"]
    # On PYTHONPATH, the package counts as installed, and so needs its py.typed.
    environment = {"PYTHONPATH": dist.parent / "python"}
    report = run(*mypy, "use.py", cwd=generated, env=environment, status=1).stdout
    places = [line.split(": ")[0] for line in report.splitlines() if ": error: " in line]
    assert places == [f"use.py:{line}" for line in (4, 5, 6, 7)], report


def test_a_name_that_python_cannot_import_is_refused(command, awkward, tmp_path):
    arguments = ["gen", "--lang", "python", os.fspath(awkward), "--name", "my-ops"]
    assert "--name" in command(*arguments, cwd=tmp_path, status=2).stderr
