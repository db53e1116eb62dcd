"""Generates text with a pretrained GPT-2, as it comes and then with plugin ops in it.

The GELU and the layer norms of the second model are gelu.cc and layer_norm.cc. It needs the
packages torch and transformers.
"""

import argparse
import copy
import sys
import time
from pathlib import Path
from typing import Any

import opforge
import opforge.torch
import torch
import transformers

HERE = Path(__file__).parent


def use_plugin_ops(model: Any) -> int:
    """Changes the model in place, and returns the number of modules that it changed."""
    ops = opforge.torch.load(opforge.load([HERE / "gelu.cc", HERE / "layer_norm.cc"]))

    def gelu(x: torch.Tensor) -> torch.Tensor:
        return ops.gelu(x, approximate=True)

    def layer_norm_for(module: torch.nn.LayerNorm) -> Any:
        weight, bias, epsilon = module.weight, module.bias, module.eps
        return lambda x: ops.layer_norm(x, weight, bias, epsilon=epsilon)

    norms = [module for module in model.modules() if isinstance(module, torch.nn.LayerNorm)]
    for module in norms:
        module.forward = layer_norm_for(module)
    for block in model.transformer.h:
        block.mlp.act.forward = gelu
    return len(norms) + len(model.transformer.h)


def generate(model: Any, prompt: Any, count: int) -> tuple[list[int], float]:
    """Returns the likeliest continuation, and the tokens per second."""
    start = time.perf_counter()
    tokens = model.generate(
        **prompt,
        do_sample=False,
        min_new_tokens=count,
        max_new_tokens=count,
        pad_token_id=model.config.eos_token_id,
    )
    return tokens[0].tolist(), count / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", default="distilbert/distilgpt2", help="a name on the model hub, or a folder"
    )
    parser.add_argument("--prompt", default="The fastest way to learn a new language is")
    parser.add_argument("--tokens", type=int, default=48, help="how many to generate")
    parser.add_argument("--rounds", type=int, default=3, help="each model's best round counts")
    arguments = parser.parse_args()
    if not arguments.prompt or min(arguments.tokens, arguments.rounds) < 1:
        parser.error("give a prompt, and at least one token and one round")

    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
        stock = transformers.AutoModelForCausalLM.from_pretrained(arguments.model).eval()
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot read the model {arguments.model}: {error}")
    if (
        getattr(stock.config, "activation_function", "") != "gelu_new"
        or stock.config.model_type != "gpt2"
    ):
        sys.exit(f"{arguments.model} is not a GPT-2 with the usual activation.")
    prompt = tokenizer(arguments.prompt, return_tensors="pt")
    if prompt.input_ids.numel() + arguments.tokens > stock.config.n_positions:
        sys.exit(f"The prompt and the new tokens must come to at most {stock.config.n_positions}.")

    ours = copy.deepcopy(stock)
    print(f"{use_plugin_ops(ours)} modules now run plugin ops.")
    models = {"stock model": stock, "plugin ops": ours}
    rounds = [
        {name: generate(model, prompt, arguments.tokens) for name, model in models.items()}
        for _ in range(arguments.rounds)
    ]
    for name in models:
        print(f"{name}: {max(result[name][1] for result in rounds):.1f} tokens a second")
    theirs, our_text = (tokenizer.decode(rounds[0][name][0]) for name in models)
    if our_text != theirs:
        sys.exit(f"The texts differ:\n{theirs!r}\n{our_text!r}")
    print(f"Both wrote: {our_text!r}")


if __name__ == "__main__":
    main()
