"""In JAX, the compiler's order, meshes and reloads change no result without an error."""

import pickle

import jax
import jax.numpy as jnp
import opforge.jax
import pytest


@pytest.fixture
def lib(library):
    return opforge.jax.load(library)


def test_an_output_starts_as_zeros(lib):
    function = jax.jit(lambda x: lib.add_to_evens(lib.times(lib.times(x, 7.0), 1.0)))
    for _ in range(3):
        assert function(jnp.ones(1000)).tolist() == [7, 0] * 500


def test_calls_of_a_stateful_op_run_in_the_order_of_the_program(lib):
    @jax.jit
    def three(large, small):
        return lib.ticket(jnp.sin(large @ large @ large)), lib.ticket(small), lib.ticket(small + 1)

    for first in range(1, 30, 3):
        tickets = three(jnp.ones((300, 300)), jnp.ones(1))
        assert list(map(int, tickets)) == [first, first + 1, first + 2]


def test_a_stateful_op_keeps_its_order_under_transforms(lib):
    def scanned(xs):
        return jax.lax.scan(lambda _, x: (None, lib.ticket(x)), None, xs)[1]

    xs = jnp.ones(3)
    assert jax.jit(jax.vmap(lib.ticket))(xs).tolist() == [1, 2, 3]
    assert jax.jit(scanned)(xs).tolist() == [4, 5, 6]
    assert jax.jit(jax.grad(lambda x: x * lib.ticket(x)))(1.0) == 7
    allowed = [jax.export.DisabledSafetyCheck.custom_call("opforge_call")]
    exported = jax.export.export(jax.jit(scanned), disabled_checks=allowed)(xs)
    assert exported.call(xs).tolist() == [8, 9, 10]
    with jax.disable_jit():
        assert lib.ticket(xs) == 11


def test_a_gradient_belongs_to_the_code_that_ran_forward(scale, scale_plugin):
    lib = opforge.jax.load(scale)
    both = jax.jit(jax.value_and_grad(lib.scale))
    x = jnp.float32(1)
    ahead_of_time, forward_only = both.lower(x).compile(), jax.jit(lib.scale).lower(x).compile()
    _, pull_back = jax.vjp(lib.scale, x)
    assert ahead_of_time(x) == both(x) == (2, 2)
    lib.reload(scale_plugin(3, 3))
    assert both(x) == (3, 3)
    assert forward_only(x) == 3
    with pytest.raises(jax.errors.JaxRuntimeError, match="Scale has been reloaded"):
        jax.block_until_ready(ahead_of_time(x))
    with pytest.raises(opforge.Error, match="Scale was reloaded"):
        pull_back(x)


def test_a_function_pickles_with_its_plugin(scale, python, tmp_path):
    (tmp_path / "function").write_bytes(pickle.dumps(opforge.jax.load(scale).scale))
    script = """
        import pickle, jax
        print(jax.jit(jax.grad(pickle.load(open("function", "rb"))))(1.0))"""
    assert python(script).stdout == "2.0\n"


def test_an_input_that_is_sharded_on_a_mesh_has_a_gradient(python, root, build_plugin):
    script = """
        import sys, jax, numpy as np, opforge.jax
        jax.config.update("jax_num_cpu_devices", 2)
        lib = opforge.jax.load(sys.argv[1])
        mesh = jax.make_mesh((2,), ("rows",))
        values = np.linspace(-1, 1, 8, dtype=np.float32).reshape(4, 2)
        x = jax.device_put(values, jax.NamedSharding(mesh, jax.P("rows")))
        slope = jax.grad(lambda x: lib.swish(x).sum())
        expected = jax.grad(lambda x: jax.nn.silu(x).sum())(values)
        np.testing.assert_allclose(jax.jit(slope)(x), expected, 1e-5)
        with jax.set_mesh(mesh):
            for function in slope, jax.jit(slope):
                np.testing.assert_allclose(function(x), expected, 1e-5)
        print("same")"""
    assert python(script, build_plugin(root / "user_ops/swish.cc")).stdout == "same\n"


def test_a_stateful_op_on_a_sharded_input_says_what_to_do(python, plugin):
    script = """
        import sys, jax, opforge.jax
        jax.config.update("jax_num_cpu_devices", 2)
        lib = opforge.jax.load(sys.argv[1])
        rows = jax.NamedSharding(jax.make_mesh((2,), ("rows",)), jax.P("rows"))
        x = jax.device_put(jax.numpy.float32([1, 2]), rows)
        each = jax.shard_map(
            lib.delay, mesh=rows.mesh, in_specs=rows.spec, out_specs=rows.spec, check_vma=False
        )
        print(jax.jit(each)(x).shape)
        lib.ticket(x)"""
    result = python(script, plugin, status=1)
    assert result.stdout == "(2,)\n"
    assert "Call it within shard_map" in result.stderr
