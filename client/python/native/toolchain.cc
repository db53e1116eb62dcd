// Building plugins, and where this copy of OpForge is. Paths and flags cross as bytes.

#include <vector>

#include "client/python/native/signal_watch.h"

namespace opforge::python {
namespace {

nb::bytes ToBytes(OF_String text) { return nb::bytes(text.data, text.size); }

nb::list ToList(const OF_String* texts, int32_t count) {
  nb::list list;
  for (int32_t i = 0; i < count; ++i) list.append(ToBytes(texts[i]));
  return list;
}

nb::tuple Build(const nb::tuple& words, nb::handle source, nb::handle compiler, nb::handle cache) {
  std::vector<OF_String> arguments;
  for (const nb::handle word : words) arguments.push_back(TextOf(word));
  OF_BuildOptions options = {};
  options.struct_size = sizeof(options);
  options.source_text = TextOf(source);
  options.compiler = TextOf(compiler);
  options.cache_folder = TextOf(cache);
  SignalWatch watch;
  options.should_stop = SignalWatch::ShouldStop;
  options.user = &watch;
  OF_BuildResult* built = nullptr;
  watch.Check([&] {
    return OF_BuildPlugin(arguments.data(), static_cast<int32_t>(arguments.size()), &options,
                          &built);
  });
  const Owned<OF_BuildResult, OF_DeleteBuildResult> result(built);
  watch.RaiseIfStopped();
  return nb::make_tuple(ToBytes(result->plugin), ToStr(result->warnings));
}

nb::tuple DescribeInstallation() {
  const OF_Installation* paths = nullptr;
  Check(OF_DescribeInstallation(&paths));
  return nb::make_tuple(ToBytes(paths->include_folder), ToBytes(paths->library_folder),
                        ToList(paths->compile_flags, paths->num_compile_flags),
                        ToList(paths->link_flags, paths->num_link_flags));
}

}  // namespace

OPFORGE_BINDING(Toolchain, m) {
  m.def("build", Build);
  m.def("installation", DescribeInstallation);
}

}  // namespace opforge::python
