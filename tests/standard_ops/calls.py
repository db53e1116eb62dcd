"""The ways to run an op, which must all agree."""

import re

import numpy as np
import opforge
import pytest
from opforge import ops

from .cases.table import as_arrays


def function_of(op):
    return getattr(ops, re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=D)(?=B)", "_", op).lower())


def for_each_array(function, inputs):
    return [[*map(function, x)] if isinstance(x, list) else function(x) for x in inputs]


def outputs_of(function, inputs, attrs):
    outputs = function(*inputs, **attrs)
    return list(outputs) if isinstance(outputs, list | tuple) else [outputs]


def update(function, case):
    """The values of the case's variables after it has run."""
    with opforge.Graph(), opforge.Session(num_threads=3) as session:
        first = case.inputs[: case.variables]
        variables = [ops.variable_v2(shape=x.shape, dtype=x.dtype) for x in first]
        session.run([ops.assign(*pair) for pair in zip(variables, first, strict=True)])
        output = session.run(function(*variables, *case.inputs[case.variables :], **case.attrs))
        last = as_arrays(session.run(variables))
    np.testing.assert_array_equal(output, last[0])
    return last


def call(op, case):
    """The results of a case, by the shortest way."""
    if case.variables:
        return update(function_of(op), case)
    return as_arrays(function_of(op)(*case.inputs, **case.attrs))


def assert_same_bits(results, others):
    for x, y in zip(results, as_arrays(others), strict=True):
        assert (x.dtype, x.shape) == (y.dtype, y.shape)
        assert x.tolist() == y.tolist() if x.dtype == object else x.tobytes() == y.tobytes()


def assert_fits(inferred, shape):
    if inferred is not None:
        assert all(size in (None, actual) for size, actual in zip(inferred, shape, strict=True))


def run_on_constants(function, inputs, attrs):
    """On one thread. Gives the inferred shapes too."""
    with opforge.Graph(), opforge.Session(num_threads=1) as session:
        outputs = outputs_of(function, for_each_array(opforge.constant, inputs), attrs)
        return as_arrays(session.run(outputs)), [output.shape for output in outputs]


def run_on_unknowns(function, inputs, attrs, rng):
    """On three threads, with inputs that are partly unknown, and that the op may write over."""
    feeds = {}

    def hide(x):
        if rng.random() < 0.3:
            return opforge.constant(x)
        shape = [None if rng.random() < 0.4 else size for size in x.shape]
        fed = opforge.placeholder(x.dtype, None if rng.random() < 0.2 else shape)
        feeds[fed] = x
        return ops.strided_slice(fed, *np.zeros((3, 0), np.int32))

    with opforge.Graph(), opforge.Session(num_threads=3) as session:
        outputs = outputs_of(function, for_each_array(hide, inputs), attrs)
        results = as_arrays(session.run(outputs, feeds))
    for output, result in zip(outputs, results, strict=True):
        assert_fits(output.shape, result.shape)
    return results


def assert_refused(message, function, *inputs, node_message=None, **attrs):
    """A call fails, and so does a graph: when the node is added, or else when it runs.

    `node_message` is what the graph says, if that differs.
    """
    with pytest.raises(opforge.Error, match=message):
        function(*inputs, **attrs)
    with opforge.Graph(), pytest.raises(opforge.Error, match=node_message or message):
        opforge.Session().run(function(*inputs, **attrs))
