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
    """Returns device names, as in "/job:localhost/task:0/device:CPU:0". Loads the CUDA plugin."""
    return _core.list_devices()


def to_device(value: object, device: str) -> Any:
    """Copies a value to a device such as "GPU:0".

    The result is a DeviceArray. It is a NumPy array if the device is the CPU, or if the value holds
    strings, which always stay on the CPU.
    """
    return _core.to_device(value, device)
