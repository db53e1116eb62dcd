"""Generates text with a pretrained Llama, as it comes and then on the plugin ops in this folder.

It needs the packages torch and transformers.
"""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import transformers
from decoder import GROUP, Decoder, int4_linear
from torch import Tensor

# Takes tokens and the position of the first token, and returns the scores for the next token.
Model = Callable[[Tensor, int], Tensor]


def as_it_comes(stock: Any, length: int, compiled: bool) -> Model:
    """The compiler needs a cache of a fixed size, and is used for single tokens only."""
    step = torch.compile(stock) if compiled else stock
    cache: Any = transformers.StaticCache(stock.config, length)

    def model(tokens: Tensor, start: int) -> Tensor:
        nonlocal cache
        if start == 0 and compiled:
            cache.reset()
        elif start == 0:
            cache = transformers.DynamicCache()
        run = step if start else stock
        return run(tokens[None], cache=cache, logits_to_keep=1).logits[0, -1]

    return model


def generate(model: Model, prompt: list[int], count: int) -> tuple[list[int], float]:
    """Returns the likeliest continuation, and the tokens per second after the first token."""
    tokens = [int(model(torch.tensor(prompt), 0).argmax())]
    began = time.perf_counter()
    for position in range(len(prompt), len(prompt) + count - 1):
        tokens.append(int(model(torch.tensor(tokens[-1:]), position).argmax()))
    return tokens, (count - 1) / (time.perf_counter() - began)


def is_plain_llama(config: Any) -> bool:
    return (
        config.model_type == "llama"
        and (config.hidden_act, config.rope_parameters["rope_type"]) == ("silu", "default")
        and not (config.attention_bias or config.mlp_bias)
        and config.hidden_size % GROUP == config.intermediate_size % GROUP == 0
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model",
        default="HuggingFaceTB/SmolLM2-135M-Instruct",
        help="a name on the model hub, or a folder",
    )
    parser.add_argument("--prompt", default="The fastest way to learn a new language is")
    parser.add_argument("--tokens", type=int, default=64, help="how many to generate")
    parser.add_argument("--rounds", type=int, default=3, help="each model's best round counts")
    parser.add_argument("--compile", action="store_true", help="time compiled models too")
    arguments = parser.parse_args()
    if not arguments.prompt or arguments.tokens < 2 or arguments.rounds < 1:
        parser.error("give a prompt, and at least two tokens and one round")

    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
        stock = transformers.AutoModelForCausalLM.from_pretrained(arguments.model, dtype="float32")
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot read the model {arguments.model}: {error}")
    if not is_plain_llama(stock.config):
        sys.exit(f"{arguments.model} is not a Llama with plain rotary embeddings and no biases.")
    prompt = tokenizer(arguments.prompt).input_ids
    length, most = len(prompt) + arguments.tokens, stock.config.max_position_embeddings
    if length > most:
        sys.exit(f"The prompt and the new tokens must come to at most {most}.")

    models: dict[str, Model] = {
        "stock model": as_it_comes(stock, length, compiled=False),
        "plugin ops": Decoder(stock, length),
        "plugin ops, int4": Decoder(stock, length, int4_linear),
    }
    if arguments.compile:
        models["stock model, compiled"] = as_it_comes(stock, length, compiled=True)
        decoder = Decoder(stock, length)
        step = torch.compile(decoder, fullgraph=True)
        models["plugin ops, compiled"] = lambda tokens, start: (step if start else decoder)(
            tokens, start
        )
    with torch.inference_mode():
        rounds = [
            {name: generate(model, prompt, arguments.tokens) for name, model in models.items()}
            for _ in range(arguments.rounds)
        ]
    for name in models:
        print(f"{name}: {max(result[name][1] for result in rounds):.1f} tokens a second")
    texts = {name: tokenizer.decode(tokens) for name, (tokens, _) in rounds[0].items()}
    quantized = texts.pop("plugin ops, int4")
    if len(set(texts.values())) > 1:
        sys.exit(f"The texts differ: {texts}")
    print(f"In float, each wrote: {texts['stock model']!r}")
    print(f"With int4 weights: {quantized!r}")


if __name__ == "__main__":
    main()
