"""./dev with the dependencies from conda-forge, as on a Linux that is not Debian 12."""

import shutil

import pytest

CONDA = {"OPFORGE_PACKAGES": "conda"}


def test_another_source_of_packages_is_refused(run, root):
    result = run("./dev", "demo", cwd=root, env={"OPFORGE_PACKAGES": "rpm"}, status=1)
    assert "OPFORGE_PACKAGES must be debian or conda, but is 'rpm'" in result.stderr


def test_without_a_conda_client_the_missing_packages_are_named(run, root, tmp_path):
    programs = "bash cut dirname flock grep head mkdir readlink sed sha256sum uname"
    for program in programs.split():
        (tmp_path / program).symlink_to(shutil.which(program))
    env = {**CONDA, "PATH": tmp_path, "XDG_CACHE_HOME": tmp_path / "cache", "OPFORGE_PREFIX": ""}
    errors = run("./dev", "demo", cwd=root, env=env, status=1).stderr
    assert "PATH has no micromamba, mamba or conda" in errors
    assert "libprotobuf=" in errors


def test_one_conda_client_is_enough(run, root, tmp_path):
    (tmp_path / "mamba").touch(0o755)
    script = f"source tools/dev/lib/conda.sh; PATH={tmp_path} conda_client"
    assert run("bash", "-euo", "pipefail", "-c", script, cwd=root).stdout == f"{tmp_path}/mamba\n"


@pytest.mark.slow
def test_the_demo_builds_with_nothing_of_debians(conda, run, root, tmp_path):
    for name in filter(None, run("git", "ls-files", "-z", cwd=root).stdout.split("\0")):
        (tmp_path / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(root / name, tmp_path / "checkout" / name)
    script = "source tools/dev/lib/environment.sh; need_packages build"
    script += "; trap 'bazel clean --expunge' EXIT"
    env = {**CONDA, "PYTHONPATH": ""}
    result = run(
        "bash", "-euc", f"{script}; ./dev demo", cwd=tmp_path / "checkout", env=env, timeout=3600
    )
    assert result.stdout.endswith("my op!\n6,4,\n")
    library = tmp_path / "checkout/dist/opforge/lib/libopforge.so"
    assert b"conda-forge gcc" in library.read_bytes()
    assert b"GCC: (Debian" not in library.read_bytes()
