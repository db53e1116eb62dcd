"""Loading, reloading and unloading a library's file."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import opforge
import pytest


@pytest.fixture
def file(write_version, tmp_path):
    return write_version(tmp_path / "version.so", 1)


@pytest.fixture
def lib(file):
    library = opforge.load_op_library(file)
    yield library
    library.unload()


def test_the_same_bytes_give_the_same_library(lib, write_version, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_version(tmp_path / "copy.so", 1)
    assert opforge.load_op_library("copy.so") is lib
    assert opforge.load_op_library(b"version.so") is lib


def test_a_file_that_cannot_be_loaded_is_an_os_error(file, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.so") as raised:
        opforge.load_op_library(tmp_path / "absent.so")
    assert isinstance(raised.value, opforge.Error)
    os.truncate(file, 5000)
    with pytest.raises(OSError, match="truncated"):
        opforge.load_op_library(file)
    with pytest.raises(TypeError, match="path of a library"):
        opforge.load_op_library(None)


def test_a_second_definition_is_refused_unless_it_has_a_prefix(lib, write_version, tmp_path):
    other = write_version(tmp_path / "other.so", 2)
    with pytest.raises(opforge.errors.LoadError, match=r"other\.so.*version\.so"):
        opforge.load_op_library(other)
    second = opforge.load_op_library(other, prefix="v2")
    assert (lib.version(), second.version()) == (1, 2)
    second.unload()


def test_a_reload_reaches_functions_taken_earlier_but_not_sessions(lib, file, write_version):
    function = lib.version
    with opforge.Graph():
        node, session = lib.version(), opforge.Session()
    write_version(file, 2)
    assert function() == 1
    lib.reload()
    assert (lib.version(), function(), session.run(node)) == (2, 2, 1)
    assert opforge.Session(node.graph).run(node) == 2


def test_a_failed_reload_leaves_the_old_code_working(lib, file, write_version):
    for spoil in lambda: os.truncate(file, 5000), file.unlink:
        spoil()
        with pytest.raises(opforge.errors.LoadError):
            lib.reload()
        assert lib.version() == 1
    write_version(file, 3)
    lib.reload()
    assert lib.version() == 3


def test_a_reload_may_change_the_ops(lib, root, command):
    function = lib.version
    lib.reload(command("build", root / "user_ops/my_op.cc").stdout.strip())
    assert lib.my("", 2) == 4
    assert not hasattr(lib, "version")
    with pytest.raises(opforge.Error, match="no op 'version'"):
        function()


def test_unloading_frees_the_names_until_a_reload(lib, write_version, tmp_path):
    function = lib.version
    function()
    lib.unload()
    other = opforge.load_op_library(write_version(tmp_path / "other.so", 2))
    with pytest.raises(opforge.Error, match="unloaded"):
        function()
    assert other.version() == 2
    other.unload()
    lib.reload()
    assert function() == 1


def test_calls_go_on_while_another_thread_reloads(lib, file, write_version):
    done = threading.Event()

    def watch():
        seen = [1]
        while not done.wait(0.0001):
            seen.append(lib.version())
        return [*seen, lib.version()]

    with ThreadPoolExecutor(2) as pool:
        watchers = [pool.submit(watch) for _ in range(2)]
        try:
            for number in range(2, 100):
                write_version(file, number)
                lib.reload()
        finally:
            done.set()
    for watcher in watchers:
        assert watcher.result() == sorted(watcher.result())
        assert watcher.result()[-1] == 99
