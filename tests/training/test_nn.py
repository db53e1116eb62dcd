"""opforge.nn: layers, nets and optimizers. Expected values come from NumPy."""

import dataclasses

import numpy as np
import opforge
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from opforge import errors, nn, ops

random = np.random.default_rng(3)
X, Y = random.standard_normal((8, 3)), random.standard_normal((8, 2))
FEEDS = {"x": X, "y": Y}
CPU = "/device:CPU:0"


def start(dtype=np.float64, seed=0):
    """A net that lacks the layer from "x" to "fit"."""
    net = nn.Net(seed)
    net.add_input("x", dtype, [None, 3], needs_gradient=True)
    net.add_input("y", dtype, [None, 2])
    net.add_layer(nn.SquaredError(), ["fit", "y"], "loss")
    return net


def regression(optimizer=None, layer=None, **options):
    net = start(**options)
    net.add_layer(layer or nn.Linear(3, 2), "x", "fit")
    net.compile(optimizer)
    return net


def params(net):
    return {blob.name: net.run(blob.value) for blob in net.param()}


def error_gradient(weight, bias):
    return 2 * (X @ weight + bias - Y) / Y.size


def test_each_blob_has_its_value_and_its_gradient():
    net = regression()
    weight, bias = params(net).values()
    error = error_gradient(weight, bias)
    assert net.execute(FEEDS) == pytest.approx(np.mean((X @ weight + bias - Y) ** 2))
    assert_allclose(net.run("fit", {"x": X}), X @ weight + bias)
    gradients = {"fit": error, "x": error @ weight.T, "fit/weight": X.T @ error}
    for name, expected in gradients.items():
        assert_allclose(net.run(net.blob(name).gradient, FEEDS), expected)
    assert net.blob("y").gradient is None


def sgd(optimizer, state, gradient, step):
    state["m"] = optimizer.momentum * state.get("m", 0) + gradient
    ahead = gradient + optimizer.momentum * state["m"]
    return optimizer.learning_rate * (ahead if optimizer.nesterov else state["m"])


def adam(optimizer, state, gradient, step):
    rate, beta1, beta2, epsilon = dataclasses.astuple(optimizer)
    state["m"] = beta1 * state.get("m", 0) + (1 - beta1) * gradient
    state["v"] = beta2 * state.get("v", 0) + (1 - beta2) * gradient**2
    rate *= np.sqrt(1 - beta2**step) / (1 - beta1**step)
    return rate * state["m"] / (np.sqrt(state["v"]) + epsilon)


@pytest.mark.parametrize("in_one_run", [False, True])
@pytest.mark.parametrize(
    ("optimizer", "rule"),
    [
        (nn.SGD(0.1), sgd),
        (nn.SGD(0.1, 0.9), sgd),
        (nn.SGD(0.1, 0.9, nesterov=True), sgd),
        (nn.Adam(0.1, 0.8, 0.9, 0.01), adam),
    ],
)
def test_an_optimizer_follows_its_rule(optimizer, rule, in_one_run):
    net = regression(optimizer)
    weight, bias = params(net).values()
    states = {}, {}
    for step in range(1, 6):
        if in_one_run:
            net.step(FEEDS)
        else:
            net.execute(FEEDS)
            net.update()
        error = error_gradient(weight, bias)
        weight = weight - rule(optimizer, states[0], X.T @ error, step)
        bias = bias - rule(optimizer, states[1], error.sum(0), step)
    assert_allclose(net.run("fit/weight"), weight, atol=1e-6)
    assert_allclose(net.run("fit/bias"), bias, atol=1e-6)


def test_only_an_update_that_succeeds_and_has_a_rate_changes_parameters():
    net = regression(nn.Adam(1))
    before = params(net)
    net.execute(FEEDS)
    net.update({"learning_rate": 0})
    with pytest.raises(errors.FailedPreconditionError, match="Call `execute` first"):
        net.update()
    with pytest.raises(errors.InvalidArgumentError):
        net.step({"x": X, "y": Y[:5]})
    np.testing.assert_equal(params(net), before)


