"""In PyTorch, compiled code, workers and reloads change no result without an error."""

import gc
import weakref

import numpy as np
import onnxruntime
import opforge.onnxruntime
import opforge.torch
import pytest
import torch
from torch.func import grad, jacrev, vmap
from torch.utils.checkpoint import checkpoint

BACKENDS = ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)]


@pytest.fixture
def lib(library):
    return opforge.torch.load(library)


@pytest.fixture
def cube(conformance_plugin):
    torch.compiler.reset()
    return opforge.torch.load(conformance_plugin).cube


def test_a_tensor_with_a_negative_or_conjugate_bit_has_its_true_values(library, lib):
    z = torch.tensor([1 + 2j])
    assert z.conj().imag.is_neg()
    assert library.times(z.conj().imag, 1.0).tolist() == [-2]
    assert lib.times(z.conj().imag, 1.0).tolist() == [-2]
    assert opforge.ops.identity(z.conj()).tolist() == [1 - 2j]
    assert lib.table_ticket(torch.ones(1), z.conj().imag) == 1
    assert lib.table_ticket(torch.ones(1), torch.tensor([-2.0])) == 2


def test_a_tensor_that_is_only_flagged_as_zero_is_read_as_zeros(library):
    x = torch.ones(4, requires_grad=True)
    (zeros,) = torch.autograd.grad(torch.sgn(x).sum(), x)
    assert zeros._is_zerotensor()
    np.full(4, 7, np.float32)
    assert library.times(zeros, 1.0).tolist() == [0] * 4


def test_an_output_starts_as_zeros(lib):
    for _ in range(3):
        torch.full((1000,), 7.0)
        assert lib.add_to_evens(torch.ones(1000)).tolist() == [1, 0] * 500


def slope(function):
    return grad(lambda x: function(x).sum())


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (lambda f: slope(slope(f)), [6, 12, 18]),
        (lambda f: slope(slope(slope(f))), [6, 6, 6]),
        (lambda f: slope(slope(slope(slope(f)))), [0, 0, 0]),
        (lambda f: vmap(grad(grad(f))), [6, 12, 18]),
        (lambda f: slope(vmap(grad(f))), [6, 12, 18]),
        (lambda f: jacrev(slope(f)), np.diag([6, 12, 18]).tolist()),
        (lambda f: slope(lambda x: slope(lambda y: f(y) * y)(x) * x), [16, 128, 432]),
    ],
)
def test_compiled_transforms_give_what_eager_ones_do(cube, backend, transform, expected):
    x, function = torch.tensor([1.0, 2, 3]), transform(lambda x: cube(x))
    assert function(x).tolist() == expected
    assert torch.compile(function, backend=backend, fullgraph=True)(x).tolist() == expected


@pytest.mark.parametrize("is_compiled", [False, True])
def test_forward_mode_over_a_gradient_is_refused_and_not_zero(cube, is_compiled):
    hessian = torch.func.hessian(lambda x: (cube(x) ** 2).sum())
    with pytest.raises((NotImplementedError, RuntimeError), match=r"forward rule|jvp"):
        torch.compile(hessian, backend="aot_eager", disable=not is_compiled)(torch.ones(2))


def test_autograd_differentiates_a_compiled_gradient(cube):
    x = torch.tensor([1.0, 2, 3], requires_grad=True)
    torch.compile(slope(lambda x: cube(x)), backend="aot_eager", fullgraph=True)(x).sum().backward()
    assert x.grad.tolist() == [6, 12, 18]


def test_a_float_attr_that_compiled_code_computes_has_the_value_of_each_call(lib):
    compiled = torch.compile(lambda x, s: lib.times(x, s + 1) * s)
    assert [compiled(torch.ones(1), float(s)).item() for s in range(1, 6)] == [2, 6, 12, 20, 30]


