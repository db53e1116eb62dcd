"""What is particular to PyTorch: its own checks, autograd, and the tools that trace."""

import copy
import io
import pickle

import numpy as np
import opforge.torch
import pytest
import torch
from torch.testing import assert_close

# Inductor takes seconds for each function, and sees the same graphs as this backend does.
BACKENDS = ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)]


@pytest.fixture(scope="module")
def lib(conformance_plugin):
    return opforge.torch.load(conformance_plugin)


def variable(*shape, dtype=torch.float64):
    return torch.randn(
        shape, dtype=dtype, generator=torch.Generator().manual_seed(0)
    ).requires_grad_()


def test_an_op_is_an_operator_with_its_schema_and_docs(lib, conformance_plugin):
    assert lib.swish is torch.ops.opforge.swish.default
    assert str(lib.swish._schema) == "opforge::swish(Tensor x, float beta=1.) -> Tensor y"
    assert "sigmoid(beta * x)" in lib.swish.__doc__
    assert opforge.torch.load(conformance_plugin) is lib
    assert opforge.torch.load(opforge.load_op_library(conformance_plugin)) is lib
    with pytest.raises(AttributeError, match="Did you mean 'swish'"):
        lib.swoosh  # noqa: B018


@pytest.mark.parametrize(
    ("name", "make_arguments"),
    [
        ("swish", lambda: (variable(3, 4).t(), 2.0)),
        ("sin_cos", lambda: (variable(5),)),
        ("scaled_sum", lambda: (variable(), [variable(2, 3), variable(2, 3)])),
        ("positives", lambda: (torch.tensor([1.0, -1.0, 2.0]),)),
        ("pass_through", lambda: (torch.ones(3),)),
        ("multiples", lambda: (torch.ones(3, dtype=torch.int32), 2)),
        ("count_up", lambda: (3, torch.float32)),
    ],
)
def test_opcheck_passes(lib, name, make_arguments):
    assert set(torch.library.opcheck(getattr(lib, name), make_arguments()).values()) == {"SUCCESS"}


def test_gradcheck_passes_to_the_second_order(lib):
    assert torch.autograd.gradcheck(lambda x: lib.swish(x, beta=2.0), [variable(2, 3)])
    for function, inputs in [
        (lib.cube, [variable(3)]),
        (lambda x: lib.sin_cos(x)[::2], [variable(3)]),
        (lambda s, a, b: lib.scaled_sum(s, [a, b]), [variable(), variable(2), variable(2)]),
    ]:
        assert torch.autograd.gradcheck(function, inputs)
        assert torch.autograd.gradgradcheck(function, inputs)


def test_dense_tensors_are_not_copied(lib):
    x = torch.ones(8, 8)[2:]
    result = lib.addresses(x)
    assert result.view(torch.int64).tolist() == [x.data_ptr(), result.data_ptr()]


def test_a_result_is_an_ordinary_tensor(lib):
    y = lib.mirror(torch.tensor([1 + 2j, 3j]).conj())
    assert_close(y, torch.tensor([-3j, 1 - 2j]))
    assert y.resize_(100).shape == (100,)
    unaligned = torch.frombuffer(
        bytearray(b"\0" + np.float32([1, 2]).tobytes()), dtype=torch.float32, offset=1
    )
    assert lib.mirror(unaligned).tolist() == [2, 1]


def test_only_what_the_gradient_reads_is_saved(lib):
    x = variable(4)
    lib.swish(x).relu_().sum().backward()
    changed = x.clone()
    y = lib.swish(changed)
    changed.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_an_op_with_no_gradient_fails_only_if_backward_reaches_it(lib):
    points = variable(1, 5, 3)
    index, distance = lib.nearest_k(points, points, k=2)
    points[0, index[0, :, 1].long()].sum().backward()
    with pytest.raises(RuntimeError, match="NearestK: the op has no gradient"):
        distance.sum().backward()
    assert not lib.round_down(variable(2, dtype=torch.float32)).requires_grad


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_op_with_no_gradient_compiles_and_fails_only_in_backward(lib, backend):
    def distances(points):
        return lib.nearest_k(points, points, k=2)[1]

    points = variable(1, 5, 3)
    result = torch.compile(distances, fullgraph=True, dynamic=True, backend=backend)(points)
    assert_close(result, distances(points))
    with pytest.raises(opforge.torch.OpError, match=r"NearestK.*has no gradient"):
        result.sum().backward()


def test_a_gradient_from_python_may_call_the_operators(lib):
    @opforge.register_gradient("Triple")
    def triple_gradient(op, grad):
        return lib.triple(grad)

    x = variable(2, dtype=torch.float32)
    assert torch.autograd.grad(lib.triple(x).sum(), x)[0].tolist() == [3, 3]


def test_grad_modes_are_respected(lib):
    x = variable(3)
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert not lib.cube(x).requires_grad
    with pytest.raises(NotImplementedError, match="forward rule"):
        torch.func.jvp(lib.cube, (x.detach(),), (x.detach(),))


