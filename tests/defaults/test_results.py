"""A result depends on the op's inputs and state, and on nothing else."""

import json

import numpy as np
import opforge
import pytest
from opforge import errors, ops

TINY = np.float32(1e-40)


def test_every_thread_computes_in_its_callers_floating_point_mode(python, run, plugin, tmp_path):
    (tmp_path / "mode.c").write_text(
        "#include <xmmintrin.h>\n"
        "void flush(int on) { _mm_setcsr((_mm_getcsr() & ~0x8040) | (on ? 0x8040 : 0)); }"
    )
    run("gcc", "-shared", "-fPIC", "mode.c", "-o", "mode.so", cwd=tmp_path)
    script = """
        import ctypes, sys, numpy as np, opforge
        lib, flush = opforge.load_op_library(sys.argv[1]), ctypes.CDLL("./mode.so").flush
        x = np.full(64, 1e-40, np.float32)
        for is_on in 1, 0, 1, 0:
            flush(is_on)
            y = lib.halve_in_parallel(x)
            print(np.count_nonzero(y.view(np.int32)))"""
    assert python(script, plugin, env={"OPFORGE_NUM_THREADS": 4}).stdout.split() == ["0", "64"] * 2


def test_a_plugin_built_with_fast_math_leaves_the_processs_mode_alone(
    python, build_plugin, scale_source
):
    script = """
        import sys, numpy as np, opforge
        x = np.float32([1e-40])
        opforge.load_op_library(sys.argv[1])
        print((x * 2).view(np.int32)[0])"""
    plugin = build_plugin(scale_source, "-DK=2", "-ffast-math")
    assert int(python(script, plugin).stdout) == (TINY * 2).view(np.int32)


@pytest.mark.parametrize("size", [4, 1000, 1 << 20])
def test_an_output_starts_as_zeros(lib, size):
    x = np.ones(size, np.float32)
    with opforge.Graph(), opforge.Session() as session:
        fed = opforge.placeholder(np.float32, [None])
        node = ops.neg(lib.add_to_evens(ops.neg(ops.neg(ops.neg(fed)))))
        for _ in range(3):
            np.testing.assert_array_equal(session.run(node, {fed: x}), np.arange(1, size + 1) % 2)
    for _ in range(3):
        lib.times(x, 7.0)
        np.testing.assert_array_equal(lib.add_to_evens(x), np.arange(1, size + 1) % 2)


def test_a_stateful_kernel_may_keep_the_input_of_a_call(lib):
    x, seen = np.zeros(1, np.float32), []
    for x[0] in 1, 2, 3:
        seen += lib.delay(x).tolist()
    assert seen == [1, 1, 2]


@pytest.mark.parametrize("through", [lambda x: x, ops.identity, lambda x: ops.reshape(x, [1])])
def test_a_stateful_kernel_may_keep_a_feed(lib, through):
    x, seen = np.zeros(1, np.float32), []
    with opforge.Graph(), opforge.Session() as session:
        fed = opforge.placeholder(np.float32, [1])
        delayed = lib.delay(through(fed))
        for x[0] in 1, 2, 3:
            seen += session.run(delayed, {fed: x}).tolist()
    assert seen == [1, 1, 2]


@pytest.mark.parametrize("op", ["random_uniform", "random_standard_normal", "truncated_normal"])
def test_forked_children_draw_their_own_unseeded_numbers(python, op):
    script = f"""
        import os, numpy as np
        from opforge import ops
        def draw():
            print(ops.{op}([4], dtype=np.float64).tolist(), flush=True)
        draw()
        for _ in range(3):
            if os.fork() == 0:
                draw()
                os._exit(0)
            os.wait()
        draw()"""
    assert len(set(python(script).stdout.splitlines())) == 5


def test_loading_a_file_with_other_flags_does_not_change_the_first_library(scale_source):
    def load(factor, **options):
        return opforge.load([scale_source], flags=[f"-DK={factor}"], **{"prefix": "k", **options})

    first = load(2)
    with pytest.raises(errors.LoadError, match=r"(?s)-DK=2.*name=.*prefix="):
        load(3)
    beside = load(3, prefix="other_k")
    assert (first.scale(1.0), beside.scale(1.0)) == (2, 3)
    assert load(2) is first
    with pytest.raises(errors.LoadError, match="name="):
        opforge.load([scale_source], compiler="g++ -DK=4", prefix="k")
    assert load(2, name="scale") is load(3, name="scale") is first
    assert first.scale(1.0) == 3
    with pytest.raises(errors.LoadError, match='name="scale"'):
        load(2)
    first.unload()
    beside.unload()


def test_the_command_reads_values_as_the_types_that_an_attr_defaults_to(command, plugin):
    printed = command("call", "--plugin", plugin, "AsTypes", "xs=[16777217.0]").stdout
    assert json.loads(printed) == {"ys": [16777217.0]}


@pytest.fixture
def scale(build_plugin, scale_source):
    library = opforge.load_op_library(build_plugin(scale_source, "-DK=2"), prefix="stale")
    yield library
    library.unload()


def test_a_graphs_gradient_is_refused_once_the_op_has_another(scale, build_plugin, scale_source):
    with opforge.Graph() as graph:
        x = ops.const(value=np.float32(1), dtype=np.float32)
        y = scale.scale(x)
        (slope,) = opforge.gradients(y, x)
    older = opforge.Session(graph)
    scale.reload(build_plugin(scale_source, "-DK=4", "-DSLOPE=2"))
    assert opforge.Session(graph).run([y, slope]) == [4, 2]
    scale.reload(build_plugin(scale_source, "-DK=3"))
    assert older.run([y, slope]) == [2, 2]
    assert opforge.Session(graph).run(y) == 3
    with pytest.raises(errors.FailedPreconditionError, match="gradient"):
        opforge.Session(graph).run([y, slope])
