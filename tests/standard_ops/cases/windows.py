"""Convolutions and poolings."""

import dataclasses
import functools
import itertools

import numpy as np

from .table import WIDE_FLOATS, Case, cases, cast, coin, values, wide

CHANNELS = [1, 2, 3, 5, 6, 7, 8, 13, 16, 17, 33, 70]


@dataclasses.dataclass
class Windows:
    """The reference: gathers the windows of images, and scatters them back."""

    shape: tuple
    size: tuple
    strides: tuple = (1, 1)
    padding: str | tuple = "VALID"  # Or ((top, bottom), (left, right)).
    dilations: tuple = (1, 1)

    @classmethod
    def random(cls, rng, channels, *, pooling, paddings=("VALID", "SAME", "EXPLICIT")):
        size, strides = rng.integers(1, 5, 2), rng.integers(1, 4, 2)
        dilations = np.ones(2, int) if pooling or coin(rng) else rng.integers(1, 5, 2)
        padding = str(rng.choice(paddings))
        image = rng.integers(1, 10, 2) + (0 if padding == "SAME" else (size - 1) * dilations)
        if padding == "EXPLICIT":
            padding = [rng.integers(0, side if pooling else 5, 2).tolist() for side in size]
        shape = (rng.integers(1, 5), *image, channels)
        return cls(shape, tuple(size.tolist()), strides.tolist(), padding, dilations.tolist())

    @property
    def attrs(self):
        attrs = {"strides": [1, *self.strides, 1], "padding": self.padding}
        if not isinstance(self.padding, str):
            pads = [0, 0, *self.padding[0], *self.padding[1], 0, 0]
            attrs.update(padding="EXPLICIT", explicit_paddings=pads)
        return attrs

    def places(self, axis):
        """The input of each output and tap. Those outside the image are -1."""
        length, stride = self.shape[1 + axis], self.strides[axis]
        taps = np.arange(self.size[axis]) * self.dilations[axis]
        if self.padding == "SAME":
            starts = np.arange(0, length, stride)
            starts -= max(starts[-1] + taps[-1] + 1 - length, 0) // 2
        else:
            before, after = (0, 0) if self.padding == "VALID" else self.padding[axis]
            starts = np.arange(-before, length + after - taps[-1], stride)
        places = starts[:, None] + taps
        return np.where((places >= 0) & (places < length), places, -1)

    def index(self):
        y, x = self.places(0), self.places(1)
        taps = list(itertools.product(range(self.size[0]), range(self.size[1])))
        rows, columns = np.transpose(taps)
        return slice(None), y[:, None, rows], x[None, :, columns]

    def gather(self, images, outside):
        """[batch, height, width, tap, channel]."""
        rim = [(0, 0), (0, 1), (0, 1), (0, 0)]
        return np.pad(np.float64(images), rim, constant_values=outside)[self.index()]

    def scatter(self, windows):
        images = np.zeros(np.add(self.shape, [0, 1, 1, 0]))
        np.add.at(images, self.index(), windows)
        return images[:, :-1, :-1]


