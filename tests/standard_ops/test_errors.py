"""Bad arguments give an error that says what is wrong, both in a call and in a graph."""

import numpy as np
import opforge
import pytest
from opforge import ops

from .calls import assert_refused
from .cases.table import INTEGERS, SIGNED

X = np.ones((2, 3), np.float32)
# A tensor with no elements may have sizes that no other could.
VAST = np.ones((2**40, 0), np.int8)
MOST = 2**63 - 1


def i64(*numbers):
    return np.array(numbers, np.int64)


@pytest.mark.parametrize("divide", [ops.div, ops.real_div])
def test_integer_division_by_zero_is_an_error_on_any_thread(divide):
    for dtype in INTEGERS:
        divisors = np.ones(100_000, dtype)
        divisors[-1] = 0
        assert_refused("integer division by zero", divide, dtype(1), divisors)
    for dtype in SIGNED:
        assert_refused("overflows", divide, dtype(np.iinfo(dtype).min), dtype(-1))
    assert divide(np.int32([]), np.int32(0)).shape == (0,)


@pytest.mark.parametrize("axis", [2, -3, MOST, -MOST - 1])
def test_an_axis_out_of_range_is_an_error_with_the_range(axis):
    message = rf"axis {axis}, which is not in \[-2, 2\)"
    for function in [ops.sum, ops.mean, ops.max, ops.arg_max]:
        assert_refused(message, function, X, np.int64(axis))
    assert_refused(message, ops.expand_dims, X[0], np.int64(axis))
    assert_refused(message, ops.squeeze, X, squeeze_dims=[axis])
    assert_refused(message, ops.transpose, X, i64(0, axis))
    assert_refused(message, ops.concat_v2, [X, X], np.int64(axis))
    assert_refused(message, ops.pack, [X[0]], axis=axis)
    assert_refused(message, ops.unpack, X, num=2, axis=axis)
    assert_refused(message, ops.gather_v2, X, 0, np.int64(axis))


@pytest.mark.parametrize("index", [3, -4, MOST, -MOST - 1])
def test_an_index_out_of_range_is_an_error_with_its_place(index):
    message, given = rf"element 1 of \w+ is {index}, which is not in \[0, 3\)", i64(0, index)
    assert_refused(message, ops.gather_v2, X, given, 1)
    assert_refused(message, ops.sparse_softmax_cross_entropy_with_logits, X, given)
    if index > 0:
        assert_refused(message, ops.unsorted_segment_sum, X, given, 3)
    assert_refused(f"begin is {index} and size is 1 for axis 1", ops.slice, X, given, i64(1, 1))
    bounds = [given, given, i64(1, 1)]
    assert_refused(f"index {index} is out of", ops.strided_slice, X, *bounds, shrink_axis_mask=3)
    assert_refused(f"but holds {index}", ops.invert_permutation, given)


def test_the_largest_bounds_and_strides_are_clamped():
    x = np.arange(5.0)
    for bounds in [(-MOST - 1, MOST, MOST), (MOST, -MOST - 1, -MOST - 1), (MOST, -MOST - 1, -1)]:
        assert ops.strided_slice(x, *i64(*bounds)[:, None]).tolist() == x.tolist()[slice(*bounds)]


