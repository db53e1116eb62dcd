"""Fixtures for other systems than this one. The first use of each installs or builds it."""

import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shell(run, root):
    """shell(script) -> what it prints, with the functions of ./dev at hand."""
    start = "source tools/dev/lib/environment.sh; source tools/dev/lib/aarch64.sh; "
    return lambda script: run("bash", "-euc", start + script, cwd=root, timeout=3600).stdout.strip()


@pytest.fixture(scope="session")
def conda(shell):
    if not any(map(shutil.which, ["micromamba", "mamba", "conda"])):
        pytest.skip("this needs packages from conda-forge, and no conda client is installed")
    return shell


@pytest.fixture(scope="session")
def on_old_system(conda, run):
    """on_old_system(*command) runs it with glibc 2.28's loader and libraries, and GCC 7's."""
    prefix = Path(conda("conda_environment oldest true $(conda_packages oldest)"))
    (glibc,) = prefix.glob("*-linux-gnu/sysroot/lib64")
    loader = [glibc / "ld-2.28.so", "--inhibit-cache", "--library-path", f"{glibc}:{prefix}/lib"]
    # This comes before any newer libstdc++ that a program has on its own search path.
    env = {"LD_PRELOAD": prefix / "lib/libstdc++.so.6", "PYTHONPATH": ""}
    return lambda *command, **options: run(*loader, *command, env=env, **options)


@pytest.fixture(scope="session")
def wheel(run, root, dist, tmp_path_factory):
    """The wheel for this Python."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", folder]
    run(*build, cwd=root, env={"OPFORGE_LAID_OUT": dist.parent / "python"})
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def arm_tree(run, root):
    run("./dev", "dist", "--target", "aarch64", cwd=root, timeout=3600)
    return root / "dist/aarch64/opforge"


@pytest.fixture(scope="session")
def on_arm(shell, run):
    """on_arm(*command) runs it under qemu-aarch64."""
    emulator = shell('use_aarch64; echo "$OPFORGE_EMULATOR"')
    return lambda *command, **options: run(emulator, *command, **options)


@pytest.fixture(scope="session")
def mobilenet(shell, root, run, opforge, tmp_path_factory):
    """A folder with MobileNetV2.pb, the input MobileNetV2.x.npy, and this machine's here.npy."""
    folder = tmp_path_factory.mktemp("mobilenet")
    python = shell('source tools/dev/lib/peers.sh; need_peers; echo "$PEERS_PYTHON"')
    run(python, root / "benchmarks/keras_models.py", folder, "MobileNetV2", timeout=1800)
    names = ["--feed", "x=@MobileNetV2.x.npy", "--fetch", "Identity=@here.npy"]
    opforge("run", "MobileNetV2.pb", *names, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def checkpoint(dist, root, tmp_path_factory):
    """A folder with a graph from "x" to "y" that uses Swish, and with variables saved here."""
    import numpy as np
    import opforge
    from opforge import ops

    folder = tmp_path_factory.mktemp("checkpoint")
    rng = np.random.default_rng(0)
    weights, x = np.float32(rng.normal(size=(37, 19))), np.float32(rng.normal(size=(5, 37)))
    library = opforge.load([root / "user_ops/swish.cc"])
    try:
        with opforge.Graph() as graph:
            w = ops.variable_v2(shape=weights.shape, dtype=np.float32, name="w")
            product = ops.mat_mul(opforge.placeholder(np.float32, x.shape, name="x"), w)
            ops.identity(library.swish(product), name="y")
            assigned = ops.assign(w, weights)
        session = opforge.Session(graph)
        session.run(assigned)
        opforge.save_graph(graph, folder / "dense.pb")
        opforge.save_variables(session, folder / "dense.safetensors")
    finally:
        library.unload()
    np.save(folder / "x.npy", x)
    np.save(
        folder / "expected.npy", np.float64(x) @ weights / (1 + np.exp(-np.float64(x) @ weights))
    )
    return folder
