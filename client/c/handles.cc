#include "client/c/handles.h"

namespace opforge::c_api {

Process& Process::Get() {
  static Process* const process = [] {
    auto made = std::make_unique<Process>();
    // The standard ops are a plugin like any other, which is linked into this library.
    detail::ThrowIfFailed(
        made->loader.LoadManifest(OF_PluginManifest(), "standard ops", &made->standard).Release());
    return made.release();
  }();
  return *process;
}

int64_t ReadArgumentSizes(const int32_t* sizes, int32_t num_arguments, std::vector<int32_t>* out) {
  if (num_arguments < 0 || num_arguments > host::BoundOp::kMaxTensors) {
    throw Error(errors::InvalidArgument("an op cannot have ", num_arguments, " arguments"));
  }
  int64_t total = 0;
  for (int32_t i = 0; i < num_arguments; ++i) {
    total += out->emplace_back(sizes == nullptr ? 1 : sizes[i]);
    if (out->back() < 0)
      throw Error(errors::InvalidArgument("the size of argument ", i, " is negative"));
  }
  return total;
}

}  // namespace opforge::c_api
