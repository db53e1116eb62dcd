"""JAX on several CPU devices, and its cache on disk. Each needs a process of its own."""

import pytest

SHARDED = """
import sys
import jax, numpy as np, opforge.jax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 4)
norm = opforge.jax.load(sys.argv[1]).rms_norm
x, weight = np.random.default_rng(0).random((8, 6, 5), np.float32), np.arange(5, dtype=np.float32)

def step(function):
    return jax.jit(jax.value_and_grad(lambda x, w: (function(x, w) ** 3).sum(), (0, 1)))

expected = step(norm)(x, weight)
for kind in AxisType.Auto, AxisType.Explicit:
    mesh, spec = jax.make_mesh((2, 2), ("a", "b"), axis_types=(kind, kind)), jax.P("a", "b")
    parts = jax.device_put(x, jax.NamedSharding(mesh, spec))
    each = jax.shard_map(norm, mesh=mesh, in_specs=(spec, jax.P()), out_specs=spec)
    with jax.set_mesh(mesh):
        assert norm(parts, weight).sharding.shard_shape(x.shape) == (4, 3, 5)
        for function in step(norm), step(each):
            assert "all-gather" not in function.lower(parts, weight).compile().as_text()
            for ours, theirs in zip(*map(jax.tree.leaves, (function(parts, weight), expected))):
                np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-3)
        for function in (
            lambda x: jax.jvp(lambda x: norm(x, weight), (x,), (x * x,))[1],
            jax.grad(lambda x: (jax.vmap(norm, (0, None))(x, weight) ** 3).sum()),
            lambda x: jax.vmap(norm)(x, x.sum(1)),
        ):
            ours, theirs = (jax.jit(function)(array) for array in (parts, x))
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)
        columns = jax.device_put(x[..., :4], jax.NamedSharding(mesh, jax.P("a", None, "b")))
        np.testing.assert_array_equal(norm(columns, weight[:4]), norm(x[..., :4], weight[:4]))
"""

CACHED = """
import sys
import jax, opforge.jax

jax.config.update("jax_compilation_cache_dir", "cache")
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
events = []
jax.monitoring.register_event_listener(lambda name, **_: events.append(name))
norm = opforge.jax.load(sys.argv[1]).rms_norm
ones = jax.numpy.ones(4)
events.clear()
gradient = jax.jit(jax.grad(lambda w: norm(ones, w, eps=0.0).sum()))(ones)
print(gradient, "/jax/compilation_cache/cache_hits" in events)
"""


@pytest.fixture(scope="module")
def plugin(build_plugin, root):
    return build_plugin(root / "examples/functions/rms_norm.cc")


def test_an_op_and_its_gradient_are_split_along_the_batch_with_no_gather(python, plugin):
    python(SHARDED, plugin)


def test_an_executable_from_the_persistent_cache_runs_in_another_process(python, plugin):
    printed = [python(CACHED, plugin).stdout for _ in range(2)]
    assert printed == ["[1. 1. 1. 1.] False\n", "[1. 1. 1. 1.] True\n"]
