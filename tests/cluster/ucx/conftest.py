"""Clusters on UCX. test_ucx.py runs this folder's files, and so does this command:

tools/dev/lib/loopback_only.sh pytest tests/cluster/ucx/faults.py
"""

import os

import pytest

# For each of UCX's transports, the value of UCX_TLS and the options that the servers need.
TRANSPORTS = {"memory": ("all", []), "tcp": ("tcp", ["--insecure"])}


@pytest.fixture(autouse=True)
def isolation(monkeypatch):
    assert "OPFORGE_LOOPBACK_ONLY" in os.environ, "UCX may start only where loopback is alone"
    for name in [name for name in os.environ if name.startswith("UCX_")]:
        monkeypatch.delenv(name)


@pytest.fixture(params=TRANSPORTS)
def transport(request):
    return request.param


@pytest.fixture
def options(transport, monkeypatch):
    """The options of `opforge serve` for that transport."""
    allowed, needed = TRANSPORTS[transport]
    monkeypatch.setenv("UCX_TLS", allowed)
    return ["--transport", "ucx", *needed]
