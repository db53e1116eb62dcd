#include "framework/host/registry/registry.h"

#include <algorithm>
#include <utility>

#include "framework/host/registry/kernel_def.h"
#include "framework/host/registry/process_lock.h"
#include "framework/host/spec/suggest.h"

namespace opforge::host {
namespace {

using LibraryPtr = std::shared_ptr<const Library>;

// As in "/tmp/zero_out.so (zero_out.cc:12)".
template <typename Def>
std::string Origin(const Registered<Def>& registered) {
  return StrCat(registered.library->path, " (", registered->source, ")");
}

std::string SuggestOp(std::string_view name, const OpMap& ops) {
  std::vector<std::string_view> names;
  names.reserve(ops.size());
  for (const auto& [known, op] : ops) names.push_back(known);
  return Suggest(name, names);
}

// Such a library cannot be unloaded, and takes no prefix.
bool IsLinkedIn(const Library& library) { return library.path.rfind('<', 0) == 0; }

// What to do about an op that both libraries define. Every client shows it, so it speaks for all.
std::string WayOut(const Library& first, const Library& second) {
  if (&first == &second) return "Keep one REGISTER_OP, and keep it out of headers.";
  std::string advice =
      StrCat(IsLinkedIn(first) ? "Rename" : "Unload or reload the first library, or rename",
             " the second op");
  if (IsLinkedIn(second)) return advice + ".";
  return StrCat(advice, ", or load its library under a prefix: --prefix mine for the command, ",
                "prefix=\"mine\" in Python, and the load's prefix option in C, C++, Go and Java.");
}

// The next state of the ops that one update touches.
class Draft {
 public:
  Draft(const OpMap& defined, const OpMap& waiting) : defined_(defined), waiting_(waiting) {}

  std::map<std::string, Op>& ops() { return ops_; }

  void Remove(const Library& library) {
    for (const OpDef& def : library.ops) Touch(def.name).definition = {};
    for (const GradientDef& gradient : library.gradients) Touch(gradient.op).gradient = {};
    for (const GradientDef& tangent : library.tangents) Touch(tangent.op).tangent = {};
    for (const KernelDef& kernel : library.kernels) {
      auto& kernels = Touch(kernel.op).kernels;
      kernels.erase(std::find_if(kernels.begin(), kernels.end(),
                                 [&](const auto& other) { return other.def == &kernel; }));
    }
  }

  Status Add(const LibraryPtr& library) {
    for (const OpDef& def : library->ops) OPFORGE_RETURN_IF_ERROR(AddOp({&def, library}));
    for (const KernelDef& kernel : library->kernels) {
      OPFORGE_RETURN_IF_ERROR(AddKernel({&kernel, library}));
    }
    for (const GradientDef& gradient : library->gradients) {
      OPFORGE_RETURN_IF_ERROR(AddRule({&gradient, library}, &Op::gradient, "gradient"));
    }
    for (const GradientDef& tangent : library->tangents) {
      OPFORGE_RETURN_IF_ERROR(AddRule({&tangent, library}, &Op::tangent, "forward rule"));
    }
    return OkStatus();
  }

 private:
  Op& Touch(const std::string& name) {
    const auto [entry, is_new] = ops_.try_emplace(name);
    if (is_new) {
      for (const OpMap* ops : {&defined_, &waiting_}) {
        if (const auto found = ops->find(name); found != ops->end()) entry->second = *found->second;
      }
    }
    return entry->second;
  }

  Status AddOp(Registered<OpDef> def) {
    Op& op = Touch(def->name);
    if (op.definition.def != nullptr) {
      return errors::AlreadyExists("op ", def->name, " is defined twice: by ",
                                   Origin(op.definition), " and by ", Origin(def), ". ",
                                   WayOut(*op.definition.library, *def.library));
    }
    for (const Registered<KernelDef>& kernel : op.kernels) {
      const Status status = CheckKernel(*kernel.def, *def.def);
      if (status.ok()) continue;
      return errors::FailedPrecondition(kernel.library->path,
                                        " has a kernel that does not fit this ", def->name,
                                        ", so unload it first. ", status.message());
    }
    op.definition = std::move(def);
    return OkStatus();
  }

