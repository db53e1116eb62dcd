"""Assignments and the optimisers' steps."""

import numpy as np

from .table import ANY, FLOATS, NUMBERS, Case, cases, cast, coin, tensors, values, wide

ASSIGNMENTS = {
    "Assign": (lambda _, value: value, ANY),
    "AssignAdd": (np.add, NUMBERS),
    "AssignSub": (np.subtract, NUMBERS),
}


@cases(*ASSIGNMENTS)
def assignments(rng, op):
    function, dtypes = ASSIGNMENTS[op]
    for x in tensors(rng, dtypes):
        value = values(rng, x.shape, x.dtype.type)
        yield Case([x, value], cast(function(wide(x), wide(value)), x.dtype), variables=1)


def gradient_descent(var, rate, grad):
    return [var - rate * grad]


def momentum(var, accum, rate, grad, decay, use_nesterov):
    accum = accum * decay + grad
    return [var - rate * (grad + decay * accum if use_nesterov else accum), accum]


def adam(var, m, v, power1, power2, rate, beta1, beta2, epsilon, grad, use_nesterov):
    m, v = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad**2
    direction = beta1 * m + (1 - beta1) * grad if use_nesterov else m
    return [var - rate * np.sqrt(1 - power2) / (1 - power1) * direction / (v**0.5 + epsilon), m, v]


@cases("ApplyGradientDescent", "ApplyMomentum", "ApplyAdam")
def steps(rng, op):
    for var in tensors(rng, FLOATS):
        grad, mean, root = rng.normal(size=(3, *var.shape))
        rule, inputs = {
            "ApplyGradientDescent": (gradient_descent, [var, 0.3, grad]),
            "ApplyMomentum": (momentum, [var, mean, 0.3, grad, 0.9]),
            "ApplyAdam": (adam, [var, mean, root**2, 0.5, 0.7, 0.3, 0.8, 0.9, 0.1, grad]),
        }[op]
        inputs = [cast(x, var.dtype) for x in inputs]
        attrs = {} if rule is gradient_descent else {"use_nesterov": coin(rng)}
        expected = [cast(x, var.dtype) for x in rule(*map(wide, inputs), **attrs)]
        yield Case(inputs, expected, attrs, ulps_of_largest=3, variables=len(expected))
