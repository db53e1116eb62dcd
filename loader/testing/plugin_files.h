// A test fixture that loads the libraries of this folder, and edited copies of them.

#ifndef OPFORGE_LOADER_TESTING_PLUGIN_FILES_H_
#define OPFORGE_LOADER_TESTING_PLUGIN_FILES_H_

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <cstdlib>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>

#include "loader/loader.h"
#include "loader/testing/edits.h"

namespace opforge::host {

// The bytes of one of this folder's libraries.
inline std::string Built(const std::string& name) { return BytesOf("loader/testing/" + name); }

inline std::string Version(int version, const std::string& name = "probe.so") {
  return Edited(Built(name), VersionText(0), VersionText(version));
}

class PluginFiles : public testing::Test {
 protected:
  PluginFiles() { EXPECT_NE(mkdtemp(folder_.data()), nullptr); }

  // Writes over a file that exists, as cp does. Returns its path.
  std::string Write(const std::string& name, std::string_view bytes) const {
    std::string path = folder_ + "/" + name;
    mkdir(path.substr(0, path.rfind('/')).c_str(), 0700);
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

  // Load, LoadBytes and Reload set `library_`.
  Status Load(const std::string& path, const LoadOptions& options = {}) {
    return loader_.Load(path, options, &library_);
  }
  Status LoadBytes(std::string_view bytes) { return Load(Write("plugin.so", bytes)); }
  Status Reload(std::string_view path = {}) { return loader_.Reload(*library_, path, &library_); }

  // What the code that is registered for a probe's op says; empty if there is no such op.
  std::string RunProbe(std::string_view name = "Probe") const {
    std::shared_ptr<const Op> op;
    return registry_.snapshot()->Find(name, &op).ok() ? RunProbe(*op) : "";
  }
  static std::string RunProbe(const Op& op) {
    return std::string(Status::Adopt(op.kernels.at(0)->decl.compute(nullptr, nullptr)).message());
  }

  std::string folder_ = testing::TempDir() + "/pluginsXXXXXX";
  Registry registry_;
  Loader loader_{&registry_};
  std::shared_ptr<const Library> library_;
};

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_TESTING_PLUGIN_FILES_H_
