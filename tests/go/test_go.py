"""The Go module, used from projects outside the checkout. The *_test.go files do most of it."""

import re
import shutil
import struct
import sys
import zlib

import numpy as np
import pytest

CLASSES = [
    "T-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "boot",
]


@pytest.fixture(scope="module")
def go(run, dist):
    """go(folder, *arguments) runs the go tool, which may fetch nothing."""
    env = {
        "PKG_CONFIG_PATH": dist / "lib/pkgconfig",
        "GOPROXY": "off",
        "GOFLAGS": "-buildvcs=false",
    }
    return lambda folder, *arguments: run("go", *arguments, cwd=folder, env=env)


@pytest.fixture(scope="module")
def copy_out(go, root, dist, tmp_path_factory):
    def copy(module):
        folder = shutil.copytree(root / module, tmp_path_factory.mktemp("go") / "project")
        go(folder, "mod", "edit", "-replace", f"opforge={dist}/go")
        return folder

    return copy


@pytest.fixture(scope="module")
def examples(go, copy_out):
    """The folder of their programs."""
    folder = copy_out("examples/go")
    go(folder, "build", "-o", "bin/", "./...")
    return folder / "bin"


def test_the_go_tests_pass_under_the_race_detector(go, copy_out, opforge, root):
    folder = copy_out("tests/go")
    shutil.copytree(root / "tests/files/fixtures", folder / "fixtures")
    shutil.copytree(root / "tests/files/saved_model", folder / "saved_model")
    for source in ("cli/awkward", "files/assorted"):
        opforge(
            "build", root / f"tests/{source}_ops.cc", "-o", folder / f"{source.split('/')[1]}.so"
        )
    opforge("build", root / "tests/files/scale_op.cc", "-o", folder / "scale.so")
    opforge("gen", "--lang", "go", "awkward.so", "-o", "awkward", cwd=folder)
    assert "--- PASS: TestSixteen" in go(folder, "test", "-race", "-vet=all", "-v", "./...").stdout


def test_the_manuals_first_steps_work_with_a_tree_that_was_moved(run, root, dist, tmp_path):
    moved = shutil.copytree(dist, tmp_path / "op forge", ignore=shutil.ignore_patterns("*Eigen"))
    tree = tmp_path / "link"
    tree.symlink_to(moved)
    (tmp_path / "app").mkdir()
    shutil.copy(root / "examples/go/matmul/main.go", tmp_path / "app")
    steps = re.search(r"```sh\n(.*?)```", (root / "docs/go.md").read_text(), re.DOTALL)[1]
    result = run(
        "bash", "-ec", steps, cwd=tmp_path / "app", env={"OPFORGE": tree, "GOPROXY": "off"}
    )
    assert result.stdout == "input/Placeholder input_1/Placeholder\n[[210] [-210]]\n"


def test_my_runs_through_a_wrapper_that_is_up_to_date(
    examples, build_plugin, opforge, run, root, tmp_path
):
    plugin = build_plugin(root / "user_ops/my_op.cc", name="my_op")
    assert run(examples / "my", plugin).stdout == "my op!\n[6 4]\n"
    opforge("gen", "--lang", "go", plugin, "-o", tmp_path)
    kept = root / "examples/go/my/myop/my_op_gen.go"
    assert (tmp_path / kept.name).read_text() == kept.read_text()


def png(pixels):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">II5B", *pixels.shape[::-1], 8, 0, 0, 0, 0)
    rows = b"IDAT" + zlib.compress(np.pad(pixels, [(0, 0), (1, 0)]).tobytes())
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, rows, b"IEND"]))


def test_the_classifier_agrees_with_the_python_that_trained_it(
    examples, build_plugin, run, root, tmp_path
):
    plugin = build_plugin(root / "user_ops/swish.cc", name="swish")
    options = ["--limit", 1024, "--plugin", plugin]
    env = {"PYTHONPATH": root / "dist/python"}
    run(sys.executable, root / "examples/lenet/lenet.py", tmp_path, *options, env=env)
    first = np.load(tmp_path / "images.npy")[0, 2:-2, 2:-2, 0]
    (tmp_path / "first.png").write_bytes(png(np.round(255 * first).astype(np.uint8)))

    printed = run(
        examples / "classify", plugin, "lenet.pb", "images.npy", "first.png", cwd=tmp_path
    )
    _, names, probabilities = zip(*map(str.split, printed.stdout.splitlines()), strict=True)
    weights = np.exp(np.load(tmp_path / "logits.npy"))[[*range(1024), 0]]
    assert list(names) == [CLASSES[best] for best in weights.argmax(axis=1)]
    assert len(set(names)) > 5
    expected = weights.max(axis=1) / weights.sum(axis=1)
    np.testing.assert_allclose(np.array(probabilities, float), expected, atol=1e-4)


def test_generated_code_is_as_gofmt_would_leave_it(
    build_plugin, opforge, run, root, dist, tmp_path
):
    opforge("gen", "--lang", "go", build_plugin(root / "tests/go/testdata/docs.cc"), "-o", tmp_path)
    files = [tmp_path / "plugin_gen.go", root / "tests/cli/golden/awkward_gen.go", dist / "go/op"]
    assert run("gofmt", "-d", *files).stdout == ""


@pytest.mark.parametrize(
    ("name", "file", "package"),
    [
        ("_zero_out-ops", "zero_out_ops_gen.go", "zerooutops"),
        ("fast_arm", "fast_arm_gen.go", "fastarm"),
        ("3d", "ops3d_gen.go", "ops3d"),
        ("map", "map_gen.go", "map_"),
    ],
)
def test_any_name_gives_a_file_and_a_package_that_go_takes(opforge, tmp_path, name, file, package):
    opforge("gen", "--lang", "go", "--standard", "--name", name, "-o", tmp_path)
    assert f"\npackage {package}\n" in (tmp_path / file).read_text()


def test_a_bad_package_is_refused(opforge, tmp_path):
    result = opforge(
        "gen", "--lang", "go", "--standard", "--namespace", "a.b", cwd=tmp_path, status=2
    )
    assert "not the name of a Go package" in result.stderr
