"""Two releases do not talk, and say so."""

import shutil
import socket
import sys

import opforge

# Often, as the refusal may arrive while the greeting is still being written.
CALLS = """
import sys, opforge
for _ in range(50):
    try:
        opforge.Session(opforge.Graph(), sys.argv[1])
    except opforge.errors.FailedPreconditionError as error:
        print(error)
"""


def test_a_server_names_both_releases_to_a_client_of_another(dist, run, tmp_path):
    ours = opforge.__version__
    other = "9" + ours[1:]
    package = tmp_path / "opforge"
    shutil.copytree(
        dist.parent / "python/opforge", package, ignore=shutil.ignore_patterns("include")
    )
    for library in package.glob("lib/libopforge*.so"):
        library.chmod(0o755)
        library.write_bytes(
            library.read_bytes().replace(f"{ours}\0".encode(), f"{other}\0".encode())
        )
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with opforge.Server({"ps": [address]}, "ps") as server:
        error = run(sys.executable, "-c", CALLS, server.target, env={"PYTHONPATH": tmp_path}).stdout
    assert error.count(f"runs OpForge {ours}, but was called by '{other}'. Use one release") == 50
