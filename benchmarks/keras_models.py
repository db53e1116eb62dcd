"""The Keras models that the benchmarks time and that tests/interop/test_models.py checks.

Their weights are random. Each batch norm gets statistics near those of its real input, as training
would give it, so that the signal neither dies out nor grows without bound.

`python keras_models.py FOLDER NAME...` writes NAME.pb, a frozen graph from "x" to "Identity", with
an input for it in NAME.x.npy, and Keras's own result in NAME.y.npy. It also exports the first
model to the folder NAME, as a SavedModel.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

VOCABULARY = 8000


def unet(side: int = 256, width: int = 32) -> Any:
    """Four levels, which go up by transposed convolutions and by bilinear resizing in turn."""

    def block(x: Any, channels: int) -> Any:
        x = layers.Conv2D(channels, 3, padding="same", use_bias=False)(x)
        x = layers.LeakyReLU(0.1)(layers.BatchNormalization()(x))
        return layers.Conv2D(channels, 3, padding="same", activation="elu")(x)

    x = images = keras.Input((side, side, 3))
    skipped = []
    for level in range(4):
        skipped.append(block(x, width << level))
        x = layers.MaxPooling2D()(skipped[-1])
    x = block(x, width << 4)
    for level in reversed(range(4)):
        if level % 2:
            x = layers.Conv2DTranspose(width << level, 2, strides=2, padding="same")(x)
        else:
            x = layers.UpSampling2D(interpolation="bilinear")(x)
        x = block(layers.Concatenate()([x, skipped.pop()]), width << level)
    return keras.Model(images, layers.Conv2D(2, 1, activation="sigmoid")(x))


class Positions(layers.Layer):  # type: ignore[misc]
    """Adds a learnt vector for each position."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.table = self.add_weight(shape=shape[1:], initializer="random_normal")

    def call(self, x: Any) -> Any:
        return x + self.table


def encoder(length: int = 128, width: int = 512, depth: int = 4) -> Any:
    """A transformer encoder of the shape of BERT-Small."""
    tokens = keras.Input((length,), dtype="int32")
    x = layers.LayerNormalization()(Positions()(layers.Embedding(VOCABULARY, width)(tokens)))
    for _ in range(depth):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(8, width // 8)(x, x))
        hidden = layers.Dense(4 * width, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(width)(hidden))
    return keras.Model(tokens, x)


def application(name: str, **options: Any) -> Callable[[], Any]:
    return lambda: getattr(keras.applications, name)(weights=None, **options)


MODELS: dict[str, Callable[[], Any]] = {
    **{name: application(name) for name in ("ResNet50", "MobileNetV2", "EfficientNetB0")},
    "U-Net": unet,
    "Encoder": encoder,
}


def input_for(model: Any, batch: int, seed: int) -> Any:
    random = np.random.default_rng(seed)
    shape = (batch, *model.input_shape[1:])
    if model.inputs[0].dtype == "int32":
        return random.integers(0, VOCABULARY, shape, np.int32)
    return random.uniform(0, 255, shape).astype(np.float32)


def build(make: Callable[[], Any]) -> Any:
    keras.backend.clear_session()
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    model = make()
    for weight in model.trainable_weights:
        if weight.name in ("bias", "beta"):
            weight.assign(random.normal(0, 0.1, weight.shape))
        elif len(weight.shape) == 1:
            weight.assign(random.uniform(0.5, 1, weight.shape))
    norms = [layer for layer in model.layers if isinstance(layer, layers.BatchNormalization)]
    for norm in norms:
        norm.momentum = 0.0
    if norms:
        model(input_for(model, 2, seed=1), training=True)
    for norm in norms:
        variance = norm.moving_variance
        variance.assign(variance * random.uniform(1, 1.2, variance.shape))
    return model


def freeze(model: Any) -> Any:
    """Returns the GraphDef, for a batch of any size."""
    spec = tf.TensorSpec(model.input_shape, model.inputs[0].dtype, name="x")
    serve = tf.function(lambda x: model(x, training=False), autograph=False)
    return convert_variables_to_constants_v2(serve.get_concrete_function(spec)).graph.as_graph_def()


def main(folder: Path, names: list[str]) -> None:
    for name in names:
        model = build(MODELS[name])
        x = input_for(model, 1, seed=2)
        (folder / f"{name}.pb").write_bytes(freeze(model).SerializeToString())
        np.save(folder / f"{name}.x.npy", x)
        np.save(folder / f"{name}.y.npy", model(x, training=False))
        if name == names[0]:
            model.export(folder / name, verbose=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
