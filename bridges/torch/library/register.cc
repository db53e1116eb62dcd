// OF_LoadIntoPyTorch, which gives a plugin's ops to a program that has libtorch and no Python.

#include <array>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include "bridges/torch/library/boxed_kernel.h"
#include "bridges/torch/shim/schema.h"
#include "opforge/c/toolchain.h"

namespace opforge::bridges::torch {
namespace {

// PyTorch does not tell a boxed kernel which operator it is for. So there is a fixed pool of
// kernels, each bound to one op. PyTorch never unregisters a kernel, so the ops are never deleted.
constexpr size_t kMostOps = 1024;
const BoxedOp* ops[kMostOps];

// PyTorch and its callers expect a failure as a standard exception.
[[gnu::noinline]] void RunOp(size_t index, Boxed* stack) {
  const Status status = Status::Adopt(Guard([&] { return ops[index]->Run(stack), OkStatus(); }));
  if (!status.ok()) throw std::runtime_error(MessageOf(status));
}

template <size_t... kIndices>
constexpr std::array<BoxedKernel, kMostOps> Kernels(std::index_sequence<kIndices...> /*all*/) {
  return {[](Boxed* stack, uint64_t, uint64_t) { RunOp(kIndices, stack); }...};
}

struct NamedOp {
  std::string function;
  ParameterNames names;
};

std::vector<NamedOp> NameOps(const OF_Library* library) {
  const OF_LibraryInfo& info = *OF_DescribeLibrary(library);
  std::vector<NamedOp> named(info.num_ops);
  auto receive = [&](int32_t index, const OF_WrapperNames& given) {
    const OF_OpInfo& op = *info.ops[index];
    auto& [function, names] = named[index];
    function = View(given.function);
    for (const OF_Parameter& parameter : Span(op.parameters, op.num_parameters)) {
      const OF_String name = (parameter.is_attr != 0 ? given.attrs : given.inputs)[parameter.index];
      (parameter.is_attr != 0 ? names.attrs : names.inputs).emplace_back(View(name));
    }
    for (const OF_String name : Span(given.outputs, op.num_outputs))
      names.outputs.emplace_back(View(name));
  };
  const auto call = [](void* user, int32_t index, const OF_WrapperNames* names) {
    (*static_cast<decltype(receive)*>(user))(index, *names);
  };
  ThrowIfFailed(OF_NameWrappers(library, OF_LITERAL("python"), call, &receive));
  return named;
}

class Registrar {
 public:
  Registrar() {
    Connect();
    Check(shim.library_init_fragment("opforge", __FILE__, __LINE__, &definitions_));
    Check(shim.library_init_impl("opforge", "CompositeExplicitAutograd", __FILE__, __LINE__,
                                 &kernels_));
  }

  void Load(std::string_view path, std::string_view prefix) {
    OF_LoadOptions options = {};
    options.struct_size = sizeof(options);
    options.prefix = ToAbi(prefix);
    OF_Library* library = nullptr;
    ThrowIfFailed(OF_LoadLibrary(ToAbi(path), &options, &library));
    const detail::Owned<OF_Library, OF_DeleteLibrary> owner(library);
    const OF_OpInfo* const* info = OF_DescribeLibrary(library)->ops;
    for (const auto& [function, names] : NameOps(library)) {
      const Op op(View((*info++)->name));
      const Framework pytorch = {"PyTorch", [](DataType type) { return !detail::IsText(type); },
                                 true};
      if (WhySkipped(op, pytorch).empty() && registered_.count(op.name()) == 0)
        Register(op, OperatorName(prefix, function), names);
    }
  }

 private:
  // Traced code draws a random op's seed itself, and calls the operator that takes it.
  void Register(const Op& op, std::string name, const ParameterNames& names) {
    static constexpr auto kKernels = Kernels(std::make_index_sequence<kMostOps>());
    const size_t index = registered_.size();
    if (index == kMostOps) Refuse("PyTorch can be given at most ", kMostOps, " ops in this way");
    const bool has_seed = op.info().is_random != 0;
    if (has_seed) name.insert(0, "_seeded_");
    if (shim.library_def(definitions_, (name + Schema(op.info(), names, has_seed)).c_str()) != 0)
      Refuse("PyTorch has the operator opforge::", name,
             " already. In Python, use opforge.torch.load");
    ops[index] = new BoxedOp(op);
    registered_.emplace(op.name());
    Check(shim.library_impl(kernels_, name.c_str(), kKernels[index], kShimVersion));
  }

  TorchLibrary* definitions_ = nullptr;
  TorchLibrary* kernels_ = nullptr;
  std::set<std::string, std::less<>> registered_;
};

}  // namespace
}  // namespace opforge::bridges::torch

// Returns null on success, or else an error message that is valid until this thread's next call.
// `prefix` may be null.
extern "C" [[gnu::visibility("default")]] const char* OF_LoadIntoPyTorch(const char* plugin,
                                                                         const char* prefix) {
  using namespace opforge;
  static std::mutex mutex;
  thread_local std::string message;
  const std::lock_guard lock(mutex);
  const Status status = Status::Adopt(bridges::Guard([&] {
    if (plugin == nullptr) return errors::InvalidArgument("the plugin's path is null");
    static auto* const registrar = new bridges::torch::Registrar;
    registrar->Load(plugin, prefix == nullptr ? "" : prefix);
    return OkStatus();
  }));
  return status.ok() ? nullptr : (message = bridges::MessageOf(status)).c_str();
}