def convolution(rng, op, dtype, windows, outputs, groups=1):
    inputs = windows.shape[3] // groups
    x = values(rng, windows.shape, dtype)
    w = values(rng, (*windows.size, inputs, outputs), dtype)
    patches = windows.gather(x, 0)
    pixels = patches.shape[:3]
    dy = values(rng, (*pixels, outputs), dtype)

    # By pixel, tap, group, and the group's input and output channels.
    p = patches.reshape(np.prod(pixels), -1, groups, inputs)
    f = w.reshape(-1, inputs, groups, outputs // groups)
    d = dy.reshape(-1, groups, outputs // groups)
    einsum = functools.partial(np.einsum, optimize=True)
    if op == "Conv2D":
        arguments, result = [x, w], einsum("ptgi,tigo->pgo", p, wide(f)).reshape(dy.shape)
    elif op == "Conv2DBackpropFilter":
        arguments = [x, np.int32(w.shape), dy]
        result = einsum("ptgi,pgo->tigo", p, wide(d)).reshape(w.shape)
    else:
        arguments = [np.int32(x.shape), w, dy]
        result = windows.scatter(einsum("pgo,tigo->ptgi", wide(d), wide(f)).reshape(patches.shape))
    attrs = {**windows.attrs, "dilations": [1, *windows.dilations, 1]}
    differs = "its gradients take no groups" * (groups > 1 and op != "Conv2D")
    return Case(arguments, cast(result, dtype), attrs, ulps_of_largest=30, differs=differs)


@cases("Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter")
def convolutions(rng, op):
    for dtype in WIDE_FLOATS * 50:
        groups = int(rng.choice([1, 1, 1, 2, 3]))
        inputs, outputs = groups * rng.choice(CHANNELS[: -2 if groups > 1 else None], 2)
        windows = Windows.random(rng, inputs, pooling=False)
        yield convolution(rng, op, dtype, windows, outputs, groups)
    # These span several blocks.
    for sizes in [
        (Windows((16, 32, 32, 1), (3, 3)), 6),
        (Windows((16, 15, 15, 6), (3, 3)), 16),
        (Windows((3, 41, 50, 3), (5, 4), (2, 1), "SAME"), 10),
        (Windows((2, 40, 31, 4), (3, 3), (3, 1), ((4, 1), (0, 2)), (2, 3)), 6, 2),
        (Windows((2, 3, 300, 2), (2, 2), padding="SAME"), 3),
        (Windows((30, 4, 4, 80), (3, 3), padding="SAME"), 140),
        (Windows((2, 3, 3, 5), (2, 2)), 600),
    ]:
        yield convolution(rng, op, np.float32, *sizes)


@cases("DepthwiseConv2dNative")
def depthwise_convolutions(rng):
    drawn = [Windows.random(rng, channels, pooling=False) for channels in CHANNELS * 3]
    # These have loops of their own, for tiles that are inside the image and for those at its edges.
    usual = [
        Windows((2, 9, width, 37), (size, size), (stride, stride), padding)
        for size, stride in [(3, 1), (3, 2), (5, 1), (5, 2), (7, 1)]
        for width, padding in [(7, "SAME"), (45, "SAME"), (24, "VALID")]
    ]
    for windows in drawn + usual:
        dtype = np.float32 if windows in usual or coin(rng) else np.float64
        x = values(rng, windows.shape, dtype)
        w = values(rng, (*windows.size, x.shape[3], rng.choice([1, 1, 2, 3])), dtype)
        y = np.einsum("nyxtc,tcm->nyxcm", windows.gather(x, 0), wide(w).reshape(-1, *w.shape[2:]))
        attrs = {**windows.attrs, "dilations": [1, *windows.dilations, 1]}
        is_square = len(set(windows.strides)) == 1 and set(windows.dilations) == {1}
        differs = "it takes one stride, and overlooks dilations" * (not is_square)
        expected = cast(y.reshape(*y.shape[:3], -1), dtype)
        yield Case([x, w], expected, attrs, ulps_of_largest=30, differs=differs)


def poolings(rng, paddings):
    """Gives windows, their attrs and a type."""
    chosen = [
        Windows((16, 30, 30, 6), (2, 2), (2, 2)),
        Windows((16, 13, 13, 16), (2, 2), (2, 2)),
        Windows((4, 21, 20, 9), (3, 3), (2, 2), "SAME"),
        Windows((2, 7, 8, 3), (3, 3), (3, 3), "SAME"),
    ]
    for dtype in WIDE_FLOATS:
        drawn = [Windows.random(rng, n, pooling=True, paddings=paddings) for n in CHANNELS * 3]
        for windows in chosen + drawn:
            yield windows, {**windows.attrs, "ksize": [1, *windows.size, 1]}, dtype


def max_pooling(rng, op, windows, attrs, x, **options):
    """NumPy's argmax too takes the first of equal maxima, and a NaN before any number."""
    taps = windows.gather(x, -np.inf)
    chosen = taps.argmax(3, keepdims=True) == np.arange(taps.shape[3])[:, None]
    y = cast(taps.max(3), x.dtype)
    if op == "MaxPool":
        return Case([x], y, attrs, **options)
    if op == "MaxPoolGrad":
        grad = values(rng, y.shape, x.dtype)
        result = windows.scatter(chosen * grad[:, :, :, None])
    else:
        grad = values(rng, x.shape, x.dtype)
        result = (chosen * windows.gather(grad, 0)).sum(3)
    return Case([x, y, grad], cast(result, x.dtype), attrs, ulps_of_largest=4, **options)


@cases("MaxPool", "MaxPoolGrad", "MaxPoolGradGrad")
def max_poolings(rng, op):
    paddings = ["VALID", "SAME"] + ["EXPLICIT"] * (op != "MaxPoolGradGrad")
    for windows, attrs, dtype in poolings(rng, paddings):
        yield max_pooling(rng, op, windows, attrs, dtype(rng.integers(-6, 3, windows.shape)))
    channels = np.float32(np.where(np.eye(4, 5), np.nan, [1, 1, 1, 1, -np.inf]))
    for size in [(2, 2), (1, 4)]:
        windows, x = Windows((1, *size, 5), size), channels.reshape(1, *size, 5)
        attrs = {**windows.attrs, "ksize": [1, *size, 1]}
        yield max_pooling(rng, op, windows, attrs, x, differs="it leaves NaN unspecified")


@cases("AvgPool", "AvgPoolGrad")
def average_poolings(rng, op):
    for windows, attrs, dtype in poolings(rng, ["VALID", "SAME"]):
        x = values(rng, windows.shape, dtype)
        inside = windows.gather(np.ones_like(x), 0)
        weights = inside / inside.sum(3, keepdims=True)
        arguments, result = [x], (weights * windows.gather(x, 0)).sum(3)
        if op == "AvgPoolGrad":
            dy = values(rng, result.shape, dtype)
            arguments, result = (
                [np.int32(x.shape), dy],
                windows.scatter(weights * dy[:, :, :, None]),
            )
        yield Case(arguments, cast(result, dtype), attrs, ulps_of_largest=4)
