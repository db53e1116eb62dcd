"""Details of PyTorch's behaviour that extensions count on."""

from concurrent.futures import ThreadPoolExecutor

import opforge.torch
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close


@pytest.fixture(scope="module")
def m(root):
    sources = [root / "tests/extensions" / name for name in ("habits.cc", "habits_spec.cc")]
    return opforge.torch.load_extension("habits", sources, ["-O0", "--cpu=x86-64"])


@pytest.fixture
def x():
    return torch.tensor([1.0, 2], requires_grad=True)


def gradient(y, x, **options):
    return torch.autograd.grad(y.sum(), x, **options)[0]


def test_a_kept_tensor_is_not_taken_for_a_later_argument(m):
    m.keep(torch.tensor([1.0, 2]))
    assert m.swap_kept(torch.tensor([8.0, 9])).tolist() == [1, 2]


def test_a_kept_parameter_never_silently_misses_its_gradient(m, x):
    m.keep(x)
    with pytest.raises(RuntimeError, match="kept from an earlier call"):
        m.times_kept(torch.ones(2))
    with torch.no_grad():
        assert m.times_kept(torch.ones(2)).tolist() == [1, 2]


def test_a_function_with_state_is_never_run_again_for_its_gradient(m, x):
    y = m.times_calls(x)
    assert_close(gradient(y, x), y / x)
    with pytest.raises(RuntimeError, match="no gradient"):
        torch.func.grad(lambda x: m.times_calls(x).sum())(x)


def test_the_compiler_keeps_a_call_that_only_sets_state(m):
    torch.compile(lambda x: (m.keep(x + 5), x * 2), backend="aot_eager")(torch.zeros(2))
    assert m.times_kept(torch.ones(2)).tolist() == [5, 5]


def test_a_function_sees_requires_grad_and_the_grad_mode(m, x):
    assert (m.grad_state(x), m.grad_state(x.detach())) == ((True, True), (False, True))
    with torch.no_grad():
        assert m.grad_state(x) == (True, False)


def test_an_optimizer_steps_a_leaf(m, x):
    m.step(x, torch.ones(2))
    assert (x.tolist(), x.is_leaf) == ([3, 4], True)


def test_a_second_derivative_is_an_error_and_not_zero(m, x):
    first = gradient(m.cube(x), x, create_graph=True)
    assert first.tolist() == [3, 12]
    with pytest.raises(RuntimeError, match="gradient that cube has from its source"):
        gradient(first.square() + x, x)


def test_complex_gradients_and_pending_conjugates_are_pytorchs(m):
    z = torch.tensor([1 + 2j], requires_grad=True)
    assert_close(m.cube(z.conj()), z.conj() ** 3)
    assert_close(gradient(m.cube(z).conj().imag, z), gradient((z**3).conj().imag, z))
    m.fill_seven(z.detach().conj().imag)
    assert z.item() == 1 - 7j


def test_the_gradient_of_a_function_with_a_spec_does_not_run_it_again(m, x):
    before = m.count_slowly()
    assert gradient(m.counted_cube(x), x).tolist() == [3, 12]
    assert m.count_slowly() == before + 2


def test_a_spec_that_hides_a_write_through_a_pointer_is_an_error(m):
    with pytest.raises(RuntimeError, match="writes to 'x', which its spec"):
        m.poke(torch.zeros(4)[::2])


def test_the_overload_that_needs_no_conversion_wins(m, x):
    factor = torch.tensor([3.0], requires_grad=True)
    assert gradient(m.scale(x, factor), factor) == 3
    assert m.scale(x, 2).tolist() == [2, 4]
    assert [m.kind(x), m.kind([1, 2]), m.kind([x, x])] == ["tensor", "integers", "tensors"]


def test_a_tracer_does_not_take_a_result_for_a_constant(m):
    with pytest.raises(RuntimeError, match="Tracing needs the types and the shapes"):
        make_fx(lambda x: m.cube(x) + 1)(torch.ones(2))
    traced = make_fx(lambda x: m.counted_cube(x) + 1)(torch.ones(2))
    assert traced(torch.tensor([3.0, 4])).tolist() == [28, 65]


def test_calls_overlap_only_where_they_release_the_lock(m):
    before = m.count_slowly()
    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(lambda _: m.count_slowly(), range(40))) == before + 40
        for function in m.meet, m.meet_after_release:
            assert [c.result(60) for c in [pool.submit(function), pool.submit(function)]] == [
                None
            ] * 2


@pytest.mark.parametrize(("a", "b"), [(2**31, 0), (0, -1), (1, 0)])
def test_an_integer_never_changes_its_sign(m, a, b):
    assert m.difference(-2, 3) == 5
    with pytest.raises(RuntimeError, match="does not fit in an integer"):
        m.difference(a, b)


def test_new_tensors_have_the_default_type(m):
    torch.set_default_dtype(torch.float64)
    try:
        assert m.tenth().tolist() == [0.1]
    finally:
        torch.set_default_dtype(torch.float32)
    assert m.tenth().dtype == torch.float32


def test_a_tensor_that_gets_new_memory_leaves_its_old_views_alone(m):
    base = torch.zeros(4)
    m.replace(part := base[:2])
    assert (base.tolist(), part.tolist()) == ([0] * 4, [1, 1])
    m.copy_into(out := m.cube(torch.ones(1)), torch.ones(40))
    assert out.resize_(80)[:40].sum() == 40


def test_a_gradient_that_shared_memory_would_spoil_is_an_error(m, x):
    y = x * 1
    with pytest.raises(RuntimeError, match="shares its memory with another argument"):
        m.triple_and_read(y, y[:])
    result, view = m.result_and_view(x)
    assert gradient(result + view, x, retain_graph=True).tolist() == [4, 4]
    with pytest.raises(RuntimeError, match="modified inplace"):
        result.mul_(3)


def test_python_may_give_a_gradient_to_an_operator_that_has_a_meta_kernel(m, x):
    torch.library.register_autograd("habits::double_by_pointer", lambda _, g: 2 * g)

    def function(x):
        return torch.ops.habits.double_by_pointer(x) + x

    for run in function, torch.compile(function, backend="aot_eager", fullgraph=True):
        assert_close(run(x), 3 * x)
        assert gradient(run(x), x).tolist() == [3, 3]
