"""Int attrs that are symbolic sizes while PyTorch traces.

A shape rule or a gradient is traced with an example value for each such attr. The traced code is
specialised to that value only if the op's own code read it, or if it is the length of an output
list.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from opforge._bridge import Op


def _is_symbolic(value: Any) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return any(isinstance(item, torch.SymInt) for item in items)


def symbolic_attrs(op: Op, args: Sequence[Any]) -> dict[str, Any]:
    """Returns the attrs among an operator's arguments that are symbolic, by name."""
    pairs = zip(op.attrs, args[len(op.inputs) :], strict=False)
    symbols = {attr.name: value for attr, value in pairs if _is_symbolic(value)}
    specialize(symbols, (output.length_attr or "" for output in op.outputs))
    return symbols


def example(value: Any) -> Any:
    """Returns the value with an example int for each symbol, without adding a guard."""
    if isinstance(value, list | tuple):
        return list(map(example, value))
    if not isinstance(value, torch.SymInt):
        return value
    hint = value.node.hint  # A size that depends on data has no hint.
    return 1 if hint is None else int(hint)


def specialize(symbols: Mapping[str, Any], names: Iterable[str]) -> None:
    """Specialises the compiled code to the current values of these attrs."""
    for value in (symbols[name] for name in names if name in symbols):
        for item in value if isinstance(value, list | tuple) else [value]:
            int(item)
