"""One file with code for several CPU levels: building it, and which code runs."""

import json
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("level_op.cc")
ALL = ["x86-64", "x86-64-v3", "x86-64-v4"]
FLAGS = set(re.search(r"^flags.*", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[0].split())
HERE = 4 if {"avx512f", "avx512vl", "avx512bw"} <= FLAGS else 3 if "avx2" in FLAGS else 1
NAMES = dict(zip((1, 3, 4), ALL, strict=True))

needs_avx2 = pytest.mark.skipif(HERE < 3, reason="this CPU runs only the baseline")


@pytest.fixture(scope="module")
def everywhere(build_plugin):
    return build_plugin(SOURCE, "--cpu", "all")


@pytest.fixture(scope="module")
def level(opforge):
    def call(plugin, **env):
        return json.loads(opforge("call", "--plugin", plugin, "Level", env=env).stdout)["level"]

    return call


@pytest.fixture(scope="module")
def levels_in(opforge):
    return lambda plugin: json.loads(opforge("inspect", "--json", plugin).stdout)["cpu_levels"]


@pytest.fixture(scope="module")
def emulate(run, dist):
    """emulate(cpu, *arguments) runs the command on that CPU."""
    return lambda cpu, *arguments, **options: run(
        "qemu-x86_64", "-cpu", cpu, dist / "bin/opforge", *arguments, **options
    )


def test_the_default_is_the_baseline_and_this_machines_level(build_plugin, level, levels_in):
    plugin = build_plugin(SOURCE)
    assert levels_in(plugin) == sorted({"x86-64", NAMES[HERE]})
    assert level(plugin) == HERE


@pytest.mark.parametrize(("ceiling", "highest"), [("sse2", 1), ("avx2", 3), ("avx512", 4)])
def test_the_best_level_under_the_ceiling_runs(everywhere, level, ceiling, highest):
    assert level(everywhere, OPFORGE_MAX_ISA=ceiling) == min(HERE, highest)


def test_constructors_run_once(everywhere, opforge):
    assert opforge("call", "--plugin", everywhere, "Level").stderr == "constructed\n"


def test_a_loader_that_knows_nothing_of_levels_gets_the_baseline(everywhere, run):
    script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).Level())"
    assert run(sys.executable, "-c", script, everywhere).stdout == "1\n"


def test_inspect_and_doctor_show_what_a_file_holds_and_what_runs(everywhere, opforge):
    shown = f"{', '.join(ALL)}; {NAMES[HERE]} runs here"
    assert shown in opforge("inspect", everywhere).stdout
    assert shown in opforge("doctor", everywhere).stdout
    limited = opforge("doctor", everywhere, env={"OPFORGE_MAX_ISA": "sse2"}).stdout
    assert "; x86-64 runs here" in limited
    assert "OPFORGE_MAX_ISA allows only x86-64" in limited


@pytest.mark.parametrize(("cpu", "expected"), [("Nehalem", 1), ("Haswell", 3)])
def test_one_file_gives_right_values_on_older_cpus(build_plugin, emulate, root, cpu, expected):
    plugin = build_plugin(SOURCE, root / "user_ops/swish.cc", "--cpu=all")
    assert json.loads(emulate(cpu, "call", "--plugin", plugin, "Level").stdout)["level"] == expected
    x = [i / 4 - 8 for i in range(67)]
    y = json.loads(emulate(cpu, "call", "--plugin", plugin, "Swish", f"x={x}").stdout)["y"]
    assert y == pytest.approx([v / (1 + 2.718281828459045**-v) for v in x], rel=1e-6)


@pytest.mark.parametrize(
    ("flags", "env"),
    [
        (["--cpu=x86-64-v3"], {}),
        (["-march=haswell"], {}),
        (["-mavx2"], {}),
        ([], {"CXX": "g++ -march=haswell"}),
        (["-march=haswell", "-flto", "-s"], {"CXX": "clang++"}),
    ],
)
def test_a_plugin_that_needs_more_is_refused_with_both_levels(build_plugin, emulate, flags, env):
    plugin = build_plugin(SOURCE, *flags, env=env)
    error = emulate("Nehalem", "call", "--plugin", plugin, "Level", status=1).stderr
    assert re.search(
        r"needs a CPU of level x86-64-v3\+?, but this CPU is of level x86-64-v2", error
    )
    assert "avx2" in error
    assert "constructed" not in error


@needs_avx2
def test_a_native_build_runs_here_and_is_refused_elsewhere(build_plugin, level, emulate, opforge):
    plugin = build_plugin(SOURCE, "--cpu=native")
    assert level(plugin) == HERE
    error = emulate("Nehalem", "call", "--plugin", plugin, "Level", status=1).stderr
    assert f"needs a CPU of level {NAMES[HERE]}" in error
    error = opforge("inspect", plugin, status=1, env={"OPFORGE_MAX_ISA": "sse2"}).stderr
    assert "OPFORGE_MAX_ISA allows only x86-64." in error


