#include "runtime/graph/place.h"

#include "framework/host/kernel.h"
#include "opforge/base/errors.h"

namespace opforge::runtime {

Status Place(const host::BoundOp& node, std::string_view request, const Devices& devices,
             const Device** device) {
  DeviceName wanted;
  OPFORGE_RETURN_IF_ERROR(DeviceName::Parse(request, &wanted));
  std::vector<std::string_view> tried;
  for (const auto& candidate : devices) {
    if (!wanted.Matches(candidate->name())) continue;
    *device = candidate.get();
    if (host::FindKernel(node, candidate->name().type) != nullptr) return OkStatus();
    tried.emplace_back(candidate->full_name());
  }
  if (!tried.empty()) return host::NoKernel(node, StrJoin(tried, " or "));
  return node.Blame(errors::InvalidArgument(
      "no device matches '", request, "'. The devices are: ",
      StrJoin(devices, ", ", [](const auto& d) { return d->full_name(); })));
}

}  // namespace opforge::runtime
