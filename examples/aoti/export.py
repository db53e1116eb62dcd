"""Compiles a model that holds the op Swish to an AOTInductor package, which serve.cc runs.

Usage: python export.py swish.so model.pt2
"""

import sys

import opforge.torch
import torch
import torch._inductor


class Model(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, plugin: str) -> None:
        super().__init__()
        self.ops = opforge.torch.load(plugin)
        self.first, self.last = torch.nn.Linear(4, 16), torch.nn.Linear(16, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.last(self.ops.swish(self.first(x), beta=2.0))


def main(plugin: str, package: str) -> None:
    torch.manual_seed(0)
    model, x = Model(plugin).eval(), torch.linspace(-1, 1, 12).reshape(3, 4)
    torch._inductor.aoti_compile_and_package(torch.export.export(model, (x,)), package_path=package)
    print(*(f"{score:.5f}" for score in model(x).flatten().tolist()))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
