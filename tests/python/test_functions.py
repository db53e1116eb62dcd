"""An op as a Python function: its parameters, results, errors, and the GIL."""

import ctypes
import inspect
import os
import pickle
import pydoc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import opforge
import pytest
from opforge import errors


def test_the_signature_has_inputs_then_attrs_and_none_that_is_inferred(awkward):
    signature = inspect.signature(awkward.demo_split_rows)
    assert str(signature) == "(rows, count, mode='even', name=None)"


def test_a_signatures_defaults_can_be_passed_back(features):
    bound = inspect.signature(features.show_attrs).bind()
    bound.apply_defaults()
    assert features.show_attrs(**bound.arguments) == features.show_attrs()


def test_help_shows_the_signature_and_the_ops_doc(my_op):
    text = pydoc.render_doc(my_op.my, renderer=pydoc.plaintext)
    assert "my(msg, a, name=None)" in text
    assert "Prints a message and doubles a tensor." in text
    assert "a (int32): The integers to double." in text


def test_attrs_of_every_kind_reach_the_kernel(features):
    assert features.show_attrs() == b"7 0.5 1 x half [?] text 1+2 2 "
    shown = features.show_attrs(
        i=np.int8(-1),
        f=2,
        b=False,
        s=b"y",
        t=np.float64,
        shape=(2, None),
        value="é",
        ints=np.arange(3),
        bools=[],
        strings=["a", b"b"],
    )
    assert shown.decode() == "-1 2 0 y double [2,?] é 0+1+2 0 a+b"


def test_a_list_that_changes_between_calls_is_read_again(features):
    ints = [1]
    assert b" 1 " in features.show_attrs(ints=ints)
    ints.append(5)
    assert b" 1+5 " in features.show_attrs(ints=ints)


def test_more_attr_values_than_kernels_are_kept_all_work(features):
    for i in [*range(600), 0]:
        assert features.show_attrs(i=i).split()[0] == b"%d" % i


@pytest.mark.parametrize(
    ("attrs", "error", "message"),
    [
        ({"i": "7"}, TypeError, "attr 'i': expected an int, but got the str '7'"),
        ({"i": 1.0}, TypeError, "expected an int"),
        ({"i": True}, TypeError, "expected an int"),
        ({"i": 2**63}, OverflowError, "does not fit in int64"),
        ({"f": 1e39}, OverflowError, "does not fit in float32"),
        ({"b": 1}, TypeError, "expected a bool"),
        ({"s": "z"}, ValueError, "attr 's'.*x.*y"),
        ({"t": dict}, TypeError, "expected an element type"),
        ({"shape": [-2]}, ValueError, "at least 0"),
        ({"strings": "ab"}, TypeError, "expected a list"),
        ({"j": 1}, TypeError, "no parameter 'j'. Its parameters are: i, f, b"),
    ],
)
def test_a_bad_attr_is_named(features, attrs, error, message):
    with pytest.raises(error, match=message) as raised:
        features.show_attrs(**attrs)
    assert isinstance(raised.value, opforge.Error)


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ([1], {}, "missing the input 'queries'"),
        ([1, 2], {}, "missing the attr 'k'"),
        ([1, 2, 3], {"k": 3}, "two values for 'k'"),
        ([1, 2, 3], {"T": "float"}, "the inputs decide that attr"),
        ([1, 2, 3, 4, 5], {}, "at most 4 arguments"),
    ],
)
def test_a_call_that_does_not_match_is_a_type_error(nearest, arguments, keywords, message):
    with pytest.raises(TypeError, match=message):
        nearest.nearest_k(*arguments, **keywords)


def test_several_outputs_are_a_named_tuple(nearest):
    result = nearest.nearest_k(k=1, queries=[[[0, 0, 4]]], points=[[[9, 9, 9], [0, 0, 5]]])
    assert result._fields == ("index", "distance")
    assert (result.index.item(), result.distance.item()) == (1, 1)
    assert pickle.loads(pickle.dumps(result)).index.item() == 1


def test_lists_go_in_and_out_with_their_length_and_types_inferred(features, probes):
    for count in 2, 3, 2:
        sums = features.sum_pairs([[1, 2]] * count, ([10, 20],) * count)
        assert [row.tolist() for row in sums] == [[11, 22]] * count
    number, text = probes.echo_mixed([np.uint8(1), "a"])
    assert (number.dtype, text) == (np.uint8, b"a")
    with pytest.raises(TypeError, match="takes a list of tensors"):
        features.sum_pairs(np.zeros((2, 2)), [1, 2])
    with pytest.raises(ValueError, match="N"):
        features.sum_pairs([[1]] * 2, [[1]] * 3)


