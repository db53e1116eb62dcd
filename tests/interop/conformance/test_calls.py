"""Failures, kernel objects and threads, in every framework."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

X = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        (1, "refused on purpose"),
        (2, "thrown on purpose"),
        (3, "did not set output 'y'"),
        (4, re.escape(r"no word é€😀 \xff \xe2\x82 \xed\xa0\x80 \xe0\x80\x80")),
    ],
)
def test_a_kernels_failure_is_the_frameworks_error_and_harms_nothing(framework, how, message):
    with pytest.raises(framework.error, match=f"Misbehave.*{message}"):
        framework.call("Misbehave", [np.array(how, np.int32)], {})
    assert framework.call("Misbehave", [np.array(7, np.int32)], {})[0] == 7


def test_the_dimensions_in_the_spec_are_checked(framework):
    points, queries = np.zeros((2, 5, 3), np.float32), np.zeros((4, 1, 3), np.float32)
    with pytest.raises(Exception, match="queries: dimension 0 is 4, but B is 2 from points"):
        framework.call("NearestK", [points, queries], {"k": 1})


def test_a_type_that_the_op_does_not_take_is_refused(framework):
    with pytest.raises(Exception, match="int32"):
        framework.call("Cube", [X.astype(np.int32)], {})


def test_an_attr_that_the_op_does_not_take_is_refused(framework):
    with pytest.raises(Exception, match=r"(?s)a_choice.*valid"):
        framework.call("ShowAttrs", [X], {"a_choice": "full"})


@pytest.mark.parametrize(
    ("op", "reason"), [("TakesRef", "is a Ref"), ("GivesResource", "is a resource")]
)
def test_an_op_that_cannot_be_expressed_gives_the_reason(framework, op, reason):
    if framework.name in ("opforge", "graph"):
        pytest.skip("OpForge itself skips no op")
    with pytest.raises(Exception, match=f"{op} cannot run in .*{reason}"):
        framework.call(op, [X], {})


def test_an_op_on_strings_gives_the_reason_where_there_are_none(framework):
    if "string" not in framework.lacks:
        pytest.skip(f"{framework.name} has strings")
    with pytest.raises(NotImplementedError, match=r"Shout cannot run in .*'text' has type string"):
        framework.call("Shout", [np.array([b"hi"], object)], {})


def test_there_is_one_kernel_object_for_each_set_of_attr_values(framework):
    tags = [f"{framework.name} {letter}" for letter in "aabab"]
    counts = [int(framework.call("CountCalls", [X], {"tag": tag})[0]) for tag in tags]
    assert counts == [1, 2, 1, 3, 2]


def test_a_kernel_may_use_threads(framework):
    x = np.arange(5000, dtype=np.int32)
    assert_array_equal(framework.call("SquareInParallel", [x], {})[0], x * x)


def test_many_threads_may_call_at_once(framework):
    def work(seed):
        x = np.arange(seed, seed + 300, dtype=np.int32)
        counts = []
        for _ in range(10):
            assert_array_equal(framework.call("SquareInParallel", [x], {})[0], x * x)
            counts += framework.call("CountCalls", [X], {"tag": f"{framework.name} threads"})
        return counts

    work(0)
    with ThreadPoolExecutor(4) as pool:
        counts = [int(count) for part in pool.map(work, range(8)) for count in part]
    assert sorted(counts) == list(range(11, 91))
