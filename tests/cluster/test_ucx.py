"""The transport "ucx". The cases that start UCX are in ucx/, and run where only loopback exists."""

import shutil
import sys
from pathlib import Path

import opforge
import pytest
from opforge import errors

ALONE = {"ps": ["127.0.0.1:1"]}


@pytest.mark.parametrize(
    ("cases", "marks"),
    [
        ("access.py", "not slow"),
        ("transfers.py", "not slow"),
        ("faults.py", "not slow"),
        ("manual.py", "not slow"),
        pytest.param("transfers.py", "slow", marks=pytest.mark.slow),
        pytest.param("faults.py", "slow", marks=pytest.mark.slow),
    ],
)
def test_the_cases_that_start_ucx_pass(ucx_library, loopback_only, run, tmp_path, cases, marks):
    file = Path(__file__).with_name("ucx") / cases
    options = ["-m", marks, "--basetemp", tmp_path / "cases", "-p", "no:cacheprovider"]
    run(loopback_only, sys.executable, "-m", "pytest", file, *options, timeout=1200)


def test_ucx_is_refused_together_with_tls(serve, tmp_path):
    complaint = "UCX does not encrypt, so --transport ucx cannot be used with --tls"
    assert complaint in serve(ALONE, "--transport", "ucx", "--tls", tmp_path)
    with pytest.raises(errors.InvalidArgumentError, match=complaint):
        opforge.Server(ALONE, "ps", transport="ucx", tls=tmp_path, insecure=True)


def test_an_unknown_transport_is_refused_with_the_known_ones(serve):
    assert "must be 'grpc' or 'ucx', but is 'rdma'" in serve(ALONE, "--transport", "rdma")


def test_a_build_without_ucx_says_what_it_lacked(start, dist, run, tmp_path):
    tree, left_out = tmp_path / "tree", ["include", "*.a", "*_ucx.so", "*_cuda.so"]
    shutil.copytree(dist, tree, symlinks=True, ignore=shutil.ignore_patterns(*left_out))
    task = ["--cluster", start(started=[]).file, "--job", "ps", "--transport", "ucx"]
    complaint = run(tree / "bin/opforge", "serve", *task, status=1).stderr
    assert "libopforge_ucx.so" in complaint
    assert "only if it was built with UCX's headers" in complaint


@pytest.mark.parametrize(
    ("is_a_library", "complaint"),
    [(False, "file too short"), (True, "libucp.so.0 has no ucp_")],
)
def test_a_machine_with_no_usable_ucx_is_told_what_to_install(
    ucx_library, serve, run, tmp_path, monkeypatch, is_a_library, complaint
):
    impostor = tmp_path / "libucp.so.0"
    impostor.touch()
    if is_a_library:
        run("gcc", "-shared", "-x", "c", "/dev/null", "-o", impostor)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    refusal = serve(ALONE, "--transport", "ucx")
    assert complaint in refusal
    assert "Debian's package is libucx0" in refusal


def test_a_server_on_grpc_loads_nothing_of_ucx(cluster):
    maps = Path(f"/proc/{cluster.processes['ps0'].pid}/maps").read_text()
    assert "libopforge_cluster.so" in maps
    assert [name for name in ("libopforge_ucx", "libucp") if name in maps] == []


def test_the_library_exports_one_symbol_and_links_no_ucx(ucx_library, run):
    assert run("nm", "-D", "--defined-only", "-gj", ucx_library).stdout == "opforge_ucx_library\n"
    assert "libuc" not in run("ldd", ucx_library).stdout
