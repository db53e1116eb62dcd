#include "loader/manifest.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "framework/host/function/derive.h"
#include "framework/host/registry/kernel_def.h"
#include "framework/host/spec/op_parser.h"
#include "framework/host/spec/scanner.h"

namespace opforge::host {
namespace {

using detail::View;

// These limits are far above what any real plugin needs, and low enough to catch a count that was
// never initialised.
constexpr int32_t kMaxClauses = 4096;
constexpr uint64_t kMaxTextBytes = 1 << 20;

// Copies a plugin's struct, which may be shorter or longer than the host's. Missing fields are
// zero.
template <typename T>
T Whole(const T* theirs) {
  T ours = {};
  const size_t size = std::min<size_t>(theirs->struct_size, sizeof(T));
  std::memcpy(&ours, theirs, size - size % alignof(T));
  return ours;
}

bool IsSound(OF_String text) {
  return text.size <= kMaxTextBytes && (text.data != nullptr || text.size == 0);
}

template <typename... Args>
Status Malformed(const Args&... fault) {
  return errors::InvalidArgument("its manifest is malformed: ", fault..., ".");
}

Status CheckStatement(const OF_Statement& statement, std::string_view what) {
  if (!IsSound(statement.op) || !IsSound(statement.file) || statement.op.size == 0) {
    return Malformed("an entry in the list of ", what, " has no readable op name or file name");
  }
  if (statement.num_clauses < 0 || statement.num_clauses > kMaxClauses ||
      (statement.num_clauses > 0 && statement.clauses == nullptr)) {
    return Malformed(SourceOf(statement), " claims ", statement.num_clauses,
                     " clauses, but must point to between 0 and ", kMaxClauses);
  }
  for (const OF_Clause& clause : Span<OF_Clause>(statement.clauses, statement.num_clauses)) {
    if (IsSound(clause.text)) continue;
    return Malformed(SourceOf(statement, clause),
                     " has a clause whose text is null or longer than ", kMaxTextBytes, " bytes");
  }
  return OkStatus();
}

Status ParseGradient(const OF_GradientDecl& decl, GradientDef* gradient) {
  const OF_Statement& statement = decl.statement;
  if (statement.num_clauses > 0) return UnknownClause(statement, statement.clauses[0], "gradient");
  *gradient = {std::string(View(statement.op)), SourceOf(statement), decl};
  return OkStatus();
}

Status ParseDevice(const OF_DeviceDecl& decl, DeviceDef* device) {
  const OF_Statement& statement = decl.statement;
  if (statement.num_clauses > 0) return UnknownClause(statement, statement.clauses[0], "device");
  *device = {std::string(View(statement.op)), SourceOf(statement), decl};
  const std::string& type = device->type;
  if (!IsName(type) || std::any_of(type.begin(), type.end(), absl::ascii_islower) ||
      type == "CPU" || type == "DEFAULT") {
    return errors::InvalidArgument(device->source, ": '", type, "' cannot be a device type. Use ",
                                   "a name in upper case, other than CPU and DEFAULT.");
  }
  if (decl.count && decl.open && decl.allocate && decl.deallocate && decl.create_stream &&
      decl.synchronize && decl.copy_to_device && decl.copy_to_host && decl.copy_between &&
      decl.record_event && decl.wait_for_event && decl.query_event && decl.destroy_event &&
      decl.begin_kernel && decl.end_kernel) {
    return OkStatus();
  }
  return Malformed(device->source, " leaves a function of the device type ", type, " null");
}

// Parses a list in the order of op name and source line, because the list's own order depends on
// the linker.
template <typename Decl, typename Def>
Status ReadList(const Decl* next, std::string_view what, Status (*parse)(const Decl&, Def*),
                std::vector<Def>* defs) {
  constexpr size_t kLeastSize = offsetof(Decl, statement) + sizeof(OF_Statement);
  std::set<const void*> seen;
  std::multimap<std::tuple<std::string_view, std::string_view, int32_t>, Decl> sorted;
  while (next != nullptr) {
    if (!seen.insert(next).second) return Malformed("the list of ", what, " runs in a circle");
    if (next->struct_size < kLeastSize) {
      return Malformed("an entry in the list of ", what, " has a struct_size of ",
                       next->struct_size, ", but needs at least ", kLeastSize);
    }
    const Decl decl = Whole(next);
    const OF_Statement& statement = decl.statement;
    OPFORGE_RETURN_IF_ERROR(CheckStatement(statement, what));
    sorted.emplace(std::tuple(View(statement.op), View(statement.file), statement.line), decl);
    next = decl.next;
  }
  defs->reserve(sorted.size());
  for (const auto& [key, decl] : sorted)
    OPFORGE_RETURN_IF_ERROR(parse(decl, &defs->emplace_back()));
  return OkStatus();
}

// Prefixes the library's ops. A kernel or a rule for another library's op keeps that op's name.
void ApplyPrefix(Library* library) {
  const std::string prefix = library->prefix + ">";
  std::set<std::string> own;
  for (OpDef& op : library->ops) {
    own.insert(op.name);
    op.name.insert(0, prefix);
  }
  for (KernelDef& kernel : library->kernels) {
    if (own.count(kernel.op) != 0) kernel.op.insert(0, prefix);
  }
  for (std::vector<GradientDef>* rules : {&library->gradients, &library->tangents}) {
    for (GradientDef& rule : *rules) {
      if (own.count(rule.op) != 0) rule.op.insert(0, prefix);
    }
  }
}

Status ReportedFailure(const OF_Status& failure) {
  const bool has_code = failure.code > OF_OK && failure.code <= OF_UNAUTHENTICATED;
  return Status(has_code ? static_cast<error::Code>(failure.code) : error::UNKNOWN,
                StrCat("it failed while registering its ops and kernels: ",
                       IsSound(failure.message) ? View(failure.message) : ""));
}

}  // namespace

Status ReadManifest(const OF_Manifest* manifest, Library* library) {
  if (manifest == nullptr) return errors::InvalidArgument("its manifest is null.");
  if (manifest->struct_size < offsetof(OF_Manifest, ops)) {
    return Malformed("its struct_size is ", manifest->struct_size, ", not sizeof(OF_Manifest)");
  }
  const OF_Manifest whole = Whole(manifest);
  if (whole.abi_level > OF_ABI_LEVEL) {
    return errors::FailedPrecondition("it needs ABI level ", whole.abi_level,
                                      ", but this OpForge offers level ", OF_ABI_LEVEL,
                                      ". Upgrade OpForge, or rebuild the plugin with this one.");
  }
  if (whole.failure != nullptr) return ReportedFailure(Whole(whole.failure));
  library->abi_level = std::max<uint32_t>(whole.abi_level, 1);
  OPFORGE_RETURN_IF_ERROR(ReadList(whole.ops, "ops", ParseOp, &library->ops));
  for (const OpDef& op : library->ops) {
    if (op.abi_level <= library->abi_level) continue;
    return errors::InvalidArgument(op.source, ": the op ", op.name, " needs ABI level ",
                                   op.abi_level, ", but the plugin's manifest states level ",
                                   library->abi_level, ".");
  }
  OPFORGE_RETURN_IF_ERROR(ReadList(whole.kernels, "kernels", ParseKernel, &library->kernels));
  OPFORGE_RETURN_IF_ERROR(
      ReadList(whole.gradients, "gradients", ParseGradient, &library->gradients));
  OPFORGE_RETURN_IF_ERROR(ReadList(whole.devices, "devices", ParseDevice, &library->devices));
  OPFORGE_RETURN_IF_ERROR(
      ReadList(whole.tangents, "forward rules", ParseGradient, &library->tangents));
  std::vector<FunctionDef> functions;
  OPFORGE_RETURN_IF_ERROR(ReadList(whole.functions, "functions", ParseFunction, &functions));
  OPFORGE_RETURN_IF_ERROR(DeriveFromFunctions(std::move(functions), library));
  if (!library->prefix.empty()) ApplyPrefix(library);
  return OkStatus();
}

bool RanOutOfMemory(const OF_Manifest* manifest) {
  const OF_Status* failure = manifest == nullptr ? nullptr : Whole(manifest).failure;
  return failure != nullptr && Whole(failure).code == OF_RESOURCE_EXHAUSTED;
}

}  // namespace opforge::host
