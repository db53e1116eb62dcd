"""The conformance suite's adapter for OpForge's own calls on NumPy arrays."""

import copy

import numpy as np
import opforge
from opforge._bridge import Op


class Adapter:
    error = opforge.Error
    lacks = frozenset({"gradients"})
    seed = staticmethod(opforge.set_seed)

    def __init__(self, plugin):
        self.library = opforge.load_op_library(plugin)

    def call(self, op, inputs, attrs, result_shapes=None):
        found = Op.find(op)
        pairs = list(zip(found.inputs, inputs, strict=False))
        pairs = [
            (argument, copy.deepcopy(x) if argument.is_mutable else x) for argument, x in pairs
        ]
        result = getattr(self.library, found.function)(*(x for _, x in pairs), **attrs)
        outputs = found.flatten(result, in_place=True)
        outputs += [x for argument, xs in pairs if argument.is_mutable for x in argument.group(xs)]
        return [np.asarray(y, getattr(y, "dtype", object)) for y in outputs]
