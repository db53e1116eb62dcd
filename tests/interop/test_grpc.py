"""A server as another gRPC sees it, in one process with grpcio and TensorFlow."""

import queue
import random
import socket
import sys

import grpc
import numpy as np
import opforge
import pytest


@pytest.fixture(scope="module")
def wire(root, run, tmp_path_factory):
    """The messages of wire.proto, as Python's protobuf makes them."""
    from google.protobuf import descriptor_pb2, message_factory

    file = tmp_path_factory.mktemp("wire") / "descriptors"
    run("protoc", f"-I{root}/distributed", f"-o{file}", "wire.proto")
    files = descriptor_pb2.FileDescriptorSet.FromString(file.read_bytes()).file
    return message_factory.GetMessages(files)["opforge.wire.Envelope"]


@pytest.fixture(scope="module")
def server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with opforge.Server({"ps": [address]}, "ps", max_message_bytes=1 << 24) as made:
        yield made


@pytest.fixture(scope="module")
def channel(server):
    options = [("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(server.target.removeprefix("grpc://"), options) as made:
        yield made


class Conversation:
    def __init__(self, channel, wire):
        self.wire, self.frames = wire, queue.SimpleQueue()
        connect = channel.stream_stream("/opforge.wire.Task/Connect")
        self.answers = connect(iter(self.frames.get, None), timeout=60)

    def ask(self, **fields):
        self.frames.put(self.wire(call=1, **fields).SerializeToString())
        return self.wire.FromString(next(self.answers))


@pytest.fixture
def connect(channel, wire):
    made = []
    yield lambda: made.append(Conversation(channel, wire)) or made[-1]
    for conversation in made:
        conversation.frames.put(None)


@pytest.fixture
def session(connect):
    conversation = connect()
    assert conversation.ask(open_session={"release": opforge.__version__.encode()}).opened.task
    return conversation


def squares(target):
    with opforge.Graph():
        return opforge.Session(target=target).run(opforge.ops.square([2, 3])).tolist()


def test_the_health_service_says_serving(channel):
    status_is_serving = b"\x08\x01"
    assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=60) == status_is_serving


@pytest.mark.parametrize(
    ("frame", "complaint"),
    [
        (b"\xff\xff", "not OpForge's protocol"),
        ({"run": {}}, "the first message must open a session"),
        ({"open_session": {"release": b"0.0.0"}}, "was called by '0.0.0'"),
        ({"open_peer": {"session": b"old"}}, "does not know the session"),
    ],
)
def test_a_stream_that_opens_wrongly_is_closed_with_the_reason(connect, wire, frame, complaint):
    conversation = connect()
    conversation.frames.put(
        frame if isinstance(frame, bytes) else wire(**frame).SerializeToString()
    )
    with pytest.raises(grpc.RpcError, match=complaint):
        next(conversation.answers)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"tensors": [{"dtype": 99}]}, "99 is not an element type"),
        ({"tensors": [{"dtype": 1, "dims": [-1]}]}, "negative size"),
        ({"tensors": [{"dtype": 1, "dims": [1] * 1000}]}, "1000 dimensions"),
        ({"tensors": [{"dtype": 1, "dims": [2**40, 2**40]}]}, "too large"),
        ({"tensors": [{"dtype": 1, "dims": [2], "content": b"abc"}]}, "cannot have 3 bytes"),
        ({"tensors": [{"dtype": 7, "dims": [2**30], "content": b""}]}, "cannot have 0 bytes"),
        ({"tensors": [{"dtype": 7, "content": b"\xff" * 8}]}, "string 0 is cut short"),
        ({"run": {"plan": 5}}, "plan 5 is not prepared"),
        ({"prepare": {"fetches": [{"node": 3}]}}, "fetch 0"),
        ({"prepare": {}, "tensors": [{"dtype": 1, "content": b"abcd"}]}, "must come as bytes"),
    ],
)
def test_an_unsound_request_fails_alone(session, fields, complaint):
    request = fields if "prepare" in fields else {"run": {}, **fields}
    assert complaint in session.ask(**request).failure.message.decode()
    assert session.ask(prepare={}).HasField("prepared")


def test_a_chunk_of_the_wrong_size_closes_the_stream(session, wire):
    head = wire(call=1, run={}, tensors=[{"dtype": 4, "dims": [4], "chunked": 4}])
    for message in head, wire(chunk=b"12345"):
        session.frames.put(message.SerializeToString())
    with pytest.raises(grpc.RpcError, match="not the chunk that was due"):
        next(session.answers)


def test_a_worker_refuses_to_run_a_step_again(connect, server):
    address = server.target.removeprefix("grpc://")
    worker = connect()
    options = {"release": opforge.__version__.encode()}
    cluster = f"/job:ps/task:0 at {address}".encode()
    assert worker.ask(open_worker={"options": options, "cluster": cluster}).opened.devices
    graph = b'node { name: "s" op: "Placeholder" attr { key: "dtype" value { type: DT_INT64 } } }'
    tensor = {"dtype": 4, "dims": [len(graph)], "content": graph}
    assert not worker.ask(register_graph={"feeds": [b"s"]}, tensors=[tensor]).failure.message
    assert not worker.ask(run_graph={"step": 2}).failure.message
    for step in 2, 1:
        assert b"cannot start after step 2" in worker.ask(run_graph={"step": step}).failure.message


def test_the_server_outlasts_damaged_messages(channel, wire, server, tmp_path):
    with opforge.Graph() as graph:
        opforge.ops.square(opforge.placeholder(np.float32) + 1)
    opforge.save_graph(graph, tmp_path / "graph.pb")
    nodes = (tmp_path / "graph.pb").read_bytes()
    hello, *sound = [
        wire(call=1, **fields).SerializeToString()
        for fields in (
            {"open_session": {"release": opforge.__version__.encode()}},
            {
                "prepare": {"feeds": [{"node": 0}], "fetches": [{"node": 3}]},
                "tensors": [{"dtype": 4, "dims": [len(nodes)], "content": nodes}],
            },
            {"run": {}, "tensors": [{"dtype": 1, "dims": [1], "content": b"\0\0\x80\x3f"}]},
        )
    ]
    rng, completed = random.Random(1), 0
    for _ in range(300):
        frames = [bytearray(frame) for frame in sound]
        damaged = rng.choice(frames)
        damaged[rng.randrange(2, len(damaged))] = rng.randrange(256)
        conversation = Conversation(channel, wire)
        try:
            for frame in hello, *frames:
                conversation.frames.put(bytes(frame))
                answer = wire.FromString(next(conversation.answers))
            completed += len(answer.tensors)
        except grpc.RpcError:
            pass
        conversation.frames.put(None)
    assert 0 < completed < 300
    assert squares(server.target) == [4, 9]


BESIDE_TENSORFLOW = """
import os, sys
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
import grpc, tensorflow as tf, opforge
with opforge.Server({"ps": ["127.0.0.1:" + sys.argv[1]]}, "ps") as server, opforge.Graph():
    print(opforge.Session(target=server.target).run(opforge.ops.square(3)), int(tf.square(4)))
"""


def test_a_cluster_works_where_tensorflows_grpc_is_globally_visible(run, dist):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {"PYTHONPATH": dist.parent / "python"}
    assert run(sys.executable, "-c", BESIDE_TENSORFLOW, port, env=env).stdout == "9 16\n"
