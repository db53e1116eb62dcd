"""Sources that were written for TensorFlow behave as they did there."""

from pathlib import Path

import numpy as np
import opforge
import pytest

WAYS = ["shard", "pool", "own pool", "schedule", "eigen"]


def test_the_value_types_and_utilities_give_what_tensorflows_do(lib):
    expected = Path(__file__).with_name("probe.txt").read_text()
    assert lib.probe().decode().splitlines() == expected.splitlines()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int64])
def test_an_eigen_expression_runs_on_the_device_for_each_type(lib, dtype):
    x = np.random.default_rng(0).integers(0, 3, (700, 300)).astype(dtype)
    np.testing.assert_array_equal(lib.row_sums(x), x.sum(axis=1))


def test_eigen_reads_an_array_that_is_not_aligned_for_vectors(lib):
    memory = np.arange(1 + 8 * 64, dtype=np.float32)
    for x in (memory[1:].reshape(8, 64), memory[:-1].reshape(8, 64)):
        np.testing.assert_array_equal(lib.row_sums(x), x.sum(axis=1))


@pytest.mark.parametrize("how", WAYS)
def test_each_way_to_threads_covers_all_the_work(lib, how):
    x = np.arange(5000, dtype=np.int32)
    np.testing.assert_array_equal(lib.square_on_threads(x, how=how), x * x)


@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("index", [0, 4321])
def test_a_check_that_fails_on_any_thread_fails_the_call(lib, how, index):
    x = np.ones(5000, np.int32)
    x[index] = -7
    with pytest.raises(opforge.Error, match=rf"x\(i\) >= 0 \(-7 vs. 0\) at {index}"):
        lib.square_on_threads(x, how=how)
    assert lib.square_on_threads([3, 4], how=how).tolist() == [9, 16]


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ("check", r'modern_ops.cc:\d+: Check failed: how_ != "check" with a reason'),
        ("constructor", r"\(constructor vs. constructor\)"),
        ("dcheck", r"\(1 vs. 1\)"),
        ("fatal", "the end"),
        ("status", "NOT_FOUND: it is gone"),
        ("input", "input 5 was asked for, but there is only 1"),
        ("type", "float elements were asked for"),
        ("rank", "needs a tensor of rank 2"),
        ("eigen", "an assertion of Eigen's failed"),
        ("throw", "boom"),
    ],
)
def test_what_would_end_tensorflows_process_fails_one_call(lib, how, message):
    with pytest.raises(opforge.Error, match=f"Fail.*{message}"):
        lib.fail([1, 2], how=how)
    assert lib.fail([1, 2], how="").tolist() == [1, 2]


def test_log_writes_to_stderr_and_vlog_does_not(lib, capfd, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL", raising=False)
    lib.fail([1, 2], how="log")
    (line,) = capfd.readouterr().err.splitlines()
    assert line.startswith("W modern_ops.cc:")
    assert line.endswith(": only 2 elements")


def test_attrs_and_lists_arrive_in_tensorflows_types(lib):
    copies, text = lib.show([np.int8(1), np.array([b"s"])], shape=[None, 2], padding="SAME")
    assert [copy.tolist() for copy in copies] == [1, [b"s"]]
    assert text == b"int8, string 2 a+b [?,2] 1"


def test_shape_functions_run_in_a_graph(lib):
    with opforge.Graph():
        assert lib.row_sums(opforge.placeholder(np.float32, [4, None])).shape == (4,)
        vector = opforge.placeholder(np.float32, [9])
        assert lib.windows(vector, padding="SAME").shape == (5, None)
        assert lib.windows(vector, padding="VALID").shape == (4, None)
        with pytest.raises(opforge.Error, match=r"at least rank 2 but is rank 1\s+for x"):
            lib.row_sums(vector)


def test_a_resource_lasts_as_long_as_its_session(lib):
    with opforge.Graph() as graph:
        total = lib.add_to_total(lib.total_handle_op(), 5)
    for _ in range(2):
        with opforge.Session(graph) as session:
            assert [session.run(total) for _ in range(3)] == [5, 10, 15]


def test_writing_through_a_copy_of_an_input_leaves_the_callers_array_alone(lib):
    x = np.array([1, 2], np.float32)
    y, lengths = lib.old(x, ["a", "bcd"])
    assert (x.tolist(), y.tolist(), lengths.tolist()) == ([1, 2], [2, 3], [1, 3])


def test_the_first_element_of_an_empty_tensor_has_an_address(lib):
    assert lib.old(np.zeros(0, np.float32), ["a"]).y.shape == (0,)


def test_a_shape_function_may_ask_for_an_input_that_it_lacks_and_does_not_use(lib):
    with opforge.Graph():
        assert lib.old(opforge.placeholder(np.float32, [2]), ["a"]).y.shape == (2,)


def test_a_shape_function_that_uses_an_input_that_it_lacks_fails(lib):
    with opforge.Graph(), pytest.raises(opforge.Error, match="input 1 was asked for"):
        lib.second_shape(1.0)


def test_a_dropped_status_in_a_shape_function_is_an_error(lib):
    with opforge.Graph(), pytest.raises(opforge.Error, match="was a Status dropped"):
        lib.old(opforge.placeholder(np.float32, [2, 2]), ["a"])


def test_a_native_op_shares_the_plugin(lib):
    assert lib.shout("hi") == b"hi!"
