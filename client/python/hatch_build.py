"""Hatchling's hook for OpForge's own wheel: Bazel builds what goes into it."""

import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Bazel gets a temporary output base, so that neither its server nor its files outlive the build.
BUILD = """
source tools/dev/lib/environment.sh
[[ "$(package_source)" == debian ]] || use_conda_libraries
[[ -x "${BAZEL:-/usr/bin/bazel}" ]] || die "Bazel is missing. Run ./dev setup in a checkout first."
trap 'bazel clean --expunge' EXIT
lay_out_python "$1"
"""


def python_tag() -> str:
    """third_party/python.bzl chooses the stable ABI by the same rule."""
    if sys.version_info >= (3, 12) and not sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "cp312-abi3"
    interpreter = f"cp{sys.version_info.major}{sys.version_info.minor}"
    return f"{interpreter}-{interpreter}{sysconfig.get_config_var('ABIFLAGS') or ''}"


class BazelHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError(
                "OpForge has no editable install. Run ./dev dist, and put dist/python on "
                "PYTHONPATH: its modules are links to the sources."
            )
        self._scratch = tempfile.TemporaryDirectory(prefix="opforge-wheel-")
        tree = Path(
            os.environ.get("OPFORGE_LAID_OUT") or self._build(f"{self._scratch.name}/build")
        )
        package = Path(self._scratch.name, "opforge")
        shutil.copytree(tree / "opforge", package, ignore=shutil.ignore_patterns("__pycache__"))
        tags = runpy.run_path(str(package / "_wheel_tag.py"))
        binaries = [*package.glob("*.so"), *package.glob("bin/*"), *package.glob("lib/**/*.so*")]
        portable = runpy.run_path(f"{self.root}/tools/dist/portable/make_portable.py")
        binaries.append(
            portable["make_portable"](tree.parent / "lower_versions", package, binaries)
        )
        build_data["tag"] = f"{python_tag()}-{tags['platform_tag'](binaries, oldest=28)}"
        build_data["pure_python"] = False
        for part in package, tree / "_opforge_command.py":
            build_data["force_include"][str(part)] = part.name

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _build(self, folder: str) -> Path:
        settings = {"OPFORGE_PYTHON": sys.executable, "BAZEL_OUTPUT_BASE": f"{folder}/bazel"}
        command = ["bash", "-euo", "pipefail", "-c", BUILD, "bash", folder]
        subprocess.run(command, cwd=self.root, env={**os.environ, **settings}, check=True)
        return Path(folder, "python")
