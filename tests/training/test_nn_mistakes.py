"""What opforge.nn says about each mistake in a net."""

import re

import numpy as np
import opforge
import pytest
from opforge import nn


class Recursive(nn.Layer):
    def forward(self, x):
        return self(x)


class Forgetful(nn.Layer):
    def forward(self, x):
        pass


class Counting(nn.Layer):
    def forward(self, x):
        return self.add_param("count", 1)


class Stingy(nn.Layer):
    def forward(self, x):
        return opforge.ops.sum(x * self.add_param("factor", 1.0), [0, 1])

    def backward(self, inputs, tops, top_gradients):
        return top_gradients


@pytest.fixture
def net():
    net = nn.Net()
    net.add_input("x", np.float32, [None, 3])
    net.add_input("y", np.float32, [None])
    return net


def refused(message):
    return pytest.raises(opforge.Error, match=re.escape(message))


MISFITS = {
    "blob 'hiden' is needed for 'b', but is not an input, and no layer provides it. Did you": [
        (nn.ReLU(), "x", "hidden"),
        (nn.ReLU(), "hiden", "b"),
    ],
    "the layers form a cycle: 'a' needs 'b'; 'b' needs 'a'": [
        (nn.ReLU(), "b", "a"),
        (nn.ReLU(), "a", "b"),
    ],
    "blob 'x' is provided already": [(nn.ReLU(), "y", "x")],
    "a blob cannot be named 'update'": [(nn.ReLU(), "x", "update")],
    "is to provide 2 ('a', 'b') as its tops, but gave 1": [(nn.ReLU(), "x", ["a", "b"])],
    "Linear (layer \"a\"): 'x:0' has shape [?,3], but must have shape [?,4]": [
        (nn.Linear(4, 1), "x", "a")
    ],
    "has shape [?], but must have shape [?,1], which is that of the predictions": [
        (nn.Linear(3, 1), "x", "a"),
        (nn.SquaredError(), ["a", "y"], "loss"),
    ],
    "it needs 2 (logits, labels) as its bottoms, but was given 1": [(nn.CrossEntropy(), "x", "a")],
    "the loss 'loss' must be a floating-point scalar, but is float[?,3]": [
        (nn.ReLU(), "x", "loss")
    ],
    "out_features": [(nn.Linear(3, 0), "x", "a")],
    "padding": [(nn.MaxPool2d(2, padding="FULL"), "x", "a")],
    "Layer must define `forward`": [(nn.Layer(), "x", "a")],
    "Expected a Layer": [(nn.ReLU, "x", "a")],
    "the layer applies itself": [(Recursive(), "x", "a")],
    "What Forgetful.forward returns must be a Tensor": [(Forgetful(), "x", "a")],
    "parameter 'count' needs a floating-point first value": [(Counting(), "x", "a")],
    "backward pass of 'loss': it returned 1 gradient for 2 inputs": [(Stingy(), "x", "loss")],
}


@pytest.mark.parametrize("message", MISFITS)
def test_layers_that_do_not_fit_are_refused(net, message):
    def build():
        for layer in MISFITS[message]:
            net.add_layer(*layer)
        net.compile()

    with refused(message):
        build()


def test_a_net_can_be_mended_after_a_bad_optimizer_or_a_missing_layer(net):
    net.add_layer(nn.SquaredError(), ["fit", "x"], "loss")
    with refused("learning_rate must be at least 0 and finite, but is -1"):
        net.compile(nn.SGD(-1))
    with refused("beta2 must be at least 0 and below 1"):
        net.compile(nn.Adam(beta2=1))
    with refused("no layer provides it"):
        net.compile(nn.SGD(0.01))
    net.add_layer(nn.Linear(3, 3), "x", "fit")
    net.compile(nn.SGD(0.01))
    assert net.step({"x": [[1, 2, 3]]}) > net.step({"x": [[1, 2, 3]]})


def test_a_loss_that_no_parameter_affects_cannot_be_trained(net):
    net.add_layer(nn.SquaredError(), ["x", "x"], "loss")
    with refused("depends on no parameter"):
        net.compile(nn.SGD(0.1))


def test_calls_out_of_order_say_what_is_missing(net):
    layer = nn.Linear(3, 1)
    net.add_layer(layer, "x", "fit")
    with refused("Call `compile` first"):
        net.step()
    with refused("belongs to another net"):
        nn.Net().add_layer(layer, "x", "fit")
    net.compile()
    with refused("without a loss"):
        net.execute()
    with refused("without an optimizer"):
        net.update()
    with refused("cannot change"):
        net.add_layer(nn.ReLU(), "fit", "more")
    with refused("only in another's `forward`"):
        layer(net.blob("x").value)
    with refused("Did you mean 'fit/weight'?"):
        net.run("fit/weights")
    with refused("is not a parameter"):
        net.set_param("fit", 1)
    with refused("[3,1]"):
        net.set_param("fit/weight", [1, 2])


def test_an_exception_in_forward_keeps_its_type_and_its_traceback(net):
    class Inner(nn.Layer):
        def forward(self, x):
            return {}["missing"]

    class Outer(nn.Layer):
        def forward(self, x):
            return Inner()(x)

    net.add_layer(Outer(), "x", "a")
    with pytest.raises(KeyError, match="missing") as raised:
        net.compile()
    assert [entry.name for entry in raised.traceback].count("forward") == 2
