"""Every private PyTorch API that the bridge uses. ../internals.h has the native part.

Importing this module looks up each name, so a version of PyTorch that lacks a name fails at once.
Names in Dynamo are looked up later, because Dynamo takes seconds to import.
"""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import torch
from opforge import _core, errors

_Function = TypeVar("_Function", bound=Callable[..., Any])


class NativeFacts(NamedTuple):
    sample: torch.Tensor
    sample_address: int
    sample_keys: int
    parameter_type: type
    autocast_keys: int
    view_keys: int


def _key_bits(key: Any) -> int:
    return int(_C.DispatchKeySet(key).raw_repr())


def _connect() -> None:
    with torch.inference_mode(False), _disable_current_modes():
        sample = torch.empty(0, device="cpu")
    autocast = _key_bits(_C.DispatchKey.AutocastCPU)
    keys, view = _C._dispatch_keys(sample).raw_repr(), _key_bits(_C.DispatchKey.ADInplaceOrView)
    _core.connect_to_torch(
        NativeFacts(sample, sample._cdata, keys, torch.nn.Parameter, autocast, view)
    )
    for is_on in (True, False):
        with torch.autocast("cpu", enabled=is_on):
            if bool(_core.torch_thread_keys()[1] & autocast) != is_on:
                raise errors.UnimplementedError("a thread's dispatch keys have another layout")


try:
    from torch import _C
    from torch._C._dynamo.eval_frame import _FrameAction, _FrameExecStrategy, set_code_exec_strategy
    from torch._functorch.utils import enable_single_level_autograd_function
    from torch._guards import TracingContext
    from torch._library.effects import EffectHolder, EffectType
    from torch._library.simple_registry import singleton as _registry
    from torch._subclasses.fake_tensor import is_fake
    from torch.autograd.forward_ad import _set_fwd_grad_enabled
    from torch.autograd.function import _SingleLevelFunction
    from torch.jit._builtins import _register_builtin
    from torch.utils._python_dispatch import _disable_current_modes
    from torch.utils._pytree import tree_leaves, tree_map

    check, _destroy = torch._check, torch.library.Library._destroy
    _key_of_function = torch.autograd.Function._compiled_autograd_key
    any_requires_grad = _C._any_requires_grad
    _below_autograd, _after_autograd = _C._AutoDispatchBelowAutograd, _C._after_autograd_keyset
    _has_transforms, _graph_task = _C._are_functorch_transforms_active, _C._current_graph_task_id
    _functorch = _C._functorch
    unwrap_batched, add_batch_axis = _functorch._unwrap_batched, _functorch._add_batch_dim
    _as_vmap, _innermost = _functorch.CVmapInterpreterPtr, _functorch.peek_interpreter_stack
    _excluding, _BATCHED = (
        _C._ExcludeDispatchKeyGuard,
        _C.DispatchKeySet(_C.DispatchKey.FuncTorchBatched),
    )
    _get_mode, _PROXY = _C._get_dispatch_mode, _C._TorchDispatchModeKey.PROXY
    # The dispatch keys of a CPU call that needs no layer but autograd.
    PLAIN_KEYS = _key_bits(_C.DispatchKey.CPU) | _key_bits(_C.DispatchKey.AutogradCPU)
    # Each flag is a module's variables, a name, and the value with which the shortcut is allowed.
    FLAGS = ((vars(torch.autograd.profiler), "_is_profiler_enabled", False),)
    for _variables, _name, _ in FLAGS:
        _variables[_name]
    _connect()
except (ImportError, AttributeError, KeyError, errors.Error) as _error:
    raise ImportError(
        f"opforge.torch does not work with PyTorch {torch.__version__}: {_error}. "
        "It is tested with 2.10 to 2.16."
    ) from _error

__all__ = ["enable_single_level_autograd_function", "is_fake", "tree_leaves", "tree_map"]


def wrap_calls(packet: Any, wrap: Callable[[Any], Any]) -> None:
    """Puts `wrap(call)` between a new operator and the dispatcher.

    This changes the operator's hash, so the operator must not be a dict key yet.
    """
    for callee in (packet.default, packet):
        callee._op = wrap(callee._op)
    _register_builtin(packet._op, packet._qualified_op_name)  # TorchScript looks up this object.


def has_autograd_kernel(overload: Any) -> bool:
    return bool(overload.has_kernel_for_dispatch_key(_C.DispatchKey.Autograd))


def destroy(library: Any) -> None:
    """Takes the operators of a `torch.library.Library` out of `torch.ops`."""
    _destroy(library)


