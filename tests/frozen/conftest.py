import functools
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def v1():
    """The first release's headers, programs written for it, and files that it saved."""
    return Path(__file__).with_name("golden") / "v1"


@pytest.fixture(scope="session")
def compile_on(run, dist, tmp_path_factory):
    """compile_on(include, *sources, plugin=False) -> a binary built on just those headers."""

    @functools.cache
    def compile_once(include, *sources, plugin=False):
        binary = tmp_path_factory.mktemp("frozen") / "binary"
        compiler = ["gcc"] if sources[0].suffix == ".c" else ["g++", "-std=c++17"]
        lib = dist / "lib"
        flags = ["-shared", "-fPIC"] if plugin else [f"-L{lib}", f"-Wl,-rpath,{lib}", "-lopforge"]
        run(*compiler, "-I", include, *sources, "-o", binary, *flags)
        return binary

    return compile_once
