"""What people commonly do works, or fails with a message that names the cause."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time

import pytest

TWO_CPUS = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two CPUs")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_runs_the_code_that_was_loaded_after_an_unload(
    python, build_plugin, scale_source, method
):
    script = """
        import multiprocessing, sys, opforge
        if __name__ == "__main__":
            lib = opforge.load_op_library(sys.argv[2])
            with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
                for path in sys.argv[3:] + sys.argv[2:3]:
                    print(pool.map_async(lib.scale, [1.0]).get(30)[0])
                    lib.unload()
                    lib = opforge.load_op_library(path)
                print(pool.map_async(lib.scale, [1.0]).get(30)[0])"""
    plugins = [build_plugin(scale_source, f"-DK={k}") for k in (2, 3)]
    assert python(script, method, *plugins).stdout.split() == ["2.0", "3.0", "2.0"]


def test_a_plugin_that_a_worker_cannot_load_is_an_error_in_the_parent(
    python, build_plugin, scale_source
):
    script = """
        import multiprocessing, sys, opforge
        with multiprocessing.Pool(1, opforge.load_op_library, [sys.argv[1]]) as pool:
            pool.map_async(opforge.load_op_library(sys.argv[2]).scale, [1.0]).get(30)"""
    plugins = [build_plugin(scale_source, f"-DK={k}") for k in (2, 3)]
    message = python(script, *plugins, status=1).stderr.rpartition("Traceback")[2]
    assert "LoadError" in message
    assert "Scale" in message


def test_ctrl_c_stops_a_build_and_its_compiler(dist, scale_source, tmp_path):
    compiler, pids = tmp_path / "slow", tmp_path / "pids"
    compiler.write_text(
        f'#!/bin/sh\ncase "$*" in *scale.cc*) echo $$ >>{pids}; exec sleep 300;; esac\n'
        'exec g++ "$@"\n'
    )
    compiler.chmod(0o755)
    script = "import signal, sys, opforge\nsignal.signal(2, signal.default_int_handler)\n"
    script += "opforge.load(sys.argv[1:2], compiler=sys.argv[2], flags=['--pch=off'])"
    process = subprocess.Popen(
        [sys.executable, "-c", script, scale_source, compiler],
        env={**os.environ, "PYTHONPATH": str(dist.parent / "python")},
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        while not (pids.exists() and pids.read_text()):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        assert not any(os.path.exists(f"/proc/{pid}") for pid in pids.read_text().split())
    except BaseException:
        os.killpg(process.pid, signal.SIGKILL)
        raise


def test_the_link_flags_work_with_a_comma_in_the_install_path(run, dist, tmp_path):
    tree = shutil.copytree(dist, tmp_path / "tools,old")
    (tmp_path / "main.c").write_text(
        '#include "opforge/c_api.h"\nint main(void) { OF_DeleteStatus(0); }\n'
    )
    flags = shlex.split(run(tree / "bin/opforge", "flags", "--cflags", "--libs").stdout)
    flags = [flag for flag in flags if not flag.startswith("-std")]
    run("gcc", "main.c", "-o", "main", *flags, cwd=tmp_path)
    assert str(tree) in run("ldd", tmp_path / "main").stdout


@pytest.mark.parametrize("name", ["torch", "Numpy", "json"])
def test_a_new_project_cannot_hide_a_module(command, tmp_path, name):
    result = command("new", name, cwd=tmp_path, status=2)
    assert name.lower() in result.stderr
    assert os.listdir(tmp_path) == []


WORKERS = """
import ctypes, sys, opforge
if sys.argv[2:]:
    ctypes.CDLL(sys.argv[2])
threads, cpus = opforge.load_op_library(sys.argv[1]).workers()
print(len(set(threads)), max(cpus))
"""


@TWO_CPUS
def test_the_pool_uses_every_cpu_though_openmp_has_pinned_the_main_thread(python, plugin):
    free = python(WORKERS, plugin).stdout.split()
    pinned = python(WORKERS, plugin, "libgomp.so.1", env={"OMP_PROC_BIND": "true"}).stdout.split()
    assert pinned[1] == free[1]
    assert (int(pinned[0]) > 1) == (int(free[0]) > 1)


@TWO_CPUS
def test_the_pool_fits_a_containers_cpu_quota(run, dist, plugin):
    alone = ["unshare", "--mount", "--map-root-user"]
    if subprocess.run([*alone, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("this process may not make a mount namespace")
    # The files are in a private mount, so no real control group changes.
    stand_in = """mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir cpu &&
        echo '50000 100000' | tee cpu.max >cpu/cpu.max && exec "$@" """
    command = [*alone, "sh", "-c", stand_in, "sh", sys.executable, "-c", WORKERS, plugin]
    assert run(*command, env={"PYTHONPATH": dist.parent / "python"}).stdout.split()[0] == "1"


def test_plugins_load_where_linux_forbids_executable_memory_files(run, command, plugin, tmp_path):
    """The stand-in answers as Linux 6.3 to 6.5 do when vm.memfd_noexec is 2."""
    (tmp_path / "strict.c").write_text("""
        #include <errno.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int memfd_create(const char* name, unsigned flags) {
          if ((flags & 0x8) == 0) return errno = EACCES, -1;
          return syscall(SYS_memfd_create, name, flags & ~0x8);
        }""")
    run("gcc", "-shared", "-fPIC", "strict.c", "-o", "strict.so", cwd=tmp_path)
    call = ["call", "--plugin", plugin, "Times", "x=[2]", "factor=3"]
    assert "6" in command(*call, env={"LD_PRELOAD": tmp_path / "strict.so"}).stdout
