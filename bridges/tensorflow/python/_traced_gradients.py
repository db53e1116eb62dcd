"""Stopping a traced gradient that no longer belongs to the code that ran forward.

A traced function runs the newest kernels, but keeps the steps that it was traced with. So the steps
look at a table that this module fills in after a reload. No other process fills it in, so their
assertions always hold in a saved model that is loaded elsewhere.
"""

import uuid
from typing import Any, NamedTuple

import tensorflow as tf
from opforge import _library, errors
from opforge._bridge import Gradient, Op, Use, trace_gradient
from opforge._bridge.gradient import stale_gradient
from tensorflow.python.framework.func_graph import FuncGraph


class _Traced(NamedTuple):
    key: str  # The table has 1 for it once the op's gradient has other steps.
    use: Use
    question: tuple[Any, ...]  # The other arguments of `trace_gradient`.
    outline: tuple[Any, ...]


_valid: dict[tuple[Use, str], _Traced] = {}


def _table() -> Any:
    """For the name of an op, it has the generation of the version that a reload has brought."""
    return tf.raw_ops.MutableHashTableV2(
        key_dtype=tf.string, value_dtype=tf.int64, shared_name="opforge_reloads"
    )


def _look_up(key: str) -> Any:
    zero = tf.constant(0, tf.int64)
    with tf.device("CPU"):
        return tf.raw_ops.LookupTableFindV2(table_handle=_table(), keys=key, default_value=zero)


def _store(key: str, value: int) -> None:
    with tf.init_scope(), tf.device("CPU"):
        number = tf.constant(value, tf.int64)
        tf.raw_ops.LookupTableInsertV2(table_handle=_table(), keys=key, values=number)


def guard(
    operation: Any, use: Use, question: tuple[Any, ...], gradient: Gradient, results: list[Any]
) -> list[Any]:
    """Gives the results of `operation`'s gradient, behind the assertions."""
    if not use.op.can_reload:
        return results
    name = use.op.name
    new = _Traced(uuid.uuid4().hex, use, question, gradient.outline())
    traced = _valid.setdefault((use, repr(question)), new)
    advice = f"The gradient of {name} has changed since this function was traced. Make it again."
    checks = [tf.raw_ops.Assert(condition=tf.equal(_look_up(traced.key), 0), data=[advice])]

    # A tape around a tf.function runs the two passes as two functions, at two times.
    forward: Any = getattr(operation, "graph", None)
    backward = tf.compat.v1.get_default_graph()
    if forward is not backward and type(forward) is type(backward) is FuncGraph:
        with forward.as_default():
            ran = _look_up(name)
        is_same = tf.equal(ran, _look_up(name))
        checks.append(tf.raw_ops.Assert(condition=is_same, data=[str(stale_gradient(name))]))
    with tf.control_dependencies(checks):
        return [None if result is None else tf.identity(result) for result in results]


def _has_changed(traced: _Traced, op: Op) -> bool:
    old = traced.use
    try:
        use = op.use(old.argument_sizes, old.input_types, old.attrs)
        return trace_gradient(use, *traced.question).outline() != traced.outline
    except Exception:
        return True


def _follow_reload() -> None:
    for place, traced in list(_valid.items()):
        if traced.use.op.is_current:
            continue
        try:
            op = Op.find(traced.use.op.name)
        except errors.UnknownOpError:
            continue  # Its nodes fail until it is loaded again, and then it is looked at again.
        _store(op.name, op.signature.generation)
        if _has_changed(traced, op):
            del _valid[place]
            _store(traced.key, 1)


_library.listeners.append(_follow_reload)
