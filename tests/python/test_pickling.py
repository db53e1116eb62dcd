"""Sending a library to other processes."""

import os
import pickle

import opforge
import pytest


def test_in_its_own_process_a_pickle_is_the_same_object(probes):
    for thing in probes, probes.echo, opforge.ops.neg:
        assert pickle.loads(pickle.dumps(thing)) is thing


def test_a_pickle_works_where_the_file_never_was(python, write_version, tmp_path):
    file = write_version(tmp_path / "version.so", 7)
    lib = opforge.load_op_library(file)
    (tmp_path / "pickle").write_bytes(pickle.dumps(lib.version))
    lib.unload()
    file.unlink()
    script = """
        import pickle
        function = pickle.load(open("pickle", "rb"))
        print(function(), pickle.loads(pickle.dumps(function))())
    """
    assert python(script, env={"CXX": "/nowhere"}).stdout == "7 7\n"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pools_workers_follow_reloads(python, write_version, tmp_path, method):
    files = [write_version(tmp_path / f"{number}.so", number) for number in (1, 2)]
    script = """
        import multiprocessing, sys, opforge

        def identity(thing):
            return thing

        if __name__ == "__main__":
            lib = opforge.load_op_library(sys.argv[2])
            with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
                for file in sys.argv[2], sys.argv[3], sys.argv[2]:
                    lib.reload(file)
                    print(pool.apply_async(lib.version).get(100))
                print(pool.apply_async(identity, [lib]).get(100) is lib)
    """
    assert python(script, method, *files).stdout.split() == ["1", "2", "1", "True"]


def test_a_stale_pickle_from_a_worker_does_not_undo_a_reload(python, write_version, tmp_path):
    file = write_version(tmp_path / "version.so", 1)
    lib = opforge.load_op_library(file)
    try:
        (tmp_path / "sent").write_bytes(pickle.dumps(lib))
        python('import pickle; pickle.dump(pickle.load(open("sent", "rb")), open("back", "wb"))')
        lib.reload(write_version(file, 2))
        assert pickle.loads((tmp_path / "back").read_bytes()) is lib
        assert lib.version() == 2
    finally:
        lib.unload()


def test_the_thread_pool_and_a_session_survive_a_fork(python, probes):
    script = """
        import os, sys, opforge
        lib = opforge.load_op_library(sys.argv[1])
        with opforge.Graph():
            node, session = lib.rendezvous(), opforge.Session()
        for _ in range(2):
            print(lib.rendezvous(), session.run(node), flush=True)
            if os.fork():
                sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    printed = python(script, os.fspath(probes), env={"OPFORGE_NUM_THREADS": 2}).stdout
    assert printed == "2 2\n2 2\n"
