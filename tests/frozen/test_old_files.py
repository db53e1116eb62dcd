"""Files that the first release saved give the same values. tests/files has one with a plugin."""

import ml_dtypes
import numpy as np
import opforge
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from opforge import nn

NUMBERS = [
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *("bool", "float16", "float32", "float64", "complex64", "complex128", "bfloat16"),
]
# The saved net is Linear(2, 1) with a squared error. It started from W and B, and took one step.
W, B = np.array([[1.0], [-2.0]]), np.array([0.5])
FEEDS = {"x": np.float32([[1, 2], [3, -1]]), "y": np.float32([[1], [4]])}
OPTIMIZERS = {"adam": nn.Adam(0.1), "momentum": nn.SGD(0.1, momentum=0.5)}


def constant_of(name):
    """What the graph's node with the name of this type holds."""
    if name == "string":
        return np.array([b"", b"a\0\xff", "\u00e9".encode()], object)
    values = np.array([[0, 1, -2.5], [100, -1, 3]]) * (1 - 2j if "complex" in name else 1)
    values = abs(values) if name.startswith("uint") else values
    return values.astype(ml_dtypes.bfloat16 if name == "bfloat16" else name)


def make_net(optimizer):
    net = nn.Net()
    net.add_input("x", "float32", [None, 2])
    net.add_input("y", "float32", [None, 1])
    net.add_layer(nn.Linear(2, 1), "x", "fit")
    net.add_layer(nn.SquaredError(), ["fit", "y"], "loss")
    net.compile(OPTIMIZERS[optimizer])
    return net


def fit_after(steps, optimizer):
    """The net's predictions, by the optimizers' textbook rules."""
    x = np.c_[FEEDS["x"], np.ones(2)]
    w, m, v = np.r_[W, [B]], 0, 0
    for t in range(1, steps + 1):
        g = x.T @ (x @ w - FEEDS["y"])
        if optimizer == "adam":
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
            w = w - 0.1 * m / (1 - 0.9**t) / np.sqrt(v / (1 - 0.999**t))
        else:
            m = 0.5 * m + g
            w = w - 0.1 * m
    return x @ w


@pytest.mark.parametrize("file", ["types.pb", "types.pbtxt"])
def test_constants_and_variables_of_every_type(v1, file):
    session = opforge.Session(opforge.load_graph(v1 / "files" / file))
    opforge.restore_variables(session, v1 / "files/types.safetensors")
    for name in [*NUMBERS, "string"]:
        assert_array_equal(session.run(f"{name}:0"), constant_of(name), strict=True)
        if name not in ("string", "complex128"):
            assert_array_equal(session.run(f"saved/{name}:0"), constant_of(name), strict=True)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_training_goes_on_from_a_checkpoint(v1, optimizer):
    net = make_net(optimizer)
    net.restore(v1 / f"files/{optimizer}.safetensors")
    net.step(FEEDS)
    assert_allclose(net.run("fit", FEEDS), fit_after(2, optimizer), rtol=1e-5)


def test_an_exported_net_predicts(v1):
    session = opforge.Session(opforge.load_graph(v1 / "files/exported.pb"))
    assert_allclose(session.run("fit:0", {"x": FEEDS["x"]}), fit_after(1, "adam"), rtol=1e-5)
