"""Stopping a traced gradient once a reload has changed the op's gradient function.

A traced function runs the newest kernels, but keeps the steps that it was traced with. So the steps
assert that a certain variable has no value, and a reload that changes them gives it one. No other
process ever does, so the assertion always holds in a saved model that is loaded elsewhere.
"""

import uuid
from typing import Any, NamedTuple

import tensorflow as tf
from opforge import _library, errors
from opforge._bridge import Gradient, Op, Use, trace_gradient


class _Traced(NamedTuple):
    use: Use
    question: tuple[Any, ...]  # The other arguments of `trace_gradient`.
    outline: tuple[Any, ...]


_valid: dict[str, _Traced] = {}  # By the name of the variable.
_names: dict[tuple[Any, ...], str] = {}


def _variable(name: str) -> Any:
    return tf.raw_ops.VarHandleOp(dtype=tf.bool, shape=(), shared_name=name)


def guard(use: Use, question: tuple[Any, ...], gradient: Gradient, results: list[Any]) -> list[Any]:
    """Gives the gradient's results, in the graph that is being traced, behind the assertion."""
    if not use.op.library._handle.digest:
        return results  # The standard ops cannot be reloaded.
    name = _names.setdefault((use, repr(question)), f"opforge_stale_{uuid.uuid4().hex}")
    _valid[name] = _Traced(use, question, gradient.outline())
    message = (
        f"The gradient of {use.op.name} has changed since this function was traced. "
        "Make the tf.function again."
    )
    with tf.device("CPU"):
        is_stale = tf.raw_ops.VarIsInitializedOp(resource=_variable(name))
        check = tf.raw_ops.Assert(condition=tf.logical_not(is_stale), data=[message])
    with tf.control_dependencies([check]):
        return [None if result is None else tf.identity(result) for result in results]


def _has_changed(traced: _Traced) -> bool:
    old = traced.use
    try:
        op = Op.find(old.op.name)
    except errors.UnknownOpError:
        return False  # Its nodes fail until it is loaded again, and then it is looked at again.
    try:
        use = op.use(old.argument_sizes, old.input_types, old.attrs)
        return trace_gradient(use, *traced.question).outline() != traced.outline
    except Exception:
        return True


def _stop_changed() -> None:
    for name, traced in list(_valid.items()):
        if not traced.use.op.is_current and _has_changed(traced):
            del _valid[name]
            with tf.init_scope(), tf.device("CPU"):
                tf.raw_ops.AssignVariableOp(resource=_variable(name), value=True)


_library.listeners.append(_stop_changed)