def test_one_missing_extension_is_enough_for_a_refusal(build_plugin, emulate):
    plugin = build_plugin(SOURCE, "--cpu=x86-64-v3", "-mgfni")
    error = emulate("Haswell", "call", "--plugin", plugin, "Level", status=1).stderr
    assert "level x86-64-v3+, but this CPU is of level x86-64-v3 and lacks gfni." in error


@pytest.mark.parametrize("value", ["avx2", "x86-64,,all", ","])
def test_an_unknown_level_is_wrong_usage(opforge, value):
    error = opforge("build", SOURCE, "--cpu", value, status=2).stderr
    assert "--cpu takes all, native, x86-64," in error


def test_a_failure_at_one_level_names_it(opforge, tmp_path):
    (tmp_path / "a.cc").write_text("#ifdef __AVX512F__\n#error No.\n#endif\n#warning Once.\n")
    error = opforge("build", "a.cc", "--cpu=all", status=1, cwd=tmp_path).stderr
    assert "Compiling a.cc for x86-64-v4 failed" in error
    warnings = opforge("build", "a.cc", "--cpu=x86-64,x86-64-v3", cwd=tmp_path).stderr
    assert warnings.count("warning: ") == 1


def test_a_damaged_image_is_refused(everywhere, opforge, tmp_path):
    content = bytearray(everywhere.read_bytes())
    content[content.rindex(b"\x7fELF")] = 0
    (tmp_path / "damaged.so").write_bytes(content)
    assert "it is damaged" in opforge("inspect", tmp_path / "damaged.so", status=1).stderr


def test_strip_keeps_every_level(everywhere, level, levels_in, run, tmp_path):
    run("strip", everywhere, "-o", tmp_path / "stripped.so")
    assert levels_in(tmp_path / "stripped.so") == ALL
    assert level(tmp_path / "stripped.so") == HERE


def test_python_loads_reloads_and_pickles_all_levels(run, dist, tmp_path):
    script = """
import pickle, sys, opforge
if len(sys.argv) == 1:
    print(pickle.load(open("lib.pickle", "rb")).level())
else:
    lib = opforge.load([sys.argv[1]], cpu="all")
    other = opforge.load_op_library(lib, prefix="other")
    lib.reload()
    print(lib.level(), other.level())
    pickle.dump(lib, open("lib.pickle", "wb"))
"""
    env = {"PYTHONPATH": dist.parent / "python"}
    here = run(sys.executable, "-c", script, SOURCE, env=env, cwd=tmp_path).stdout
    assert here == f"{HERE} {HERE}\n"
    env["OPFORGE_MAX_ISA"] = "sse2"
    assert run(sys.executable, "-c", script, env=env, cwd=tmp_path).stdout == "1\n"


@pytest.fixture
def helper(run, tmp_path):
    """The folder of a library with a versioned symbol, and the flags that link it."""
    folder = tmp_path / "libs"
    folder.mkdir()
    (folder / "helper.c").write_text("int Helper(void) { return 100; }")
    (folder / "versions").write_text("HELPER_1 { global: Helper; };")
    options = "-Wl,-soname,libhelper.so.1,--version-script=versions"
    run("gcc", "-shared", "-fPIC", "helper.c", options, "-o", "libhelper.so.1", cwd=folder)
    return folder, ["-DWITH_HELPER", folder / "libhelper.so.1", "--cpu=all"]


def test_every_level_finds_libraries_through_origin(helper, opforge, level, tmp_path):
    opforge("build", SOURCE, *helper[1], "-Wl,-rpath,$ORIGIN/libs", "-o", tmp_path / "a.so")
    assert level(tmp_path / "a.so") == 100 + HERE


def test_every_level_follows_a_search_path_that_was_set_later(helper, build_plugin, level, run):
    plugin = build_plugin(SOURCE, *helper[1])
    run("patchelf", "--set-rpath", helper[0], plugin)
    assert level(plugin) == 100 + HERE


def test_every_level_works_after_auditwheel_repair(helper, build_plugin, level, run, tmp_path):
    wheel = tmp_path / "ops-1-py3-none-linux_x86_64.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.write(build_plugin(SOURCE, *helper[1]), "ops/plugin.so")
        archive.writestr("ops-1.dist-info/METADATA", "Name: ops\nVersion: 1\n")
        archive.writestr(
            "ops-1.dist-info/WHEEL", "Root-Is-Purelib: false\nTag: py3-none-linux_x86_64\n"
        )
        archive.writestr("ops-1.dist-info/RECORD", "ops/plugin.so,,\n")
    repair = [sys.executable, "-m", "auditwheel", "repair", wheel, "-w", tmp_path / "repaired"]
    run(*repair, env={"LD_LIBRARY_PATH": helper[0]})
    shutil.rmtree(helper[0])
    with zipfile.ZipFile(next((tmp_path / "repaired").iterdir())) as archive:
        archive.extractall(tmp_path / "site")
    assert os.listdir(tmp_path / "site/ops.libs") != ["libhelper.so.1"]
    assert level(tmp_path / "site/ops/plugin.so") == 100 + HERE
    assert level(tmp_path / "site/ops/plugin.so", OPFORGE_MAX_ISA="sse2") == 101


