"""Makes a traced gradient fail if a reload has made it differ from the forward code.

A traced function runs the newest kernels, but keeps the steps that it was traced with. So the steps
assert on a table that this module fills in after a reload. No other process fills in the table, so
the assertions always hold in a saved model that is loaded elsewhere.
"""

import uuid
from typing import Any, NamedTuple

import tensorflow as tf
from opforge import _library, errors
from opforge._bridge import Gradient, Op, Use, trace_gradient
from opforge._bridge.gradient import stale_gradient
from tensorflow.python.framework.func_graph import FuncGraph


class _Traced(NamedTuple):
    key: str  # The table maps this key to 1 once the gradient's steps have changed.
    use: Use
    question: tuple[Any, ...]  # The other arguments of `trace_gradient`.
    outline: tuple[Any, ...]


_valid: dict[tuple[Use, str], _Traced] = {}


def _table() -> Any:
    """Returns the table, which also maps an op's name to its generation after a reload."""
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
    """Returns the results of `operation`'s gradient, made to depend on the assertions."""
    if not use.op.can_reload:
        return results
    name = use.op.name
    new = _Traced(uuid.uuid4().hex, use, question, gradient.outline())
    traced = _valid.setdefault((use, repr(question)), new)
    advice = (
        f"The gradient of {name} has changed since this function was traced. "
        "Create a new tf.function."
    )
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
            continue  # The op's nodes fail until it is loaded again, which repeats this check.
        _store(op.name, op.signature.generation)
        if _has_changed(traced, op):
            del _valid[place]
            _store(traced.key, 1)


_library.listeners.append(_follow_reload)
