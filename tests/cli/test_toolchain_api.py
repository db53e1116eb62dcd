"""What opforge/c/toolchain.h offers beyond the command: inline sources, and names for bindings."""

PROGRAM = r"""
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "opforge/c_api.h"

static OF_String Text(const char* text) { return {text, std::strlen(text)}; }
static void Print(OF_String text) { std::printf("%.*s\n", static_cast<int>(text.size), text.data); }
static void Check(OF_Status* failure) {
  if (failure == nullptr) return;
  Print(failure->message);
  std::exit(1);
}

int main(int, char** argv) {
  OF_BuildOptions options = {};
  options.struct_size = sizeof options;
  options.source_text = Text(argv[1]);
  options.cache_folder = Text("cache");
  const OF_String flag = Text("-DNAME=\"Demo>RowCenter\"");
  OF_BuildResult* built = nullptr;
  Check(OF_BuildPlugin(&flag, 1, &options, &built));
  Print(built->plugin);

  OF_Library* library = nullptr;
  Check(OF_LoadLibrary(built->plugin, nullptr, &library));
  OF_DeleteBuildResult(built);
  const auto receive = [](void*, int32_t, const OF_WrapperNames* names) {
    for (OF_String name : {names->function, names->inputs[0], names->attrs[0]}) Print(name);
  };
  Check(OF_NameWrappers(library, Text("python"), receive, nullptr));
  OF_DeleteLibrary(library);
}
"""

OP = '#include "opforge/op.h"\nREGISTER_OP(NAME).Input("lambda: float").Attr("name: string");'


def test_a_binding_builds_source_text_and_gets_its_names(build_program, run, tmp_path):
    program = build_program(PROGRAM)
    plugin, *names = run(program, OP, cwd=tmp_path).stdout.splitlines()
    assert plugin.startswith(f"{tmp_path}/cache/")
    assert names == ["demo_row_center", "lambda_", "name_"]
    assert run(program, OP, cwd=tmp_path).stdout.splitlines()[0] == plugin
    assert "source.cc:1:1: error" in run(program, "oops", cwd=tmp_path, status=1).stdout
