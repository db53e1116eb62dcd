"""Sources and build lines from TensorFlow's first years."""

from pathlib import Path

import pytest
from opforge import sysconfig

SOURCE = Path(__file__).with_name("op_of_2017.cc")
INCLUDE = ["-I", sysconfig.get_include()]
LINK = ["-l", "tensorflow_framework", "-L", sysconfig.get_lib()]


@pytest.mark.parametrize("standard", ["c++11", "gnu++14"])
def test_an_old_build_line_works_through_the_command(build_plugin, call, standard):
    plugin = build_plugin(SOURCE, f"-std={standard}", "-shared", *INCLUDE, *LINK, "-fPIC", "-O0")
    assert call(plugin, "Sevens", count=2) == {"y": [7, 7]}


def test_an_old_build_line_works_by_hand_with_the_compile_flags(run, call, tmp_path):
    line = ["g++", "-std=c++11", "-shared", SOURCE, "-o", tmp_path / "op.so", *INCLUDE, *LINK]
    run(*line, "-fPIC", *sysconfig.get_compile_flags())
    assert call(tmp_path / "op.so", "Sevens", count=1) == {"y": [7]}
    errors = [text for text in run(*line, status=1).stderr.splitlines() if "error" in text]
    assert len(errors) == 1
    assert "17" in errors[0]


def test_min_max_and_sparse_tensors_are_there(build_plugin, call):
    plugin = build_plugin(SOURCE, "-DWITH_SPARSE", "-O0")
    indices = [[2, 3], [0, 1], [2, 0], [0, 0]]
    assert call(plugin, "RowSums", indices=indices, values=[8, 1, 9, 2]) == {"sums": [3, 0, 10]}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_shape_function_that_reads_an_unknown_input_is_an_error(python, build_plugin, level):
    script = """
        import sys, opforge
        lib = opforge.load_op_library(sys.argv[1])
        with opforge.Graph():
            count = opforge.placeholder("int32", [])
            print(lib.sevens(3).shape, lib.careful_sevens(3).shape, lib.careful_sevens(count).shape)
            lib.sevens(count)"""
    result = python(script, build_plugin(SOURCE, level), status=1)
    assert result.stdout == "(3,) (3,) (None,)\n"
    assert "Sevens" in result.stderr
    assert "count" in result.stderr.splitlines()[-1]
