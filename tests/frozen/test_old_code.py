"""What was built for the first release runs on this one, and its sources still compile."""

import pytest


@pytest.mark.parametrize("client", ["client.c", "client.cc"])
@pytest.mark.parametrize("headers", ["old", "current"])
def test_a_plugin_and_a_program_give_the_same_results(v1, dist, compile_on, run, headers, client):
    include = (v1 if headers == "old" else dist) / "include"
    plugin = compile_on(include, v1 / "programs/ops.cc", plugin=True)
    printed = run(compile_on(include, v1 / "programs" / client), plugin).stdout
    assert printed == (v1 / f"programs/{client}.out").read_text()
