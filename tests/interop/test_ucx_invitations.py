"""A task on UCX takes invitations and tensors only from a task that gRPC has let in."""

import sys

import pytest

# It prints why the server ended each conversation.
CONVERSATIONS = """
import sys, grpc, opforge
from google.protobuf import descriptor_pb2, message_factory

files = descriptor_pb2.FileDescriptorSet.FromString(open(sys.argv[1], "rb").read()).file
wire = message_factory.GetMessages(files)["opforge.wire.Envelope"]
address, release = "127.0.0.1:2222", {"release": opforge.__version__.encode()}
cluster = f"/job:ps/task:0 at {address}".encode()
client = {"open_session": release}
master = {"open_worker": {"options": release, "cluster": cluster, "transport": b"ucx"}}
invitation = {"invitation": b"short"}
tensor = {"tensors": [{"dtype": 4, "dims": [2**20], "chunked": 2**20, "bypasses": True}]}
conversations = {
    "before a greeting": [invitation],
    "with a greeting": [{**master, **invitation}],
    "from a stranger": [{"open_peer": {"session": b"guessed"}}, invitation],
    "from a client": [client, invitation],
    "cut short": [master, invitation],
    "missing": [master, tensor],
}
with opforge.Server({"ps": [address]}, "ps", transport="ucx"):
    channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
    for name, messages in conversations.items():
        frames = [wire(call=1, **fields).SerializeToString() for fields in messages]
        try:
            list(channel.stream_stream("/opforge.wire.Task/Connect")(iter(frames), timeout=60))
        except grpc.RpcError as error:
            print(name, error.details(), sep=": ")
"""


@pytest.mark.usefixtures("ucx_library")
def test_an_invitation_out_of_place_closes_the_stream(loopback_only, root, dist, run, tmp_path):
    descriptors = tmp_path / "descriptors"
    run("protoc", f"-I{root}/distributed", f"-o{descriptors}", "wire.proto")
    command = [loopback_only, sys.executable, "-c", CONVERSATIONS, descriptors]
    assert run(*command, env={"PYTHONPATH": dist.parent / "python"}).stdout.splitlines() == [
        "before a greeting: an invitation to UCX is out of place here",
        "with a greeting: an invitation to UCX is out of place here",
        "from a stranger: it does not know the session, so it has restarted or lost its master",
        "from a client: an invitation to UCX is out of place here",
        "cut short: an invitation to UCX cannot have 5 bytes",
        "missing: a tensor over UCX is out of place here",
    ]
