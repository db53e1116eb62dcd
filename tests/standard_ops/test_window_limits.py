"""Convolutions and poolings on empty, huge, partly known and wrong shapes."""

import numpy as np
import opforge
import pytest
from opforge import ops

from .calls import assert_refused

MOST = 2**31 - 1
IMAGES, FILTER, OUTPUT = np.ones((2, 5, 5, 4)), np.ones((3, 3, 4, 6)), np.ones((2, 3, 3, 6))
CONV = {"strides": [1, 1, 1, 1], "padding": "VALID"}
POOL = {**CONV, "ksize": [1, 3, 3, 1]}
POOLED = np.ones((2, 3, 3, 4))


@pytest.mark.parametrize(
    ("images", "taps", "output"),
    [
        ((0, 4, 4, 2), (3, 3, 2, 5), (0, 4, 4, 5)),
        ((2, 0, 4, 2), (3, 3, 2, 5), (2, 0, 4, 5)),
        ((2, 4, 4, 0), (3, 3, 0, 5), (2, 4, 4, 5)),
        ((2, 4, 4, 2), (3, 3, 2, 0), (2, 4, 4, 0)),
    ],
)
def test_empty_tensors_give_empty_results_or_zeros(images, taps, output):
    x, w, dy = np.ones(images), np.ones(taps), np.ones(output)
    conv, pool = {**CONV, "padding": "SAME"}, {**POOL, "padding": "SAME"}
    results = [
        (ops.conv2d(x, w, **conv), output),
        (ops.conv2d_backprop_input(np.int32(images), w, dy, **conv), images),
        (ops.conv2d_backprop_filter(x, np.int32(taps), dy, **conv), taps),
    ]
    if x.size == 0:
        results += [
            (ops.max_pool(x, **pool), images),
            (ops.max_pool_grad(x, x, x, **pool), images),
            (ops.max_pool_grad_grad(x, x, x, **pool), images),
            (ops.avg_pool(x, **pool), images),
            (ops.avg_pool_grad(np.int32(images), x, **pool), images),
        ]
    for result, shape in results:
        np.testing.assert_array_equal(result, np.zeros(shape), strict=True)


def test_the_largest_windows_and_strides_work():
    x = np.arange(12.0).reshape(1, 3, 4, 1)
    attrs = {"ksize": [1, MOST, MOST, 1], "strides": [1, MOST, 2, 1], "padding": "SAME"}
    y = ops.max_pool(x, **attrs)
    assert y.ravel().tolist() == [11, 11]
    assert ops.max_pool_grad(x, y, y, **attrs).ravel().tolist() == [0] * 11 + [22]
    assert ops.avg_pool(x, **attrs).ravel().tolist() == [5.5, 5.5]
    np.testing.assert_allclose(ops.avg_pool_grad(np.int32(x.shape), y, **attrs), 22 / 12)
    most = [1, MOST, MOST, 1]
    y = ops.conv2d(x + 1, np.full((1, 1, 1, 1), 3.0), strides=most, dilations=most, padding="SAME")
    assert y.ravel().tolist() == [3]


def test_sizes_too_large_to_exist_are_errors():
    padded = {**CONV, "padding": "EXPLICIT", "explicit_paddings": [0, 0, *[MOST] * 4, 0, 0]}
    with pytest.raises(opforge.Error, match="too large"):
        ops.conv2d(IMAGES, FILTER, **padded)
    with pytest.raises(opforge.Error, match="too large"):
        ops.conv2d(IMAGES, FILTER, **{**CONV, "padding": "SAME"}, dilations=[1, MOST, MOST, 1])
    with pytest.raises(opforge.Error, match=r"orig_input_shape.*too large"):
        ops.avg_pool_grad([MOST] * 4, POOLED, **POOL)


def test_a_transposed_convolution_may_be_given_only_the_height_and_width():
    short = ops.conv2d_backprop_input(np.int32([5, 5]), FILTER, OUTPUT, **CONV)
    full = ops.conv2d_backprop_input(np.int32(IMAGES.shape), FILTER, OUTPUT, **CONV)
    np.testing.assert_array_equal(short, full, strict=True)


def test_what_is_known_of_a_shape_is_inferred():
    with opforge.Graph():
        images = opforge.placeholder(np.float64, [None, 9, None, 4])
        anything, sizes = opforge.placeholder(np.float64), opforge.placeholder(np.int32)
        same = {"strides": [1, 2, 2, 1], "padding": "SAME"}
        assert ops.conv2d(images, FILTER, **CONV).shape == (None, 7, None, 6)
        assert ops.conv2d(images, anything, **same).shape == (None, 5, None, None)
        assert ops.conv2d(anything, FILTER, **CONV).shape == (None, None, None, 6)
        assert ops.conv2d_backprop_input(sizes, FILTER, anything, **CONV).shape == (None,) * 4
        assert ops.conv2d_backprop_filter(images, sizes, anything, **CONV).shape == (None,) * 4
        assert ops.bias_add(opforge.placeholder(np.float32, [None] * 2), [1.0]).shape == (None, 1)
        assert ops.avg_pool(images, **POOL).shape == (None, 7, None, 4)
        assert ops.avg_pool_grad(sizes, anything, **POOL).shape == (None,) * 4
        assert ops.max_pool_grad(images, anything, anything, **POOL).shape == images.shape


