"""Mutable and strided inputs over the memory of NumPy arrays."""

import numpy as np
import opforge
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

ROW = np.float32([1, 2, 3])


@pytest.mark.parametrize(
    "view",
    [lambda a: a[1:4, :3], lambda a: a[:3].T, lambda a: a[::-1, ::2], lambda a: a.reshape(-1, 3)],
    ids=["sliced", "transposed", "reversed", "dense"],
)
def test_a_write_reaches_the_callers_memory_and_only_its_own_elements(lib, view):
    cache = np.arange(30, dtype=np.float32).reshape(5, 6)
    expected = cache.copy()
    view(expected)[2] = ROW
    assert lib.write_row(view(cache), ROW, 2) is None
    assert_array_equal(cache, expected)


def test_a_strided_input_is_not_copied(lib):
    x = np.zeros((3, 4, 5, 6), np.float32).transpose(3, 1, 0, 2)[::-2, 1:]
    assert lib.layout(x).tolist() == [x.ctypes.data, *(stride // 4 for stride in x.strides)]


def test_strides_that_are_not_whole_elements_are_copied(lib):
    records = np.zeros((2, 3, 4), [("tag", "u1"), ("x", "f4")])
    records["x"] = np.arange(24).reshape(2, 3, 4)
    assert_array_equal(lib.gathered(records["x"]), records["x"])


def test_flat_on_an_input_that_is_not_dense_is_an_error(lib):
    x = np.arange(6, dtype=np.float32)
    assert lib.flat_of_strided(x) == 1
    with pytest.raises(opforge.Error, match=r"is not dense: read it with strided\(\)"):
        lib.flat_of_strided(x[::2])


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("cache", "message"),
    [
        (read_only(np.zeros((2, 3), np.float32)), "the array is read-only"),
        ([[0.0] * 3] * 2, "would change only a copy"),
        (np.zeros((2, 3), ">f4"), "byte order"),
        (as_strided(np.zeros(4, np.float32), (2, 3), (4, 4)), "some of its elements share memory"),
        (np.zeros((2, 3)), "float"),
    ],
    ids=["read-only", "list", "swapped", "overlapping", "other type"],
)
def test_what_cannot_change_in_place_is_refused(lib, cache, message):
    with pytest.raises(opforge.Error, match=f"cache.*{message}"):
        lib.write_row(cache, ROW, 0)
    assert not np.any(cache)


def test_an_input_that_shares_memory_with_a_mutable_one_keeps_its_old_values(lib):
    x = np.arange(9, dtype=np.float32).reshape(3, 3)
    expected = x + x.T
    lib.add_into(x, x.T)
    assert_array_equal(x, expected)


def test_overlaps_are_told_exactly(lib):
    random = np.random.default_rng(0)
    places, memory = np.arange(200), np.zeros(200, np.float32)

    def views(shape):
        first, steps = random.integers(80, 120), random.integers(-7, 8, len(shape))
        return [as_strided(a[first:], shape, steps * a.itemsize) for a in (places, memory)]

    def is_refused(call, *arguments):
        try:
            call(*arguments)
        except opforge.errors.InvalidArgumentError:
            return True
        return False

    for _ in range(1000):
        (a_places, a), (b_places, b) = views([size := random.integers(1, 7)]), views([size])
        assert is_refused(lib.swap, a, b) == (len({*a_places, *b_places}) < 2 * size)
        grid_places, grid = views(random.integers(1, 6, 2))
        overlaps = len(np.unique(grid_places)) < grid.size
        assert is_refused(lib.add_into, grid, np.zeros_like(grid)) == overlaps


def test_a_kernel_cannot_ask_to_write_to_another_input(lib):
    with pytest.raises(opforge.Error, match=r'would be lost\. Declare it as "x: mutable'):
        lib.writes_to_constant(np.zeros(2, np.float32))
