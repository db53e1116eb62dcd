"""The ops of examples/llm, beside PyTorch's and in a pretrained model."""

import re
import runpy
import sys
from types import SimpleNamespace

import huggingface_hub
import pytest
import torch
import transformers
from torch.testing import assert_close


@pytest.fixture(scope="module")
def example(root):
    return SimpleNamespace(**runpy.run_path(str(root / "examples/llm/decoder.py")))


@pytest.fixture(scope="module")
def stock():
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 96, "vocab_size": 50, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(**sizes, **heads, initializer_range=0.15)
    return transformers.LlamaForCausalLM(config).requires_grad_(False)


@pytest.mark.parametrize(
    ("cache_type", "error"), [(torch.float32, 1e-4), (torch.float8_e4m3fn, 0.5)]
)
def test_the_decoder_gives_the_stock_models_scores(example, stock, cache_type, error):
    tokens = torch.arange(40)
    decoder = example.Decoder(stock, 40, cache_type=cache_type)
    scores = [decoder(tokens[:20], 0)] + [decoder(tokens[i : i + 1], i) for i in range(20, 40)]
    assert_close(torch.stack(scores), stock(tokens[None]).logits[0, 19:], atol=error, rtol=0)


@pytest.mark.parametrize("rows", [1, 3, 40])
def test_the_int4_product_is_exact_for_weights_that_4_bits_hold(example, rows):
    torch.manual_seed(0)
    weight, x = torch.randint(-8, 8, (7, 96)) / 4, torch.randn(rows, 96)
    weight[:, ::32], weight[3] = -2, 0
    assert_close(example.int4_linear(weight)(x), x @ weight.T, atol=1e-4, rtol=0)


@pytest.mark.slow
def test_the_checker_finds_nothing(opforge, example):
    assert "failed" not in opforge("check", example.load_ops().__fspath__()).stdout


@pytest.mark.slow
def test_a_pretrained_model_writes_the_same_text(run, root):
    try:
        huggingface_hub.hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "config.json")
    except OSError as error:
        pytest.skip(f"the model hub cannot be reached: {error}")
    page = (root / "docs/arguments.md").read_text()
    script = re.search(r"^python (examples/.*)", page, re.MULTILINE)[1]
    printed = run(sys.executable, script, cwd=root).stdout
    assert printed.count("tokens a second") == 3
    assert "In float, each wrote: " in printed
