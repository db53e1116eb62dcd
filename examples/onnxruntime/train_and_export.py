"""Trains a PyTorch model through a plugin's op, exports it, and serves it with ONNX Runtime.

opforge build user_ops/swish.cc -o swish.so
python examples/onnxruntime/train_and_export.py swish.so model.onnx
"""

import sys
from typing import Any

import onnxruntime
import opforge.onnxruntime
import opforge.torch
import torch


class Model(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, plugin: str) -> None:
        super().__init__()
        self.swish = opforge.torch.load(plugin).swish
        self.hidden = torch.nn.Linear(2, 16)
        self.scores = torch.nn.Linear(16, 2)

    def forward(self, x: torch.Tensor) -> Any:
        return self.scores(self.swish(self.hidden(x), beta=1.5))


def points(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Points in the plane, and whether each lies in a circle: no straight line divides them."""
    x = torch.randn(count, 2)
    return x, (x.square().sum(dim=1) < 1.4).long()


def train(model: Model) -> None:
    optimizer = torch.optim.Adam(model.parameters(), lr=0.05)
    for _ in range(200):
        x, labels = points(128)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x), labels).backward()
        optimizer.step()


def export(model: Model, path: str) -> None:
    torch.onnx.export(
        model.eval(),
        (torch.zeros(4, 2),),
        path,
        input_names=["x"],
        output_names=["y"],
        dynamic_shapes={"x": {0: "batch"}},
        custom_translation_table=opforge.onnxruntime.translation_table(),
        verbose=False,
    )


def serve(plugin: str, path: str, x: Any) -> Any:
    options = onnxruntime.SessionOptions()
    opforge.onnxruntime.register(options, plugin)
    session = onnxruntime.InferenceSession(path, options)
    return session.run(["y"], {"x": x})[0]


def main(plugin: str, path: str) -> None:
    torch.manual_seed(0)
    model = Model(plugin)
    train(model)
    export(model, path)

    x, labels = points(1000)
    trained = model(x).detach().numpy()
    served = serve(plugin, path, x.numpy())
    print(f"accuracy: {(served.argmax(axis=1) == labels.numpy()).mean():.3f}")
    print(f"same predictions: {(served.argmax(axis=1) == trained.argmax(axis=1)).sum()} of 1000")
    print(f"largest difference of a score: {abs(served - trained).max():.1e}")


if __name__ == "__main__":
    main(*sys.argv[1:])
