"""A host program, and plugins that are compiled by hand with no flag of OpForge's but -I."""

import functools
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent


@pytest.fixture(scope="session")
def compile_bare(run, dist, tmp_path_factory):
    """compile_bare(*command, source="greet.cc") -> the path of a plugin, compiled once."""

    @functools.cache
    def compile_once(*command, source="greet.cc"):
        plugin = tmp_path_factory.mktemp("bare") / "plugin.so"
        run(*command, "-shared", "-fPIC", "-I", dist / "include", HERE / source, "-o", plugin)
        return plugin

    return compile_once


@pytest.fixture(scope="session")
def versions(compile_bare):
    """Versions 1 and 2 of greet.cc."""
    return compile_bare("g++"), compile_bare("g++", '-DVERSION="2"')


@pytest.fixture(scope="session")
def host_program(build_program):
    return build_program(HERE / "host.cc")


@pytest.fixture(scope="session")
def host(run, host_program):
    """host(*steps) -> the lines that host.cc prints for those steps, each a tuple of words."""

    def take_steps(*steps, command=(host_program,), **options):
        words = [word for step in steps for word in step]
        return run(*command, *words, **options).stdout.splitlines()

    return take_steps
