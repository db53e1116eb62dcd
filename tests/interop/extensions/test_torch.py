"""Extensions that were written for PyTorch, back inside PyTorch."""

import gc
import weakref

import opforge.torch
import pytest
import torch
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint


@pytest.fixture
def x():
    return torch.tensor([[1.0, -2, 3], [4, 5, -6]], requires_grad=True)


@pytest.fixture
def demo(ext):
    torch.compiler.reset()
    return torch.ops.demo


def compiled(function, **options):
    return torch.compile(function, backend="aot_eager", **options)


def test_the_module_has_what_pybind11_would_give(ext):
    made, *rest = ext.show(None, torch.Size([2]), 3, torch.bfloat16)
    assert_close(made, torch.full([2], 3, dtype=torch.bfloat16))
    assert rest == [-1, 3.0, False, "BFloat16", [5], None]
    assert (ext.__doc__, ext.LIMIT, ext.inner.answer()) == ("Test functions.", 7, 42)
    assert ext.squares_on_threads(3, False).tolist() == [0, 2, 8]
    with pytest.raises(NotImplementedError, match="Counter was skipped"):
        ext.Counter()
    with pytest.raises(RuntimeError, match=r"^old_sum: x has no dimension$"):
        ext.old_sum(torch.tensor(1))


def test_operators_are_in_their_own_namespace_with_their_schemas(demo):
    assert demo.pad.both(torch.ones(1), [2, 0]).tolist() == [0, 0, 1]
    assert demo._version() == 12
    assert demo.scaled_square(torch.empty(2, 5, device="meta"))[1].dtype == torch.bool
    assert torch.jit.script(double_square)(torch.tensor(3.0)) == 18


def double_square(x):
    return torch.ops.demo.scaled_square(x, 2.0)[0]


def test_an_argument_is_written_resized_and_aliased_in_place(ext, x):
    memory, out = torch.zeros(3, 2), torch.empty(0)
    ext.add_into(x[0], 1, memory[:, 1])
    assert memory.T.tolist() == [[0, 0, 0], [2, -1, 4]]
    ext.fill_range(out, 4)
    assert out.tolist() == [0, 1, 2, 3]
    ext.fill_range(out, 2)
    assert out.tolist() == [0, 1]
    assert ext.same(x) is x
    assert ext.row(memory[1:].T, ext.LAST).data_ptr() == memory[1, 1].data_ptr()


def test_reading_a_saved_tensor_is_allowed_and_writing_one_is_noticed(ext, x):
    y = x.exp()
    ext.add_into(y[0], 0, torch.zeros(3))
    y.sum().backward(retain_graph=True)
    with torch.no_grad():
        ext.scale_in_place(y, torch.tensor(2.0))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_gradients_come_from_autograd_functions_and_from_aten(ext, demo, x):
    def loss(x):
        in_place = ext.scale_in_place(x * 1, x[0].expand(2, 3))
        rows = ext.scaled_rows(demo.reverse_and_add(x.detach()) + in_place)
        return demo.scaled_square(x.T, 3)[0].sum() + rows[1] @ ext.row(x, ext.FIRST)

    assert torch.autograd.grad(demo.reverse_and_add(x).sum(), x)[0].unique().tolist() == [2]
    reference = (3 * x * x).sum() + (4 * x.detach() + x * x[0])[1] @ x[0]
    for found in loss(x), checkpoint(loss, x, use_reentrant=False):
        assert_close(*(torch.autograd.grad(y, x, retain_graph=True) for y in (found, reference)))


def test_a_change_to_a_tensor_that_the_plugin_saved_is_an_error(demo, x):
    y = demo.scaled_square(saved := x * 1)[0]
    saved += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


@pytest.mark.parametrize("runs_backward", [False, True])
def test_the_tape_lets_go_of_its_tensors(demo, runs_backward):
    values = torch.ones(3).numpy().copy()
    y = demo.scaled_square(torch.from_numpy(values).requires_grad_())[0]
    is_alive = weakref.ref(values)
    if runs_backward:
        y.sum().backward()
    gc.disable()
    del values, y
    gc.enable()
    assert is_alive() is None


def test_random_numbers_are_pytorchs_own_and_other_functions_draw_none(ext):
    torch.manual_seed(3)
    ours = [ext.noise_2d(4), ext.same(torch.rand(1)), *ext.draw(400), torch.rand(1)]
    torch.manual_seed(3)
    theirs = [
        torch.rand(2, 4),
        torch.rand(1),
        torch.randperm(400),
        torch.rand(400, dtype=torch.float64),
    ]
    theirs += [torch.randint(3, 50, [400]), torch.randint(2**40, [400]), torch.rand(1)]
    assert_close(ours, theirs, rtol=0, atol=0)


def test_torchscript_keeps_a_call_whose_result_is_not_used(demo):
    assert torch.jit.script(count_one)(torch.tensor(0.0)) == 1


def count_one(counter):
    torch.ops.demo.add_and_count(torch.ones(1), counter)
    return counter


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_the_compiler_neither_drops_nor_reorders_a_hidden_write(ext, demo, backend):
    def step(x, out):
        before = out * 1
        ext.add_into(x, 1, out)
        middle = out * 1
        demo.clear_quietly(out)
        demo.accumulate(out, x)
        return before, middle, out * 1

    x, theirs, ours = torch.tensor([1.0, 2]), torch.ones(2), torch.ones(2)
    assert_close(torch.compile(step, backend=backend)(x, ours), step(x, theirs))
    assert ours.tolist() == [1, 6]


