"""The frameworks' own arrays as inputs of an op's plain function, with no bridge."""

import jax.numpy as jnp
import numpy as np
import opforge
import pytest
import tensorflow as tf
import torch


@pytest.fixture(scope="module")
def probes(root):
    return opforge.load([root / "tests/python/probe_ops.cc"], prefix="dlpack")


@pytest.mark.parametrize("dtype", ["bool", "int64", "float16", "bfloat16", "float32", "complex64"])
def test_a_pytorch_tensor_is_read_in_place_or_by_its_strides(probes, dtype):
    tensor = torch.arange(6).reshape(2, 3).to(getattr(torch, dtype))
    assert probes.address(tensor) == tensor.data_ptr()
    result = probes.echo(tensor.T)
    assert (result.dtype.name, result.tolist()) == (dtype, tensor.T.tolist())


@pytest.mark.parametrize("dtype", ["int32", "bfloat16", "float32"])
def test_a_jax_array_is_read_in_place(probes, dtype):
    array = jnp.arange(4, dtype=dtype)
    assert probes.address(array) == array.unsafe_buffer_pointer()
    np.testing.assert_array_equal(probes.echo(array), np.asarray(array), strict=True)


@pytest.mark.parametrize("value", [[1, 2], [0.5], [b"text"]])
def test_a_tensorflow_tensor_is_read(probes, value):
    assert probes.echo(tf.constant(value)).tolist() == value


@pytest.mark.parametrize(
    ("tensor", "reason"),
    [
        (torch.ones(2, requires_grad=True), "detach"),
        (torch.ones(2, dtype=torch.bfloat16, requires_grad=True), "detach"),
        (torch.ones(2, device="meta"), "in the CPU's memory"),
    ],
)
def test_a_tensor_that_cannot_be_read_as_it_is_says_why(probes, tensor, reason):
    with pytest.raises(opforge.errors.ArgumentTypeError, match=reason):
        probes.echo(tensor)
