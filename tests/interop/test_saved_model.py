"""SavedModels that real TensorFlow and Keras write, with their outputs as the expected values."""

import re
import runpy

import numpy as np
import opforge as of
import opforge.tensorflow
import pytest
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(3, 4)).astype(np.float32)
v1 = tf.compat.v1


def run_signature(path, name="serving_default", **inputs):
    graph = of.load_graph(path, name)
    feeds = {graph.signature.inputs[name]: value for name, value in inputs.items()}
    return of.Session(graph).run(graph.signature.outputs, feeds)


def assert_runs_as_in_tensorflow(path, name="serving_default", **inputs):
    loaded = tf.saved_model.load(str(path))
    expected = loaded.signatures[name](**{key: tf.constant(x) for key, x in inputs.items()})
    results = run_signature(path, name, **inputs)
    assert sorted(results) == sorted(expected)
    for key, result in results.items():
        wanted = np.asarray(expected[key].numpy(), result.dtype if result.dtype == object else None)
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(result, wanted, rtol=1e-5, atol=1e-5, strict=True)
        else:
            np.testing.assert_array_equal(result, wanted, strict=True)


def save(path, function, *specs, variables=(), **options):
    root = tf.Module()
    root.held = variables
    signature = tf.function(function).get_concrete_function(*specs)
    tf.saved_model.save(root, str(path), signature, tf.saved_model.SaveOptions(**options))
    return path


def test_a_keras_export_with_several_inputs_and_outputs(tmp_path):
    layers = tf.keras.layers
    image, words = (
        tf.keras.Input((8, 8, 3), name="image"),
        tf.keras.Input([5], dtype="int32", name="words"),
    )
    seen = layers.Dropout(0.5)(layers.BatchNormalization()(layers.Conv2D(4, 3)(image)))
    read = layers.Embedding(10, 4)(words)
    joined = layers.Concatenate()([layers.Flatten()(seen), layers.Flatten()(read)])
    model = tf.keras.Model([image, words], {"logits": layers.Dense(3)(joined), "read": read})
    for weight in model.weights:
        weight.assign(RANDOM.uniform(0.1, 0.5, weight.shape))
    model.export(tmp_path, verbose=False)
    images = RANDOM.normal(size=(2, 8, 8, 3)).astype(np.float32)
    for name in "serving_default", "serve":
        ids = RANDOM.integers(10, size=(2, 5), dtype=np.int32)
        assert_runs_as_in_tensorflow(tmp_path, name, image=images, words=ids)


def test_variables_of_every_type_arrive_from_several_shards(tmp_path):
    dtypes = [*"?bBhHiIlLefdFD", tf.bfloat16.as_numpy_dtype]
    arrays = [np.arange(6).reshape(2, 3).astype(dtype) for dtype in dtypes]
    arrays += [np.zeros((0, 2), np.float32), np.array([b"\xff\0" * 200, b""], object)]
    # These keys fill more than one block of the index.
    variables = {f"{i}{'k' * 20_000}": tf.Variable(array) for i, array in enumerate(arrays)}

    class EachAlone(tf.train.experimental.ShardingCallback):
        description = "Each tensor has a file."

        def __call__(self, tensors):
            return [{x.checkpoint_key: {x.slice_spec: x.tensor}} for x in tensors]

    def read():
        return {str(i): x.read_value() for i, x in enumerate(variables.values())}

    save(tmp_path, read, variables=variables, experimental_sharding_callback=EachAlone())
    assert len(list(tmp_path.glob("variables/*.data-*"))) > len(arrays)
    assert (tmp_path / "variables/variables.index").stat().st_size > 1 << 18
    results = run_signature(tmp_path)
    for i, array in enumerate(arrays):
        np.testing.assert_array_equal(results[str(i)], array, strict=True)


def test_each_op_on_a_variables_handle(tmp_path):
    table, total = tf.Variable(X), tf.Variable(X[0])

    def use(ids):
        total.assign_sub(table[1])
        return {
            "rows": tf.gather(table, ids),
            "batched": tf.raw_ops.ResourceGather(
                resource=table.handle, indices=ids, dtype=tf.float32, batch_dims=1
            ),
            "shape": tf.raw_ops.VariableShape(input=table.handle, out_type=tf.int64),
            "total": total * 2,
        }

    save(tmp_path, use, tf.TensorSpec([3, 2], tf.int32, name="ids"), variables=[table, total])
    assert_runs_as_in_tensorflow(tmp_path, ids=np.array([[0, 2], [2, 1], [1, 1]], np.int32))


def test_a_check_within_a_function_still_runs(tmp_path):
    @tf.function
    def checked(x):
        tf.Assert(tf.reduce_max(x) < 100, ["too large"], name="check")
        return x

    save(tmp_path, lambda x: -checked(x), tf.TensorSpec([3, 4], name="x"))
    assert_runs_as_in_tensorflow(tmp_path, x=X)
    with pytest.raises(of.Error, match="too large"):
        run_signature(tmp_path, x=X + 200)


