"""Reads Fashion-MNIST, as Debian's package dataset-fashion-mnist installs it."""

import gzip
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FOLDER = Path("/usr/share/datasets/fashion-mnist")

Examples = tuple[NDArray[np.float32], NDArray[np.int32]]


def _read(name: str, header_size: int) -> NDArray[np.uint8]:
    if not (FOLDER / name).exists():
        raise SystemExit(f"{FOLDER / name} is missing: apt-get install dataset-fashion-mnist")
    return np.frombuffer(
        gzip.decompress((FOLDER / name).read_bytes()), np.uint8, offset=header_size
    )


def load(part: str, limit: int | None = None) -> Examples:
    """The images of "train" or "t10k", padded to [count, 32, 32, 1] and in [0, 1], and labels."""
    pixels = _read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28, 1)[:limit]
    images = np.pad(pixels, [(0, 0), (2, 2), (2, 2), (0, 0)]).astype(np.float32)
    images /= 255
    return images, _read(f"{part}-labels-idx1-ubyte.gz", 8)[:limit].astype(np.int32)
