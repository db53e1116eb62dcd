#include "client/c/handles.h"

#include <algorithm>
#include <cstring>

#include "framework/host/registry/standard.h"
#include "framework/host/tensors.h"

namespace opforge::c_api {

Process& Process::Get() {
  static Process* const process = [] {
    auto made = std::make_unique<Process>();
    // The standard ops are a plugin like any other, which is linked into this library.
    detail::ThrowIfFailed(
        made->loader.LoadManifest(OF_PluginManifest(), host::kStandardPath, &made->standard)
            .Release());
    return made.release();
  }();
  return *process;
}

void ReadOtherSize(const void* given, size_t given_size, void* whole, size_t size) {
  // This limit is far above any struct's size, and low enough to catch an uninitialised size.
  constexpr size_t kMaxSize = 4096;
  if (given_size == 0 || given_size > kMaxSize) {
    throw Error(errors::InvalidArgument("a struct's `struct_size` must be set to its size, ", size,
                                        ", but is ", given_size));
  }
  for (size_t offset = size; offset < given_size; ++offset) {
    if (static_cast<const char*>(given)[offset] == 0) continue;
    throw Error(errors::Unimplemented("a struct sets a field at byte ", offset, ", which OpForge ",
                                      OF_Version(), " lacks. Upgrade OpForge, or leave it zero"));
  }
  std::memcpy(whole, given, std::min(given_size, size));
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

int64_t ReadArgumentsAndAttrs(const OF_Signature& given, host::Signature* read) {
  detail::ThrowIfFailed(host::ImportAttrs(given.attrs, given.num_attrs, &read->attrs).Release());
  return ReadArgumentSizes(given.argument_sizes, given.num_arguments, &read->argument_sizes);
}

Status Bind(const OF_Op* op, const OF_Signature* signature,
            std::shared_ptr<const host::BoundOp>* node) {
  const OF_Signature given = Whole(signature);
  host::Signature read;
  const int64_t count = ReadArgumentsAndAttrs(given, &read);
  for (int32_t dtype : Array(given.input_types, count, "input_types"))
    read.input_types.push_back(static_cast<DataType>(dtype));
  return host::BoundOp::Bind(Required(op, "op").op, "", std::move(read), node);
}

}  // namespace opforge::c_api
