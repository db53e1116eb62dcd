"""A plugin's ops as PyTorch operators, with autograd, `torch.compile` and `torch.export`.

lib = opforge.torch.load("swish.so")
lib.swish(x, beta=2.0).sum().backward()
"""

from opforge._bridge import needs

with needs("torch"):
    from opforge.torch._errors import OpError
    from opforge.torch._load_extension import load_extension
    from opforge.torch._registration import bridge as _bridge

load = _bridge.load

__all__ = ["OpError", "load", "load_extension"]
