"""The jar, used from projects outside the checkout. The *Test.java files do most of it."""

import re
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# The C locale makes javac refuse anything but ASCII.
STRICT = ["env", "LC_ALL=C", "javac", "-Xlint:all", "-Xdoclint:all,-missing", "-Werror"]


@pytest.fixture(scope="module")
def tree(run, root, dist, tmp_path_factory):
    """The installed tree with its jar, moved to a path with a space."""
    run(root / "client/java/build.sh", dist)
    moved = tmp_path_factory.mktemp("java") / "op forge"
    return shutil.copytree(dist, moved, ignore=shutil.ignore_patterns("*Eigen"))


@pytest.fixture(scope="module")
def project(tree, opforge, run, root, tmp_path_factory):
    """The compiled tests, beside the files that they use."""
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(root / "tests/files/fixtures", folder / "fixtures")
    shutil.copytree(root / "tests/files/saved_model", folder / "saved_model")
    shutil.copy(root / "tests/go/testdata/kinds.pbtxt", folder)
    sources = {
        "awkward": "cli/awkward_ops.cc",
        "assorted": "files/assorted_ops.cc",
        "scale": "files/scale_op.cc",
        "string": "go/testdata/docs.cc",
    }
    for name, source in sources.items():
        opforge("build", root / "tests" / source, "-o", folder / f"{name}.so")
        opforge("gen", "--lang", "java", f"{name}.so", "--namespace", "my.ops", cwd=folder)
    files = [*HERE.glob("*.java"), *folder.glob("my/ops/*.java")]
    run(*STRICT, "-cp", tree / "java/opforge.jar", "-d", folder, *files)
    return folder


@pytest.mark.parametrize("source", sorted(HERE.glob("*Test.java")), ids=lambda path: path.stem)
def test_the_java_tests_pass_with_jni_checked(project, tree, run, source):
    classes = f"{tree}/java/opforge.jar:."
    result = run("java", "-Xcheck:jni", "-cp", classes, "Check", source.stem, cwd=project)
    tests = re.findall(r"public static void (\w+)", source.read_text())
    assert sorted(result.stdout.splitlines()) == sorted(tests)


def test_the_manuals_first_steps_run_my(tree, run, root, tmp_path):
    for file in ("examples/java/My.java", "user_ops/my_op.cc"):
        shutil.copy(root / file, tmp_path)
    steps = re.search(r"```sh\n(.*?)```", (root / "docs/java.md").read_text(), re.DOTALL)[1]
    result = run("bash", "-ec", steps, cwd=tmp_path, env={"OPFORGE": tree})
    assert result.stdout.endswith("loaded [My]\nmy op!\n[6, 4]\n")
    assert (tmp_path / "MyOp.java").read_text() == (root / "examples/java/MyOp.java").read_text()


def test_a_class_is_not_named_like_one_that_it_uses(project):
    assert "class String_ {" in (project / "my/ops/String_.java").read_text()


def test_a_bad_package_is_refused(opforge, tmp_path):
    result = opforge(
        "gen", "--lang", "java", "--standard", "--namespace", "a.new", cwd=tmp_path, status=2
    )
    assert "not a Java package" in result.stderr
