"""The built-in layers. Images are [batch, height, width, channels]."""

from collections.abc import Callable
from typing import Any

from opforge import errors, ops
from opforge._tensor import Tensor
from opforge.nn._layer import Layer


class OpLayer(Layer):
    """A layer that applies any op to its bottoms, as in `OpLayer(lib.swish, beta=2.0)`."""

    def __init__(self, op: Callable[..., Any], /, *, name: str = "", **attrs: Any) -> None:
        if not callable(op):
            raise errors.ArgumentTypeError(
                f"OpLayer takes an op's function, such as opforge.ops.tanh, but got {op!r}."
            )
        super().__init__(name=name)
        self._op = op
        self._attrs = attrs

    def forward(self, *bottoms: Tensor) -> Any:
        return self._op(*bottoms, **self._attrs)


class ReLU(OpLayer):
    def __init__(self, *, name: str = "") -> None:
        super().__init__(ops.relu, name=name)


class Sigmoid(OpLayer):
    def __init__(self, *, name: str = "") -> None:
        super().__init__(ops.sigmoid, name=name)


class Linear(Layer):
    """`x @ weight + bias`, where the weight is [in_features, out_features]."""

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, *, name: str = ""
    ) -> None:
        super().__init__(name=name)
        settings = {"in_features": in_features, "out_features": out_features, "bias": bias}
        self._built_in = "Linear", settings


class Conv2d(Layer):
    """A 2-D convolution, whose weight is [kernel_size, kernel_size, in_channels, out_channels].

    `padding` is "VALID" or "SAME".
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int,
        stride: int = 1,
        padding: str = "VALID",
        bias: bool = True,
        *,
        name: str = "",
    ) -> None:
        super().__init__(name=name)
        channels = {"in_channels": in_channels, "out_channels": out_channels}
        window = {"kernel_size": kernel_size, "stride": stride, "padding": padding}
        self._built_in = "Conv2d", {**channels, **window, "bias": bias}


class MaxPool2d(Layer):
    """2-D max pooling. `stride` defaults to `kernel_size`."""

    def __init__(
        self, kernel_size: int, stride: int | None = None, padding: str = "VALID", *, name: str = ""
    ) -> None:
        super().__init__(name=name)
        settings = {"kernel_size": kernel_size, "stride": stride or 0, "padding": padding}
        self._built_in = "MaxPool2d", settings


class Flatten(Layer):
    """Folds all dimensions but the first into one."""

    _built_in = "Flatten", {}


class SquaredError(Layer):
    """Computes the mean squared difference of predictions and targets of the same shape."""

    _built_in = "SquaredError", {}


class CrossEntropy(Layer):
    """Computes the mean cross-entropy of logits and labels (class numbers or probabilities)."""

    _built_in = "CrossEntropy", {}