  Status AddKernel(Registered<KernelDef> kernel) {
    Op& op = Touch(kernel->op);
    if (op.definition.def == nullptr) return Undefined("kernel", kernel->op, kernel->source);
    OPFORGE_RETURN_IF_ERROR(CheckKernel(*kernel.def, op.def()));
    for (const Registered<KernelDef>& other : op.kernels) {
      if (!Overlap(*other.def, *kernel.def)) continue;
      return errors::AlreadyExists(
          "op ", kernel->op, " has two kernels for the same device and types: [", *other.def,
          "] from ", Origin(other), " and [", *kernel.def, "] from ", Origin(kernel),
          ". Remove one, or tell them apart by ", "TypeConstraint, Label or Priority.");
    }
    op.kernels.push_back(std::move(kernel));
    return OkStatus();
  }

  Status AddRule(Registered<GradientDef> rule, Registered<GradientDef> Op::*place,
                 std::string_view what) {
    Op& op = Touch(rule->op);
    if (op.definition.def == nullptr) return Undefined(what, rule->op, rule->source);
    if ((op.*place).def != nullptr) {
      return errors::AlreadyExists("op ", rule->op, " has two ", what, "s: from ",
                                   Origin(op.*place), " and from ", Origin(rule), ".");
    }
    op.*place = std::move(rule);
    return OkStatus();
  }

  Status Undefined(std::string_view what, const std::string& name,
                   const SourceLocation& source) const {
    OpMap known = defined_;
    for (const auto& [touched, op] : ops_) {
      if (op.definition.def != nullptr) known.try_emplace(touched);
    }
    return errors::NotFound(source, ": there is a ", what, " for the op '", name,
                            "', which nothing defines. Load the library that defines it first, or ",
                            "link the file with its REGISTER_OP into this one.",
                            SuggestOp(name, known));
  }

  const OpMap& defined_;
  const OpMap& waiting_;
  std::map<std::string, Op> ops_;
};

Status CheckDeviceTypes(const std::vector<LibraryPtr>& libraries) {
  std::map<std::string_view, Registered<DeviceDef>> types;
  for (const LibraryPtr& library : libraries) {
    for (const DeviceDef& def : library->devices) {
      const Registered<DeviceDef> device = {&def, library};
      const auto [first, is_new] = types.emplace(def.type, device);
      if (is_new) continue;
      return errors::AlreadyExists("the device type ", def.type, " is defined twice: by ",
                                   Origin(first->second), " and by ", Origin(device), ".");
    }
  }
  return OkStatus();
}

}  // namespace

Status Snapshot::Find(std::string_view name, std::shared_ptr<const Op>* op) const {
  const auto found = ops.find(name);
  if (found == ops.end()) {
    const std::string hint = SuggestOp(name, ops);
    return errors::NotFound("No op named '", name, "' is registered.",
                            hint.empty() ? " Load the library that defines it first." : hint);
  }
  *op = found->second;
  return OkStatus();
}

std::shared_ptr<const Snapshot> Registry::snapshot() const {
  const ProcessLock lock(ProcessLock::kRegistries);
  return snapshot_;
}

Status Registry::Update(const Library* removed, std::shared_ptr<const Library> added) {
  const ProcessLock lock(ProcessLock::kRegistries);
  std::vector<LibraryPtr> libraries = snapshot_->libraries;
  Draft draft(snapshot_->ops, waiting_);
  auto place = libraries.end();
  if (removed != nullptr) {
    place = std::find_if(libraries.begin(), libraries.end(),
                         [&](const LibraryPtr& library) { return library.get() == removed; });
    if (place == libraries.end())
      return errors::FailedPrecondition(removed->path, " is not loaded.");
    place = libraries.erase(place);
    draft.Remove(*removed);
  }
  if (added != nullptr) {
    OPFORGE_RETURN_IF_ERROR(draft.Add(added));
    libraries.insert(place, std::move(added));
    OPFORGE_RETURN_IF_ERROR(CheckDeviceTypes(libraries));
  }

  auto next = std::make_shared<Snapshot>(Snapshot{std::move(libraries), snapshot_->ops});
  OpMap waiting = waiting_;
  for (auto& [name, op] : draft.ops()) {
    next->ops.erase(name);
    waiting.erase(name);
    op.generation = generation_ + 1;
    if (op.definition.def != nullptr) {
      next->ops.emplace(name, std::make_shared<const Op>(std::move(op)));
    } else if (!op.kernels.empty() || op.gradient.def != nullptr || op.tangent.def != nullptr) {
      waiting.emplace(name, std::make_shared<const Op>(std::move(op)));
    }
  }
  snapshot_ = std::move(next);
  waiting_ = std::move(waiting);
  __atomic_store_n(&generation_, generation_ + 1, __ATOMIC_RELEASE);
  return OkStatus();
}

}  // namespace opforge::host
