"""UCX is open to nobody whom the task's gRPC server would refuse."""

import os
from pathlib import Path

import numpy as np
import opforge
import pytest
from opforge import errors, ops

UCX = ["--transport", "ucx"]
TWO = ["ps0", "worker0"]


def negate_remotely(cluster):
    """Sends a large tensor to the worker and back, and returns the open session."""
    with opforge.Graph() as graph, opforge.device("/job:worker"):
        x = opforge.placeholder(np.int32)
        y = ops.neg(x)
    session = opforge.Session(graph, cluster.target())
    assert session.run(y, {x: np.ones(10**6, np.int32)}).sum() == -(10**6)
    return session


def listeners(run):
    """Returns every address that listens in this namespace."""
    lines = run("ss", "--listening", "--tcp", "--udp", "--numeric", "--no-header").stdout
    ends = [line.split()[4] for line in lines.splitlines()]
    return {end.replace("[::ffff:127.0.0.1]", "127.0.0.1") for end in ends}


def test_for_its_own_user_a_task_opens_no_port_and_no_memory_that_others_could_name(start, run):
    cluster = start(*UCX, names=TWO)
    with negate_remotely(cluster):
        assert listeners(run) == set(cluster.addresses.values())
        for process in cluster.processes.values():
            maps = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
            shared = [line for line in maps if line.split()[1] == "rw-s"]
            assert shared
            assert [line for line in shared if "SYSV" in line or "(deleted)" not in line] == []


@pytest.mark.parametrize("allowed", ["tcp", "sysv,cma", "rc", "^posix", "^sm"])
def test_transports_that_would_let_in_other_users_need_insecure(serve, monkeypatch, allowed):
    monkeypatch.setenv("UCX_TLS", allowed)
    complaint = serve({"ps": ["127.0.0.1:2222"]}, *UCX)
    assert f"UCX_TLS is '{allowed}'" in complaint
    assert "--insecure" in complaint


@pytest.mark.parametrize("allowed", ["posix,tcp", "sm,tcp", "^cma"])
def test_without_insecure_only_the_private_ones_of_the_allowed_transports_are_used(
    start, run, monkeypatch, allowed
):
    monkeypatch.setenv("UCX_TLS", allowed)
    cluster = start(*UCX, names=TWO)
    with negate_remotely(cluster):
        assert listeners(run) == set(cluster.addresses.values())


def test_a_task_on_loopback_holds_ucx_to_loopback_whatever_devices_are_named(
    start, run, monkeypatch
):
    monkeypatch.setenv("UCX_TLS", "tcp")
    monkeypatch.setenv("UCX_NET_DEVICES", "eth0")
    cluster = start(*UCX, "--insecure", names=TWO)
    with negate_remotely(cluster):
        of_ucx = listeners(run) - set(cluster.addresses.values())
        assert {end.rpartition(":")[0] for end in of_ucx} == {"127.0.0.1"}


def test_ucx_does_not_listen_until_a_task_has_a_tensor_for_it(start, run, monkeypatch, wait_until):
    monkeypatch.setenv("UCX_TLS", "tcp")
    cluster = start(*UCX, "--insecure", names=TWO)
    of_grpc = set(cluster.addresses.values())
    assert listeners(run) == of_grpc
    with negate_remotely(cluster):
        assert listeners(run) > of_grpc
    wait_until(lambda: listeners(run) == of_grpc)


def test_beyond_loopback_a_task_needs_insecure_and_an_interface_with_its_address(serve):
    elsewhere = {"ps": ["192.0.2.1:2222"]}
    assert "is not a loopback address" in serve(elsewhere, *UCX)
    assert "no network interface of this machine has" in serve(elsewhere, *UCX, "--insecure")


def test_a_task_does_not_start_with_transports_that_the_machine_lacks(serve, monkeypatch):
    monkeypatch.setenv("UCX_TLS", "rc")
    assert "UCX_TLS" in serve({"ps": ["127.0.0.1:2222"]}, *UCX, "--insecure")


@pytest.mark.parametrize("on_ucx", TWO)
def test_tasks_with_different_transports_say_so(start, on_ucx):
    cluster = start(names=TWO, started=[])
    for name in TWO:
        cluster.start(name, *UCX * (name == on_ucx))
    with pytest.raises(errors.FailedPreconditionError, match="every task the same --transport"):
        negate_remotely(cluster)


def test_tasks_with_no_transport_of_ucx_in_common_say_so(start, monkeypatch):
    cluster = start(*UCX, names=TWO, started=["ps0"])
    monkeypatch.setenv("UCX_TLS", "tcp")
    cluster.start("worker0", *UCX, "--insecure")
    with pytest.raises(errors.UnavailableError, match="a transport of UCX_TLS in common"):
        negate_remotely(cluster)


@pytest.mark.skipif(
    Path("/proc/self/uid_map").read_text().split()[2] == "1" or os.geteuid() != 0,
    reason="only root can run a client as another user",
)
def test_another_user_gets_no_session(start, python):
    script = """
        import os, sys, opforge
        opforge.Session(opforge.Graph(), sys.argv[1]).close()
        os.setuid(65534)
        try:
            opforge.Session(opforge.Graph(), sys.argv[1])
        except opforge.errors.PermissionDeniedError as error:
            print(error)"""
    assert "only the user who started it" in python(script, start(*UCX, names=TWO).target()).stdout