def redispatch(overload: Any, keys: Any, args: Sequence[Any], /, **kwargs: Any) -> Any:
    """Passes a call on to the kernels that come after autograd's."""
    with _below_autograd():
        return overload.redispatch(keys & _after_autograd, *args, **kwargs)


@contextmanager
def seen_by_outer_transforms(was_grad_enabled: bool) -> Iterator[None]:
    """Restores autograd within a Function's `forward`, where PyTorch turns both modes off.

    Each level of torch.func must see the call for itself, or its derivative would be zero.
    """
    has_levels = _has_transforms()
    with torch.set_grad_enabled(has_levels and was_grad_enabled), _set_fwd_grad_enabled(has_levels):
        yield


def with_forward_mode() -> Any:
    """Restores forward mode in a Function's `jvp`, where PyTorch turns it off for all levels."""
    return _set_fwd_grad_enabled(True)


def generator_state() -> bytes:
    """The 624 words of the CPU's Mersenne Twister and the position in them, each as an int64."""
    raw: bytes = torch.get_rng_state().numpy().tobytes()
    num_left = int.from_bytes(raw[8:12], "little")
    return raw[24 : 24 + 624 * 8] + (625 - num_left).to_bytes(8, "little")


def is_recording_a_graph() -> bool:
    """Whether `make_fx` or `torch.jit.trace` is following a run on real tensors."""
    return _get_mode(_PROXY) is not None or getattr(torch.jit, "is_tracing", bool)()


def is_transforming() -> bool:
    """Whether a transform of torch.func is running."""
    return bool(_has_transforms())


def running_vmap() -> tuple[int, int]:
    """The level and the batch size of the `torch.vmap` whose kernel is running."""
    interpreter = _innermost()  # `vmap` points into this object, and does not keep it alive.
    vmap = _as_vmap(interpreter)
    return vmap.level(), vmap.batchSize()


def below_vmap() -> Any:
    """Within a kernel for `torch.vmap`, makes calls go on to the transforms outside it."""
    return _excluding(_BATCHED)


def is_in_backward_pass() -> bool:
    return bool(_graph_task() != -1)


class Function(_SingleLevelFunction):  # type: ignore[misc]
    """A Function for use in a kernel, where the public `apply` would dispatch the call again."""

    _compiled_autograd_key = staticmethod(_key_of_function)


class _Ordered(EffectHolder):  # type: ignore[misc]
    """An ordered effect, except during ONNX export, which cannot translate calls with effects."""

    @property
    def effect(self) -> EffectType | None:
        is_exporting = "torch.onnx" in sys.modules and torch.onnx.is_in_onnx_export()
        return None if is_exporting else EffectType.ORDERED


def keep_in_order(overload: Any) -> None:
    """Makes compiled code run every call of the operator, in the order of the program."""
    _registry.find(overload.name()).effect = _Ordered(overload.name())


def with_traced_nodes(call: Callable[[], Any]) -> tuple[Any, list[Any]]:
    """Gives what `call` returns, and the nodes that it adds to a graph that is being traced."""
    if not (mode := _get_mode(_PROXY)):
        return call(), []
    nodes = mode.tracer.graph.nodes
    count = len(nodes)
    return call(), list(itertools.islice(reversed(nodes), len(nodes) - count))


def untraced(function: _Function) -> _Function:
    """Makes Dynamo, the front end of `torch.compile`, skip the function and all that it calls.

    At a graph break, compiled code calls an operator while Dynamo is still looking for frames to
    compile. `torch.compiler.disable` would import Dynamo, and make every call slower.
    """
    skip = _FrameAction.SKIP
    set_code_exec_strategy(function.__code__, _FrameExecStrategy(skip, skip))
    return function


def has_dynamo() -> bool:
    return "torch._dynamo" in sys.modules


def fix_guarded_floats() -> None:
    """Makes Dynamo specialise on the current value of each float that a guard has read.

    PyTorch turns a traced float attr, such as `s + 1`, into a constant with a guard. If `s` is also
    an operand of a tensor, it stays an input of the graph, and the compile cache then loses the
    guard and serves the old constant for every value.
    """
    context = TracingContext.try_get()
    shapes = context and context.fake_mode and context.fake_mode.shape_env
    if not shapes or not has_dynamo():
        return
    from torch._dynamo.symbolic_convert import TensorifyState
    from torch.utils._sympy.symbol import SymT, symbol_is_type

    for symbol in {symbol for guard in shapes.guards for symbol in guard.expr.free_symbols}:
        if symbol_is_type(symbol, SymT.FLOAT):
            TensorifyState.specialize(symbol.name)
