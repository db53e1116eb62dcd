"""The installed tree, moved to a path with a space, under each way of building against it."""

import shlex
import shutil

import pytest

DEMO_OUTPUT = "my op!\n6,4,\n"


@pytest.fixture(scope="module")
def moved(dist, tmp_path_factory):
    return shutil.copytree(dist, tmp_path_factory.mktemp("moved") / "op forge")


@pytest.fixture(scope="module")
def demo_folder(moved, root, run, tmp_path_factory):
    """Holds my_op.so and my_op.h, made by the moved command through a link to it."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / "opforge").symlink_to(moved / "bin/opforge")
    run("./opforge", "build", root / "user_ops/my_op.cc", "-o", "my_op.so", "--pch=off", cwd=folder)
    run("./opforge", "gen", "--lang", "cc", "my_op.so", cwd=folder)
    return folder


@pytest.mark.parametrize("tool", ["./opforge flags", "pkg-config opforge"])
def test_printed_flags_build_the_demo(moved, demo_folder, root, run, tool):
    env = {"PKG_CONFIG_PATH": moved / "lib/pkgconfig"}
    flags = shlex.split(run(*tool.split(), "--cflags", "--libs", cwd=demo_folder, env=env).stdout)
    assert all(str(moved) in flag for flag in flags if flag not in ("-lopforge", "-Xlinker"))
    run("g++", root / "examples/demo/demo.cc", "-I.", "-o", "demo", *flags, cwd=demo_folder)
    assert run("./demo", "my_op.so", cwd=demo_folder).stdout == DEMO_OUTPUT


def test_cmake_builds_the_demo(moved, root, run, tmp_path):
    run("cmake", "-S", root / "examples/demo", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={moved}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "demo", tmp_path / "my_op.so").stdout == DEMO_OUTPUT


def test_the_package_files_state_the_librarys_version(moved, run):
    env = {"PKG_CONFIG_PATH": moved / "lib/pkgconfig"}
    version = run("pkg-config", "--modversion", "opforge", env=env).stdout
    assert run(moved / "bin/opforge", "--version").stdout == f"opforge {version}"


def test_the_tree_carries_eigen_with_its_licence_and_nothing_internal(dist):
    assert (dist / "include/unsupported/Eigen/CXX11/Tensor").is_file()
    assert "Mozilla Public License" in (dist / "share/licenses/eigen/MPL-2.0").read_text()
    assert not (dist / "include/framework").exists()
    assert not [path for path in dist.rglob("*") if path.is_symlink()]


def test_the_library_exports_c_functions_only(dist, run):
    symbols = run("nm", "-D", "--defined-only", "-gj", dist / "lib/libopforge.so").stdout.split()
    symbols = [name for name in symbols if not name.endswith("@@OPFORGE_PRIVATE")]
    assert any(name.startswith("OF_BuildPlugin") for name in symbols)
    assert [name for name in symbols if not name.startswith(("OF_", "OPFORGE"))] == []


def test_the_command_looks_for_libraries_nowhere_outside_its_tree(dist, run):
    assert "runpath: [$ORIGIN/../lib]" in run("readelf", "-d", dist / "bin/opforge").stdout


def test_a_tree_without_its_headers_says_so(dist, root, run, tmp_path):
    for folder in ("bin", "lib"):
        shutil.copytree(dist / folder, tmp_path / folder)
    result = run(tmp_path / "bin/opforge", "build", root / "user_ops/my_op.cc", status=1)
    assert f"headers are not in {tmp_path}/include" in result.stderr
