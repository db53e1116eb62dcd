"""opforge gen. wrappers_test.cc calls the C++ that it makes.

After a change to an emitter, write the golden files again and read their diff:

    opforge gen --lang LANGUAGE "$(opforge build tests/cli/awkward_ops.cc)" \\
        --name awkward -o tests/cli/golden
"""

from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def plugin(build_plugin):
    return build_plugin(HERE / "awkward_ops.cc", name="awkward")


@pytest.mark.parametrize(
    ("language", "file"),
    [
        ("cc", "awkward.h"),
        ("go", "awkward_gen.go"),
        ("java", "Awkward.java"),
        ("markdown", "awkward.md"),
    ],
)
def test_the_output_is_the_golden_file(opforge, plugin, tmp_path, language, file):
    assert opforge("gen", "--lang", language, plugin, "-o", tmp_path / "new").stdout == ""
    assert (tmp_path / "new" / file).read_text() == (HERE / "golden" / file).read_text()


def test_clang_takes_the_header_with_no_warning(run, dist):
    flags = ["-std=c++20", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", f"-I{dist}/include"]
    result = run("clang++", *flags, "-include", HERE / "golden/awkward.h", "-xc++", "/dev/null")
    assert result.stderr == ""


def test_options_choose_the_name_the_namespace_and_the_ops(opforge, plugin, tmp_path):
    options = ["--name", "mine", "--namespace", "a::b", "--skip", "Kinds", "--skip", "Old"]
    opforge("gen", "--lang", "cc", *options, plugin, cwd=tmp_path)
    header = (tmp_path / "mine.h").read_text()
    assert "namespace a::b {" in header
    assert [op for op in ("Conv1D", "Kinds", "Old") if f" {op}(" in header] == ["Conv1D"]


def test_only_a_generated_file_is_overwritten(opforge, plugin, tmp_path):
    header = tmp_path / "awkward.h"
    opforge("gen", "--lang", "cc", "--namespace", "old", plugin, "-o", tmp_path)
    opforge("gen", "--lang", "cc", plugin, "-o", tmp_path)
    assert "namespace old" not in header.read_text()

    header.write_text("// My own work.\n")
    result = opforge("gen", "--lang", "cc", plugin, "-o", tmp_path, status=1)
    assert "will not be overwritten" in result.stderr
    assert header.read_text() == "// My own work.\n"
