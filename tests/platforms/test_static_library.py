"""./dev static, and programs that are linked with its library and nothing shared."""

import re
import shutil

import numpy as np
import pytest


@pytest.fixture(scope="module")
def link_program(run, root):
    """link_program(folder, *inputs, target=None) -> examples/static/infer.cc, stripped."""

    def link(folder, *inputs, target=None):
        options = ["--target", target] if target else []
        run(
            root / "dev",
            "static",
            *options,
            *inputs,
            "-o",
            folder.name,
            cwd=folder.parent,
            timeout=3600,
        )
        compiler = f"{target}-linux-gnu-g++" if target else "g++"
        linked = run(
            *[
                compiler,
                "-Os",
                root / "examples/static/infer.cc",
                "-Iinclude",
                "libopforge_static.a",
            ],
            *["-static", "-s", "-Wl,--gc-sections", "-o", "infer"],
            cwd=folder,
        )
        assert linked.stderr == ""  # The linker warns of any call of dlopen.
        return folder / "infer"

    return link


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["no.pb", "-o", "out"], "there is no no.pb"),
        (["op.cc", "-o", "out"], "no graph was given"),
        (["graph.pb", "-o", "."], "must not hold them already"),
        (["graph.pb", "--target", "mips", "-o", "out"], "invalid choice: 'mips'"),
    ],
)
def test_bad_arguments_are_refused_before_any_build(run, root, tmp_path, arguments, message):
    for name in "graph.pb", "op.cc":
        (tmp_path / name).touch()
    assert message in run(root / "dev", "static", *arguments, cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_mobilenet_for_aarch64_takes_under_2_mib(link_program, mobilenet, run, tmp_path):
    program = link_program(tmp_path / "out", mobilenet / "MobileNetV2.pb", target="aarch64")
    assert program.stat().st_size < 2 << 20
    names = ["x", mobilenet / "MobileNetV2.x.npy", "Identity"]
    printed = run("qemu-aarch64", program, "out/MobileNetV2.pb", *names, cwd=tmp_path).stdout
    here = np.load(mobilenet / "here.npy")
    np.testing.assert_allclose(np.float32([printed.split()]), here, rtol=0, atol=1e-4 * here.max())


@pytest.mark.slow
@pytest.mark.parametrize("target", [None, "aarch64"])
def test_a_plugin_is_linked_in_and_other_ops_are_left_out(
    link_program, checkpoint, mobilenet, opforge, run, root, tmp_path, target
):
    inputs = checkpoint / "dense.pb", root / "user_ops/swish.cc"
    program = link_program(tmp_path / "out", *inputs, target=target)

    def infer(graph, **options):
        emulator = [f"qemu-{target}"] if target else []
        names = ["x", checkpoint / "x.npy", "y", checkpoint / "dense.safetensors"]
        return run(*emulator, program, graph, *names, cwd=tmp_path, **options)

    printed = np.float32(infer("out/dense.pb").stdout.split())
    np.testing.assert_allclose(printed, np.load(checkpoint / "expected.npy").ravel(), atol=1e-5)

    opforge("graph", mobilenet / "MobileNetV2.pb", "-o", tmp_path / "other.pb")
    assert "'Softmax'" in infer("other.pb", status=1).stderr
    assert "opforge graph GRAPH" in infer(checkpoint / "x.npy", status=1).stderr
    assert "Cannot load the SavedModel" in infer("out", status=1).stderr


@pytest.mark.slow
def test_the_manuals_commands_work(checkpoint, run, root, tmp_path):
    (commands,) = re.findall(
        r"```sh\n(.*?)```", (root / "docs/static-library.md").read_text(), re.DOTALL
    )
    for name in "dev", "examples", "user_ops":
        (tmp_path / name).symlink_to(root / name)
    for name in "dense.pb", "dense.safetensors", "x.npy":
        shutil.copy(checkpoint / name, tmp_path / name.replace("dense", "model"))
    expected = np.load(checkpoint / "expected.npy").ravel()
    printed = run("bash", "-ec", commands, cwd=tmp_path, timeout=3600).stdout.split()
    np.testing.assert_allclose(np.float32(printed[-len(expected) :]), expected, atol=1e-5)