@pytest.mark.parametrize(
    ("message", "node_message", "function", "inputs"),
    [
        (r"\[2,3\] and \[2\] do not broadcast", "3 and 2|2 and 3", ops.add_v2, [X, X[:, 0]]),
        (r"\[2,3\] and \[2\] do not broadcast", "3 and 2|2 and 3", ops.equal, [X, X[:, 0]]),
        ("do not broadcast", "3 and 2|2 and 3", ops.select_v2, [[True, False], X, X]),
        (r"\[2\] and \[3\] do not broadcast", None, ops.broadcast_gradient_args, [[2], [3]]),
        (r"\[2,3\] does not broadcast to \[3\]", None, ops.broadcast_to, [X, [3]]),
        (r"\[3,2\]", None, ops.add_n, [[X, X.T]]),
        (r"\[3,2\]", None, ops.pack, [[X, X.T]]),
        (r"\[3,2\]", None, ops.relu_grad, [X, X.T]),
        ("names axis 1 twice", None, ops.sum, [X, [1, -1]]),
        ("must have rank 1", "rank", ops.sum, [X, [[0]]]),
        ("is empty, so it has no largest element", None, ops.arg_max, [X[:0], 0]),
        ("must be a scalar", None, ops.arg_max, [X, [0, 1]]),
        ("6 elements.*cannot take the shape", None, ops.reshape, [X, [4]]),
        ("6 elements.*cannot take the shape", None, ops.reshape, [X, [4, -1]]),
        ("6 elements.*cannot take the shape", None, ops.reshape, [X, [0, -1]]),
        ("other than one -1", None, ops.reshape, [X, [-1, -1]]),
        (r"\[-2,-3\]", "-2", ops.reshape, [X, [-2, -3]]),
        ("holds 0 twice", None, ops.transpose, [X, [0, 0]]),
        ("one value for each of 2 dimensions, but has 1", "rank", ops.transpose, [X, [0]]),
        (r"shape 0 is \[2,3\] and shape 1 is \[3,2\]", "3 and 2", ops.concat_v2, [[X, X.T], 0]),
        (r"shape 1 is \[3\]", "rank", ops.concat_v2, [[X, X[0]], 0]),
        (r"shape 1 is \[3,2\]", None, ops.concat_offset, [0, [[2, 3], [3, 2]]]),
        ("size is 4 for axis 1.*its 3 elements", None, ops.slice, [X, [0, 0], [1, 4]]),
        ("size is -2", "-2", ops.slice, [X, [0, 0], [1, -2]]),
        (r"strides\[0\] must not be 0", None, ops.strided_slice, [X, [0], [1], [0]]),
        ("entries for 3 axes", None, ops.strided_slice, [X, [0] * 3, [1] * 3, [1] * 3]),
        (r"slice's shape, \[1\]", None, ops.strided_slice_grad, [[3], [0], [1], [1], X]),
        ("must not be negative", None, ops.pad, [X, [[0, 0], [-1, 0]]]),
        (r"must have shape \[2,2\]", "rank", ops.pad, [X, [[0, 0]]]),
        (r"not in \[0, 0\)", None, ops.gather_v2, [X[:0], 0, 0]),
        ("must start with that of segment_ids", "2 and 1", ops.unsorted_segment_sum, [X, [0], 1]),
        ("must not be negative", "-1", ops.unsorted_segment_sum, [X, [0, 0], -1]),
        ("negative size", None, ops.fill, [[2, -1], 0.0]),
        ("steps of 0 do not lead from 0 to 5", None, ops.range, [0, 5, 0]),
        ("steps of -1 do not lead from 0 to 5", None, ops.range, [0, 5, -1]),
        ("cannot be counted", None, ops.range, [0.0, np.nan, 1.0]),
        (r"logits has shape \[\]", None, ops.softmax, [1.0]),
        ("must have rank 2", "rank", ops.softmax_cross_entropy_with_logits, [X[0], X[0]]),
        ("but batch is 2", None, ops.sparse_softmax_cross_entropy_with_logits, [X, [0]]),
        (r"are 3 in a \[2,3\] and 2 in b \[2,3\]", "3 and 2", ops.mat_mul, [X, X]),
        (r"must be matrices.*\[2,3\] and \[3\]", "rank 2", ops.mat_mul, [X, X[0]]),
        (r"must have shape \[3\]", "3 and 2", ops.bias_add, [X, X[:, 0]]),
        (r"has shape \[2,3\]", "rank 1", ops.bias_add, [X, X]),
        ("value must have at least 2 dimensions, but has 1", None, ops.bias_add, [X[0], X[0]]),
        ("out_backprop must have at least 2 dimensions", None, ops.bias_add_grad, [X[0]]),
    ],
)
def test_arguments_that_do_not_fit_are_refused(message, node_message, function, inputs):
    assert_refused(message, function, *inputs, node_message=node_message)


def test_attrs_that_do_not_fit_are_refused():
    assert_refused("axis 0, whose size is 2 and not 1", ops.squeeze, X, squeeze_dims=[0])
    assert_refused("'num' is 3, but axis 0 has size 2", ops.unpack, X, num=3)
    assert_refused("batch_dims is 1", ops.gather_v2, X, [0, 0], 0, batch_dims=1)
    assert_refused("first 1 sizes", ops.gather_v2, X, [0], 1, batch_dims=1)
    assert_refused("only one bit", ops.strided_slice, X, *np.ones((3, 2), int), ellipsis_mask=3)
    assert_refused("too many to index", ops.arg_max, np.ones(2**15 + 1), 0, output_type=np.int16)


