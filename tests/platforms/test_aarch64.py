"""Cross builds for aarch64, run under qemu. ./dev test --all also runs the unit tests there."""

import os
import re

import numpy as np
import pytest

CROSS = "aarch64-linux-gnu-"
# qemu's option -p sets the size of a page.
each_page_size = pytest.mark.parametrize("page", ["4096", "65536"])


def test_an_unknown_target_is_refused(opforge, root):
    result = opforge("build", root / "user_ops/my_op.cc", "--target", "arm", status=2)
    assert "--target takes aarch64 or x86-64, but got 'arm'" in result.stderr


def test_a_missing_cross_compiler_is_named_with_its_package(opforge, root):
    build = ["build", root / "user_ops/my_op.cc", "--target=aarch64"]
    result = opforge(*build, env={"PATH": os.devnull, "CXX": ""}, status=1)
    assert "apt-get install g++-aarch64-linux-gnu" in result.stderr


def test_dist_refuses_another_target(run, root):
    assert (
        "but got '--target mips'"
        in run("./dev", "dist", "--target", "mips", cwd=root, status=1).stderr
    )


@pytest.fixture(scope="module")
def cross_build(arm_tree, build_plugin, root):
    return lambda name: build_plugin(root / f"user_ops/{name}.cc", "--target", "aarch64", name=name)


@pytest.mark.slow
@each_page_size
def test_the_demo_runs(arm_tree, cross_build, on_arm, run, root, tmp_path, page):
    plugin, command = cross_build("my_op"), arm_tree / "bin/opforge"
    on_arm(command, "gen", "--lang", "cc", plugin, "-o", tmp_path)
    flags = on_arm(command, "flags", "--cflags", "--libs").stdout.split()
    run(CROSS + "g++", root / "examples/demo/demo.cc", "-I.", "-o", "demo", *flags, cwd=tmp_path)
    assert on_arm("-p", page, tmp_path / "demo", plugin).stdout == "my op!\n6,4,\n"


@pytest.mark.slow
def test_each_machine_refuses_the_others_plugin_and_levels(cross_build, opforge, root):
    assert "another CPU (AArch64)" in opforge("inspect", cross_build("my_op"), status=1).stderr
    build = ["build", root / "user_ops/my_op.cc", "--target=aarch64", "--cpu=x86-64-v3"]
    assert "--cpu takes all or aarch64" in opforge(*build, status=2).stderr


@pytest.mark.slow
def test_products_and_the_maths_functions_use_neon(arm_tree, cross_build, run):
    def functions_with(instruction, binary):
        listing = run(CROSS + "objdump", "-dC", "--no-show-raw-insn", binary).stdout.split("\n\n")
        return [
            text.split("\n")[0] for text in listing if re.search(rf"{instruction}\tv\d+\.4s", text)
        ]

    assert any(
        "MultiplyTiles" in name for name in functions_with("fmla", arm_tree / "lib/libopforge.so")
    )
    # Only the polynomial of exp fuses its operations, and only sigmoid divides.
    assert set(functions_with("fmla", cross_build("swish"))) & set(
        functions_with("fdiv", cross_build("swish"))
    )


@pytest.mark.slow
def test_mobilenet_gives_this_machines_values(arm_tree, mobilenet, on_arm):
    names = ["--feed", "x=@MobileNetV2.x.npy", "--fetch", "Identity=@arm.npy"]
    on_arm(arm_tree / "bin/opforge", "run", "MobileNetV2.pb", *names, cwd=mobilenet)
    here = np.load(mobilenet / "here.npy")
    np.testing.assert_allclose(np.load(mobilenet / "arm.npy"), here, rtol=0, atol=1e-4 * here.max())


@pytest.mark.slow
@each_page_size
def test_a_checkpoint_from_this_machine_is_restored_and_saved_unchanged(
    arm_tree, checkpoint, cross_build, on_arm, page
):
    command = [arm_tree / "bin/opforge", "run", "dense.pb", "--plugin", cross_build("swish")]
    command += ["--variables", "dense.safetensors", "--save-variables", "again.safetensors"]
    on_arm("-p", page, *command, "--feed", "x=@x.npy", "--fetch", "y=@y.npy", cwd=checkpoint)
    np.testing.assert_allclose(
        np.load(checkpoint / "y.npy"), np.load(checkpoint / "expected.npy"), atol=1e-5
    )
    saved = (checkpoint / "dense.safetensors").read_bytes()
    assert (checkpoint / "again.safetensors").read_bytes() == saved