def test_a_deprecated_op_warns_at_the_call(awkward):
    with opforge.Graph(), pytest.warns(DeprecationWarning, match="Old is deprecated") as caught:
        awkward.old()
    assert caught[0].filename == __file__


def test_an_unknown_op_suggests_a_near_name(nearest):
    for name in "nearest", "NearestK":
        with pytest.raises(AttributeError, match="Did you mean 'nearest_k'"):
            getattr(nearest, name)
    assert [name for name in dir(nearest) if name[0] != "_"] == ["nearest_k", "reload", "unload"]


@pytest.mark.parametrize(
    ("code", "kind", "built_in"),
    [
        (3, errors.InvalidArgumentError, ValueError),
        (4, errors.DeadlineExceededError, TimeoutError),
        (5, errors.NotFoundError, LookupError),
        (8, errors.ResourceExhaustedError, MemoryError),
        (11, errors.OutOfRangeError, IndexError),
        (12, errors.UnimplementedError, NotImplementedError),
        (13, errors.InternalError, RuntimeError),
    ],
)
def test_a_kernels_status_is_an_opforge_error_and_a_built_in(probes, code, kind, built_in):
    with pytest.raises(built_in, match=r"Fail.*as asked") as raised:
        probes.fail(code)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), copy.code, copy.message) == (kind, code, str(raised.value))
    assert isinstance(copy, opforge.Error)


def test_a_kernel_that_throws_leaves_the_process_working(probes):
    with pytest.raises(opforge.Error, match=r"Fail.*boom"):
        probes.fail(0)
    assert probes.echo(1) == 1


def test_an_asynchronous_kernel_is_waited_for(features):
    assert features.later("a", how="in a thread") == b"a!"


def test_a_stateful_kernel_keeps_its_state_when_another_library_loads(
    features, write_version, tmp_path
):
    first = features.kept_count(temp=False)
    opforge.load_op_library(write_version(tmp_path / "v.so", 1), prefix="bystander").unload()
    assert features.kept_count(temp=False) == first + 1


def test_the_gil_is_released_for_real_work(probes):
    holds_gil = ctypes.cast(ctypes.pythonapi.PyGILState_Check, ctypes.c_void_p).value
    large = np.zeros(10_000, np.float32)
    assert not any(probes.invoke(large, holds_gil) for _ in range(100))
    with opforge.Graph():
        fetch = probes.invoke(large, holds_gil)
        session = opforge.Session()
    assert not any(session.run(fetch) for _ in range(100))


def test_two_threads_are_in_one_kernel_at_once(features):
    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(lambda _: features.meets(), range(2)))


def test_the_process_exits_while_a_daemon_thread_is_in_a_call(python, probes):
    script = """
        import sys, threading, time, numpy, opforge
        lib = opforge.load_op_library(sys.argv[1])
        with opforge.Graph():
            fetch, session = lib.echo(numpy.zeros(1000)), opforge.Session()
        def spin(work):
            while True:
                work()
        for work in lambda: lib.echo(numpy.zeros(1000)), lambda: session.run(fetch):
            threading.Thread(target=spin, args=[work], daemon=True).start()
        time.sleep(0.05)
    """
    assert python(script, os.fspath(probes)).stderr == ""


def test_the_standard_ops_are_functions_too():
    assert opforge.ops.mat_mul([[1.0, 2.0]], [[10.0, 100.0]], transpose_b=True) == [[210]]
    assert "mat_mul" in dir(opforge.ops)
    assert not hasattr(opforge.ops, "reload")


def test_shapes_that_change_between_calls_and_threads_are_each_checked(nearest):
    def call(step):
        batch, count = 1 + step % 3, 1 + step // 2 % 5
        points, queries = np.zeros((batch, 9, 3), "f"), np.zeros((batch, count, 3), "f")
        assert nearest.nearest_k(points, queries, 2).index.shape == (batch, count, 2)
        with pytest.raises(errors.InvalidArgumentError, match=f"but B is {batch}"):
            nearest.nearest_k(points, np.zeros((batch + 1, count, 3), "f"), 2)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(call, range(2000)))