def test_the_seed_decides_the_first_values_and_the_order_of_layers_does_not():
    def first_values(seed, order):
        net = start(seed=seed)
        layers = [(nn.Linear(3, 400), "x", "hidden"), (nn.Linear(400, 2), "hidden", "fit")]
        for layer in layers[::order]:
            net.add_layer(*layer)
        net.compile()
        return params(net)

    values = first_values(0, 1)
    np.testing.assert_equal(first_values(0, -1), values)
    assert not np.any(first_values(1, 1)["fit/weight"] == values["fit/weight"])
    assert_allclose(np.quantile(values["fit/weight"], [0, 0.5, 1]), [-0.05, 0, 0.05], atol=0.005)


def test_the_image_layers_compute_what_numpy_does():
    net = nn.Net()
    net.add_input("images", np.float64, [None, 9, 9, 2])
    net.add_layer(nn.Conv2d(2, 3, 3, stride=2), "images", "conv")
    net.add_layer(nn.ReLU(), "conv", "relu")
    net.add_layer(nn.MaxPool2d(2), "relu", "pool")
    net.add_layer(nn.Sigmoid(), "pool", "sigmoid")
    net.add_layer(nn.Flatten(), "sigmoid", "flat")
    net.compile()
    images = random.standard_normal((2, 9, 9, 2))
    weight, bias = params(net).values()
    windows = np.lib.stride_tricks.sliding_window_view(images, (3, 3), (1, 2))[:, ::2, ::2]
    relu = np.maximum(np.einsum("nyxcij,ijco->nyxo", windows, weight) + bias, 0)
    pool = relu.reshape(2, 2, 2, 2, 2, 3).max(axis=(2, 4))
    assert_allclose(net.run("flat", {"images": images}), 1 / (1 + np.exp(-pool.reshape(2, 12))))


@pytest.mark.parametrize("labels", [np.arange(8) % 3, np.eye(3)[np.arange(8) % 3]])
def test_cross_entropy_takes_class_numbers_or_probabilities(labels):
    net = nn.Net()
    net.add_input("logits", X.dtype, X.shape)
    net.add_input("labels", labels.dtype, labels.shape)
    net.add_layer(nn.CrossEntropy(), ["logits", "labels"], "cost")
    net.compile(loss="cost")
    expected = np.mean(np.log(np.exp(X).sum(1)) - X[np.arange(8), np.arange(8) % 3])
    assert net.execute({"logits": X, "labels": labels}) == pytest.approx(expected)


def test_a_module_with_only_forward_learns_what_no_line_can(swish):
    class Xor(nn.Module):
        def __init__(self):
            self.hidden = nn.Linear(2, 8)
            self.activation = nn.OpLayer(swish.swish, beta=2.0)
            self.out = nn.Linear(8, 1, bias=False)

        def forward(self, x):
            return self.out(self.activation(self.hidden(x))) + self.add_param("shift", 0.0)

    net, model = nn.Net(), Xor()
    net.add_input("x", np.float32, [4, 2])
    net.add_input("y", np.float32, [4, 1])
    net.add_layer(model, "x", "xor")
    net.add_layer(nn.SquaredError(), ["xor", "y"], "loss")
    net.compile(nn.Adam(0.05))
    feeds = {"x": [[0, 0], [0, 1], [1, 0], [1, 1]], "y": [[0], [1], [1], [0]]}
    for _ in range(300):
        net.step(feeds)
    assert_allclose(net.run("xor", feeds), feeds["y"], atol=0.01)
    names = ["xor/hidden/weight", "xor/hidden/bias", "xor/out/weight", "xor/shift"]
    assert [blob.name for blob in model.param()] == names
    assert [blob.name for blob in model.out.param()] == names[2:3]


class Scale(nn.Layer):
    def forward(self, x):
        return x * self.add_param("factor", np.float64(3))


class FalseScale(Scale):
    def backward(self, inputs, tops, top_gradients):
        return -top_gradients[0], ops.ones_like(inputs[1])


