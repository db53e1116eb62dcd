#include "framework/host/registry/standard.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include "framework/reserved_ops.h"

namespace opforge::host {
namespace {

constexpr std::string_view kOwnPrefix = "OpForge>";
constexpr std::string_view kSessionPrefix = "OpForge>Fused";

bool HasPrefix(std::string_view name, std::string_view prefix) {
  return name.substr(0, prefix.size()) == prefix;
}

template <typename Def>
void MoveSessionDefs(std::string Def::*name, std::vector<Def>* from, std::vector<Def>* to) {
  const auto moved = std::stable_partition(from->begin(), from->end(), [&](const Def& def) {
    return !HasPrefix(def.*name, kSessionPrefix);
  });
  std::move(moved, from->end(), std::back_inserter(*to));
  from->erase(moved, from->end());
}

}  // namespace

bool GivesWay(const Library& library, std::string_view op) {
  return IsStandard(library) && op != "OpForge>DrawSeed" && !IsReservedOp(op);
}

std::string AliasOf(std::string_view name) { return StrCat(kOwnPrefix, WithoutAlias(name)); }

std::string_view WithoutAlias(std::string_view name) {
  return name.substr(HasPrefix(name, kOwnPrefix) ? kOwnPrefix.size() : 0);
}

std::string SureName(const Library& library, const OpDef& op) {
  return GivesWay(library, op.name) ? AliasOf(op.name) : op.name;
}

void SetAsideSessionOps(Library* standard) {
  auto aside = std::make_shared<Library>();
  aside->path = "<session ops>";
  aside->abi_level = standard->abi_level;
  MoveSessionDefs(&OpDef::name, &standard->ops, &aside->ops);
  MoveSessionDefs(&KernelDef::op, &standard->kernels, &aside->kernels);
  standard->for_sessions = std::move(aside);
}

}  // namespace opforge::host