@pytest.mark.parametrize(("use_resource", "as_text"), [(False, False), (True, True)])
def test_a_model_of_tensorflow_1_with_a_graph_for_training_too(tmp_path, use_resource, as_text):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 4], name="x")
        with tf.device("/cpu:0"):
            w = v1.get_variable("w", [4, 2], use_resource=use_resource)
        y = tf.nn.relu(x @ w)
        v1.train.AdamOptimizer().minimize(tf.reduce_sum(y))
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(tmp_path / "model"))
        builder.add_meta_graph_and_variables(session, ["train"])
        signature = v1.saved_model.predict_signature_def({"in": x}, {"out": y})
        builder.add_meta_graph(["serve"], {"serving_default": signature})
        builder.save(as_text)
        expected = session.run(y, {x: X})
    result = run_signature(tmp_path / "model", **{"in": X})["out"]
    np.testing.assert_allclose(result, expected, atol=1e-6)


def test_a_loop_of_tensorflow_1_is_listed_and_not_taken_for_a_cycle(tmp_path):
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            n = v1.placeholder(tf.int32, [])
            steps = v1.while_loop(lambda i: i < n, lambda i: i + 1, [0])
            v1.saved_model.simple_save(session, str(tmp_path / "m"), {"n": n}, {"steps": steps})
    finally:
        v1.enable_control_flow_v2()
    with pytest.raises(of.errors.UnimplementedError, match=r"'Merge' .* no control flow"):
        of.load_graph(tmp_path / "m")


def test_slices_assets_and_types_that_an_op_lacks_are_listed_together(tmp_path):
    (tmp_path / "words.txt").touch()
    asset, large = tf.saved_model.Asset(tmp_path / "words.txt"), tf.Variable(tf.ones([100, 4]))

    def use(x):
        return {"path": asset.asset_path, "sum": large + 1, "exp": tf.exp(tf.cast(x, tf.complex64))}

    policy = tf.train.experimental.MaxShardSizePolicy(1000)
    options = {"variables": [asset, large], "experimental_sharding_callback": policy}
    save(tmp_path / "m", use, tf.TensorSpec([], name="x"), **options)
    with pytest.raises(of.errors.UnimplementedError, match="needs 3 things") as failure:
        of.load_graph(tmp_path / "m")
    for reason in "saved in slices", "path of an asset", "'Exp' .*complex64":
        assert re.search(reason, str(failure.value))


def test_a_checkpoint_of_another_model_is_refused_by_name(tmp_path):
    for name, size in ("a", 2), ("b", 3):
        weight = tf.Variable(tf.ones(size), name="w")
        save(tmp_path / name, weight.read_value, variables=[weight])
    for file in (tmp_path / "b/variables").iterdir():
        file.replace(tmp_path / "a/variables" / file.name)
    with pytest.raises(of.Error, match=r"variables.index: it has float\[3\] for variable 'w'"):
        of.load_graph(tmp_path / "a")


def test_an_op_that_came_through_the_bridge_runs_with_its_plugin(build_plugin, root, tmp_path):
    library = opforge.tensorflow.load(
        build_plugin(root / "tests/interop/bridged_op.cc"), prefix="my"
    )
    bias = tf.Variable(X[0])

    def use(x):
        plain, total = library.shift(x, scale=0.1, int4=2)
        return {"plain": plain, "total": total, "biased": library.shift(x, bias)[0]}

    save(tmp_path, use, tf.TensorSpec([None, 4], name="x"), variables=[bias])
    assert_runs_as_in_tensorflow(tmp_path, x=X)
    library.unload()
    with pytest.raises(of.errors.NotFoundError, match=r"Shift' .*opforge\.tensorflow"):
        of.load_graph(tmp_path)


@pytest.mark.parametrize("as_text", [False, True])
def test_a_frozen_graph_that_still_has_calls(tmp_path, as_text):
    weight = tf.Variable(X.T)
    halves = tf.function(lambda x: tf.split(tf.tanh(x), 2, axis=1))
    model = tf.function(lambda x: tf.subtract(*halves(x)) @ weight[:2])
    frozen = convert_variables_to_constants_v2(
        model.get_concrete_function(tf.TensorSpec([3, 4])), lower_control_flow=False
    )
    calling = tf.function(lambda x: frozen(x)[0] + 1).get_concrete_function(X).graph.as_graph_def()
    assert "PartitionedCall" in {node.op for node in calling.node}
    path = tf.io.write_graph(calling, str(tmp_path), "graph", as_text)
    result = of.Session(of.load_graph(path)).run("Identity:0", {"x": X})
    np.testing.assert_allclose(result, model(X) + 1, atol=1e-5)


@pytest.mark.slow
def test_a_ported_op_reads_a_variable_as_it_does_in_tensorflow(build_plugin, root, tmp_path):
    runpy.run_path(str(root / "tests/files/make_saved_model.py"))["save"](str(tmp_path))
    library = of.load_op_library(build_plugin(root / "tests/files/lookup_op.cc"))
    assert_runs_as_in_tensorflow(tmp_path, "lookup", ids=np.arange(-1, 6, dtype=np.int32))
    library.unload()
