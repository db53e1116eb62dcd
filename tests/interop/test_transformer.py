"""The kernels of examples/transformer, beside PyTorch's and inside a pretrained model."""

import re
import sys

import huggingface_hub
import opforge
import opforge.torch
import pytest
import torch
from torch.nn import functional

REFERENCES = {
    "gelu": functional.gelu,
    "row_softmax": lambda x: x.softmax(-1),
    "silu_and_mul": lambda x: functional.silu(x[..., :35]) * x[..., 35:],
    "rms_norm": lambda x, weight: functional.rms_norm(x, [70], weight, 1e-6),
    "layer_norm": lambda x, weight, bias: functional.layer_norm(x, [70], weight, bias),
}


@pytest.fixture(scope="module")
def kernels(root):
    sources = sorted((root / "examples/transformer").glob("*.cc"))
    return opforge.torch.load(opforge.load(sources, prefix="transformer"))


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_each_kernel_agrees_with_pytorch(kernels, name, dtype):
    torch.manual_seed(1)
    vectors = {"rms_norm": 1, "layer_norm": 2}.get(name, 0)
    inputs = [3 * torch.randn(2, 5, 70, dtype=dtype), *torch.randn(vectors, 70, dtype=dtype)]
    expected = REFERENCES[name](*(tensor.double() for tensor in inputs)).to(dtype)
    torch.testing.assert_close(getattr(kernels, name)(*inputs), expected)


@pytest.mark.slow
def test_distilgpt2_writes_the_same_text_with_plugin_ops(run, root):
    try:
        huggingface_hub.hf_hub_download("distilbert/distilgpt2", "config.json")
    except OSError as error:
        pytest.skip(f"the model hub cannot be reached: {error}")
    page = (root / "docs/fast-kernels.md").read_text()
    arguments = re.search(r"^python (examples/.*)", page, re.MULTILINE)[1].split()
    printed = run(sys.executable, *arguments, cwd=root).stdout
    assert printed.startswith("19 modules now run plugin ops.\n")
    assert printed.count("tokens a second") == 2
    assert "Both wrote: 'The fastest way to learn a new language is " in printed
