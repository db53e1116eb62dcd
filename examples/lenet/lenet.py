"""Trains LeNet on Fashion-MNIST, with an activation function that comes from a plugin.

With this folder on `sys.path`, other programs can import the model and its recipe.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fashion_mnist
import numpy as np
import opforge
import report
from numpy.typing import NDArray
from opforge import nn, ops

SWISH = Path(__file__).resolve().parents[2] / "user_ops" / "swish.cc"
EPOCHS = 2
BATCH_SIZE = 64
LEARNING_RATE = 0.002
ADAM = nn.Adam(LEARNING_RATE)


class LeNet(nn.Module):
    def __init__(self, plugin: opforge.Library) -> None:
        super().__init__(name="lenet")
        self.conv1 = nn.Conv2d(1, 6, 3)
        self.conv2 = nn.Conv2d(6, 16, 3)
        self.pool = nn.MaxPool2d(2)
        self.flatten = nn.Flatten()
        self.fc1 = nn.Linear(576, 120)
        self.fc2 = nn.Linear(120, 84)
        self.fc3 = nn.Linear(84, 10)
        self.swish = plugin.swish

    def features(self, images: opforge.Tensor) -> Any:
        x = self.pool(ops.relu(self.conv1(images)))
        x = self.pool(ops.relu(self.conv2(x)))
        return self.flatten(x)

    def classify(self, features: opforge.Tensor) -> Any:
        x = ops.relu(self.fc1(features))
        x = self.swish(self.fc2(x))
        return self.fc3(x)

    def forward(self, images: opforge.Tensor) -> Any:
        return self.classify(self.features(images))


def make_net(model: nn.Layer, optimizer: nn.SGD | nn.Adam = ADAM, **session_options: Any) -> nn.Net:
    """A net that trains `model`, on the device of the enclosing `with opforge.device(...)`."""
    net = nn.Net(seed=1)
    net.add_input("images", np.float32, [None, 32, 32, 1])
    net.add_input("labels", np.int32, [None])
    net.add_layer(model, "images", "logits")
    net.add_layer(nn.CrossEntropy(), ["logits", "labels"], "loss")
    net.compile(optimizer, **session_options)
    return net


def schedule(count: int, epochs: int) -> Iterator[tuple[NDArray[np.int64], float]]:
    """The examples of each step, and its learning rate, which falls in a line to 0."""
    random = np.random.default_rng(1)
    steps = count // BATCH_SIZE
    for epoch in range(epochs):
        order = random.permutation(count)
        for step in range(steps):
            rate = LEARNING_RATE * (1 - (epoch * steps + step) / (epochs * steps))
            yield order[step * BATCH_SIZE : (step + 1) * BATCH_SIZE], rate


def train(net: nn.Net, examples: fashion_mnist.Examples, epochs: int) -> list[float]:
    images, labels = examples
    steps = len(images) // BATCH_SIZE
    losses: list[float] = []
    for batch, rate in schedule(len(images), epochs):
        epoch, step = divmod(len(losses), steps)
        feeds = {"images": images[batch], "labels": labels[batch], "learning_rate": rate}
        losses.append(net.step(feeds))
        report.show_progress(epoch + 1, step + 1, steps, losses[-1])
    return losses


def predict(net: nn.Net, images: NDArray[np.float32]) -> NDArray[np.float32]:
    batches = [images[i : i + 500] for i in range(0, len(images), 500)]
    return np.concatenate([net.run("logits", {"images": batch}) for batch in batches])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write what it learns")
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--limit", type=int, help="use only this many images of each set")
    parser.add_argument("--plugin", help="swish.so; without it, swish.cc is built")
    args = parser.parse_args()
    if args.epochs < 1 or (args.limit is not None and args.limit < BATCH_SIZE):
        parser.error(f"--epochs must be at least 1, and --limit at least {BATCH_SIZE}")
    args.folder.mkdir(parents=True, exist_ok=True)

    plugin = opforge.load_op_library(args.plugin) if args.plugin else opforge.load(sources=[SWISH])
    net = make_net(LeNet(plugin))
    losses = train(net, fashion_mnist.load("train", args.limit), args.epochs)
    report.plot_losses(losses, args.folder / "loss.svg")
    net.save(args.folder / "lenet.safetensors")
    net.export(args.folder / "lenet.pb", "logits")

    images, labels = fashion_mnist.load("t10k", args.limit)
    logits = predict(net, images)
    np.save(args.folder / "images.npy", images)
    np.save(args.folder / "logits.npy", logits)
    print(f"test accuracy {np.mean(logits.argmax(axis=1) == labels):.2%}")


if __name__ == "__main__":
    main()
