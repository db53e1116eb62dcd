"""From the PyTorch ops of `opforge.torch` to ONNX nodes, for `torch.onnx.export`."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import onnx
import onnxscript
from onnx.defs import OpSchema
from onnxscript import ir
from opforge import errors
from opforge._bridge import Op, Use, grouped
from opforge._bridge.nodes import implied_attrs
from opforge.onnxruntime import _node
from opforge.torch import _operator

_OPSET = onnxscript.values.Opset(_node.DOMAIN, 1)
_call_numbers = itertools.count()


def translation_table() -> dict[Any, Callable[..., Any]]:
    current = (operator for operator in _operator.operators.values() if operator.op.is_current)
    return {operator.overload: _translation(operator.op) for operator in current}


def _translation(op: Op) -> Callable[..., Any]:
    def translate(*args: Any, **kwargs: Any) -> Any:
        given, settings = op.signature.match(args, kwargs)
        arguments = [
            argument.group(value) for argument, value in zip(op.inputs, given, strict=True)
        ]
        if op.is_random:
            arguments[-1] = []  # ONNX Runtime's node draws its own seed.
        attrs = {name: _from_exporter(op, name, value) for name, value in settings.items()}
        types = (value.dtype.numpy().name for values in arguments for value in values)
        use = op.use(map(len, arguments), types, attrs)
        pairs = zip(op.declared_inputs, arguments, strict=False)
        inputs = [v for a, values in pairs for v in (values or [None] * a.is_optional)]
        return _results(use, _add_node(use, inputs))

    return translate


def _results(use: Use, outputs: list[Any]) -> Any:
    """Packs outputs for the exporter. A list beside other outputs becomes an ONNX sequence."""
    if len(use.op.outputs) == 1:
        return outputs if use.op.outputs[0].is_list else outputs[0]
    tensors, types = (grouped(flat, use.output_sizes) for flat in (outputs, use.output_types))
    return [
        _sequence(use.op, output.name, values, names) if output.is_list else values[0]
        for output, values, names in zip(use.op.outputs, tensors, types, strict=True)
    ]


def _sequence(op: Op, output: str, values: list[Any], types: list[str]) -> Any:
    if len(set(types)) > 1:
        raise errors.UnimplementedError(
            f"{op.name} cannot be exported: beside other outputs, '{output}' must be an ONNX "
            f"sequence, which has one type, but it has {', '.join(types)}."
        )
    for value in values:
        value.dtype = ir.DataType(_node.element_type(types[0]))
    opset = onnxscript.opset18
    return opset.SequenceConstruct(*values) if values else opset.SequenceEmpty()


def _from_exporter(op: Op, attr: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_from_exporter(op, attr, item) for item in value]
    if isinstance(value, ir.Value):
        raise errors.UnimplementedError(
            f"{op.name} cannot be exported: ONNX needs the value of attr '{attr}', but the "
            "exporter has a tensor for it, or a size that is dynamic. Make it an input of the op."
        )
    return value.numpy().name if isinstance(value, ir.DataType) else value


def _add_node(use: Use, inputs: Sequence[Any]) -> list[Any]:
    """Adds the node. ONNX Script needs a schema for that, so each use gets its own schema."""
    attributes = _node.attributes(use.op, {**implied_attrs(use), **use.attrs})
    if use.op.is_stateful or use.op.is_random:
        # The exporter's optimiser merges nodes that have equal inputs and attributes.
        attributes.append(onnx.helper.make_attribute("opforge.call", next(_call_numbers)))

    def parameter(name: str, dtype: str | None) -> OpSchema.FormalParameter:
        """`dtype` is None for an input that is left out."""
        element = onnx.TensorProto.DataType.Name(_node.element_type(dtype or "float32"))
        option = OpSchema.FormalParameterOption
        kind = option.Single if dtype else option.Optional
        return OpSchema.FormalParameter(name, f"tensor({element.lower()})", param_option=kind)

    given = iter(use.input_types)
    types = [None if value is None else next(given) for value in inputs]
    schema = OpSchema(
        use.op.name,
        _OPSET.domain,
        _OPSET.version,
        inputs=[parameter(f"input.{i}", dtype) for i, dtype in enumerate(types)],
        outputs=[parameter(f"output.{i}", dtype) for i, dtype in enumerate(use.output_types)],
        attributes=[OpSchema.Attribute(a.name, OpSchema.AttrType(a.type)) for a in attributes],
    )
    values = {a.name: ir.serde.deserialize_attribute(a) for a in attributes}
    outputs = onnxscript.values.Op(_OPSET, use.op.name, schema)(*inputs, **values)
    return list(outputs) if isinstance(outputs, Sequence) else [outputs]
