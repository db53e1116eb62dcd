from pathlib import Path

import numpy as np
import opforge
import pytest
from opforge import ops

WARNINGS = ["-Wall", "-Wextra", "-Werror"]


def load(sources, prefix, *flags, **options):
    return opforge.load(sources, flags=[*WARNINGS, *flags], cpu="native", prefix=prefix, **options)


@pytest.fixture(scope="session")
def samples(root):
    """Swish and the ops of examples/functions, built with the default flags."""
    sources = [root / "user_ops/swish.cc", *sorted(root.glob("examples/functions/*.cc"))]
    return load(sources, "Samples")


@pytest.fixture(scope="session", params=["g++", pytest.param("clang++", marks=pytest.mark.slow)])
def lib(request):
    """The ops of the .cc files here, which use each part of what a function may do."""
    sources = sorted(Path(__file__).parent.glob("*_ops.cc"))
    return load(sources, request.param.strip("+").title(), "-O1", compiler=request.param)


@pytest.fixture
def random():
    return np.random.default_rng(1)


def listed(results):
    return list(results) if isinstance(results, tuple) else [results]


def is_variable(x):
    return x is not None and np.dtype(x.dtype).kind == "f"


@pytest.fixture
def gradients():
    """gradients(op, *inputs, **attrs) -> for each floating input, that of the outputs' sum."""

    def of(op, *inputs, **attrs):
        with opforge.Graph() as graph:
            xs = [None if x is None else opforge.constant(x) for x in inputs]
            ys = list(filter(is_variable, listed(op(*xs, **attrs))))
            found = opforge.gradients(ys, list(filter(is_variable, xs)))
        return opforge.Session(graph).run(found)

    return of


@pytest.fixture
def check_derivatives(random):
    """check_derivatives(op, *inputs, **attrs) compares three orders with finite differences.

    Each order is the slope of a random quadratic form of the one before. So the gradients that
    arrive depend on the inputs too, which puts every op of the function's family to work.
    """

    def form(tensors):
        terms = [t * (t + random.normal()) * random.normal(size=t.shape) for t in tensors]
        return ops.add_n([ops.sum(ops.reshape(term, [-1]), 0) for term in terms])

    def check(op, *inputs, **attrs):
        with opforge.Graph() as graph:
            xs = [opforge.placeholder(x.dtype, x.shape) if is_variable(x) else x for x in inputs]
            values = {x: v for x, v in zip(xs, inputs, strict=True) if is_variable(v)}
            tensors, orders = list(filter(is_variable, listed(op(*xs, **attrs)))), []
            for _ in range(3):
                scalar = form(tensors)
                tensors = opforge.gradients(scalar, list(values), unconnected_gradients="zero")
                orders.append((scalar, tensors))
        session, step = opforge.Session(graph), 1e-6
        for order, (scalar, slopes) in enumerate(orders, 1):
            for (x, value), slope in zip(values.items(), session.run(slopes, values), strict=True):
                direction = random.normal(size=value.shape)
                ends = [
                    session.run(scalar, values | {x: value + h * direction}) for h in (step, -step)
                ]
                expected = (ends[0] - ends[1]) / (2 * step)
                noise = 1e-8 * (1 + abs(ends[0]))
                assert np.sum(slope * direction) == pytest.approx(expected, 1e-5, noise), order

    return check
