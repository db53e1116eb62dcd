"""Nets of layers, for training.

net = nn.Net()
net.add_input("x", "float32", [None, 3])
net.add_input("y", "float32", [None, 1])
net.add_layer(nn.Linear(3, 1), "x", "fit")
net.add_layer(nn.SquaredError(), ["fit", "y"], "loss")
net.compile(nn.SGD(0.1))
loss = net.step({"x": xs, "y": ys})
"""

from opforge.nn._built_in import (
    Conv2d,
    CrossEntropy,
    Flatten,
    Linear,
    MaxPool2d,
    OpLayer,
    ReLU,
    Sigmoid,
    SquaredError,
)
from opforge.nn._layer import Blob, Layer
from opforge.nn._net import SGD, Adam, Net

Module = Layer

__all__ = [
    "SGD",
    "Adam",
    "Blob",
    "Conv2d",
    "CrossEntropy",
    "Flatten",
    "Layer",
    "Linear",
    "MaxPool2d",
    "Module",
    "Net",
    "OpLayer",
    "ReLU",
    "Sigmoid",
    "SquaredError",
]
