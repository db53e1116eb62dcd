"""OpForge's wheel and the project of `opforge new`, in clean environments outside the checkout.

The slow tests install packages from pip's index. The others borrow this environment's.
"""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

BORROWED = ["numpy", "pytest", "iniconfig", "pluggy", "pygments", "packaging", "pip"]
BORROWED += ["hatchling", "pathspec", "tomlkit", "trove_classifiers"]
SCALE = "import my_ops; print(my_ops.scale([1.0, 2.0], factor=3))"


class Environment:
    def __init__(self, folder, run):
        run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
        self.folder, self._run = folder, run
        (self.packages,) = folder.glob("venv/lib/*/site-packages")

    def __call__(self, *command, cwd=".", env=None, **options):
        path = f"{self.folder}/venv/bin:{os.environ['PATH']}"
        env = {"PATH": path, "PYTHONPATH": "", "PIP_DISABLE_PIP_VERSION_CHECK": 1, **(env or {})}
        return self._run(*command, cwd=self.folder / cwd, env=env, **options)

    def borrow(self, *names):
        for package in map(importlib.metadata.distribution, names):
            for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
                (self.packages / top).symlink_to(package.locate_file(top))
        return self

    def install(self, *arguments, **options):
        self("python", "-m", "pip", "install", "--no-compile", *arguments, **options)


@pytest.fixture(scope="module")
def wheel(run, root, dist, tmp_path_factory):
    """Made as ./dev dist makes it."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", folder]
    run(*build, cwd=root, env={"OPFORGE_LAID_OUT": dist.parent / "python"})
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def user(run, wheel, tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("user"), run).borrow(*BORROWED)
    environment.install("--no-index", wheel)
    return environment


def follow_the_quick_start(user, root):
    """Runs the quick start of docs/python.md, and then the README's first example."""
    page = (root / "docs/python.md").read_text()
    script, shown = re.search(r"```python\n(.*?)```\s+```\n(.*?)```", page, re.DOTALL).groups()
    shutil.copy(root / "user_ops/my_op.cc", user.folder)
    assert user("python", "-u", "-c", script).stdout == shown
    assert str(user.packages) in user("opforge", "doctor").stdout

    script = re.search(r"```python\n(.*?)```", (root / "README.md").read_text(), re.DOTALL)[1]
    shutil.copytree(root / "user_ops", user.folder / "user_ops")
    shown = re.findall(r"print\(.*\)  # (.*)", script)
    assert user("python", "-c", script).stdout.splitlines() == shown


