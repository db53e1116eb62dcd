"""Starting servers, who may use them, and their limits."""

import json
import re
import signal
import socket
import ssl
import subprocess
import sys

import numpy as np
import opforge
import pytest
from opforge import errors, ops


def negation(*devices):
    with opforge.Graph() as graph:
        x = y = opforge.placeholder(np.float32)
        for device in devices:
            with opforge.device(device):
                y = ops.neg(y)
    return graph, x, y


@pytest.fixture(scope="module")
def certificates(root, run, tmp_path_factory):
    """certificates(name) -> a TLS folder with a CA of its own."""

    def make(name):
        folder = tmp_path_factory.mktemp(name)
        script = root / "examples/cluster/make_certificates.sh"
        run(script, folder, "IP:127.0.0.1")
        return folder / "tls"

    return make


def test_tls_serves_its_own_clients_and_refuses_all_others(start, certificates):
    ours, theirs = certificates("our certificates"), certificates("theirs")
    cluster = start("--tls", ours)
    graph, x, y = negation("/job:worker/task:0", "/job:worker/task:1", "/job:ps")
    escaped = str(ours).replace(" ", "%20")
    assert opforge.Session(graph, f"{cluster.target()}?tls={escaped}").run(y, {x: 2}) == -2

    (theirs / "ca.pem").write_bytes((ours / "ca.pem").read_bytes())  # They trust us; we do not.
    for options in "", f"?tls={theirs}":
        with pytest.raises(errors.UnavailableError, match=r"cannot open a session.*TLS"):
            opforge.Session(graph, cluster.target() + options)


def test_tls_refuses_a_client_with_no_certificate(start, certificates):
    folder = certificates("tls")
    host, port = start("--tls", folder, names=["ps0"]).addresses["ps0"].split(":")

    def first_bytes(context):
        context.set_alpn_protocols(["h2"])
        with context.wrap_socket(socket.socket(), server_hostname=host) as connection:
            connection.connect((host, int(port)))
            try:
                return connection.recv(9)
            except (ssl.SSLError, ConnectionError):
                return b""

    context = ssl.create_default_context(cafile=folder / "ca.pem")
    assert first_bytes(context) == b""
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    assert first_bytes(context)[3] == 4, "HTTP/2 opens with SETTINGS"


EXPOSED = """
import sys, opforge
for host in "0.0.0.0", "[::]", "128.0.0.1":
    try:
        opforge.Server({"ps": [host + ":2222"]}, "ps")
    except opforge.errors.PermissionDeniedError as error:
        print(error)
for options in {"insecure": True}, {"tls": sys.argv[1]}:
    with opforge.Server({"ps": ["0.0.0.0:2222"]}, "ps", **options) as server:
        print(server.target)
"""


def test_beyond_loopback_a_server_needs_tls_or_insecure(loopback_only, certificates, run, dist):
    command = [loopback_only, sys.executable, "-c", EXPOSED, certificates("tls")]
    lines = run(*command, env={"PYTHONPATH": dist.parent / "python"}).stdout.splitlines()
    assert ["--tls" in line and "--insecure" in line for line in lines[:3]] == [True] * 3
    assert lines[3:] == ["grpc://0.0.0.0:2222"] * 2


@pytest.mark.parametrize(
    ("cluster", "options", "complaint"),
    [
        ("{", [], "the cluster is not JSON"),
        ("[]", [], "must map jobs to addresses"),
        ({"ps": "127.0.0.1:1"}, [], "job 'ps': it must be a list"),
        ({"ps": [1]}, [], "task 0 must be a string"),
        ({"p/s": []}, [], "a job's name"),
        ({"ps": ["127.0.0.1"]}, [], "'127.0.0.1' is not an address"),
        ({"ps": ["127.0.0.1:65536"]}, [], "is not an address"),
        ({"ps": ["127.0.0.1:1"], "worker": ["127.0.0.1:1"]}, [], "two tasks at 127.0.0.1:1"),
        ({"ps": ["127.0.0.1:1"]}, ["--task", "1"], "no task 1 in job 'ps'. It has /job:ps/task:0"),
        ({"ps": ["127.0.0.1:1"]}, ["--tls", "/nowhere"], "cannot read /nowhere/ca.pem"),
        ({"ps": ["127.0.0.1:1"]}, ["--plugin", "/nowhere.so"], "Cannot load /nowhere.so"),
    ],
)
def test_a_server_that_cannot_start_says_why(serve, cluster, options, complaint):
    assert complaint in serve(cluster, *options)


def test_a_bad_number_is_wrong_usage(serve):
    assert "--task takes a whole number from 0" in serve({}, "--task", "one", status=2)


def test_a_port_is_not_shared(serve, cluster):
    assert "the port is taken" in serve({"ps": [cluster.addresses["ps0"]]})


@pytest.mark.parametrize(
    ("target", "complaint"),
    [
        ("grpc://", "is not an address"),
        ("grpc://127.0.0.1:1/path", "is not an address"),
        ("grpc://127.0.0.1:1?timeout=soon", "timeout must be a number"),
        ("grpc://127.0.0.1:1?timeout=1&tsl=x", "no option 'tsl'"),
        ("grpc://127.0.0.1:1?tls=", "tls must name a folder"),
    ],
)
def test_a_bad_target_is_explained(target, complaint):
    with pytest.raises(errors.InvalidArgumentError, match=complaint):
        opforge.Session(opforge.Graph(), target)


def test_a_task_that_was_given_another_cluster_is_not_used(start):
    cluster = start(started=["ps0", "worker1"])
    cluster.file.write_text(json.dumps({"worker": [cluster.addresses["worker0"]]}))
    cluster.start("worker0")
    graph, x, y = negation("/job:worker/task:0")
    with pytest.raises(errors.FailedPreconditionError, match=r"task:0.*of another cluster"):
        opforge.Session(graph, cluster.target()).run(y, {x: 1})


