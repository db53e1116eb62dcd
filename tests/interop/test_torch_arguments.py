"""Optional, mutable and strided inputs, numbers, symbolic sizes and seeds in PyTorch."""

import numpy as np
import opforge.torch
import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

BACKENDS = ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)]


@pytest.fixture(scope="module")
def lib(conformance_plugin):
    return opforge.torch.load(conformance_plugin)


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


def numbers(*shape, grad=False):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).requires_grad_(grad)


def index(value):
    return torch.tensor(value, dtype=torch.int32)


def test_the_schema_has_the_words(lib):
    assert [str(op._schema) for op in (lib.affine, lib.write_row, lib.tally, lib.drop_half)] == [
        "opforge::affine(Tensor? scale, Tensor x, Tensor? bias=None) -> Tensor y",
        "opforge::write_row(Tensor(a0!) cache, Tensor row, Tensor at) -> ()",
        "opforge::tally(Tensor x, Tensor(a1!)? seen=None) -> Tensor y",
        "opforge::drop_half(Tensor x) -> Tensor y",
    ]


@pytest.mark.parametrize(
    ("name", "make_arguments"),
    [
        ("affine", lambda: (None, numbers(2, 3, grad=True), numbers(3, grad=True))),
        ("affine", lambda: (numbers(3, grad=True), numbers(2, 3, grad=True))),
        ("write_row", lambda: (numbers(4, 3), numbers(3), index(2))),
        ("add_into", lambda: (numbers(3, 2).t(), numbers(2, 3))),
        ("swap", lambda: (numbers(6)[::2], numbers(3))),
        ("tally", lambda: (numbers(3), index(0))),
        ("tally", lambda: (numbers(3), None)),
        ("gathered", lambda: (numbers(2, 3, 4).permute(2, 0, 1),)),
        ("show_doubles", lambda: (numbers(1), 0.3, [1e-200, 4.0])),
        ("dense", lambda: (numbers(2, 3), numbers(4, 3))),
        ("drop_half", lambda: (numbers(50, grad=True),)),
    ],
)
def test_opcheck_passes(lib, name, make_arguments):
    assert set(torch.library.opcheck(getattr(lib, name), make_arguments()).values()) == {"SUCCESS"}


def test_opcheck_passes_for_float8(lib):
    # test_schema compares inputs with torch.allclose, which has no kernel for float8.
    tests = ["test_autograd_registration", "test_faketensor", "test_aot_dispatch_dynamic"]
    x = numbers(5).to(torch.float8_e4m3fn)
    assert set(torch.library.opcheck(lib.requantize, (x,), test_utils=tests).values()) == {
        "SUCCESS"
    }


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.transpose(1, 3),
        lambda x: x[1:, :, ::2, 1:],
        lambda x: x[:, :1].expand(3, 7, 5, 6),
        lambda x: x.contiguous(memory_format=torch.channels_last),
    ],
    ids=["transposed", "sliced", "expanded", "channels-last"],
)
def test_a_strided_input_is_not_copied(lib, view):
    x = view(numbers(3, 4, 5, 6))
    assert lib.layout(x).tolist() == [x.data_ptr(), *x.stride()]


@pytest.mark.parametrize("backend", [None, *BACKENDS])
def test_a_write_reaches_the_base_of_a_view(lib, backend):
    def write(caches, row):
        lib.write_row(caches[1], row, 2)
        lib.write_row(caches[0].t(), row, 0)
        return caches.sum()

    caches, row = torch.zeros(2, 3, 3), torch.tensor([1.0, 2.0, 3.0])
    expected = caches.clone()
    expected[1, 2] = expected[0, :, 0] = row
    total = (torch.compile(write, backend=backend, fullgraph=True) if backend else write)(
        caches, row
    )
    assert_close((caches, total), (expected, expected.sum()))


def test_a_backward_pass_notices_that_its_saved_tensor_has_changed(lib):
    weight, cache = numbers(2, 3, grad=True), numbers(2, 3)
    loss = (weight * cache).sum()
    lib.write_row(cache, numbers(3), 0)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_write_works_where_nothing_is_recorded(lib):
    cache = numbers(2, 3, grad=True)
    with torch.no_grad():
        lib.write_row(cache, torch.ones(3), 0)
    with torch.inference_mode():
        other = torch.zeros(2, 3)
        lib.write_row(other, torch.ones(3), 1)
    assert cache[0].tolist() == other[1].tolist() == [1, 1, 1]