def test_cmake_builds_every_level_with_what_is_set_on_the_target_later(
    helper, dist, run, level, levels_in, tmp_path
):
    (tmp_path / "CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.16)
project(levels CXX)
find_package(OpForge REQUIRED)
opforge_add_plugin(ops {SOURCE})
target_compile_definitions(ops PRIVATE WITH_HELPER)
target_link_libraries(ops PRIVATE {helper[0]}/libhelper.so.1)
set_target_properties(ops PROPERTIES INSTALL_RPATH $ORIGIN/../libs)
install(TARGETS ops DESTINATION {tmp_path}/installed)
""")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={dist}")
    run("cmake", "--build", tmp_path / "build", "--target", "install", "-j2")
    assert levels_in(tmp_path / "installed/ops.so") == ALL
    assert level(tmp_path / "installed/ops.so") == 100 + HERE


@needs_avx2
def test_a_library_that_shares_eigens_matrices_keeps_the_plugin_at_its_level(
    opforge, run, dist, levels_in, tmp_path
):
    declaration = "#include <Eigen/Core>\nEigen::VectorXf Ones(int size)"
    (tmp_path / "ones.cc").write_text(declaration + " { return Eigen::VectorXf::Ones(size); }")
    (tmp_path / "user.cc").write_text(declaration + "; const float kSum = Ones(99).sum();")
    run("g++", "-c", "-fPIC", f"-I{dist}/include", "ones.cc", cwd=tmp_path)
    for flags in [], ["--cpu=all"]:
        built = opforge("build", SOURCE, "user.cc", "ones.o", *flags, "-o", "a.so", cwd=tmp_path)
        assert "has code for x86-64 only, as ones.o uses Eigen" in built.stderr
        assert levels_in(tmp_path / "a.so") == ["x86-64"]

    (tmp_path / "CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.16)
project(shares CXX)
find_package(OpForge REQUIRED)
add_library(ones SHARED ones.cc)
target_link_libraries(ones PRIVATE OpForge::sdk)
add_library(helpers INTERFACE)
target_link_libraries(helpers INTERFACE ones)
opforge_add_plugin(ops {SOURCE} user.cc)
target_link_libraries(ops PRIVATE helpers)
""")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={dist}")
    assert "libones.so uses Eigen" in run("cmake", "--build", tmp_path / "build", "-j2").stderr
    assert levels_in(tmp_path / "build/ops.so") == ["x86-64"]


@needs_avx2
def test_a_ported_op_gets_eigens_wider_packets(opforge, tmp_path):
    (tmp_path / "a.cc").write_text("""
#include "tensorflow/core/framework/op_kernel.h"
#ifdef __AVX2__
static_assert(Eigen::internal::packet_traits<float>::size >= 8);
#error Wide packets.
#endif
""")
    errors = opforge("build", "a.cc", cwd=tmp_path, status=1).stderr
    assert "Wide packets" in errors
    assert "static assertion" not in errors


def test_loading_leaves_the_floating_point_mode_alone(build_plugin, run, dist):
    crtfastmath = run("g++", "-print-file-name=crtfastmath.o").stdout.strip()
    plugin = build_plugin(SOURCE, "-ffast-math", crtfastmath)
    script = "import sys, opforge; opforge.load_op_library(sys.argv[1]); x = 1e-308; print(x / 100)"
    env = {"PYTHONPATH": dist.parent / "python"}
    assert run(sys.executable, "-c", script, plugin, env=env).stdout == "1e-310\n"


@needs_avx2
def test_bench_compares_the_levels_and_a_copy(build_plugin, opforge, root):
    plugin = build_plugin(root / "user_ops/twice.cc", "--cpu=all")
    bench = ["bench", "--plugin", plugin, "Twice", "x=float[1000]", "--seconds", "0.01"]
    report = json.loads(opforge(*bench, "--json").stdout)
    assert list(report["cpu_levels"]) == ALL[: ALL.index(NAMES[HERE]) + 1]
    assert report["cpu_levels"][NAMES[HERE]] == report["median"]
    assert report["bytes"] == 8000
    assert report["bytes_per_second"] == pytest.approx(8000 / report["median"], rel=1e-4)
    assert report["copy_bytes_per_second"] > 0
    text = opforge(*bench, env={"OPFORGE_MAX_ISA": "avx2"}).stdout
    assert re.search(r"GB/s; a copy .*\nCPU levels: x86-64 .*, x86-64-v3 .* \(runs here\)\n$", text)
