"""The sample functions in PyTorch and JAX, with derivatives of the first and second order."""

import jax
import jax.numpy as jnp
import numpy as np
import opforge
import opforge.jax
import opforge.torch
import pytest
import torch
from torch.nn import functional


@pytest.fixture(scope="module")
def samples(root):
    sources = [root / "user_ops/swish.cc", *sorted(root.glob("examples/functions/*.cc"))]
    return opforge.load(sources, cpu="native", prefix="Functions")


@pytest.fixture(scope="module")
def lib(samples):
    return opforge.torch.load(samples)


def variable(*shape):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(shape, dtype=torch.float64, generator=generator, requires_grad=True)


def rms_norm(x, weight):
    return functional.rms_norm(x, weight.shape, weight, 1e-6)


BOXES = [[0.3, 1.1, 3.8, 2.6], [-0.9, 0.2, 4.6, 4.3]]
INPUTS = {
    "swish": lambda: [variable(2, 3), 1.5],
    "gelu": lambda: [variable(5)],
    "silu_and_mul": lambda: [variable(2, 4)],
    "focal_loss": lambda: [variable(4), variable(1, 4)[0].sigmoid()],
    "rms_norm": lambda: [variable(2, 3), variable(3)],
    "cross_entropy": lambda: [variable(3, 4), torch.tensor([3, -100, 0])],
    "rotary": lambda: [
        variable(2, 2, 5),
        variable(3, 2),
        variable(1, 3, 2)[0],
        torch.tensor([2, 0]),
    ],
    "roi_align": lambda: [variable(4, 4, 2), torch.tensor(BOXES).double().requires_grad_(), 2],
    "linear_recurrence": lambda: [variable(2, 3, 2), variable(1, 2, 3, 2)[0], variable(2, 2)],
}


@pytest.mark.parametrize("name", INPUTS)
def test_a_sample_passes_gradcheck_and_gradgradcheck(lib, name):
    assert torch.autograd.gradcheck(getattr(lib, name), INPUTS[name]())
    assert torch.autograd.gradgradcheck(getattr(lib, name), INPUTS[name]())


def test_gradgradcheck_passes_with_an_input_fixed_and_one_left_out(lib):
    decay, x, _ = INPUTS["linear_recurrence"]()
    assert torch.autograd.gradgradcheck(lib.linear_recurrence, [decay, x.detach()])


@pytest.mark.parametrize("name", ["swish", "rms_norm", "linear_recurrence"])
def test_a_sample_passes_opcheck(lib, name):
    inputs = [x.detach().requires_grad_() if torch.is_tensor(x) else x for x in INPUTS[name]()]
    torch.library.opcheck(getattr(lib, name), inputs)


def test_a_gradient_penalty_has_pytorchs_own_gradient(lib):
    def penalized(norm, activation):
        x, weight, matrix = variable(4, 3), variable(3), variable(3, 3)
        score = activation(norm(x @ matrix, weight)).sum()
        (slope,) = torch.autograd.grad(score, x, create_graph=True)
        return torch.autograd.grad(((slope.norm(dim=1) - 1) ** 2).mean(), [weight, matrix])

    torch.testing.assert_close(
        penalized(lib.rms_norm, lib.gelu), penalized(rms_norm, functional.gelu)
    )


@pytest.mark.parametrize("product", [torch.autograd.functional.hvp, torch.autograd.functional.vhp])
def test_a_hessian_vector_product_is_pytorchs_own(lib, product):
    def of(norm, activation):
        def loss(x, weight):
            return activation(norm(x, weight)).square().sum()

        return product(loss, (variable(2, 3), variable(3)), (variable(3, 2).T, variable(1, 3)[0]))

    torch.testing.assert_close(of(lib.rms_norm, lib.swish), of(rms_norm, functional.silu))


def test_a_compiled_backward_pass_is_the_eager_one(lib):
    def loss(x, weight):
        return lib.silu_and_mul(lib.rms_norm(x, weight)).sum()

    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    inputs = [variable(2, 4), variable(4)]
    results = [torch.autograd.grad(f(*inputs), inputs) for f in (compiled, loss)]
    torch.testing.assert_close(*results)


def test_jax_takes_a_gradient_of_a_gradient(samples):
    def penalty(norm):
        def score(x, weight):
            return jnp.sin(norm(x, weight)).sum()

        return jax.jit(jax.grad(lambda *xs: jnp.square(jax.grad(score)(*xs)).sum(), (0, 1)))

    x, weight = jnp.arange(6.0).reshape(2, 3) - 2, jnp.array([1.0, -2.0, 0.5])
    expected = penalty(lambda x, w: x / jnp.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * w)
    ours = penalty(opforge.jax.load(samples).rms_norm)
    for found, wanted in zip(ours(x, weight), expected(x, weight), strict=True):
        np.testing.assert_allclose(found, wanted, 1e-4, 1e-5)
