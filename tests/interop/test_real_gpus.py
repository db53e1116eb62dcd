"""PyTorch and JAX on real GPUs. The GPU bundle has this file too, so it uses no fixture."""

import importlib.util

import numpy as np
import opforge
import pytest
import torch
from opforge import ops

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch has no CUDA device")


@pytest.mark.parametrize("on_default_stream", [True, False])
def test_an_op_and_its_gradient_run_in_the_current_stream(on_default_stream):
    stream = torch.cuda.default_stream() if on_default_stream else torch.cuda.Stream()
    with torch.cuda.stream(stream):
        x = torch.randn(1024, 1024, device="cuda", requires_grad=True)
        ours, theirs = ops.tanh(x @ x / 32), torch.tanh(x @ x / 32)
        torch.testing.assert_close(ours, theirs)
        gradients = [torch.autograd.grad(y.sum(), x) for y in (ours, theirs)]
        torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_a_call_with_temporaries_is_captured_in_a_cuda_graph():
    x, axis = torch.ones(100_000, device="cuda"), torch.tensor(0).int()
    ops.sum(x, axis)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total = ops.sum(x, axis)
    x.fill_(2)
    graph.replay()
    assert total.item() == 200_000


def test_a_tensor_on_the_last_gpu_comes_in_by_dlpack():
    last = torch.cuda.device_count() - 1
    with opforge.device(f"GPU:{last}"):
        assert ops.neg(torch.ones(2, device=f"cuda:{last}")).numpy().tolist() == [-1, -1]


@pytest.mark.skipif(not importlib.util.find_spec("jax"), reason="JAX is not installed")
def test_jax_runs_an_op_and_its_gradient_on_its_gpu():
    import jax

    if jax.default_backend() != "gpu":
        pytest.skip("JAX has no GPU")
    x = jax.numpy.linspace(-2, 2, 1000)
    slope = jax.jit(jax.grad(lambda x: ops.tanh(x).sum()))(x)
    np.testing.assert_allclose(slope, 1 - np.tanh(x) ** 2, atol=1e-5)
