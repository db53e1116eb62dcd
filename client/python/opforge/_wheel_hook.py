"""Hatchling's hook for a project that `opforge new` wrote: it puts the plugin in the wheel.

A plugin does not use Python's ABI, so one wheel serves every version of Python.
"""

import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl

from opforge import errors
from opforge._build import Recipe
from opforge._wheel_tag import platform_tag


class PluginHook(BuildHookInterface):  # type: ignore[type-arg]
    PLUGIN_NAME = "opforge"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="opforge-wheel-")
        if version == "editable":
            return  # The package builds its sources when it is imported.
        patterns, destination = self.config.get("sources"), self.config.get("plugin")
        if not isinstance(patterns, list) or not isinstance(destination, str):
            raise errors.InvalidArgumentError(
                'hooks.opforge in pyproject.toml needs sources = ["..."] and plugin = "....so".'
            )
        sources = sorted(
            str(path) for pattern in patterns for path in Path(self.root).glob(pattern)
        )
        if not sources:
            raise errors.BuildError(f"No file in {self.root} matches the sources {patterns}.")
        plugin = Path(self._scratch.name, "plugin.so")
        flags = ("--cpu=all", *self.config.get("flags", ()), "-o", str(plugin))
        Recipe(tuple(sources), "", flags, "", "").build()
        build_data["force_include"][str(plugin)] = destination
        build_data["tag"] = f"py3-none-{platform_tag([plugin])}"
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


@hookimpl
def hatch_register_build_hook() -> type[PluginHook]:
    return PluginHook
