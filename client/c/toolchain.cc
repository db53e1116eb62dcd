#include "opforge/c/toolchain.h"

#include <dlfcn.h>

#include <atomic>
#include <memory>
#include <thread>

#include "client/c/handles.h"
#include "toolchain/compile/build.h"
#include "toolchain/compile/cache.h"
#include "toolchain/compile/installation.h"
#include "toolchain/wrappers/generate.h"
#include "toolchain/wrappers/naming.h"
#include "toolchain/wrappers/python_doc.h"

namespace opforge::toolchain {
namespace {

using c_api::ToAbi;
using c_api::View;

std::vector<OF_String> Borrow(const std::vector<std::string>& strings) {
  std::vector<OF_String> borrowed;
  for (const std::string& text : strings) borrowed.push_back(ToAbi(text));
  return borrowed;
}

std::vector<std::string> Copy(const OF_String* strings, int32_t count, const char* name) {
  std::vector<std::string> copies;
  for (const OF_String text : c_api::Array(strings, count, name)) copies.emplace_back(View(text));
  return copies;
}

std::string PathOfThisLibrary() {
  Dl_info info = {};
  return dladdr(reinterpret_cast<void*>(&PathOfThisLibrary), &info) != 0 ? info.dli_fname : "";
}

struct DescribedInstallation {
  Installation paths{PathOfThisLibrary()};
  std::vector<OF_String> compile_flags = Borrow(paths.compile_flags);
  std::vector<OF_String> link_flags = Borrow(paths.link_flags);
  OF_Installation abi = {sizeof(OF_Installation),
                         static_cast<int32_t>(compile_flags.size()),
                         static_cast<int32_t>(link_flags.size()),
                         compile_flags.data(),
                         link_flags.data(),
                         ToAbi(paths.include_folder),
                         ToAbi(paths.library_folder)};
};

const DescribedInstallation& ThisInstallation() {
  static const auto* const installation = new DescribedInstallation;
  return *installation;
}

struct OwnedBuildResult : OF_BuildResult {
  BuildResult texts;
};

BuildEnvironment EnvironmentOf(const OF_BuildOptions& options) {
  BuildEnvironment environment = {ThisInstallation().paths.include_folder,
                                  ThisInstallation().paths.library_folder,
                                  std::string(View(options.cache_folder)),
                                  std::string(View(options.compiler)),
                                  {}};
  if (environment.cxx.empty()) environment.cxx = Environment("CXX");
  return environment;
}

Status Build(Arguments arguments, const OF_BuildOptions& options, OF_BuildResult** result) {
  BuildEnvironment environment = EnvironmentOf(options);
  std::atomic<bool> is_stopped = false;
  if (options.should_stop != nullptr) {
    environment.should_stop = [&, caller = std::this_thread::get_id()] {
      if (!is_stopped && std::this_thread::get_id() == caller)
        is_stopped = options.should_stop(options.user) != 0;
      return is_stopped.load();
    };
  }
  OPFORGE_RETURN_IF_ERROR(ResolveCacheFolder(&environment.cache_folder));
  if (options.source_text.size != 0) {
    OPFORGE_RETURN_IF_ERROR(SaveSource(std::string(View(options.source_text)),
                                       environment.cache_folder,
                                       &*arguments.emplace(arguments.begin())));
  }
  auto owned = std::make_unique<OwnedBuildResult>();
  OPFORGE_RETURN_IF_ERROR(BuildPlugin(arguments, environment, &owned->texts));
  owned->struct_size = sizeof(OF_BuildResult);
  owned->plugin = ToAbi(owned->texts.plugin);
  owned->warnings = ToAbi(owned->texts.warnings);
  *result = owned.release();
  return Status();
}

}  // namespace
}  // namespace opforge::toolchain

using namespace opforge;
using namespace opforge::c_api;
using namespace opforge::toolchain;

OF_Status* OF_DescribeInstallation(const OF_Installation** installation) {
  return Guard([&] {
    Required(installation, "installation") = &ThisInstallation().abi;
    return Status();
  });
}

OF_Status* OF_BuildPlugin(const OF_String* arguments, int32_t num_arguments,
                          const OF_BuildOptions* options, OF_BuildResult** result) {
  return Guard([&] {
    return Build(Copy(arguments, num_arguments, "arguments"), Whole(options),
                 &Required(result, "result"));
  });
}

void OF_DeleteBuildResult(OF_BuildResult* result) { delete static_cast<OwnedBuildResult*>(result); }

OF_Status* OF_ListCompiles(const OF_String* arguments, int32_t num_arguments,
                           const OF_BuildOptions* options,
                           void (*receive)(void* user, const OF_String* command, int32_t num_words),
                           void* user) {
  return Guard([&] {
    std::vector<Arguments> commands;
    OPFORGE_RETURN_IF_ERROR(ListCompiles(Copy(arguments, num_arguments, "arguments"),
                                         EnvironmentOf(Whole(options)), &commands));
    for (const Arguments& command : commands) {
      Required(receive, "receive")(user, Borrow(command).data(),
                                   static_cast<int32_t>(command.size()));
    }
    return Status();
  });
}

OF_Status* OF_NameWrappers(const OF_Library* library, OF_String language,
                           void (*receive)(void* user, int32_t op, const OF_WrapperNames* names),
                           void* user) {
  return Guard([&] {
    const Language* found = FindLanguage(View(language));
    if (!found) return errors::InvalidArgument("There are no names for '", View(language), "'.");
    int32_t index = 0;
    for (const Wrapper& wrapper : NameWrappers(*Required(library, "library").library, *found)) {
      const std::vector<OF_String> inputs = Borrow(wrapper.inputs);
      const std::vector<OF_String> outputs = Borrow(wrapper.outputs);
      const std::vector<OF_String> attrs = Borrow(wrapper.attrs);
      const std::string doc = found->name == "python" ? PythonDoc(wrapper) : "";
      const OF_WrapperNames names = {sizeof(OF_WrapperNames), ToAbi(wrapper.name), inputs.data(),
                                     outputs.data(),          attrs.data(),        ToAbi(doc)};
      Required(receive, "receive")(user, index++, &names);
    }
    return Status();
  });
}

OF_Status* OF_WriteWrappers(const OF_Library* library, OF_String language, OF_String folder,
                            const OF_WrapperOptions* options) {
  return Guard([&] {
    const OF_WrapperOptions given = Whole(options);
    return WriteWrappers(*Required(library, "library").library,
                         {std::string(View(language)),
                          std::string(View(folder)),
                          Copy(given.skipped_ops, given.num_skipped_ops, "skipped_ops"),
                          {std::string(View(given.name)), std::string(View(given.name_space))}});
  });
}
