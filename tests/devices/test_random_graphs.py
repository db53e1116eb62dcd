"""Seeded random graphs, spread over the simulated GPUs, against the same graphs on the CPU."""

import random

import numpy as np
import opforge
import pytest
from opforge import ops

SIZE = 3
FUNCTIONS = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: ops.tanh(a * b),
    lambda a, b: ops.neg(a),
    lambda a, b: ops.sigmoid(a),
    lambda a, b: ops.identity(a),
    lambda a, b: ops.softmax(a),
    lambda a, b: ops.add_n([a, b, a]),
    lambda a, b: ops.mat_mul(ops.tanh(a), b, transpose_b=True),
    lambda a, b: ops.bias_add(a, ops.mean(b, 0)),
    lambda a, b: a - ops.sum(b, 1, keep_dims=True),
    lambda a, b: ops.reshape(ops.reshape(a, [-1]), ops.shape(b)),
    lambda a, b: ops.transpose(a, [1, 0]),  # Has no GPU kernel.
    lambda a, b: ops.softmax_cross_entropy_with_logits(a, ops.softmax(b))[0] + a,
]


def train(seed, devices, executor):
    """The losses and some other tensors of three steps, and then the variables."""
    choose, place = random.Random(seed).choice, random.Random(seed).choice
    values = np.random.default_rng(seed)
    with opforge.Graph():
        x = opforge.placeholder("float64", [None, SIZE])
        variables, inits = [], []
        for _ in range(3):
            with opforge.device(place(devices)):
                variables.append(ops.variable_v2(shape=[SIZE, SIZE], dtype="float64"))
            inits.append(ops.assign(variables[-1], values.normal(size=(SIZE, SIZE))).op)
        tensors = [x, *variables]
        for _ in range(15):
            with opforge.device(place(devices)):
                tensors.append(choose(FUNCTIONS)(choose(tensors), choose(tensors)))
        with opforge.device(place(devices)):
            loss = ops.mean(ops.tanh(ops.add_n(tensors[-5:])), [0, 1])
            fetches = [loss, ops.neg(choose(tensors))]
        gradients = opforge.gradients(loss, variables, unconnected_gradients="zero")
        with opforge.control_dependencies([tensor.op for tensor in fetches + gradients]):
            updates = [
                ops.apply_gradient_descent(variable, np.float64(0.1), gradient).op
                for variable, gradient in zip(variables, gradients, strict=True)
            ]
        session = opforge.Session(executor=executor, soft_placement=True)
    session.run(inits)
    results = []
    for _ in range(3):
        results += session.run([fetches, updates], {x: values.normal(size=(SIZE, SIZE))})[0]
    return results + session.run(variables)


@pytest.mark.parametrize("executor", ["inline", "parallel"])
@pytest.mark.parametrize("seed", range(25))
def test_placement_changes_no_value(gpus, seed, executor):
    expected = train(seed, ["CPU:0"], "inline")
    results = train(seed, ["CPU:0", "GPU:0", "GPU:1", "GPU", ""], executor)
    for result, value in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, value, rtol=1e-9, atol=1e-12)
