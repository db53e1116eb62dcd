"""Trains LeNet with Adam in one framework. Each starts from the same weights, on the same batch.

To "loss N" it answers with the loss after N more steps, to "memory N" with its resident MiB after
them, and to "time N" with the seconds for one step, in runs of N.
"""

import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from turns import take_turn

Step = Callable[[], float]

RATE = 1e-4
RANDOM = np.random.default_rng(1)
IMAGES = RANDOM.random((64, 32, 32, 1), np.float32)
LABELS = RANDOM.integers(0, 10, 64)
WEIGHTS = [
    (RANDOM.normal(size=shape) * np.sqrt(2 / np.prod(shape[:-1]))).astype(np.float32)
    for shape in [(3, 3, 1, 6), (3, 3, 6, 16), (576, 120), (120, 84), (84, 10)]
]
BIASES = [np.zeros(weight.shape[-1], np.float32) for weight in WEIGHTS]


def with_opforge(threads: int) -> Step:
    from opforge import nn

    layers = [
        *(nn.Conv2d(1, 6, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()),
        *(nn.Linear(576, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    ]
    net = nn.Net()
    net.add_input("x0", np.float32, [None, 32, 32, 1])
    net.add_input("labels", np.int64, [None])
    for i, layer in enumerate(layers):
        net.add_layer(layer, f"x{i}", f"x{i + 1}")
    net.add_layer(nn.CrossEntropy(), [f"x{len(layers)}", "labels"], "loss")
    net.compile(nn.Adam(RATE), num_threads=threads)
    values = {value.shape: value for value in WEIGHTS + BIASES}
    for param in net.param():
        net.set_param(param.name, values[net.run(param.value).shape])
    return lambda: net.step({"x0": IMAGES, "labels": LABELS})


def with_torch(threads: int, channels_last: bool = False) -> Step:
    import torch
    from torch.nn import functional

    torch.set_num_threads(threads)
    layout = torch.channels_last if channels_last else torch.contiguous_format
    filters = [torch.tensor(w).permute(3, 2, 0, 1).clone(memory_format=layout) for w in WEIGHTS[:2]]
    weights = filters + [torch.tensor(w).T.contiguous() for w in WEIGHTS[2:]]
    if not channels_last:
        weights[2] = weights[2].reshape(120, 36, 16).transpose(1, 2).reshape(120, 576)
    biases = [torch.tensor(bias) for bias in BIASES]
    optimizer = torch.optim.Adam([p.requires_grad_() for p in weights + biases], RATE, fused=True)
    images = torch.tensor(IMAGES).permute(0, 3, 1, 2).clone(memory_format=layout)
    labels = torch.tensor(LABELS)

    def step() -> float:
        x = images
        for i in (0, 1):
            x = functional.max_pool2d(functional.conv2d(x, weights[i], biases[i]).relu_(), 2)
        x = (x.permute(0, 2, 3, 1) if channels_last else x).flatten(1)
        for i in (2, 3):
            x = functional.linear(x, weights[i], biases[i]).relu_()
        loss = functional.cross_entropy(functional.linear(x, weights[4], biases[4]), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return step


def with_tensorflow(threads: int) -> Step:
    """A graph and a session's callable, which take less time than tf.function and Keras."""
    import tensorflow.compat.v1 as tf

    tf.disable_eager_execution()
    weights, biases = ([tf.Variable(value) for value in part] for part in (WEIGHTS, BIASES))
    x = images = tf.placeholder(tf.float32, IMAGES.shape)
    labels = tf.placeholder(tf.int64, LABELS.shape)
    for i in (0, 1):
        x = tf.nn.bias_add(tf.nn.conv2d(x, weights[i], 1, "VALID"), biases[i])
        x = tf.nn.max_pool2d(tf.nn.relu(x), 2, 2, "VALID")
    x = tf.reshape(x, [-1, 576])
    for i in (2, 3):
        x = tf.nn.relu(tf.nn.bias_add(x @ weights[i], biases[i]))
    logits = tf.nn.bias_add(x @ weights[4], biases[4])
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
    loss = tf.reduce_mean(losses)
    update = tf.train.AdamOptimizer(RATE).minimize(loss)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    run = session.make_callable([loss, update], [images, labels])
    return lambda: float(run(IMAGES, LABELS)[0])


FRAMEWORKS: dict[str, Callable[[int], Step]] = {
    "OpForge": with_opforge,
    "TensorFlow": with_tensorflow,
    "PyTorch": with_torch,
    "PyTorch, channels last": functools.partial(with_torch, channels_last=True),
}


def answer(step: Step, kind: str, count: int) -> float:
    if kind == "time":
        return take_turn(step, count)
    for _ in range(count):
        loss = step()
    if kind == "loss":
        return loss
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE") / 2**20


if __name__ == "__main__":
    train = FRAMEWORKS[sys.argv[1]](int(sys.argv[2]))
    for request, steps in map(str.split, sys.stdin):
        print(answer(train, request, int(steps)), flush=True)
