"""A plugin's ops as XLA FFI calls, which work under `jit`, `grad` and `vmap`.

lib = opforge.jax.load("swish.so")
jax.jit(jax.grad(lambda x: lib.swish(x, beta=2.0).sum()))(x)
"""

from opforge._bridge import needs

with needs("jax"):
    from opforge.jax._functions import bridge as _bridge

load = _bridge.load

__all__ = ["load"]
