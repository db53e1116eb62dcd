"""Whole models of each family, exported by Keras, against TensorFlow's run of the same folder."""

import runpy

import numpy as np
import opforge as of
import pytest
import tensorflow as tf

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["ResNet50", "MobileNetV2", "EfficientNetB0", "U-Net", "Encoder"])
def test_an_exported_model_gives_tensorflows_outputs(root, tmp_path, name):
    models = runpy.run_path(str(root / "benchmarks/keras_models.py"))
    model = models["build"](models["MODELS"][name])
    model.export(tmp_path, verbose=False)
    x = models["input_for"](model, batch=2, seed=2)

    graph = of.load_graph(tmp_path)
    ((key, fed),) = graph.signature.inputs.items()
    result = of.Session(graph).run(graph.signature.outputs["output_0"], {fed: x})
    loaded = tf.saved_model.load(str(tmp_path))
    expected = loaded.signatures["serving_default"](**{key: tf.constant(x)})["output_0"].numpy()
    scale = np.abs(expected).max()
    assert np.abs(expected[0] - expected[1]).max() > 1e-3 * scale, "the input must matter"
    np.testing.assert_allclose(result, expected, rtol=0, atol=1e-4 * scale, strict=True)
