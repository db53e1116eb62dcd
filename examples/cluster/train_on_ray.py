"""Trains on two workers under Ray, kills one of them, and goes on from the last checkpoint."""

import os
import signal
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import local_ray
import numpy as np
import opforge
import opforge.ray
from opforge import nn, ops

STEPS = 60
CHECKPOINT_EVERY = 10


class Error(nn.Module):
    """How far a small network, with an activation from a plugin, is from y."""

    def __init__(self, plugin: opforge.Library) -> None:
        super().__init__(name="model")
        self.hidden = nn.Linear(1, 16)
        self.output = nn.Linear(16, 1)
        self.swish = plugin.swish

    def forward(self, x: opforge.Tensor, y: opforge.Tensor) -> Any:
        return ops.mean(ops.square(self.output(self.swish(self.hidden(x))) - y), [0, 1])


class Mean(nn.Layer):
    def forward(self, first: opforge.Tensor, second: opforge.Tensor) -> Any:
        return (first + second) / 2


def make_net(plugin: opforge.Library, **session_options: Any) -> nn.Net:
    net, error = nn.Net(seed=1), Error(plugin)
    opforge.set_device_setter(net.graph, ps_tasks=1)
    for task in 0, 1:
        with opforge.device(f"/task:{task}"):
            net.add_input(f"x{task}", np.float32, [None, 1])
            net.add_input(f"y{task}", np.float32, [None, 1])
            net.add_layer(error, [f"x{task}", f"y{task}"], f"loss{task}")
    net.add_layer(Mean(), ["loss0", "loss1"], "loss")
    net.compile(nn.Adam(0.05), **session_options)
    return net


def batch(step: int) -> dict[str, Any]:
    x = np.random.default_rng(step).uniform(-2, 2, (2, 32, 1)).astype(np.float32)
    return {"x0": x[0], "y0": x[0] ** 2, "x1": x[1], "y1": x[1] ** 2}


def train(
    cluster: opforge.ray.Cluster,
    plugin: opforge.Library,
    checkpoint: Path,
    before_step: Callable[[int], None],
) -> list[float]:
    losses: list[float] = []  # Up to the checkpoint.
    while len(losses) < STEPS:
        try:
            net = make_net(plugin, target=cluster.target)
            if losses:
                net.restore(checkpoint)
            recent = []
            for step in range(len(losses), STEPS):
                before_step(step)
                recent.append(net.step(batch(step)))
                if len(recent) == CHECKPOINT_EVERY or step + 1 == STEPS:
                    net.save(checkpoint)
                    losses, recent = losses + recent, []
        except opforge.errors.UnavailableError as error:
            print(f"{error}.\nGoing back to step {len(losses)}.")
            cluster.wait()  # Ray restarts the task.
    return losses


def main() -> list[float]:
    plugin = opforge.load(sources=[local_ray.ROOT / "user_ops/swish.cc"])
    with (
        opforge.ray.cluster(ps=1, workers=2, plugins=[plugin]) as cluster,
        tempfile.TemporaryDirectory() as folder,
    ):
        victims = {25: cluster.wait()["worker"][1]}

        def kill_a_worker_once(step: int) -> None:
            if step in victims:
                os.kill(victims.pop(step), signal.SIGKILL)

        losses = train(cluster, plugin, Path(folder, "checkpoint"), kill_a_worker_once)
    print(f"The loss went from {losses[0]:.3f} to {losses[-1]:.3f}.")
    return losses


if __name__ == "__main__":
    local_ray.start()
    main()
