"""Fits a line by gradient descent, with a graph written by hand."""

import numpy as np
import opforge
from opforge import ops

xs = np.linspace(-1, 1, 50, dtype=np.float32)
ys = 3 * xs + 2

with opforge.Graph() as graph:
    x = opforge.placeholder(np.float32, [None])
    y = opforge.placeholder(np.float32, [None])
    slope = ops.variable_v2(shape=[], dtype=np.float32, name="slope")
    offset = ops.variable_v2(shape=[], dtype=np.float32, name="offset")
    init = [ops.assign(slope, 0.0), ops.assign(offset, 0.0)]

    loss = ops.mean(ops.square(slope * x + offset - y), 0)
    gradients = opforge.gradients(loss, [slope, offset])
    # A variable is read when its reader runs, so every update waits for every gradient.
    with opforge.control_dependencies(gradients):
        train = [
            ops.apply_gradient_descent(variable, 0.3, gradient).op
            for variable, gradient in zip([slope, offset], gradients, strict=True)
        ]

with opforge.Session(graph) as session:
    session.run(init)
    for _ in range(100):
        session.run(train, {x: xs, y: ys})
    print("y = {:.3f} x + {:.3f}".format(*session.run([slope, offset])))