@pytest.mark.parametrize(("kind", "for_x", "for_factor"), [(Scale, 9, 12), (FalseScale, 1, 2)])
def test_the_uses_of_a_layer_share_its_parameters_and_its_backward(kind, for_x, for_factor):
    net, layer = nn.Net(), kind(name="scale")
    net.add_input("x", np.float64, [], needs_gradient=True)
    net.add_layer(layer, "once", "loss")
    net.add_layer(layer, "x", "once")
    net.compile()
    assert params(net) == {"scale/factor": 3}
    gradients = [net.blob(name).gradient for name in ("x", "scale/factor")]
    assert net.run(["loss", *gradients], {"x": 2}) == [18, for_x, for_factor]


def test_a_layers_parameters_gradients_and_updates_follow_it_to_its_device():
    net = start()
    with opforge.device(CPU):
        net.add_layer(nn.Linear(3, 3), "x", "placed")
    net.add_layer(nn.Linear(3, 2), "placed", "fit")
    net.compile(nn.Adam())
    devices = {op.name: op.device for op in net.graph.get_operations()}
    parts = ["", "/read", "/init", "/gradient", "/adam_m", "/adam_v/init", "/update"]
    for name in [
        "{}",
        "{}/MatMul",
        "gradients/{}/MatMul/MatMul",
        *("{}/weight" + p for p in parts),
    ]:
        assert (devices[name.format("placed")], devices[name.format("fit")]) == (CPU, "")
    assert net.step(FEEDS) > net.step(FEEDS)


def test_forward_may_place_its_parts_and_backward_is_on_the_layers_device():
    class Split(nn.Module):
        def forward(self, x):
            with opforge.device(None):
                x = nn.Linear(3, 2, name="free")(x)
            return FalseScale(name="bound")(x)

    net = start()
    with opforge.device(CPU):
        net.add_layer(Split(), "x", "fit")
    net.compile(nn.SGD(0.1))
    devices = {op.name: op.device for op in net.graph.get_operations()}
    assert devices["fit/free/weight"] == devices["fit/free/weight/update"] == ""
    assert devices["fit/bound/factor/update"] == devices["gradients/fit/bound/backward/Neg"] == CPU


def test_training_goes_on_from_a_checkpoint_as_if_it_had_not_stopped(tmp_path):
    net, resumed = (regression(nn.Adam(0.1), seed=seed) for seed in (1, 2))
    net.step(FEEDS)
    net.save(tmp_path / "checkpoint")
    resumed.restore(tmp_path / "checkpoint")
    assert [net.step(FEEDS) for _ in range(3)] == [resumed.step(FEEDS) for _ in range(3)]


def test_a_saved_graph_trains_with_no_net(tmp_path):
    net = regression(nn.Adam(0.1))
    opforge.save_graph(net.graph, tmp_path / "net.pb")
    session = opforge.Session(opforge.load_graph(tmp_path / "net.pb"))
    session.run("init")
    losses = [session.run(["loss:0", "update"], FEEDS)[0] for _ in range(3)]
    assert losses == [net.step(FEEDS) for _ in range(3)]


def test_a_checkpoint_that_lacks_a_parameter_restores_none(tmp_path):
    regression(layer=nn.Linear(3, 2, bias=False), seed=1).save(tmp_path / "checkpoint")
    net = regression()
    before = params(net)
    with pytest.raises(opforge.Error, match="fit/bias"):
        net.restore(tmp_path / "checkpoint")
    np.testing.assert_equal(params(net), before)


def test_a_session_that_has_not_run_init_names_the_variable():
    with pytest.raises(errors.FailedPreconditionError, match="fit/weight"):
        opforge.Session(regression().graph).run("fit/weight/read:0")


def test_an_export_has_the_parameters_as_set_and_nothing_of_training(tmp_path):
    net = regression(nn.Adam(), nn.Linear(3, 2, bias=False))
    net.set_param("fit/weight", np.eye(3, 2))
    net.export(tmp_path / "fit.pb", "fit")
    graph = opforge.load_graph(tmp_path / "fit.pb")
    types = {op.type for op in graph.get_operations()}
    assert types == {"Placeholder", "Const", "Identity", "MatMul"}
    assert_array_equal(opforge.Session(graph).run("fit:0", {"x": X}), X[:, :2])