def test_torch_func_transforms(lib):
    x = variable(4).detach()
    slope = torch.func.grad(lib.cube)
    assert_close(torch.vmap(slope)(x), 3 * x**2)
    summed = torch.vmap(lambda scale, a: lib.scaled_sum(scale, [a, x]))(x, x.expand(4, 4))
    assert_close(summed, 2 * x[:, None] * x)
    assert_close(torch.vmap(lib.sin_cos)(x)[2], x.cos())
    assert_close(torch.func.grad(slope)(x[0]), 6 * x[0])


def test_a_failure_is_a_runtime_error_with_its_code(lib):
    with pytest.raises(RuntimeError, match=r"expected float32.*\.to\(torch\.float32\)") as caught:
        lib.scribble(variable(2))
    restored = pickle.loads(pickle.dumps(caught.value))
    assert (type(restored), restored.code) == (opforge.torch.OpError, 3)
    with pytest.raises(RuntimeError, match=r"input 'x'.*no type like torch.float8_e5m2fnuz"):
        lib.mirror(torch.zeros(2, dtype=torch.float8_e5m2fnuz))


def test_meta_tensors_get_shapes(lib):
    y = lib.every_other(torch.empty(7, 2, device="meta"))
    assert (y.shape, y.device.type) == ((4, 2), "meta")


@pytest.mark.parametrize("backend", BACKENDS)
def test_one_compiled_graph_serves_every_size_both_ways(lib, backend):
    def function(scale, x):
        y = lib.scaled_sum(scale, [lib.swish(x, beta=2.0).relu_(), lib.cube(x)])
        return y.sum() + lib.every_other(x.detach().float()).shape[0]

    compiled = torch.compile(function, fullgraph=True, dynamic=True, backend=backend)
    for rows, stance in [(5, "default"), (8, "fail_on_recompile")]:
        inputs = [variable(), variable(rows, 3)]
        with torch.compiler.set_stance(stance):
            result = compiled(*inputs)
        assert_close(result, function(*inputs))
        assert_close(*(torch.autograd.grad(y, inputs) for y in (result, function(*inputs))))


@pytest.mark.parametrize("backend", BACKENDS)
def test_compiled_code_keeps_each_call_of_a_stateful_op(lib, backend):
    @torch.compile(fullgraph=True, backend=backend)
    def function(x):
        lib.count_calls(x, backend)
        return lib.count_calls(x, backend), lib.count_calls(x, backend)

    assert [int(count) for _ in range(2) for count in function(torch.ones(1))] == [2, 3, 5, 6]


class Model(torch.nn.Module):
    def __init__(self, lib):
        super().__init__()
        self.lib = lib

    def forward(self, x):
        return self.lib.positives(self.lib.every_other(self.lib.swish(x)).flatten()) * 2


def test_export_has_symbolic_and_unbacked_sizes_and_can_be_saved(lib):
    model, rows = Model(lib), {0: torch.export.Dim.DYNAMIC}
    program = torch.export.export(model, (torch.randn(6, 3),), dynamic_shapes=[rows])
    shapes = {
        node.target: node.meta["val"].shape
        for node in program.graph.nodes
        if node.op == "call_function" and node.target in vars(lib).values()
    }
    assert str(shapes[lib.every_other][0]).endswith("+ 1)//2)")
    assert str(shapes[lib.positives][0]).startswith("u")

    file = io.BytesIO()
    torch.export.save(program, file)
    x = torch.randn(9, 3)
    assert_close(torch.export.load(file).module()(x), model(x))


def test_tracing_an_op_with_no_shape_rule_says_what_to_add(lib):
    with pytest.raises(RuntimeError, match="does not give the rank of output 'y'"):
        lib.shapeless(torch.empty(2, device="meta"))


def test_a_model_that_holds_a_library_can_be_copied(lib):
    assert copy.deepcopy(Model(lib)).lib is lib
    assert pickle.loads(pickle.dumps(Model(lib))).lib is lib


def test_a_prefix_goes_into_the_operators_name_and_reaches_its_gradient(conformance_plugin):
    other = opforge.torch.load(conformance_plugin, prefix="other")
    assert other.swish is torch.ops.opforge.other_swish.default
    assert torch.autograd.gradcheck(other.swish, [variable(2)])
    other.unload()


def test_operators_follow_reloads(versions):
    x = torch.ones(1)
    lib = opforge.torch.load(versions.first, prefix="torch")
    taken = lib.stamp
    compiled = torch.compile(lambda x: lib.stamp(x).shape[0], backend="aot_eager")
    assert (taken(x).tolist(), compiled(x)) == ([1], 1)

    lib.reload(versions.same_signature)
    assert lib.stamp is taken
    assert (taken(x).tolist(), compiled(x)) == ([2, 2], 2)

    opforge.load_op_library(versions.same_signature, prefix="torch").reload(versions.new_attr)
    assert lib.stamp(x, extra=1).tolist() == [3, 3, 3]
    with pytest.raises(RuntimeError, match="reloaded with other parameters"):
        taken(x)

    lib.unload()
    with pytest.raises(AttributeError, match="has no ops"):
        lib.stamp  # noqa: B018
    lib.reload(versions.first)
    assert taken(x).tolist() == [1]