def test_a_first_compiled_call_of_an_op_with_an_unknown_size_has_a_gradient(python, plugin):
    script = """
        import sys, torch, opforge.torch
        lib = opforge.torch.load(sys.argv[1])
        x = torch.tensor([1.0, -2, 3], requires_grad=True)
        y = torch.compile(lambda x: lib.keep(x * 2) + 1, backend="aot_eager")(x)
        y.sum().backward()
        print(y.tolist(), x.grad.tolist())"""
    assert python(script, plugin).stdout == "[3.0, 7.0] [2.0, 0.0, 2.0]\n"


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_a_checkpoint_does_not_run_a_stateful_op_again(lib, use_reentrant):
    x = torch.ones(1, requires_grad=True)
    y = checkpoint(lambda x: x * lib.ticket(x), x, use_reentrant=use_reentrant)
    with pytest.raises(opforge.torch.OpError, match=r"Ticket is stateful.*checkpoint"):
        y.backward()
    checkpoint(torch.mul, x, lib.ticket(x), use_reentrant=use_reentrant).backward()
    assert x.grad == 2


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_compiled_checkpoint_has_the_gradient_of_its_forward_pass(lib, backend):
    def function(x):
        return checkpoint(lambda x: x * lib.ticket(x.detach()), x, use_reentrant=False)

    x = torch.ones(1, requires_grad=True)
    y = torch.compile(function, backend=backend)(x)
    y.backward()
    assert x.grad == y


def test_an_op_with_no_gradient_keeps_no_tensor_alive(lib):
    def call(length):
        activation, local = torch.ones(length, requires_grad=True) * 2, torch.ones(1)
        with pytest.raises(opforge.torch.OpError, match="gradient"):
            lib.times(activation, 2.0).sum().backward()
        return weakref.ref(activation), weakref.ref(local)

    references = [reference for length in range(1, 20) for reference in call(length)]
    gc.collect()
    assert [reference for reference in references if reference() is not None] == []


@pytest.mark.parametrize("is_compiled", [False, True])
def test_a_backward_pass_after_a_reload_is_an_error(scale, scale_plugin, is_compiled):
    lib, x = opforge.torch.load(scale), torch.ones(1, requires_grad=True)
    function = torch.compile(lambda x: lib.scale(x), backend="aot_eager", disable=not is_compiled)
    y = function(x)
    lib.reload(scale_plugin(3, 3))
    with pytest.raises(opforge.torch.OpError, match="reloaded"):
        y.backward()
    function(x).backward()
    assert x.grad == 3


@pytest.mark.parametrize("bridged", [False, True])
def test_a_kernels_error_comes_back_from_a_data_loader(library, lib, bridged):
    refuse = (lib if bridged else library).refuse
    loader = torch.utils.data.DataLoader(
        [torch.ones(1)], num_workers=1, collate_fn=lambda samples: refuse(samples[0])
    )
    with pytest.raises(opforge.Error, match="the sample is spoilt"):
        next(iter(loader))


def test_a_module_that_holds_an_operator_is_saved_and_loaded(scale, python, tmp_path):
    module = torch.nn.Module()
    module.activation = opforge.torch.load(scale).scale
    torch.save(module, tmp_path / "module.pt")
    assert torch.load(tmp_path / "module.pt", weights_only=False).activation is module.activation
    script = """
        import torch
        print(torch.load("module.pt", weights_only=False).activation(torch.ones(1)).item())"""
    assert python(script).stdout == "2.0\n"


def test_each_call_of_a_stateful_op_is_exported_as_a_node(library, lib):
    class Model(torch.nn.Module):
        def forward(self, x):
            return lib.ticket(x) + 10 * lib.ticket(x) + lib.delay(x)

    table = opforge.onnxruntime.translation_table()
    program = torch.onnx.export(
        Model().eval(), (torch.ones(1),), custom_translation_table=table, verbose=False
    )
    nodes = [node.op_type for node in program.model_proto.graph.node if node.domain == "opforge"]
    assert nodes == ["Ticket", "Ticket", "Delay"]
    options = onnxruntime.SessionOptions()
    opforge.onnxruntime.register(options, library)
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString(), options)
    # Each node has a kernel of its own.
    results = [session.run(None, {"x": np.float32([x])})[0].item() for x in (100, 200)]
    assert results == [111, 122]
