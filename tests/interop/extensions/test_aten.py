"""The functions of ATen, beside PyTorch's own: values, types, errors and gradients."""

import re
import runpy
from pathlib import Path

import opforge.torch
import pytest
import torch

CASES = runpy.run_path(str(Path(__file__).with_name("aten_cases.py")))["CASES"]
SOURCE = """
#include <torch/extension.h>
using namespace torch::indexing;
using T = const at::Tensor&;

at::Tensor Run(int number, T x, T y, T z, T i, T j, T m) {
  switch (number) { %s }
  return {};
}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("run", &Run); }
"""


@pytest.fixture(scope="module")
def aten(root):
    source = root / ".cache/aten_cases.cpp"
    cases = "\n".join(f"case {n}: return {code};" for n, (code, _) in enumerate(CASES))
    source.write_text(SOURCE % cases)
    return opforge.torch.load_extension("aten_cases", source, ["-O0", "--cpu=x86-64"])


def arguments(dtype):
    """No element is 0, and no two of one tensor are equal."""
    random = torch.Generator().manual_seed(1)

    def draw(*shape):
        count = torch.Size(shape).numel()
        steps = (torch.randperm(count, generator=random) - count // 2).view(shape)
        values = steps * 0.375 + 0.125 if dtype.is_floating_point else steps + (steps >= 0)
        if dtype.is_complex:
            values = values * 0.375 + 0.25j * values.flip(-1)
        return values.to(dtype).requires_grad_(dtype in (torch.float64, torch.complex128))

    i = torch.randint(3, (3, 4), generator=random)
    x, y, z = draw(3, 4), draw(4, 3).t(), draw(2, 3, 4)
    return {"x": x, "y": y, "z": z, "i": i, "j": torch.tensor([2, 0, 2, 1]), "m": i != 1}


@pytest.mark.parametrize("number", range(len(CASES)), ids=[code for code, _ in CASES])
def test_an_expression_gives_what_pytorch_gives(aten, number):
    code, python = CASES[number]
    for dtype in torch.float64, torch.float32, torch.bfloat16, torch.int32, torch.int64:
        given = arguments(dtype)
        try:
            expected = eval(python, {"torch": torch, **given})
        except (RuntimeError, IndexError, ValueError):
            # For some types, PyTorch merely lacks a kernel.
            if dtype == torch.float64:
                with pytest.raises(RuntimeError):
                    aten.run(number, *given.values())
            continue
        compare(code, aten.run(number, *given.values()), expected, given)


@pytest.mark.parametrize("number", range(len(CASES)), ids=[code for code, _ in CASES])
def test_complex_numbers_give_pytorchs_result_or_an_error(aten, number):
    (code, python), given = CASES[number], arguments(torch.complex128)
    try:
        expected = eval(python, {"torch": torch, **given})
    except (RuntimeError, IndexError, ValueError):
        pytest.skip("PyTorch refuses this expression for complex numbers")
    try:
        compare(code, aten.run(number, *given.values()), expected, given)
    except opforge.torch.OpError:
        assert not re.search(r"detach..\.(cumsum|var)|isinf|\.mm\(y\.t|x \* 2", code)


def compare(code, found, expected, given):
    dtype = given["x"].dtype
    loose = {"rtol": 0.02, "atol": 0.02} if dtype == torch.bfloat16 else {}
    torch.testing.assert_close(
        found, expected, equal_nan=True, **loose, msg=lambda m: f"{dtype}: {m}"
    )
    if "_like" in code or "clone" in code or "ChannelsLast" in code:
        assert found.stride()[1:] == expected.stride()[1:]
    assert found.requires_grad == expected.requires_grad
    if expected.requires_grad and "floor_divide" not in code:
        inputs, weights = [given[name] for name in "xyz"], torch.randn_like(expected)
        gradients = [
            torch.autograd.grad(y, inputs, weights, retain_graph=True, materialize_grads=True)
            for y in (found, expected)
        ]
        torch.testing.assert_close(*gradients, equal_nan=True)