def test_memory_that_cannot_change_in_place_is_refused(lib):
    x = torch.zeros(6)
    with pytest.raises(RuntimeError, match="some of its elements share memory"):
        lib.write_row(x[:3].expand(2, 3), torch.ones(3), 0)
    with pytest.raises(
        RuntimeError, match="'a' is changed in place, but it shares memory with 'b'"
    ):
        lib.swap(x[:4], x[2:])
    assert not x.any()


@pytest.mark.parametrize("backend", [None, *BACKENDS])
def test_a_number_serves_for_a_scalar_input(lib, backend):
    def scale(x, factor):
        return lib.scaled_sum(factor, [x, x])

    function = torch.compile(scale, backend=backend, fullgraph=True) if backend else scale
    x = numbers(3).double()
    for factor in (0.1, 0.7, 3):
        assert_close(function(x, factor), 2 * factor * x, rtol=1e-15, atol=0)


def test_a_number_that_the_type_cannot_hold_is_refused(lib):
    with pytest.raises((RuntimeError, TypeError), match=r"1\.5"):
        lib.write_row(torch.zeros(2, 3), torch.ones(3), 1.5)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_size_as_an_attr_needs_no_recompile(lib, backend):
    counter = CompileCounterWithBackend(backend)

    @torch.compile(backend=counter, dynamic=True, fullgraph=True)
    def positions(x):
        return lib.count_up(x.shape[0], torch.float32) + x

    for size in (3, 4, 9):
        assert_close(positions(torch.zeros(size)), lib.count_up(size, torch.float32))
    assert counter.frame_count == 1


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_draws_the_same_numbers_again(lib, reentrant):
    x = torch.ones(200, requires_grad=True)
    y = checkpoint(lambda x: lib.drop_half(x * 1) ** 2, x, use_reentrant=reentrant)
    y.sum().backward()
    assert_close(x.grad, 2 * y.detach())


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_compiled_random_op_draws_anew_and_follows_the_seed(lib, backend):
    twice = torch.compile(
        lambda x: (lib.drop_half(x), lib.drop_half(x)), backend=backend, fullgraph=True
    )
    x = torch.ones(200, requires_grad=True)
    torch.manual_seed(0)
    first, second = twice(x)
    assert not torch.equal(first, second)
    assert not torch.equal(first, twice(x)[0])
    assert_close(torch.autograd.grad(first.sum(), x)[0], first)
    torch.manual_seed(0)
    assert torch.equal(first, twice(x)[0])


def test_random_numbers_do_not_depend_on_threads(lib):
    before, results = torch.get_num_threads(), []
    for threads in (1, 2):
        torch.set_num_threads(threads)
        torch.manual_seed(0)
        results.append(lib.drop_half(torch.ones(100_000)))
    torch.set_num_threads(before)
    assert torch.equal(*results)


def test_vmap_follows_its_rule_for_randomness(lib):
    ones = torch.ones(2, 100)
    assert torch.equal(*torch.vmap(lib.drop_half, randomness="same")(ones))
    assert not torch.equal(*torch.vmap(lib.drop_half, randomness="different")(ones))
    with pytest.raises(RuntimeError, match="randomness"):
        torch.vmap(lib.drop_half)(ones)


def test_vmap_writes_to_each_element_of_a_batch(lib):
    def write(cache):
        lib.write_row(cache, torch.ones(3), 1)
        return cache

    assert torch.vmap(write)(torch.zeros(4, 2, 3)).sum((0, 2)).tolist() == [0, 12]
    with pytest.raises(RuntimeError, match="each mapped element needs its own"):
        torch.vmap(write)(torch.zeros(2, 3).expand(4, 2, 3))


def test_a_pending_negation_is_read_but_not_written_through(lib):
    negated, cache = torch.tensor([2j]).conj().imag, torch.zeros(1, 1)
    lib.write_row(cache, negated, np.int32(0))
    assert cache.item() == -2
    with pytest.raises(RuntimeError, match="negation or conjugation is pending"):
        lib.write_row(negated[None], torch.ones(1), 0)