def test_a_function_with_no_spec_breaks_the_graph_and_keeps_its_write(ext, demo):
    def step(x, counter):
        ext.count_call(x, counter)
        ext.add_into(x, 0, x)
        return demo.reverse_and_add(x) + counter

    counter = torch.tensor(0)
    assert compiled(step)(torch.ones(2), counter).tolist() == [9, 9]
    assert counter == 1
    torch.compiler.reset()
    with pytest.raises(Exception, match=r'REGISTER_OP\("CountCall"\)'):
        compiled(step, fullgraph=True)(torch.ones(2), counter)


@pytest.mark.parametrize("name", ["add_and_count", "add_and_count_meta"])
def test_a_write_that_a_traced_schema_hides_is_an_error(demo, name):
    operator, counter = getattr(demo, name), torch.tensor(0.0)
    operator(torch.ones(2), counter)
    assert counter == 1
    with torch.library._scoped_library("demo", "FRAGMENT") as library:
        if name == "add_and_count":
            torch.library.register_fake(f"demo::{name}", lambda x, _: x + 1, lib=library)
        with pytest.raises(RuntimeError, match=r"writes to [^.]*does not say"):
            compiled(lambda x: operator(x, counter) * 2, fullgraph=True)(torch.ones(2))


def test_a_hidden_write_is_noticed_even_if_the_result_is_not_used(demo):
    function = compiled(lambda x, counter: (demo.add_and_count_meta(x, counter), x * 2)[1])
    with pytest.raises(RuntimeError, match=r"writes to [^.]*does not say"):
        function(torch.ones(2), torch.tensor(0.0))


def test_a_meta_kernel_lets_an_operator_compile_with_its_gradient(demo, x):
    y = compiled(double_square, fullgraph=True)(x)
    assert_close(y, 2 * x * x)
    assert_close(torch.autograd.grad(y.sum(), x)[0], 4 * x)
    assert_close(torch.func.grad(lambda x: double_square(x).sum())(x), 4 * x)


def test_python_may_give_a_fake_kernel_to_an_operator_that_has_a_gradient(demo, x):
    with torch.library._scoped_library("demo", "FRAGMENT") as library:
        torch.library.register_fake("demo::square_without_meta", torch.empty_like, lib=library)
        function = compiled(lambda x: demo.square_without_meta(x) + 1, fullgraph=True)
        assert_close(function(x.detach()), x * x + 1)
        assert_close(torch.autograd.grad(demo.square_without_meta(x).sum(), x)[0], 2 * x)
        y = compiled(lambda x: demo.square_without_meta(x * 1) + 1)(x)
        assert_close(torch.autograd.grad(y.sum(), x)[0], 2 * x)


def test_the_sources_autocast_kernel_runs_inside_autocast(demo, x):
    with torch.library._scoped_library("demo", "FRAGMENT") as library, torch.autocast("cpu"):
        torch.library.register_fake("demo::square_without_meta", torch.empty_like, lib=library)
        y = demo.square_without_meta(x)
        assert_close(y, (x * x).bfloat16())
        assert_close(compiled(lambda x: demo.square_without_meta(x * 1) * 1)(x.detach()), y)
        assert demo.square_without_meta(x.double()).dtype == torch.float64
    assert_close(torch.autograd.grad(y.sum(), x)[0], 2 * x)
    assert demo.square_without_meta(x).dtype == torch.float32


def test_a_spec_gives_a_gradient_and_one_graph_for_every_size(smooth, x):
    assert smooth.smooth(x).tolist() == [[0.5, -0.75, 1.125], [2, 3.5, -1.25]]
    assert torch.autograd.gradcheck(lambda x: smooth.smooth(x, 0.3), x.double())
    function = compiled(lambda x: smooth.smooth(x, rate=0.25), fullgraph=True, dynamic=True)
    function(x)
    with torch.compiler.set_stance("fail_on_recompile"):
        other = torch.randn(4, 7, requires_grad=True)
        assert_close(function(other), smooth.smooth(other, 0.25))


def test_an_edit_reloads_the_functions_and_the_operators(tmp_path):
    source = tmp_path / "edited.cpp"
    for parameters, body, arguments in ("", "1", ()), ("", "2", ()), ("int64_t n", "n", (3,)):
        source.write_text(
            f"#include <torch/extension.h>\nint64_t f({parameters}) {{ return {body}; }}\n"
            'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("f", &f); }\n'
            'TORCH_LIBRARY(TORCH_EXTENSION_NAME, m) { m.def("f", &f); }\n'
        )
        module = opforge.torch.load_extension("edited", str(source), ["-O0", "--cpu=x86-64"])
        assert module.f(*arguments) == torch.ops.edited.f(*arguments) == int(body.replace("n", "3"))


def test_a_built_plugin_gives_its_operators_too(build_plugin):
    source = (
        '#include <torch/library.h>\nTORCH_LIBRARY(built, m) { m.def("f", [] { return 0.5; }); }'
    )
    library = opforge.torch.load(build_plugin(source, "-O0", "--cpu=x86-64"), prefix="built")
    assert library.f() == torch.ops.built.f() == 0.5
