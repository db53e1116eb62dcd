"""The devices of this process, and arrays in their memory."""

from __future__ import annotations

from typing import Any, NamedTuple

from opforge import _core

DeviceArray = _core.DeviceArray


class Placement(NamedTuple):
    """Where a node runs, and why."""

    device: str
    reason: str


def devices() -> list[str]:
    """Their names, as in "/job:localhost/task:0/device:CPU:0". Loads the CUDA plugin."""
    return _core.list_devices()


def to_device(value: object, device: str) -> Any:
    """Copies a value to a device such as "GPU:0".

    The result is a DeviceArray; but a NumPy array for the CPU, and for strings, which stay there.
    """
    return _core.to_device(value, device)
