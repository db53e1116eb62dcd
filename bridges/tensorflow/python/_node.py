"""Applying an op to TensorFlow's tensors: eagerly, or as a node of the graph being traced."""

import atexit
import functools
import sys
import traceback
from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from opforge import _library
from opforge._bridge import Shape, Use
from opforge._bridge.gradient import repeated_call
from opforge.tensorflow import _attrs, _registry

# The wrappers that tf.load_op_library generates call these private modules too, so the modules
# change as rarely as TensorFlow's ABI.
from tensorflow.python.eager import context, execute

# Shape rules and gradients read only axes and sizes, so larger tensors are not evaluated in a
# trace.
_MOST_KNOWN_ELEMENTS = 256

# This extra attr on a tape records which version of the op ran.
GENERATION = "_opforge_generation"

# An op that was folded into a constant would not follow a reload. TensorFlow folds constants in
# Grappler and again in its runtime. Each of these attrs makes one of the two passes skip the node.
_NEVER_FOLD = {
    "_grappler_do_not_remove": tf.compat.v1.AttrValue(b=True),
    "_scoped_allocator": tf.compat.v1.AttrValue(list=tf.compat.v1.AttrValue.ListValue()),
}


def shape_of(tensor: Any) -> Shape:
    return None if tensor.shape.rank is None else tuple(tensor.shape.as_list())


def known_value(tensor: Any) -> Any:
    """The tensor as an array if it is small, of integers and known before a run; else None."""
    count = tensor.shape.num_elements()
    if not tensor.dtype.is_integer or count is None or count > _MOST_KNOWN_ELEMENTS:
        return None
    return tf.get_static_value(tensor)


class _Node:
    """A use of an op in TensorFlow's terms."""

    def __init__(self, use: Use) -> None:
        registered = _registry.register(use.op)
        attrs = {registered.attr_names[name]: attr for name, attr in _attrs.of(use).items()}
        self._use = use
        self.type = registered.names[0]
        self.eager_attrs = tuple(
            part for name, attr in attrs.items() for part in (name, _attrs.for_eager_call(*attr))
        )
        self._graph_attrs = {name: _attrs.for_graph(*attr) for name, attr in attrs.items()}
        if use.op.can_reload:
            self._graph_attrs.update(_NEVER_FOLD)
        # TensorFlow cannot give a tensor attr to an eager op, so such an op runs as a graph.
        self._function = None
        if any(kind == "tensor" for kind, _, _ in attrs.values()):
            specs = [tf.TensorSpec(None, dtype) for dtype in use.input_types]
            function = tf.function(lambda *inputs: self._create(inputs, None), autograph=False)
            self._function = function.get_concrete_function(*specs)

    def run(self, inputs: Sequence[Any], name: str | None) -> list[Any]:
        if self._function is not None:
            return list(self._function(*map(tf.stop_gradient, inputs)))
        count, eager = len(self._use.output_types), context.context()
        return list(execute.execute(self.type, count, inputs, self.eager_attrs, eager, name) or ())

    def add(self, inputs: Sequence[Any], name: str | None) -> list[Any]:
        shapes = self._use.infer(list(map(shape_of, inputs)), list(map(known_value, inputs)))
        outputs = self._create(inputs, name)
        for output, shape in zip(outputs, shapes, strict=True):
            output.set_shape(shape)
        return outputs

    def _create(self, inputs: Sequence[Any], name: str | None) -> list[Any]:
        name = name or self._use.op.name.rpartition(">")[2]
        graph = tf.compat.v1.get_default_graph()
        return list(graph.create_op(self.type, inputs, name=name, attrs=self._graph_attrs).outputs)


_stateless_node = functools.lru_cache(maxsize=4096)(_Node)
# A node with a tensor attr owns its kernel, and so the op's state. These nodes are never evicted.
_stateful_nodes: dict[Use, _Node] = {}


def _node_for(use: Use) -> _Node:
    if not use.op.is_stateful:
        return _stateless_node(use)
    return _stateful_nodes.get(use) or _stateful_nodes.setdefault(use, _Node(use))


def _forget_outdated() -> None:
    _stateless_node.cache_clear()
    for use in [use for use in _stateful_nodes if not use.op.is_current]:
        del _stateful_nodes[use]


_library.listeners.append(_forget_outdated)
# Traced functions must be destroyed before TensorFlow's modules are.
atexit.register(_stateless_node.cache_clear)
atexit.register(_stateful_nodes.clear)


def _refuse_recomputation(op_name: str, kind: str) -> None:
    callers = (frame.f_code.co_name for frame, _ in traceback.walk_stack(sys._getframe()))
    if "inner_recompute_grad" in callers:
        raise repeated_call(op_name, "tf.recompute_grad", kind)


def draw_seed(op_name: str) -> Any:
    """Draws a seed. `tf.recompute_grad` is refused, because it would draw a different seed."""
    _refuse_recomputation(op_name, "random")
    return tf.random.uniform([2], tf.int32.min, tf.int32.max, tf.int32)


def apply(use: Use, inputs: list[Any], name: str | None = None) -> list[Any]:
    """Applies the op to a flat list of tensors, and records the call on any active tape."""
    if use.op.is_stateful and use.output_types:
        _refuse_recomputation(use.op.name, "stateful")
    node = _node_for(use)
    if tf.executing_eagerly():
        outputs = node.run(inputs, name)
    else:
        outputs = node.add(inputs, name)
        # A tf.function replaces the tensors that it captures with placeholders.
        inputs = list(outputs[0].op.inputs) if outputs else inputs
    if outputs and execute.must_record_gradient():
        attrs = (*node.eager_attrs, GENERATION, use.op.signature.generation)
        execute.record_gradient(node.type, inputs, attrs, outputs)
    return outputs
