"""What is particular to JAX: its transformations, and shapes that must be known beforehand."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import opforge.jax
import pytest
from jax.test_util import check_grads
from numpy.testing import assert_allclose, assert_array_equal

X = np.linspace(-2, 2, 12, dtype=np.float32).reshape(4, 3)


@pytest.fixture(scope="module")
def lib(conformance_plugin):
    return opforge.jax.load(conformance_plugin)


def test_a_function_has_the_ops_parameters_docs_and_output_names(lib):
    assert str(inspect.signature(lib.swish)) == "(x, beta=1.0, *, result_shapes=None)"
    assert "sigmoid(beta * x)" in lib.swish.__doc__
    assert_allclose(lib.sin_cos(X).cosine, np.cos(X), atol=1e-6)


def test_an_op_is_one_custom_call(lib):
    text = jax.jit(lib.swish).lower(X).as_text()
    assert text.count("custom_call @opforge_call") == 1


def test_dense_arrays_are_not_copied(lib):
    x = jnp.asarray(X)
    result = lib.addresses(x)
    addresses = np.asarray(result).view(np.int64).tolist()
    assert addresses == [x.unsafe_buffer_pointer(), result.unsafe_buffer_pointer()]


def test_jit_grad_and_vmap_compose(lib):
    def loss(swish, row):
        return swish(row).sum() ** 2

    ours = jax.jit(jax.vmap(jax.grad(lambda row: loss(lib.swish, row)), in_axes=1))
    assert_allclose(ours(X), jax.vmap(jax.grad(lambda row: loss(jax.nn.swish, row)))(X.T), 1e-5)


def test_vmap_maps_an_op_of_fixed_rank_over_some_inputs(lib):
    batch = np.stack([X, 2 * X])
    assert_array_equal(jax.vmap(lambda m: lib.repeat_rows(m, 2))(batch), batch.repeat(2, axis=1))


def test_gradients_agree_with_finite_differences_to_the_second_order(lib):
    def function(scale, x):
        return lib.scaled_sum(scale, [lib.cube(x), lib.sin_cos(x).sine])

    with jax.enable_x64():
        check_grads(jax.jit(function), (np.float64(2), np.float64(X[0])), order=2, modes=["rev"])


def test_a_gradient_from_python_may_call_the_bridged_functions(lib):
    opforge.register_gradient("Triple")(lambda op, grad: lib.triple(grad))
    assert jax.grad(lib.triple)(1.0) == 3


def test_a_complex_gradient_follows_jaxs_convention(conformance_plugin):
    lib = opforge.jax.load(conformance_plugin, prefix="complex")
    # That of y = 1j * x, in the convention of OpForge, TensorFlow and PyTorch.
    opforge.register_gradient("complex>Mirror")(lambda op, grad: grad * np.complex64(-1j))
    x = jnp.complex64(1 + 2j)
    assert jax.vjp(lib.mirror, x)[1](x) == jax.vjp(lambda x: 1j * x, x)[1](x)
    lib.unload()


def test_an_op_with_no_gradient_fails_only_if_backward_reaches_it(lib):
    def gather(points):
        return points[0, lib.nearest_k(points, points, k=1).index].sum()

    assert_array_equal(jax.grad(gather)(X[None]), np.ones((1, 4, 3)))


def test_a_shape_that_the_rule_cannot_give_is_asked_for_and_checked(lib):
    x = np.float32([1, -1, 2])
    with pytest.raises(ValueError, match=r"output 'kept'.*positives\(\.\.\., result_shapes="):
        lib.positives(x)
    assert jax.jit(lambda x: lib.positives(x, result_shapes=(2,)))(x).tolist() == [1, 2]
    with pytest.raises(
        (jax.errors.JaxRuntimeError, ValueError),
        match=r"float\[3\], but the kernel makes float\[2\]",
    ):
        lib.positives(x, result_shapes=(3,)).block_until_ready()
    with pytest.raises(ValueError, match=r"shape rule gives it \(None,\)"):
        lib.positives(x, result_shapes=(1, 2))
    with pytest.raises(TypeError, match="a shape, or None, for each of kept"):
        lib.positives(x, result_shapes=(-1,))
    with pytest.raises(ValueError, match=r"only \(None, 3\)"):
        jax.jit(lib.repeat_rows)(X, 2)


def test_a_result_shape_may_be_given_as_for_jaxs_own_callbacks(lib):
    two = jax.ShapeDtypeStruct((2,), np.float32)
    for given in two, [two]:
        assert lib.positives(np.float32([1, -1, 2]), result_shapes=given).tolist() == [1, 2]


def test_a_traced_attr_is_refused_with_the_remedy(lib):
    with pytest.raises(TypeError, match=r"attr 'beta' needs a Python value.*static_argnames"):
        jax.jit(lib.swish)(X, beta=2.0)
    assert_allclose(jax.jit(lib.swish, static_argnames="beta")(X, beta=0.0), X / 2)


def test_python_and_numpy_values_get_the_types_that_jax_would_give_them(lib):
    assert lib.cube([1, 2]).dtype == lib.cube(np.float64(2)).dtype == np.float32
    assert lib.scaled_sum(2, [jnp.ones(1), [3]]).tolist() == [8]


def test_a_type_that_jax_lacks_is_refused_with_the_remedy(lib):
    with pytest.raises(NotImplementedError, match=r"int64.*jax_enable_x64"):
        lib.mirror([2**40])
    with pytest.raises(NotImplementedError, match=r"Mirror cannot run in JAX.*string"):
        lib.mirror(["text"])


def test_compiled_code_keeps_each_call_of_a_stateful_op(lib):
    @jax.jit
    def function(x):
        lib.count_calls(x, "jit")
        return x

    function(X)
    function(X)
    jax.effects_barrier()
    assert lib.count_calls(X, "jit") == 3


def test_an_op_runs_under_shard_map_and_with_jit_disabled(lib):
    rows = jax.sharding.PartitionSpec("rows")
    mesh = jax.sharding.Mesh(jax.devices()[:1], ["rows"])
    mapped = jax.jit(
        jax.shard_map(lib.cube, mesh=mesh, in_specs=rows, out_specs=rows, check_vma=False)
    )
    assert_allclose(mapped(X), X**3, 1e-6)
    assert_allclose(jax.grad(lambda x: mapped(x).sum())(X), 3 * X**2, 1e-6)
    with jax.disable_jit():
        assert_allclose(lib.cube(X), X**3, 1e-6)


@pytest.mark.slow
def test_there_may_be_more_sets_of_attr_values_than_handlers(lib):
    results = jax.jit(lambda x: [lib.swish(x, beta=beta) for beta in range(300)])(X / 300)
    assert_allclose(results, [X / 300 / (1 + np.exp(-beta * X / 300)) for beta in range(300)], 1e-5)


def test_export_has_symbolic_sizes(lib):
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 3"), np.float32)
    trusted = [jax.export.DisabledSafetyCheck.custom_call("opforge_call")]
    exported = jax.export.export(jax.jit(lib.every_other), disabled_checks=trusted)(spec)
    assert_array_equal(exported.call(X), X[::2])
    assert_array_equal(exported.call(X[:3]), X[:3:2])


def test_a_malformed_custom_call_is_an_error(lib):
    call = jax.ffi.ffi_call("opforge_call", jax.ShapeDtypeStruct((), np.float32))
    with pytest.raises(
        (jax.errors.JaxRuntimeError, ValueError), match="not written by this version"
    ):
        call(X, use=np.array([1, 2**40])).block_until_ready()


def test_functions_and_compiled_code_follow_reloads(versions):
    lib = opforge.jax.load(versions.first, prefix="jax")
    taken = lib.stamp
    compiled = jax.jit(taken)
    assert compiled(X).tolist() == [1]
    lib.reload(versions.same_signature)
    assert compiled(X).tolist() == [2, 2]
    lib.reload(versions.new_attr)
    assert taken(X, extra=1).tolist() == [3, 3, 3]
    lib.unload()
    with pytest.raises(AttributeError, match="has no ops"):
        taken(X)


def test_a_number_serves_for_a_scalar_input_eager_or_traced(lib):
    x = jnp.ones((2, 3))
    for wrap in (lambda function: function, jax.jit):
        assert wrap(lambda s: lib.scaled_sum(s, [x, x]))(2).tolist() == (4 * x).tolist()
        assert wrap(lambda at: lib.write_row(0 * x, x[0], at))(1).sum(1).tolist() == [0, 3]


def test_a_donated_buffer_is_written_in_place_and_any_other_is_kept(lib):
    cache, row = jnp.zeros((64, 8)) + 0, jnp.ones(8)
    assert jax.jit(lib.write_row)(cache, row, 1).sum() == 8
    assert cache.sum() == 0
    address = cache.unsafe_buffer_pointer()
    written = jax.jit(lib.write_row, donate_argnums=0)(cache, row, 1)
    assert (written.unsafe_buffer_pointer(), written.sum()) == (address, 8)


def test_a_random_op_needs_a_key_and_maps_over_keys(lib):
    x = jnp.ones(100)
    with pytest.raises(TypeError, match="needs a key"):
        lib.drop_half(x)
    keys = jax.random.split(jax.random.key(0))
    mapped = jax.jit(jax.vmap(lambda key: lib.drop_half(x, key=key)))(keys)
    assert mapped.tolist() == [lib.drop_half(x, key=key).tolist() for key in keys]
    assert mapped[0].tolist() != mapped[1].tolist()


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit], ids=["eager", "jit"])
@pytest.mark.parametrize(
    "transform",
    [
        jax.jacfwd,
        jax.hessian,
        lambda f: jax.jacfwd(jax.jacfwd(f)),
        lambda f: jax.jacrev(jax.jacfwd(f)),
    ],
    ids=["jacfwd", "hessian", "forward twice", "reverse over forward"],
)
def test_forward_mode_agrees_with_jaxs_own_formula(lib, transform, wrap):
    ours = wrap(transform(lambda x: jax.vmap(lib.swish)(x * x.sum()).sum()))(X[0] / 3)
    theirs = transform(lambda x: jax.nn.silu(x * x.sum()).sum())(X[0] / 3)
    assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


def test_forward_mode_of_an_op_with_no_rule_says_so(lib):
    with pytest.raises(NotImplementedError, match=r"SinCos.*forward rule"):
        jax.jvp(lambda x: lib.sin_cos(x).sine, (X,), (X,))


def test_vmap_makes_one_call_where_elements_are_known_to_be_independent(lib):
    for function, has_loop in [(lib.swish, False), (lib.mirror, True)]:
        mapped = jax.vmap(function, 1)
        assert ("scan" in str(jax.make_jaxpr(mapped)(X))) == has_loop
        assert_array_equal(mapped(X), [function(column) for column in X.T])
        assert mapped(X[:, :0]).shape == (0, 4)


def test_a_loop_has_a_second_derivative(lib):
    def hessian(activation):
        def loop(x):
            return jax.lax.scan(lambda y, _: (activation(y), None), x, None, 2)[0].sum()

        return jax.hessian(loop)(X[0])

    assert_allclose(hessian(lib.swish), hessian(jax.nn.silu), atol=1e-6)
