"""Autocast, the profiler, the dispatcher's modes, vmap and forward mode in PyTorch."""

import opforge.torch
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode


@pytest.fixture(scope="module")
def lib(conformance_plugin):
    return opforge.torch.load(conformance_plugin)


def numbers(*shape, dtype=torch.float32):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(0))


class Watcher(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.ours = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.ours += [function] * (function.namespace == "opforge")
        return function(*args, **(kwargs or {}))


def test_modes_tracers_and_the_profiler_see_a_call_that_could_take_the_shortcut(lib):
    x = numbers(3)
    lib.cube(x)
    with Watcher() as watcher:
        lib.cube(x)
    assert watcher.ours == [lib.cube]
    assert lib.cube in [node.target for node in make_fx(lambda x: lib.cube(x))(x).graph.nodes]
    with torch.profiler.profile() as profile:
        lib.cube(x)
    assert "opforge::cube" in [event.name for event in profile.events()]


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch has no TorchScript")
def test_torchscript_compiles_and_traces_a_call(lib):
    unit = torch.jit.CompilationUnit("def f(x):\n    return torch.ops.opforge.cube(x)\n")
    assert unit.f(torch.tensor([2.0])).item() == 8
    assert torch.jit.trace(lambda x: lib.cube(x), torch.zeros(1))(torch.tensor([2.0])).item() == 8


def test_a_subclass_keeps_its_class(lib):
    class Marked(torch.Tensor):
        pass

    lib.cube(numbers(3))
    assert type(lib.cube(numbers(3).as_subclass(Marked))) is Marked


def test_a_result_is_an_ordinary_tensor(lib):
    for _ in range(2):  # The first call goes through the dispatcher.
        assert lib.cube(numbers(3)).resize_(100).shape == (100,)
        with torch.inference_mode():
            assert lib.cube(numbers(3)).is_inference()


@pytest.mark.parametrize("is_compiled", [False, True])
def test_autocast_gives_an_op_the_types_that_it_has_kernels_for(lib, is_compiled):
    def model(x, weight):
        narrow = x @ weight
        return lib.swish(narrow), lib.cube(narrow), lib.affine(None, narrow, weight[0])

    x, weight = numbers(2, 3), numbers(3, 3).requires_grad_()
    function = torch.compile(model, backend="aot_eager", fullgraph=True) if is_compiled else model
    with torch.autocast("cpu"):
        swish, cube, shifted = function(x, weight)
        narrow = x @ weight
    assert swish.dtype == torch.bfloat16
    assert_close((cube, shifted), (narrow.float() ** 3, narrow + weight[0]))
    found, expected = (torch.autograd.grad(y.sum(), weight) for y in (cube, narrow.float() ** 3))
    assert_close(found, expected)


def test_autocast_widens_mixed_types_and_leaves_doubles_and_mutable_inputs(lib):
    x, cache = numbers(3), torch.zeros(2, 3)
    with torch.autocast("cpu"):
        assert lib.scaled_sum(x[0].half(), [x.bfloat16(), x]).dtype == torch.float32
        assert lib.cube(x.double()).dtype == torch.float64
        lib.write_row(cache, x.bfloat16(), 1)
        with pytest.raises(RuntimeError, match="cache"):
            lib.write_row(cache.bfloat16(), x, 1)
    assert_close(cache[1], x.bfloat16().float())


def test_vmap_makes_one_call_where_elements_are_known_to_be_independent(lib):
    x = numbers(4, 5, 3)
    for function, count in [(lib.swish, 1), (lib.cube, 1), (lib.mirror, 5)]:
        with Watcher() as watcher:
            mapped = torch.vmap(function, in_dims=1)(x)
        assert len(watcher.ours) == count
        assert_close(mapped, torch.stack([function(part) for part in x.unbind(1)]))


def test_vmap_takes_an_empty_batch(lib):
    assert torch.vmap(lib.swish)(numbers(0, 3)).shape == (0, 3)
    assert torch.vmap(lib.every_other)(numbers(0, 4, 3)).shape == (0, 2, 3)


@pytest.mark.parametrize(
    "transform",
    [
        torch.func.jacfwd,
        torch.func.hessian,
        lambda f: torch.func.jacfwd(torch.func.jacfwd(f)),
        lambda f: torch.func.jacrev(torch.func.jacfwd(f)),
    ],
    ids=["jacfwd", "hessian", "forward twice", "reverse over forward"],
)
def test_forward_mode_agrees_with_pytorchs_own_formula(lib, transform):
    x = numbers(4, dtype=torch.float64)
    ours = transform(lambda x: lib.swish(x * x.sum(), 2.0).sum())(x)
    assert_close(ours, transform(lambda x: torch.nn.functional.silu(2 * x * x.sum()).sum() / 2)(x))


def test_gradcheck_passes_in_forward_mode(lib):
    x = numbers(2, 3, dtype=torch.float64).requires_grad_()
    assert torch.autograd.gradcheck(
        lib.swish, x, check_forward_ad=True, check_batched_forward_grad=False
    )


def test_a_pytorch_that_lacks_a_private_name_is_named(python):
    script = "import torch; del torch._C._any_requires_grad; import opforge.torch"
    assert "opforge.torch does not work with PyTorch" in python(script, status=1).stderr


def test_a_compiled_jvp_keeps_the_ops_tangent(lib):
    def slope(activation, x):
        return torch.func.jvp(lambda u: activation(u) + u, (x,), (torch.ones_like(x),))[1]

    compiled = torch.compile(slope, backend="aot_eager", fullgraph=True)
    assert_close(compiled(lib.swish, numbers(3)), slope(torch.nn.functional.silu, numbers(3)))


def test_no_grad_stops_the_gradient_within_a_jvp(lib):
    def gradient(activation):
        def function(x):
            with torch.no_grad():
                y = activation(x)
            return (y * x).sum()

        x = numbers(3).requires_grad_()
        return torch.autograd.grad(torch.func.jvp(function, (x,), (torch.ones(3),))[0], x)

    assert_close(gradient(lib.swish), gradient(torch.nn.functional.silu))


def test_a_parameter_as_an_attr_is_refused(lib):
    with pytest.raises(RuntimeError, match="'beta' is an attr, so it cannot get a gradient"):
        lib.swish(numbers(3), beta=torch.nn.Parameter(torch.tensor(2.0)))


def test_an_empty_batch_has_a_gradient(lib):
    x = numbers(0, 3).requires_grad_()
    assert torch.autograd.grad(torch.vmap(lib.sin_cos)(x)[0].sum(), x)[0].shape == (0, 3)
