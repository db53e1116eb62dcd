"""The frameworks' arrays as inputs of a library's function, which hands them to their bridge."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
import opforge
import pytest
import tensorflow as tf
import torch

from ..standard_ops.test_precedence import OWN_COS

X = np.float32([1, 2, 3])


@pytest.fixture(scope="module")
def lib(conformance_plugin):
    return opforge.load_op_library(conformance_plugin)


def test_a_pytorch_tensor_gives_one_with_its_gradient(lib):
    x = torch.tensor(X, requires_grad=True)
    lib.cube(x, name="unused").sum().backward()
    assert x.grad.tolist() == (3 * X**2).tolist()
    assert isinstance(lib.sin_cos(x).cosine, torch.Tensor)


def test_the_other_arguments_keep_the_forms_that_the_function_takes(lib):
    x = torch.tensor(X)
    assert lib.scaled_sum(2, [X, x]).tolist() == (4 * X).tolist()
    assert (
        opforge.ops.cast(x, "int64").dtype == opforge.ops.cast(x, torch.int64).dtype == torch.int64
    )


def test_a_jax_array_gives_one_also_under_transformations(lib):
    gradient = jax.jit(jax.grad(lambda x: lib.cube(x).sum()))(jnp.asarray(X))
    assert gradient.tolist() == (3 * X**2).tolist()
    assert isinstance(lib.drop_half(gradient, key=jax.random.key(0)), jax.Array)


def test_a_tensorflow_variable_gives_a_tensor_with_its_gradient(lib):
    x = tf.Variable(X)
    with tf.GradientTape() as tape:
        y = lib.cube(x)
    assert tape.gradient(y, x).numpy().tolist() == (3 * X**2).tolist()


@pytest.mark.parametrize("dtype", ["bool", "int64", "bfloat16", "float8_e4m3fn", "complex64"])
def test_in_a_graph_a_tensor_is_read_as_a_constant(lib, dtype):
    tensor = torch.arange(6).reshape(2, 3).to(getattr(torch, dtype)).T
    with opforge.Graph() as graph:
        y = lib.mirror(tensor)
    result = opforge.Session(graph).run(y)[::-1, ::-1]
    assert (result.dtype.name, result.tolist()) == (dtype, tensor.tolist())


@pytest.mark.parametrize(
    ("tensor", "reason"),
    [
        (torch.ones(2, requires_grad=True), "detach"),
        (torch.ones(2, dtype=torch.bfloat16, requires_grad=True), "detach"),
        (torch.ones(2, device="meta"), "in the CPU's memory"),
    ],
)
def test_a_tensor_that_cannot_be_a_constant_says_why(lib, tensor, reason):
    with opforge.Graph(), pytest.raises(opforge.errors.ArgumentTypeError, match=reason):
        lib.mirror(tensor)


PACKAGE_USER = """
import torch
from my_ops import scale

x = torch.ones(3, requires_grad=True)
y = torch.compile(lambda x: scale(x, factor=3.0) + 1, fullgraph=True, backend="aot_eager")(x)
y.sum().backward()
print(y.tolist(), x.grad.tolist(), type(scale(x)).__name__, type(scale([1.0])).__name__)
"""


def test_a_packages_function_compiles_with_no_graph_break(request, run, tmp_path):
    request.getfixturevalue("opforge")("new", "my_ops", cwd=tmp_path)
    printed = run(sys.executable, "-c", PACKAGE_USER, cwd=tmp_path / "my_ops").stdout
    assert printed == "[4.0, 4.0, 4.0] [3.0, 3.0, 3.0] Tensor ndarray\n"


def test_several_results_keep_their_names_when_compiled(lib):
    sin_cos = opforge.traceable(lib.sin_cos)
    cosine = torch.compile(lambda x: sin_cos(x, name="n").cosine, fullgraph=True, backend="eager")
    assert cosine(torch.zeros(1)).item() == 1


def test_a_plugins_op_and_the_standard_op_of_its_name_stay_apart_in_each_framework(build_plugin):
    def slopes(function):
        x, variable = torch.tensor(2.0, requires_grad=True), tf.Variable(2.0)
        function(x).backward()
        slope = jax.grad(function)(jnp.float32(2))
        with tf.GradientTape() as tape:
            y = function(tf.convert_to_tensor(variable))
        return [x.grad.item(), float(slope), float(tape.gradient(y, variable))]

    def check_the_standard_ops():
        assert slopes(opforge.ops.sin) == pytest.approx([np.cos(2)] * 3)
        assert slopes(opforge.ops.cos) == pytest.approx([-np.sin(2)] * 3)

    check_the_standard_ops()
    own = opforge.load_op_library(build_plugin(OWN_COS))
    try:
        assert slopes(own.cos) == [10] * 3
        check_the_standard_ops()
    finally:
        own.unload()
    check_the_standard_ops()