def build_wheel(user, project):
    build = ["python", "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "-w", "dist", "."]
    user(*build, cwd=project)
    (built,) = (user.folder / project).glob("dist/*.whl")
    return built


def test_the_quick_start_works_from_the_wheel(user, root):
    follow_the_quick_start(user, root)


def test_the_wheel_carries_the_whole_package_and_tree(wheel, root, dist):
    def files(folder):
        paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
        return {f"opforge/{path.relative_to(folder)}" for path in paths if path.is_file()}

    other_languages = ("opforge/go/", "opforge/java/")
    expected = {name for name in files(dist) if not name.startswith(other_languages)}
    expected |= files(root / "client/python/opforge")
    expected |= {"opforge/_bridge/library.py", "opforge/torch/__init__.py"}
    assert "opforge/py.typed" in expected
    assert expected - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_the_installed_binaries_need_nothing_of_the_checkout_or_of_other_packages(user, run):
    package = user.packages / "opforge"
    binaries = [package / "_core.so", package / "bin/opforge", package / "lib/libopforge_graphs.so"]
    found = re.findall(r"(\S+) => (\S+)", run("ldd", *binaries).stdout)
    outside = {name.split(".")[0] for name, path in found if not path.startswith(str(package))}
    assert outside <= {"libc", "libdl", "libm", "libpthread", "libgcc_s", "libstdc++", "libz"}


def test_the_manual_states_the_wheels_tag(wheel, root):
    assert wheel.stem.split("-")[-1] in (root / "docs/python.md").read_text()


def test_the_import_loads_no_other_package_than_numpy(user):
    script = (
        "import sys, numpy; before = set(sys.modules); import opforge\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    assert set(user("python", "-c", script).stdout.split()) - sys.stdlib_module_names == {"opforge"}


def test_a_new_project_passes_its_test_and_ships_one_wheel_that_needs_no_compiler(user, root):
    page = (root / "docs/python.md").read_text()
    steps = re.search(r"```sh\n(opforge new .*?)```", page, re.DOTALL)[1]
    assert "4 passed" in user("bash", "-ec", steps).stdout
    (built,) = user.folder.glob("my-ops/dist/*.whl")
    tag = re.fullmatch(r"my_ops-0\.1\.0-py3-none-manylinux_2_(\d+)_x86_64\.whl", built.name)
    assert int(tag[1]) <= 28
    user.install("--no-index", built)
    levels = user("opforge", "inspect", user.packages / "my_ops/plugin.so").stdout
    assert "x86-64, x86-64-v3, x86-64-v4;" in levels
    shutil.rmtree(user.folder / "my-ops")
    assert user("python", "-c", SCALE, env={"CXX": "/nowhere"}).stdout == "[3. 6.]\n"
    pickled = (
        "import my_ops, pickle; assert pickle.loads(pickle.dumps(my_ops.scale)) is my_ops.scale"
    )
    user("python", "-c", pickled)


def test_one_command_makes_a_folder_from_which_pip_installs_a_project(user, wheel, run, tmp_path):
    user("opforge", "new", "offline/my_ops")
    pack = ["python", "-m", "opforge.wheelhouse", tmp_path / "wheels", "--no-index", "--no-deps"]
    assert "no pyproject.toml" in user(*pack, status=1).stderr
    user(*pack, cwd="offline/my_ops")
    repacked = zipfile.ZipFile(tmp_path / "wheels" / wheel.name)
    assert sorted(repacked.namelist()) == sorted(zipfile.ZipFile(wheel).namelist())

    colleague = Environment(tmp_path, run).borrow("pip", "numpy")
    colleague.install("--no-index", "--find-links", "wheels", "my_ops")
    assert colleague("python", "-c", SCALE, env={"CXX": "/nowhere"}).stdout == "[3. 6.]\n"
    assert colleague("opforge", "--version").stdout.startswith("opforge ")


@pytest.mark.parametrize("name", ["9lives", "a.b", "class", "numpy", ""])
def test_a_name_that_cannot_be_a_packages_is_refused(command, tmp_path, name):
    assert "Python package" in command("new", name, cwd=tmp_path, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_new_project_overwrites_nothing(command, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/README.md").write_text("My own work.")
    assert "exists already" in command("new", tmp_path / "mine", status=1).stderr
    assert (tmp_path / "mine/README.md").read_text() == "My own work."


@pytest.mark.slow
def test_a_wheel_that_auditwheel_repaired_has_the_same_ops(run, wheel, tmp_path):
    author = Environment(tmp_path / "author", run).borrow("pip")
    author.install(wheel, "auditwheel", "hatchling", "patchelf")
    verdict = " ".join(author("auditwheel", "show", wheel).stdout.split())
    # auditwheel names the oldest policy that the wheel meets, which implies every newer one.
    oldest = re.search(r'platform tag: "manylinux_2_(\d+)_x86_64"', verdict)[1]
    assert int(oldest) <= int(re.search(r"manylinux_2_(\d+)", wheel.name)[1])

    author("opforge", "new", "my_ops")
    project, outside = author.folder / "my_ops", tmp_path / "outside"
    outside.mkdir()
    library = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", outside / "libproduct.so"]
    run(*library, input="double product_of(double a, double b) { return a * b; }")
    source, settings = project / "ops/scale.cc", project / "pyproject.toml"
    edited = source.read_text().replace("factor * x", "product_of(factor, 1) * x")
    assert "product_of" in edited
    source.write_text('extern "C" double product_of(double, double);\n' + edited)
    flags = f'flags = ["-L{outside}", "-lproduct"]'
    settings.write_text(settings.read_text().replace("flags = []", flags))
    built = build_wheel(author, "my_ops")
    assert built.name.endswith("-linux_x86_64.whl")
    author("auditwheel", "repair", built, env={"LD_LIBRARY_PATH": outside})
    shutil.rmtree(outside)

    customer = Environment(tmp_path / "customer", run).borrow("pip", "numpy")
    customer.install("--no-index", wheel, *author.folder.glob("wheelhouse/*.whl"))
    assert customer("python", "-c", SCALE).stdout == "[3. 6.]\n"


@pytest.mark.slow
def test_the_quick_start_works_from_a_git_url(run, root, tmp_path):
    if subprocess.run(["git", "-C", root, "rev-parse", "HEAD"], check=False).returncode != 0:
        pytest.skip("this copy of the sources is not a git repository")
    user = Environment(tmp_path, run).borrow("pip")
    user.install(f"git+{root.as_uri()}", timeout=3600)
    follow_the_quick_start(user, root)
