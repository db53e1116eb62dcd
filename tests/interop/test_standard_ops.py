"""The standard ops against TensorFlow's, on the cases that tests/standard_ops checks with NumPy."""

import inspect
import json

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from ..standard_ops.calls import call, for_each_array
from ..standard_ops.cases import TABLE, cases_for
from ..standard_ops.cases.table import as_arrays

# How TensorFlow says that it has no kernel for a case.
LACKS = (
    "Could not find device",
    "not in the list of allowed values",
    "No OpKernel was registered",
    "do not yet support dilation",
    "Input dims must be <= 5",
    "The input data type is not supported",
    "If there is only one output",
)


def apply(op, inputs, attrs):
    function = getattr(tf.raw_ops, op)
    attrs = {"axis" if name == "squeeze_dims" else name: value for name, value in attrs.items()}
    names = inspect.signature(function).parameters
    return function(**dict(zip(names, inputs, strict=False)), **attrs)


def update(op, case):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        first = case.inputs[: case.variables]
        variables = [tf.raw_ops.VariableV2(shape=x.shape, dtype=x.dtype) for x in first]
        pairs = zip(variables, first, strict=True)
        with tf.control_dependencies([tf.raw_ops.Assign(ref=v, value=x) for v, x in pairs]):
            step = apply(op, [*variables, *case.inputs[case.variables :]], case.attrs)
        session.run(step)
        return session.run(variables)


def call_tensorflow(op, case):
    if case.variables:
        return update(op, case)
    if op == "Const":
        return tf.constant(**case.attrs)
    return apply(op, for_each_array(tf.constant, case.inputs), case.attrs)


@pytest.mark.parametrize("op", TABLE)
def test_an_op_matches_tensorflow(op):
    shared = [case for case in cases_for(op) if not case.differs]
    compared = 0
    for case in shared:
        try:
            theirs = call_tensorflow(op, case)
        except (tf.errors.OpError, TypeError) as error:
            if not any(text in str(error) for text in LACKS):
                raise AssertionError(str(case)) from error
            continue
        theirs = tf.nest.map_structure(lambda x: x.numpy() if tf.is_tensor(x) else x, theirs)
        # TensorFlow errs more: it sums long columns in order, and rounds halves more often.
        defined = slice(case.compared)
        case.check(call(op, case)[defined], as_arrays(theirs)[defined], slack=8)
        compared += 1
    assert compared >= len(shared) / 3


def test_arguments_attrs_and_defaults_are_tensorflows(opforge):
    for ours in json.loads(opforge("inspect", "--standard", "--json").stdout)["ops"]:
        name = ours["name"]
        if name.startswith("OpForge>"):
            continue  # TensorFlow has no such op.
        theirs = op_def_registry.get(name)
        assert [x["name"] for x in ours["inputs"]] == [x.name for x in theirs.input_arg], name
        assert [x["name"] for x in ours["outputs"]] == [x.name for x in theirs.output_arg], name
        assert ours["stateful"] == theirs.is_stateful, name
        defaults = {attr["name"]: attr.get("default") for attr in ours["attrs"]}
        assert defaults == {attr.name: default_of(attr) for attr in theirs.attr}, name


def default_of(attr):
    """As `opforge inspect` spells it."""
    value = attr.default_value
    kind = value.WhichOneof("value")
    spellings = {
        None: lambda: None,
        "s": value.s.decode,
        "f": lambda: pytest.approx(value.f),
        "type": lambda: {"float32": "float"}.get(n := tf.as_dtype(value.type).name, n),
        "list": lambda: list(value.list.i),
        "shape": lambda: None if value.shape.unknown_rank else [d.size for d in value.shape.dim],
    }
    return spellings[kind]() if kind in spellings else getattr(value, kind)


def test_later_draws_of_a_random_node_match_too():
    import opforge

    attrs = {"dtype": np.float32, "seed": 3, "seed2": 4}
    with opforge.Graph(), opforge.Session() as session:
        draw = opforge.ops.random_uniform([7], **attrs)
        for _ in range(3):
            theirs = tf.raw_ops.RandomUniform(shape=[7], **attrs)
            np.testing.assert_array_equal(session.run(draw), theirs)
