#include "framework/host/registry/kernel_def.h"

#include <algorithm>
#include <string_view>

#include "framework/host/spec/op_parser.h"
#include "framework/host/spec/suggest.h"

namespace opforge::host {
namespace {

using detail::View;

template <typename T, typename Value>
bool Contains(const std::vector<T>& values, const Value& value) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

template <typename... Args>
Status Refuse(const KernelDef& kernel, const Args&... reason) {
  return errors::InvalidArgument(kernel.source, ": the kernel for ", kernel.op, " ", reason...);
}

Status AllowType(std::string_view attr, int64_t number, KernelDef* kernel) {
  if (number != static_cast<int32_t>(number) ||
      !detail::IsValidType(static_cast<int32_t>(number))) {
    return Refuse(*kernel, "allows ", attr, " to be ", number, ", which is not an element type.");
  }
  auto& constraints = kernel->constraints;
  auto found = std::find_if(constraints.begin(), constraints.end(),
                            [&](const KernelDef::Constraint& c) { return c.attr == attr; });
  if (found == constraints.end()) found = constraints.insert(found, {std::string(attr), {}});
  const auto type = static_cast<DataType>(number);
  if (!Contains(found->allowed, type)) found->allowed.push_back(type);
  return OkStatus();
}

// The end of a message about a `name` that is not among `names`.
std::string Alternatives(std::string_view name, const std::vector<std::string_view>& names) {
  if (names.empty()) return "It has none.";
  return StrCat("It has: ", StrJoin(names, ", "), ".", Suggest(name, names));
}

}  // namespace

std::string KernelDef::DebugString() const {
  std::string text = device;
  for (const Constraint& constraint : constraints) {
    StrAppend(&text, ", ", constraint.attr, " in {", StrJoin(constraint.allowed, ", "), "}");
  }
  if (!label.empty()) StrAppend(&text, ", label '", label, "'");
  if (priority != 0) StrAppend(&text, ", priority ", priority);
  return text;
}

Status ParseKernelStatement(const OF_Statement& statement, KernelDef* kernel) {
  *kernel = KernelDef();
  kernel->op = View(statement.op);
  kernel->source = SourceOf(statement);
  for (const OF_Clause& clause : Span<OF_Clause>(statement.clauses, statement.num_clauses)) {
    const std::string_view text = View(clause.text);
    switch (clause.kind) {
      case OF_CLAUSE_DEVICE:
        if (!kernel->device.empty() && kernel->device != text) {
          return Refuse(*kernel, "names two devices, ", kernel->device, " and ", text,
                        ". Register it once for each.");
        }
        kernel->device = text;
        break;
      case OF_CLAUSE_TYPE:
        OPFORGE_RETURN_IF_ERROR(AllowType(text, clause.number, kernel));
        break;
      case OF_CLAUSE_HOST_MEMORY:
        if (!Contains(kernel->host_memory, text)) kernel->host_memory.emplace_back(text);
        break;
      case OF_CLAUSE_LABEL:
        kernel->label = text;
        break;
      case OF_CLAUSE_PRIORITY:
        kernel->priority = clause.number;
        break;
      default:
        return UnknownClause(statement, clause, "kernel");
    }
  }
  if (kernel->device.empty()) return Refuse(*kernel, "names no device. Add .Device(DEVICE_CPU).");
  return OkStatus();
}

Status ParseKernel(const OF_KernelDecl& decl, KernelDef* kernel) {
  OPFORGE_RETURN_IF_ERROR(ParseKernelStatement(decl.statement, kernel));
  kernel->decl = decl;
  if (decl.compute == nullptr) return Refuse(*kernel, "has no compute function.");
  if (const uint32_t unknown = decl.flags & ~uint32_t{OF_KERNEL_ASYNC}; unknown != 0) {
    return Refuse(*kernel, "has the flags ", unknown, ", unknown at ABI level ", OF_ABI_LEVEL, ".");
  }
  return OkStatus();
}

Status CheckKernel(const KernelDef& kernel, const OpDef& op) {
  std::vector<std::string_view> type_attrs, args;
  for (const AttrDef& attr : op.attrs) {
    if (attr.kind == OF_ATTR_TYPE) type_attrs.push_back(attr.name);
  }
  for (const ArgDef& arg : op.inputs) args.push_back(arg.name);
  for (const ArgDef& arg : op.outputs) args.push_back(arg.name);

  for (const KernelDef::Constraint& constraint : kernel.constraints) {
    if (Contains(type_attrs, constraint.attr)) continue;
    return Refuse(kernel, "constrains '", constraint.attr, "', but the op (", op.source,
                  ") has no such type attr. ", Alternatives(constraint.attr, type_attrs));
  }
  for (const std::string& name : kernel.host_memory) {
    if (Contains(args, name)) continue;
    return Refuse(kernel, "keeps '", name, "' in HostMemory, but the op (", op.source,
                  ") has no such input or output. ", Alternatives(name, args));
  }
  return OkStatus();
}

bool Overlap(const KernelDef& a, const KernelDef& b) {
  if (a.device != b.device || a.label != b.label || a.priority != b.priority) return false;
  for (const KernelDef::Constraint& ours : a.constraints) {
    for (const KernelDef::Constraint& theirs : b.constraints) {
      const auto shared = [&](DataType type) { return Contains(theirs.allowed, type); };
      if (ours.attr == theirs.attr &&
          std::none_of(ours.allowed.begin(), ours.allowed.end(), shared)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace opforge::host
