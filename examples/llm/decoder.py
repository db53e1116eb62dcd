"""A Llama decoder that runs on the ops in this folder, with the weights of a stock model."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import opforge
import opforge.torch
import torch
from torch import Tensor

HERE = Path(__file__).parent
SLOTS = 16  # The tokens in a page of the cache.
GROUP = 32  # The weights that share a scale in int4_linear.cc.

Linear = Callable[[Tensor], Tensor]


@functools.cache
def load_ops() -> Any:
    sources = [*sorted(HERE.glob("*.cc")), HERE.parent / "transformer" / "silu_and_mul.cc"]
    return opforge.torch.load(opforge.load(sources, prefix="llm"))


def quantize(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Gives the codes and scales for Int4Linear. A group's largest weight gets the code 0."""
    groups = weight.unflatten(1, (-1, GROUP))
    scales = groups.gather(2, groups.abs().argmax(2, keepdim=True)) / -8
    codes = ((groups / scales).nan_to_num().round() + 8).clamp(0, 15).to(torch.uint8)
    low, high = codes.chunk(2, dim=2)
    return low | high << 4, scales.squeeze(2)


def float_linear(weight: Tensor) -> Linear:
    op = load_ops().linear
    return lambda x: op(x, weight)


def int4_linear(weight: Tensor) -> Linear:
    op, (codes, scales) = load_ops().int4_linear, quantize(weight)
    return lambda x: op(x, codes, scales)


class Layer(NamedTuple):
    attention_norm: Tensor
    qkv: Linear
    out: Linear
    mlp_norm: Tensor
    gate_and_up: Linear
    down: Linear
    keys: Tensor
    values: Tensor


class Decoder:
    """Holds one sequence of at most `length` tokens."""

    def __init__(
        self,
        model: Any,
        length: int,
        linear: Callable[[Tensor], Linear] = float_linear,
        cache_type: torch.dtype = torch.float32,
    ) -> None:
        def fused(*modules: Any) -> Linear:
            weights = [module.weight.detach() for module in modules]
            return linear(torch.cat(weights) if len(weights) > 1 else weights[0])

        self.ops, self.config = load_ops(), model.config
        config = self.config
        # A server would hand out free pages to its sequences. Any order will do.
        self.pages = torch.arange(-(-length // SLOTS), dtype=torch.int32).flip(0)
        cache_shape = len(self.pages), config.num_key_value_heads, SLOTS, config.head_dim
        self.embeddings = model.model.embed_tokens.weight.detach()
        self.layers = [
            Layer(
                layer.input_layernorm.weight.detach(),
                fused(layer.self_attn.q_proj, layer.self_attn.k_proj, layer.self_attn.v_proj),
                fused(layer.self_attn.o_proj),
                layer.post_attention_layernorm.weight.detach(),
                fused(layer.mlp.gate_proj, layer.mlp.up_proj),
                fused(layer.mlp.down_proj),
                *torch.zeros(2, *cache_shape, dtype=cache_type),
            )
            for layer in model.model.layers
        ]
        self.final_norm = model.model.norm.weight.detach()
        self.head = fused(model.lm_head)

    def __call__(self, tokens: Tensor, start: int) -> Tensor:
        """Reads tokens from the position `start` on, and returns the next token's scores."""
        ops, config = self.ops, self.config
        epsilon, theta = config.rms_norm_eps, config.rope_parameters["rope_theta"]
        num_queries, num_keys = config.num_attention_heads, config.num_key_value_heads
        positions = torch.arange(start, start + len(tokens), dtype=torch.int32)
        places = self.pages[positions // SLOTS] * SLOTS + positions % SLOTS
        pages = self.pages.expand(len(tokens), -1)

        residual, update = self.embeddings[tokens], None
        for layer in self.layers:
            x = ops.add_rms_norm(residual, layer.attention_norm, update, epsilon)
            heads = layer.qkv(x).view(len(tokens), -1, config.head_dim)
            queries, keys, values = heads.split_with_sizes([num_queries, num_keys, num_keys], 1)
            ops.rotate(heads[:, : num_queries + num_keys], positions, theta)
            ops.write_cache(layer.keys, keys, places)
            ops.write_cache(layer.values, values, places)
            x = ops.paged_attention(queries, layer.keys, layer.values, pages, positions)
            x = ops.add_rms_norm(residual, layer.mlp_norm, layer.out(x.flatten(1)), epsilon)
            update = layer.down(ops.silu_and_mul(layer.gate_and_up(x)))
        return self.head(ops.add_rms_norm(residual, self.final_norm, update, epsilon)[-1:])[0]
