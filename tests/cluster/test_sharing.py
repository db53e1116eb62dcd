"""A server that several clients, or several users, can reach."""

import os

import numpy as np
import pytest
from opforge import nn, ops


class Loss(nn.Layer):
    def forward(self, x):
        return ops.mean(x * x, [0, 1])


def test_a_second_client_that_compiles_keeps_the_variables(start):
    target = start(names=["ps0"]).target()

    def client():
        net = nn.Net()
        net.add_input("x", np.float32, [None, 2])
        net.add_layer(nn.Linear(2, 2), "x", "y")
        net.add_layer(Loss(), "y", "loss")
        net.compile(nn.Adam(0.1), target=target)
        return net

    def values(net):
        return [value.tolist() for value in net.run([param.value for param in net.param()])]

    first = client()
    initial = values(first)
    first.step({"x": np.ones((1, 2), np.float32)})
    trained = values(first)
    assert values(client()) == trained != initial
    first.session.run(first.graph.get_operation_by_name("init"))
    assert values(first) != trained


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run a client as another user")
def test_a_server_on_loopback_serves_only_its_own_user(start, python):
    script = """
        import os, sys, opforge
        with opforge.Graph() as graph:
            y = opforge.ops.neg(1.0)
        opforge.Session(graph).run(y)
        os.setuid(int(sys.argv[2]))
        try:
            print(opforge.Session(graph, sys.argv[1]).run(y))
        except opforge.Error as error:
            print(type(error).__name__, error)"""
    nobody, target = 65534, start(names=["ps0"]).target()
    refusal = python(script, target, nobody).stdout
    assert refusal.startswith("PermissionDeniedError")
    assert "only the user who started it" in refusal
    assert python(script, target, 0).stdout == "-1.0\n"
    assert python(script, start("--insecure", names=["ps0"]).target(), nobody).stdout == "-1.0\n"
