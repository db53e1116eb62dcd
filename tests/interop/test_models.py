"""Graphs that are frozen from real Keras models give Keras's own results."""

import functools
import importlib.util
import shutil
from pathlib import Path

import keras
import numpy as np
import opforge
import pytest
from keras import layers

HERE = Path(__file__).parent
_spec = importlib.util.spec_from_file_location("models", HERE / "../../benchmarks/keras_models.py")
models = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(models)

# One of each family in keras.applications that the benchmarks lack.
FAMILIES = [
    *("ConvNeXtTiny", "DenseNet121", "EfficientNetV2B0", "InceptionResNetV2", "InceptionV3"),
    *("MobileNet", "MobileNetV3Small", "NASNetMobile", "ResNet50V2", "VGG16", "Xception"),
]


def decoder():
    """Masked and causal attention, attention to a memory, and grouped queries."""
    tokens = keras.Input((24,), dtype="int32")
    x = layers.Embedding(models.VOCABULARY, 32, mask_zero=True)(tokens % 5)
    memory = layers.Embedding(models.VOCABULARY, 32)(tokens[:, ::2])
    x = layers.LayerNormalization()(
        x + layers.MultiHeadAttention(2, 16)(x, x, use_causal_mask=True)
    )
    x = layers.RMSNormalization()(x + layers.MultiHeadAttention(2, 16)(x, memory))
    x = x + layers.GroupQueryAttention(8, 4, 2)(x, x, use_causal_mask=True)
    gate, value = keras.ops.split(layers.Dense(128)(x), 2, axis=-1)
    x = layers.Dense(32)(keras.ops.gelu(gate, approximate=True) * value)
    return keras.Model(tokens, layers.Dense(100, activation="softmax")(x))


def assorted_layers():
    """What the many variants of a U-Net use."""
    images = keras.Input((20, 20, 3))
    x = layers.Conv2DTranspose(8, 3, 2, "same")(layers.Rescaling(1 / 128, -1)(images))
    x = layers.Cropping2D(1)(layers.UpSampling2D()(layers.PReLU("ones", shared_axes=[1, 2])(x)))
    x = keras.ops.pad(layers.GroupNormalization(2)(x), [(0, 0), (2, 1), (1, 2), (0, 0)], "reflect")
    x = layers.SeparableConv2D(8, 3, dilation_rate=2, depth_multiplier=2)(x)
    x = layers.Resizing(30, 50, "nearest")(layers.Conv2D(8, 3, dilation_rate=3)(x))
    names = ["selu", "softplus", "softsign", "mish", "hard_sigmoid", "hard_silu", "gelu"]
    return keras.Model(images, layers.Concatenate()([layers.Activation(n)(x) for n in names]))


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    """frozen(make) -> the model, and the path of its frozen graph."""
    path = tmp_path_factory.mktemp("models") / "model.pb"

    @functools.lru_cache(maxsize=1)
    def freeze(make):
        model = models.build(make)
        path.write_bytes(models.freeze(model).SerializeToString())
        return model, path

    return freeze


def assert_matches(results, expected):
    scale = np.abs(expected).max()
    np.testing.assert_allclose(results, expected, 0, 1e-4 * scale, strict=True)


def check(model, path):
    x = models.input_for(model, 2, seed=2)
    if x.ndim == 4:
        x[1] = np.sort(x[1], axis=0)  # Two images of noise would give nearly the same result.
    expected = np.asarray(model(x, training=False))
    assert np.abs(expected[0] - expected[1]).max() > 1e-2 * np.abs(expected).max()
    graph = opforge.load_graph(path)
    one, three = (
        opforge.Session(graph, num_threads=n).run("Identity:0", {"x:0": x}) for n in (1, 3)
    )
    assert_matches(one, expected)
    np.testing.assert_array_equal(one, three)


def test_mobilenet_runs_from_go(frozen, run, dist, tmp_path):
    model, path = frozen(models.MODELS["MobileNetV2"])
    image = models.input_for(model, 1, seed=3).astype(np.uint8)
    (tmp_path / "image").write_bytes(image.tobytes())
    shutil.copy(HERE / "run_model.go", tmp_path)
    module = f"module model\n\ngo 1.19\n\nrequire opforge v0.0.0\n\nreplace opforge => {dist}/go\n"
    (tmp_path / "go.mod").write_text(module)
    env = {
        "PKG_CONFIG_PATH": dist / "lib/pkgconfig",
        "GOPROXY": "off",
        "GOFLAGS": "-buildvcs=false",
    }
    printed = run("go", "run", ".", path, "image", cwd=tmp_path, env=env).stdout
    assert_matches(np.float32([printed.split()]), np.asarray(model(np.float32(image))))


@pytest.mark.parametrize("name", ["MobileNetV2", "ResNet50", "EfficientNetB0", "U-Net", "Encoder"])
def test_a_benchmarked_model_matches_keras(frozen, name):
    check(*frozen(models.MODELS[name]))


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize("make", [decoder, assorted_layers])
def test_a_model_of_other_layers_matches_keras(frozen, make):
    check(*frozen(make))


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_of_applications_matches_keras(frozen, name):
    check(*frozen(models.application(name, include_top=False, input_shape=(96, 96, 3))))