@pytest.mark.parametrize(
    ("attrs", "message"),
    [
        ({"strides": [1, 1, 1, 1, 1]}, r"strides must be \[1, height, width, 1\].*\[1,1,1,1,1\]"),
        ({"strides": [1, 0, 1, 1]}, "values from 1 to 2147483647"),
        ({"strides": [1, 2**31, 1, 1]}, "values from 1 to 2147483647"),
        ({"strides": [2, 1, 1, 1]}, "must be 1 for the batch and the channels"),
        ({"data_format": "NCHW"}, "only 'NHWC' is supported"),
        ({"explicit_paddings": [0] * 8}, "must be empty unless padding is 'EXPLICIT'"),
        ({"padding": "EXPLICIT"}, r"must be \[0, 0, top, bottom, left, right, 0, 0\]"),
        ({"padding": "EXPLICIT", "explicit_paddings": [1] * 8}, r"but is \[1,1,1,1,1,1,1,1\]"),
        ({"padding": "EXPLICIT", "explicit_paddings": [0, 0, -1, 0, 0, 0, 0, 0]}, "from 0 to"),
    ],
)
def test_bad_attrs_are_refused(attrs, message):
    assert_refused(message, ops.conv2d, IMAGES, FILTER, **{**CONV, **attrs})
    assert_refused(message, ops.max_pool, IMAGES, **{**POOL, **attrs})


def test_a_pooling_window_may_not_lie_wholly_in_the_padding():
    attrs = {**POOL, "padding": "EXPLICIT", "explicit_paddings": [0, 0, 0, 0, 0, 3, 0, 0]}
    assert_refused("must be less than the window's size, 3", ops.max_pool, IMAGES, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message"),
    [
        ("conv2d", [IMAGES[0], FILTER], r"input must be of the form \[batch, .* shape \[5,5,4\]"),
        ("conv2d", [IMAGES, FILTER[0]], r"filter must be of the form \[height, "),
        ("conv2d", [IMAGES, FILTER[:0]], "the filter's height must be from 1 to"),
        ("conv2d", [IMAGES, FILTER[:, :, :3]], r"has 4 channels, but filter \[3,3,3,6\] takes 3"),
        ("conv2d", [IMAGES, FILTER[:, :, :0]], "takes 0"),
        ("conv2d", [IMAGES, FILTER[:, :, :1]], "4 groups .* 6 output channels"),
        ("conv2d", [IMAGES[:, :, :2], FILTER], "width is 3, which is more than the input's, 2"),
        (
            "conv2d_backprop_input",
            [np.int32([2, 6, 5, 4]), FILTER, OUTPUT],
            r"out_backprop must have the shape .* \[2,4,3,6\], but has shape \[2,3,3,6\]",
        ),
        ("conv2d_backprop_input", [np.int32([2, 5, 5]), FILTER, OUTPUT], "must be of the form"),
        ("conv2d_backprop_filter", [IMAGES, np.int32([3, 3, 4, 7]), OUTPUT], r"\[2,3,3,7\]"),
        ("max_pool", [IMAGES[:, :2]], "height is 3, which is more than the input's, 2"),
        ("max_pool_grad", [IMAGES, IMAGES, POOLED], "orig_output must have the shape"),
        ("max_pool_grad", [IMAGES, POOLED, IMAGES], "grad must have the shape .* output"),
        ("max_pool_grad_grad", [IMAGES, POOLED, POOLED], "grad must have the shape .* input"),
        ("avg_pool", [IMAGES[0]], "value must be of the form"),
        ("avg_pool_grad", [np.int32(IMAGES.shape), OUTPUT], "grad must have the shape"),
    ],
)
def test_shapes_that_do_not_fit_are_refused(op, inputs, message):
    assert_refused(message, getattr(ops, op), *inputs, **(POOL if "pool" in op else CONV))


@pytest.mark.parametrize(
    ("sizes", "message"), [([-1, 5, 5, 4], "negative size"), ([[2, 5, 5, 4]], "must have rank 1")]
)
def test_sizes_that_spell_no_shape_are_refused(sizes, message):
    with pytest.raises(opforge.Error, match=f"input_sizes.*{message}"):
        ops.conv2d_backprop_input(sizes, FILTER, OUTPUT, **CONV)