def test_open_sessions_are_limited_and_a_closed_one_makes_room(start, wait_until):
    cluster = start("--max-sessions", "2", names=["ps0"])
    sessions = [opforge.Session(opforge.Graph(), cluster.target()) for _ in range(2)]
    with pytest.raises(errors.ResourceExhaustedError, match="--max-sessions"):
        opforge.Session(opforge.Graph(), cluster.target())
    sessions[0].close()

    def opens():
        try:
            return opforge.Session(opforge.Graph(), cluster.target())
        except errors.ResourceExhaustedError:
            return None

    wait_until(opens)


@pytest.mark.parametrize("strict", ["ps0", "worker0", "worker1"])
def test_a_message_that_is_too_large_fails_only_its_step(start, strict):
    cluster = start(started=[])
    for name in cluster.addresses:
        cluster.start(name, *["--max-message-bytes", "1000000"] * (name == strict))
    graph, x, y = negation("/job:worker/task:0", "/job:worker/task:1")
    with opforge.Session(graph, cluster.target()) as session:
        expected = f"^/job:{strict[:-1]}/task:{strict[-1]}.*4000000 bytes.*--max-message-bytes"
        with pytest.raises(errors.ResourceExhaustedError, match=expected):
            session.run(y, {x: np.ones(1_000_000, np.float32)})
        assert session.run(y, {x: np.ones(250_000, np.float32)}).sum() == 250_000


PYTHON_SERVER = """
import sys, opforge
server = opforge.Server(sys.argv[1], "ps", plugins=[sys.argv[2]])
print(server.target, flush=True)
server.wait()
print("stopped")
"""


def test_a_python_server_reloads_on_sighup_and_stops_on_sigterm(
    start, probe, probe_versions, tmp_path, dist, wait_until
):
    file = tmp_path / "plugin.so"
    file.write_bytes(probe_versions[2].read_bytes())
    cluster = start(names=["ps0"], started=[])
    command = [sys.executable, "-c", PYTHON_SERVER, cluster.file, file]
    server = cluster.processes["ps0"] = subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env={"PYTHONPATH": dist.parent / "python"}
    )
    target = server.stdout.readline().strip()
    with opforge.Graph() as graph:
        y = probe.cluster_probe(4.0)

    def runs():
        try:
            return opforge.Session(graph, target).run(y) == 4
        except errors.FailedPreconditionError:
            return False

    assert not runs()
    file.write_bytes(probe_versions[1].read_bytes())
    server.send_signal(signal.SIGHUP)
    wait_until(runs)
    server.terminate()
    assert (server.communicate()[0], server.returncode) == ("stopped\n", 0)


def test_the_cpp_example_serves_a_cluster_and_counts_on_it(start, build_program, root, run):
    cluster = start(names=["ps0", "worker0"], started=["ps0"])
    program = build_program(root / "examples/cluster/count.cc")
    assert run(program, cluster.file.read_text()).stdout == "1\n2\n3\n"


LOCAL = """
import opforge
with opforge.Graph():
    opforge.Session().run(opforge.constant(1))
print(open("/proc/self/maps").read())
"""


def test_a_local_session_loads_nothing_of_grpc_or_protobuf(run, dist):
    maps = run(sys.executable, "-c", LOCAL, env={"PYTHONPATH": dist.parent / "python"}).stdout
    assert "libopforge.so" in maps
    assert [
        name for name in ("libopforge_cluster", "/lib/cluster/", "protobuf") if name in maps
    ] == []
    abseil = set(re.findall(r"/libabsl_(\w+)", maps))
    assert abseil == {"strings", "strings_internal", "throw_delegate", "raw_logging_internal"}


FORKING = """
import os, signal, sys, opforge
server = opforge.Server({"ps": [sys.argv[1]]}, "ps")
with opforge.Graph() as graph:
    prepared, other = opforge.ops.add(1, 2), opforge.ops.add(3, 4)
session = opforge.Session(graph, server.target)
session.run(prepared)
if os.fork() == 0:
    signal.alarm(30)
    for use in (
        lambda: session.run(prepared),
        lambda: session.run(other),
        lambda: opforge.Session(graph, server.target),
        lambda: opforge.Server({"ps": [sys.argv[1]]}, "ps"),
    ):
        try:
            use()
        except opforge.errors.FailedPreconditionError as error:
            print(error, flush=True)
    session.close()
    server.stop()
    os._exit(0)
print(os.wait()[1], session.run(prepared), opforge.Session(graph, server.target).run(other))
"""


def test_a_forked_child_is_refused_and_does_its_parents_cluster_no_harm(start, run, dist):
    address = start(started=[]).addresses["ps0"]
    done = run(sys.executable, "-c", FORKING, address, env={"PYTHONPATH": dist.parent / "python"})
    *refusals, parent = done.stdout.splitlines()
    assert ["was forked" in line for line in refusals] == [True] * 4
    assert parent == "0 3 7"


def test_grpc_stays_inside_its_library_and_brings_what_it_needs(run, dist):
    library = dist / "lib/libopforge_cluster.so"
    assert run("nm", "-D", "--defined-only", "-gj", library).stdout == "opforge_cluster_library\n"
    found = [line.split() for line in run("ldd", library).stdout.splitlines() if "=>" in line]
    outside = {words[0].split(".")[0] for words in found if not words[2].startswith(str(dist))}
    assert outside <= {"libc", "libm", "libgcc_s", "libstdc++", "libz"}
