"""What is built on a later release's headers runs on this one, unless it uses what is new there."""

import re
import shutil

import pytest

RAISES_THE_LEVEL = """
#include "opforge/op.h"
REGISTER_OP("Novel");
static const bool uses_a_new_feature = (opforge::detail::manifest.abi_level = OF_ABI_LEVEL);
"""

# Its argument says which call to make with a new field set.
SETS_A_NEW_FIELD = r"""
#include <stdio.h>
#include "opforge/c_api.h"
int main(int argc, char** argv) {
  OF_Graph* graph;
  OF_Session* session;
  const OF_SessionOptions options = {.struct_size = sizeof(options), .novel = argv[1][0] == 's'};
  OF_Op* op;
  OF_Kernel* kernel;
  const OF_Signature none = {.struct_size = sizeof(none)};
  const OF_CallOptions call = {.struct_size = sizeof(call), .has_outputs = 1,
                               .novel = argv[1][0] == 'c'};
  OF_Status* status = OF_NewGraph(&graph);
  if (!status) status = OF_NewSession(graph, &options, &session);
  if (!status) status = OF_FindOp((OF_String)OF_LITERAL("NoOp"), &op);
  if (!status) status = OF_NewKernel(op, &none, &kernel);
  if (!status) status = OF_CallKernel(kernel, NULL, NULL, &call);
  puts(!status ? "done" : status->code == OF_UNIMPLEMENTED ? status->message.data : "other");
}
"""


@pytest.fixture(scope="module")
def level(dist):
    header = (dist / "include/opforge/plugin_abi.h").read_text()
    return int(re.search(r"#define OF_ABI_LEVEL (\d+)", header)[1])


@pytest.fixture(scope="module")
def newer(dist, level, tmp_path_factory):
    """The installed headers at the next level, with one more field in each struct that may grow."""
    include = tmp_path_factory.mktemp("newer")
    folder = shutil.copytree(dist / "include/opforge", include / "opforge")
    growing = re.compile(r"(\{\n  uint32_t struct_size;.*?\n)\}", re.DOTALL)
    for header in [folder / "plugin_abi.h", *folder.glob("c/*.h")]:
        text = growing.sub(r"\1  uint64_t novel;\n}", header.read_text())
        header.write_text(text.replace(f"OF_ABI_LEVEL {level}\n", f"OF_ABI_LEVEL {level + 1}\n"))
    return include


def test_a_plugin_and_a_program_that_use_nothing_new_run(newer, v1, compile_on, run):
    plugin = compile_on(newer, v1 / "programs/ops.cc", plugin=True)
    for include, client in [(newer, "client.c"), (v1 / "include", "client.cc")]:
        printed = run(compile_on(include, v1 / "programs" / client), plugin).stdout
        assert printed == (v1 / f"programs/{client}.out").read_text()


def test_a_plugin_that_needs_the_next_level_is_refused(newer, level, compile_on, opforge, tmp_path):
    (source := tmp_path / "novel.cc").write_text(RAISES_THE_LEVEL)
    error = opforge("inspect", compile_on(newer, source, plugin=True), status=1).stderr
    assert f"needs ABI level {level + 1}, but this OpForge offers level {level}. Upgrade" in error


def test_a_program_that_sets_a_new_field_is_refused(newer, compile_on, run, tmp_path):
    (source := tmp_path / "novel.c").write_text(SETS_A_NEW_FIELD)
    program = compile_on(newer, source)
    assert run(program, "neither").stdout == "done\n"
    for which in ("session", "call"):
        assert "lacks. Upgrade OpForge, or leave it zero" in run(program, which).stdout
