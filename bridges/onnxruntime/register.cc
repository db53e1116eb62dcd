// RegisterCustomOps, which ONNX Runtime calls when this library is registered with session options.
//
// The function has no parameter for OpForge's settings, so it reads the options' config entries,
// each numbered from 0: "opforge.plugin.N" is the path of a plugin to load and offer,
// "opforge.prefix.N" the prefix of its ops if they have one, and
// "opforge.op.N" the name of an op that the process has registered already. It may be called again
// for the same options, and then reads the entries added since.

#include <algorithm>
#include <charconv>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bridges/onnxruntime/custom_op.h"

namespace opforge::bridges::ort {
namespace {

constexpr char kDomainKey[] = "opforge.domain";

std::optional<std::string> FindEntry(const OrtSessionOptions* options, const std::string& key) {
  size_t size = 0;
  if (!Succeeded(api->GetSessionConfigEntry(options, key.c_str(), nullptr, &size))) return {};
  std::string value(size, '\0');
  Check(api->GetSessionConfigEntry(options, key.c_str(), value.data(), &size));
  value.pop_back();
  return value;
}

// The overloads of one version of an op, which all domains share.
struct Declaration {
  std::vector<Overload> overloads;
  std::deque<CustomOp> custom_ops;
};

// The ops that one session options object offers. ONNX Runtime allows such an object only one
// domain with each name.
struct Domain {
  OrtCustomOpDomain* handle = nullptr;
  std::map<std::string, const Declaration*> ops;
  int num_plugin_entries = 0;
  int num_op_entries = 0;
};

// ONNX Runtime does not say when options and sessions are destroyed, so everything here lives as
// long as the process.
class Registrar {
 public:
  void Register(OrtSessionOptions* options) {
    Domain& domain = DomainOf(options);
    while (const auto path = NextEntry(options, "plugin", &domain.num_plugin_entries)) {
      OF_Library* library = nullptr;
      const std::string prefix =
          FindEntry(options, StrCat("opforge.prefix.", domain.num_plugin_entries - 1)).value_or("");
      const OF_LoadOptions how = {sizeof(how), /*lazy_binding=*/0, ToAbi(prefix)};
      ThrowIfFailed(OF_LoadLibrary(ToAbi(*path), &how, &library));
      const Owned<OF_Library> owner(library, OF_DeleteLibrary);
      const OF_LibraryInfo& info = *OF_DescribeLibrary(library);
      for (int32_t i = 0; i < info.num_ops; ++i) Offer(Op(View(info.ops[i]->name)), &domain);
    }
    while (const auto name = NextEntry(options, "op", &domain.num_op_entries))
      Offer(Op(*name), &domain);
  }

 private:
  static std::optional<std::string> NextEntry(const OrtSessionOptions* options, const char* kind,
                                              int* count) {
    std::optional<std::string> value = FindEntry(options, StrCat("opforge.", kind, ".", *count));
    if (value.has_value()) ++*count;
    return value;
  }

  Domain& DomainOf(OrtSessionOptions* options) {
    if (const auto key = FindEntry(options, kDomainKey)) {
      const auto found = domains_.find(*key);
      if (found == domains_.end())
        Refuse("the config entry ", kDomainKey, " is reserved for OpForge. Do not set it");
      return found->second;
    }
    if (!FindEntry(options, "opforge.plugin.0") && !FindEntry(options, "opforge.op.0")) {
      Refuse("no plugin is named: first add the session config entry \"opforge.plugin.0\", ",
             "with a plugin's path");
    }
    const std::string key = StrCat(domains_.size());
    Domain& domain = domains_[key];
    Check(api->CreateCustomOpDomain("opforge", &domain.handle));
    Check(api->AddCustomOpDomain(options, domain.handle));
    Check(api->AddSessionConfigEntry(options, kDomainKey, key.c_str()));
    return domain;
  }

  const Declaration* Declare(const Op& op) {
    const std::string name(op.name());
    const std::vector<Overload> overloads = OverloadsOf(op);
    std::deque<Declaration>& versions = declarations_[name];
    for (const Declaration& version : versions) {
      if (version.overloads == overloads) return &version;
    }
    Declaration& made = versions.emplace_back();
    made.overloads = overloads;
    for (const Overload& overload : overloads) made.custom_ops.emplace_back(name, overload);
    return &made;
  }

  void Offer(const Op& op, Domain* domain) {
    const Declaration* declaration = Declare(op);
    const auto [entry, is_new] = domain->ops.try_emplace(std::string(op.name()), declaration);
    if (entry->second != declaration) {
      Refuse(op.name(), " had other inputs or outputs when it was first registered with these ",
             "session options, and an op cannot be removed from them. Make new options");
    }
    if (!is_new) return;
    for (const CustomOp& custom_op : declaration->custom_ops)
      Check(api->CustomOpDomain_Add(domain->handle, &custom_op));
  }

  std::map<std::string, Domain> domains_;
  std::map<std::string, std::deque<Declaration>> declarations_;
};

// Release 1.N has API version N. Asking GetApi for a version that it lacks would print an error.
uint32_t CommonVersion(const OrtApiBase& base) {
  uint32_t minor = ORT_API_VERSION;
  const std::string_view release = base.GetVersionString();
  if (release.substr(0, 2) == "1.") std::from_chars(release.begin() + 2, release.end(), minor);
  return std::min<uint32_t>(minor, ORT_API_VERSION);
}

}  // namespace
}  // namespace opforge::bridges::ort

extern "C" OF_EXPORT OrtStatus* RegisterCustomOps(OrtSessionOptions* options,
                                                  const OrtApiBase* base) {
  using namespace opforge::bridges::ort;
  const uint32_t version = CommonVersion(*base);
  const OrtApi* callers = base->GetApi(version);
  if (version < kApiVersion)
    return callers->CreateStatus(ORT_FAIL, "OpForge needs ONNX Runtime 1.17 or later");

  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (api == nullptr) {
    api = callers;
    api_version = version;
  }
  if (api != callers) {
    return callers->CreateStatus(
        ORT_FAIL, "OpForge already serves another copy of ONNX Runtime in this process");
  }
  return Callback([&] {
    static auto* const registrar = new Registrar;
    registrar->Register(options);
  });
}