@pytest.mark.parametrize(
    ("function", "inputs"),
    [
        (ops.fill, [i64(2**40, 2**40), 0.0]),
        (ops.fill, [i64(2**62), 0.0]),
        (ops.broadcast_to, [0.0, i64(2**40, 2**40)]),
        (ops.reshape, [X, i64(2**32, 2**32, -1)]),
        (ops.add_v2, [VAST[:, None], VAST[None]]),
        (ops.mat_mul, [np.float32(VAST), np.float32(VAST.T)]),
        (ops.pad, [X, i64([0, 0], [MOST, 1])]),
        (ops.pad, [X, i64([0, 2**40], [2**40, 0])]),
        (ops.concat_v2, [[np.ones((2**62, 0), np.int8)] * 2, 0]),
        (ops.range, [np.int64(0), np.int64(MOST), np.int64(1)]),
        (ops.unsorted_segment_sum, [X, [0, 0], np.int64(MOST)]),
        (ops.strided_slice_grad, [i64(2**62), i64(0), i64(3), i64(1), X[0]]),
        (lambda shape: ops.random_uniform(shape, dtype=np.float32), [i64(2**40, 2**40)]),
    ],
)
def test_a_size_that_overflows_is_an_error(function, inputs):
    assert_refused("too large|overflow", function, *inputs)


def test_a_result_that_does_not_fit_its_type_or_any_shape_is_an_error():
    assert_refused("1099511627776 does not fit in int32", ops.shape, VAST)
    assert_refused("255|254", ops.fill, [1] * 255, 0.0)
    with pytest.raises(opforge.errors.ResourceExhaustedError):
        ops.fill(i64(2**58), 0.0)


def test_a_vast_empty_tensor_takes_no_time():
    floats = np.float32(VAST)
    assert ops.shape(VAST, out_type=np.int64).tolist() == [2**40, 0]
    assert ops.transpose(VAST, [1, 0]).shape == (0, 2**40)
    assert ops.sum(VAST, 0).shape == ops.arg_max(VAST, 0).shape == (0,)
    assert ops.gather_v2(VAST, np.int32([]), 1).shape == VAST.shape
    assert ops.concat_v2([VAST, VAST], 0).shape == (2**41, 0)
    assert ops.softmax(floats).shape == ops.bias_add(floats, floats[0]).shape == VAST.shape


IMAGES = np.ones((1, 2, 2, 3), np.float32)
BOTH_MODES = {"align_corners": True, "half_pixel_centers": True}


@pytest.mark.parametrize(
    ("message", "function", "inputs", "attrs"),
    [
        ("division by zero", ops.floor_mod, (1, 0), {}),
        ("overflows", ops.floor_div, (np.int32(-(2**31)), -1), {}),
        ("is 2, which does not divide the axis's size, 3", ops.split, (1, X), {"num_split": 2}),
        (r"add up to 3.*but is \[1,1\]", ops.split_v, (X, [1, 1], 1), {"num_split": 2}),
        ("must not be negative, but holds -1", ops.tile, (X, [1, -1]), {}),
        ("REFLECT needs it to be less than", ops.mirror_pad, (X, [[2, 0], [0, 0]], "REFLECT"), {}),
        ("size 3 with its paddings", ops.space_to_batch_nd, (X, [2], [[0, 0]]), {}),
        ("the batch has size 2", ops.batch_to_space_nd, (X, [3], [[0, 0]]), {}),
        ("at most the matrix's sizes, 2 and 3", ops.matrix_band_part, (X, 3, 0), {}),
        (r"must have shape \[3,\?\]", ops.ensure_shape, (X, [3, None]), {}),
        ("as in 'ij,jk->ik', but is 'ij,jk'", ops.einsum, ([X, X], "ij,jk"), {}),
        ("needs its dimension 0 to be 3", ops.einsum, ([X, X], "ij,jk->ik"), {}),
        ("the label k, which no input has", ops.einsum, ([X], "ij->k"), {}),
        ("must be positive", ops.resize_bilinear, (IMAGES, [0, 2]), {}),
        ("cannot both be true", ops.resize_nearest_neighbor, (IMAGES, [2, 2]), BOTH_MODES),
        ("has 3 channels", ops.depthwise_conv2d_native, (IMAGES, IMAGES, [1] * 4, "SAME"), {}),
    ],
)
def test_an_op_for_models_says_what_is_wrong(message, function, inputs, attrs):
    assert_refused(message, function, *inputs, **attrs)
