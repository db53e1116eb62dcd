"""LeNet beside the same net in PyTorch, from the same first values and on the same batches."""

import importlib

import numpy as np
import opforge
import pytest
import torch
from torch import nn


@pytest.fixture(scope="module")
def lenet(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root / "examples/lenet")
        return importlib.import_module("lenet")


@pytest.fixture
def net(lenet):
    plugin = opforge.load(sources=[lenet.SWISH], prefix="LeNet")
    yield lenet.make_net(lenet.LeNet(plugin))
    plugin.unload()


class Permute(nn.Module):
    def __init__(self, *axes):
        super().__init__()
        self.axes = axes

    def forward(self, x):
        return x.permute(self.axes)


def in_our_layout(param):
    """A view of its elements."""
    return param.detach().numpy().transpose({1: [0], 2: [1, 0], 4: [2, 3, 1, 0]}[param.ndim])


@pytest.fixture
def model(net):
    """It starts with the net's parameters, as other first values alone can cost a point."""
    model = nn.Sequential(
        Permute(0, 3, 1, 2),
        *(nn.Conv2d(1, 6, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(Permute(0, 2, 3, 1), nn.Flatten()),
        *(nn.Linear(576, 120), nn.ReLU(), nn.Linear(120, 84), nn.SiLU(), nn.Linear(84, 10)),
    )
    for blob, param in zip(net.param(), model.parameters(), strict=True):
        in_our_layout(param)[...] = net.run(blob.value)
    # On a busy machine, its threads spend most of their time waiting for one another.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield model
    torch.set_num_threads(threads)


def torch_loss(model, images, labels):
    logits = model(torch.from_numpy(images))
    return nn.functional.cross_entropy(logits, torch.from_numpy(labels).long())


def test_the_loss_and_the_gradients_are_pytorchs(lenet, net, model):
    images, labels = lenet.fashion_mnist.load("t10k", 16)
    loss = torch_loss(model, images, labels)
    loss.backward()
    feeds = {"images": images, "labels": labels}
    assert net.execute(feeds) == pytest.approx(loss.item(), rel=1e-5)
    for blob, param in zip(net.param(), model.parameters(), strict=True):
        gradient = net.run(blob.gradient, feeds)
        np.testing.assert_allclose(gradient, in_our_layout(param.grad), 1e-3, 1e-6)


@pytest.mark.slow
def test_the_test_accuracy_is_within_one_point_of_pytorchs(lenet, net, model):
    images, labels = lenet.fashion_mnist.load("train")
    lenet.train(net, (images, labels), lenet.EPOCHS)

    optimizer = torch.optim.Adam(model.parameters())
    for batch, rate in lenet.schedule(len(images), lenet.EPOCHS):
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        torch_loss(model, images[batch], labels[batch]).backward()
        optimizer.step()

    images, labels = lenet.fashion_mnist.load("t10k")
    with torch.no_grad():
        logits = lenet.predict(net, images), model(torch.from_numpy(images)).numpy()
    ours, theirs = (100 * np.mean(rows.argmax(axis=1) == labels) for rows in logits)
    print(f"test accuracy: OpForge {ours:.2f}%, PyTorch {theirs:.2f}%")
    assert theirs > 80
    assert abs(ours - theirs) <= 1
