"""The Bazel macros, from a workspace that is not OpForge's."""

import shutil

import pytest

WORKSPACE = """
local_repository(name = "opforge", path = "/path/to/opforge")

load("@opforge//third_party:repositories.bzl", "opforge_repositories")

opforge_repositories()
"""

BAZELRC = """
build --cxxopt=-std=c++17
build --experimental_repository_disable_download
build --disk_cache=~/.cache/opforge/bazel --incompatible_strict_action_env
"""

LINKED_IN = """
cc_binary(name = "linked_in", srcs = ["linked_in.cc"], deps = [":my_op", ":ops"])
"""


@pytest.mark.slow
def test_another_workspace_builds_a_plugin_its_wrappers_and_programs(root, run, opforge, tmp_path):
    workspace = tmp_path / "workspace"
    package = shutil.copytree(root / "examples/demo", workspace / "demo")
    (workspace / "WORKSPACE").write_text(WORKSPACE.replace("/path/to/opforge", str(root)))
    (workspace / ".bazelrc").write_text(BAZELRC)
    with (package / "BUILD").open("a") as build:
        build.write(LINKED_IN)
    demo = (package / "demo.cc").read_text()
    assert "LoadOpLibrary(plugin)" in demo
    (package / "linked_in.cc").write_text(demo.replace("LoadOpLibrary(plugin)", "OkStatus()"))

    bazel = ["/usr/bin/bazel", "--batch", f"--output_base={tmp_path / 'output'}"]
    run(*bazel, "build", ":demo", ":linked_in", ":my_op.md", cwd=package, timeout=1800)
    built = workspace / "bazel-bin/demo"
    assert run(built / "demo", built / "ops.so").stdout == "my op!\n6,4,\n"
    assert run(built / "linked_in").stdout == "my op!\n6,4,\n"
    assert "x86-64, x86-64-v3, x86-64-v4;" in opforge("inspect", built / "ops.so").stdout
    assert "## `My`" in (built / "my_op.md").read_text()
