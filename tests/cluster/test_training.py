"""Variables on parameter servers, and synchronous training on two workers."""

import importlib

import numpy as np
import opforge
import pytest
from opforge import errors, nn, ops


class Mean(nn.Layer):
    def forward(self, a, b):
        return (a + b) / 2


@pytest.fixture
def lenet(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "examples/lenet")
    return importlib.import_module("lenet")


def two_towers(model, ps_tasks, target):
    net = nn.Net(seed=1)
    opforge.set_device_setter(net.graph, ps_tasks)
    for task in 0, 1:
        with opforge.device(f"/task:{task}"):
            net.add_input(f"images{task}", np.float32, [None, 32, 32, 1])
            net.add_input(f"labels{task}", np.int32, [None])
            net.add_layer(model, f"images{task}", f"logits{task}")
            net.add_layer(nn.CrossEntropy(), [f"logits{task}", f"labels{task}"], f"loss{task}")
    net.add_layer(Mean(), ["loss0", "loss1"], "loss")
    net.compile(nn.Adam(0.002), target=target)
    return net


@pytest.mark.parametrize("ps_tasks", [1, 2])
def test_lenet_on_two_workers_has_the_losses_of_the_local_run(lenet, start, ps_tasks):
    swish = opforge.load(sources=[lenet.SWISH])
    names = [*(f"ps{i}" for i in range(ps_tasks)), "worker0", "worker1"]
    cluster = start("--plugin", swish, names=names)
    local = lenet.make_net(lenet.LeNet(swish))
    spread = two_towers(lenet.LeNet(swish), ps_tasks, cluster.target("worker0"))
    for param in local.param():
        spread.set_param(param.name, local.run(param.value))

    images, labels = lenet.fashion_mnist.load("train", 30 * 64)
    expected, actual = [], []
    for x, y in zip(images.reshape(30, 2, 32, 32, 32, 1), labels.reshape(30, 2, 32), strict=True):
        expected.append(local.step({"images": np.concatenate(x), "labels": np.concatenate(y)}))
        actual.append(
            spread.step({"images0": x[0], "labels0": y[0], "images1": x[1], "labels1": y[1]})
        )
    np.testing.assert_allclose(actual, expected, rtol=1e-3)
    assert actual[-1] < 0.7 * actual[0]

    tasks = {}
    for name, (device, _) in spread.session.placement().items():
        op = spread.graph.get_operation_by_name(name).type
        tasks.setdefault(op, set()).add(device.removesuffix("/device:CPU:0"))
    servers = {f"/job:ps/task:{i}" for i in range(ps_tasks)}
    assert tasks["VariableV2"] == tasks["ApplyAdam"] == servers
    for op in "Swish", "SwishGrad", "Conv2D", "Conv2DBackpropFilter":
        assert tasks[op] == {"/job:worker/task:0", "/job:worker/task:1"}


def counters(dtype=np.int32):
    with opforge.Graph() as graph:
        opforge.set_device_setter(graph, 2)
        variables = [ops.variable_v2(shape=[], dtype=dtype, name=name) for name in "ab"]
        initialise = [ops.assign(variable, 10) for variable in variables]
        count = [ops.assign_add(variable, 1) for variable in variables]
    return graph, variables, initialise, count


def test_variables_outlive_a_client_and_are_saved_and_restored_in_any_session(start, tmp_path):
    cluster = start(names=["ps0", "ps1", "worker0"])
    graph, variables, initialise, count = counters()
    assert [v.op.device for v in variables] == ["/job:ps/task:0", "/job:ps/task:1"]
    with opforge.Session(graph, cluster.target("worker0")) as session:
        with pytest.raises(errors.FailedPreconditionError, match=r"/job:ps.*not initialised"):
            session.run(variables)
        session.run(initialise)
        session.run(count[1])

    graph, variables, _, count = counters()
    with opforge.Session(graph, cluster.target("ps1")) as session:
        assert session.run(variables) == [10, 11]
        opforge.save_variables(session, tmp_path / "saved")
        assert session.run(count) == [11, 12]
        opforge.restore_variables(session, tmp_path / "saved")
        assert session.run(variables) == [10, 11]
    with opforge.Session(graph, soft_placement=True) as local:
        opforge.restore_variables(local, tmp_path / "saved")
        assert local.run(variables) == [10, 11]

    graph, variables, *_ = counters(np.float64)
    with pytest.raises(errors.FailedPreconditionError, match="must have type double"):
        opforge.Session(graph, cluster.target()).run(variables)
