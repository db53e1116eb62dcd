"""Hatchling's hook for OpForge's own wheel: Bazel builds what goes into it."""

import os
import runpy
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
[[ -x "${BAZEL:-/usr/bin/bazel}" ]] || die "Bazel is missing. Run ./dev setup in a checkout first."
trap 'bazel clean --expunge' EXIT
lay_out_python "$1"
"""


class BazelHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError(
                "OpForge has no editable install. Run ./dev dist, and put dist/python on "
                "PYTHONPATH: its modules are links to the sources."
            )
        self._scratch = tempfile.TemporaryDirectory(prefix="opforge-wheel-")
        tree = Path(os.environ.get("OPFORGE_LAID_OUT") or self._build(self._scratch.name))
        package = tree / "opforge"
        tags = runpy.run_path(str(package / "_wheel_tag.py"))
        binaries = [*package.glob("*.so"), *package.glob("bin/*"), *package.glob("lib/**/*.so*")]
        interpreter = f"cp{sys.version_info.major}{sys.version_info.minor}"
        abi = interpreter + (sysconfig.get_config_var("ABIFLAGS") or "")
        build_data["tag"] = f"{interpreter}-{abi}-{tags['platform_tag'](binaries)}"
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
