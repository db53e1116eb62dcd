#include "framework/host/registry/registry.h"

#include <algorithm>
#include <utility>

#include "framework/host/registry/kernel_def.h"
#include "framework/host/registry/process_lock.h"
#include "framework/host/registry/standard.h"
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

// Returns advice for an op that both libraries define. Every client shows it, so it covers them
// all.
std::string WayOut(const Library& first, const Library& second) {
  if (&first == &second) return "Keep one REGISTER_OP, and keep it out of headers.";
  std::string advice =
      StrCat(IsLinkedIn(first) ? "Rename" : "Unload or reload the first library, or rename",
             " the second op");
  if (IsLinkedIn(second)) return advice + ".";
  return StrCat(advice, ", or load its library under a prefix: --prefix mine for the command, ",
                "prefix=\"mine\" in Python, and the load's prefix option in C, C++, Go and Java.");
}

// The next state of the ops that one update touches. A standard op that can give up its name is
// listed by its alias, which keeps it apart from a plugin's op of the same name.
class Draft {
 public:
  Draft(const OpMap& defined, const OpMap& waiting, const OpMap& yielding)
      : defined_(defined), waiting_(waiting), yielding_(yielding) {}

  std::map<std::string, Op>& ops() { return ops_; }

  void Remove(const Library& library) {
    for (const OpDef& def : library.ops) Touch(KeyOf(library, def)).definition = {};
    const auto is_its = [&](const auto& part) { return part.library.get() == &library; };
    const auto withdraw = [&](const std::string& name) {
      for (const std::string& key :
           {name, yielding_.count(AliasOf(name)) != 0 ? AliasOf(name) : name}) {
        Op& op = Touch(key);
        op.kernels.erase(std::remove_if(op.kernels.begin(), op.kernels.end(), is_its),
                         op.kernels.end());
        if (is_its(op.gradient)) op.gradient = {};
        if (is_its(op.tangent)) op.tangent = {};
      }
    };
    for (const GradientDef& gradient : library.gradients) withdraw(gradient.op);
    for (const GradientDef& tangent : library.tangents) withdraw(tangent.op);
    for (const KernelDef& kernel : library.kernels) withdraw(kernel.op);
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
  static std::string KeyOf(const Library& library, const OpDef& def) {
    return GivesWay(library, def.name) ? AliasOf(def.name) : def.name;
  }

  Op& Touch(const std::string& key) {
    const auto [entry, is_new] = ops_.try_emplace(key);
    if (!is_new) return entry->second;
    const auto defined = defined_.find(key);
    if (defined != defined_.end() && !GivesWay(*defined->second)) entry->second = *defined->second;
    for (const OpMap* ops : {&waiting_, &yielding_}) {
      if (const auto found = ops->find(key); found != ops->end()) entry->second = *found->second;
    }
    return entry->second;
  }

  // Returns the op that a kernel or a rule with this name is for.
  Op& Target(const std::string& name) {
    Op& op = Touch(name);
    if (op.definition.def != nullptr) return op;
    const std::string alias = AliasOf(name);
    return yielding_.count(alias) != 0 || ops_.count(alias) != 0 ? Touch(alias) : op;
  }

  Status AddOp(Registered<OpDef> def) {
    Op& op = Touch(KeyOf(*def.library, *def.def));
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
    Op& op = Target(kernel->op);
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
    Op& op = Target(rule->op);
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
  const OpMap& yielding_;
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

// Lists a standard op under its own name, or under its alias if a plugin has taken the name.
void Publish(const std::string& alias, Op op, OpMap* ops) {
  const auto holder = ops->find(op.def().name);
  if (holder == ops->end() || GivesWay(*holder->second)) {
    const std::string name = op.def().name;
    ops->erase(alias);
    (*ops)[name] = std::make_shared<const Op>(std::move(op));
    return;
  }
  auto renamed = std::make_shared<OpDef>(op.def());
  renamed->name = alias;
  op.definition.def = renamed.get();
  op.renamed = std::move(renamed);
  (*ops)[alias] = std::make_shared<const Op>(std::move(op));
}

}  // namespace

Status Snapshot::Find(std::string_view name, std::shared_ptr<const Op>* op) const {
  const auto found = ops.find(name);
  *op = found != ops.end() ? found->second : FindStandard(name);
  if (*op != nullptr) return OkStatus();
  const std::string hint = SuggestOp(name, ops);
  return errors::NotFound("No op named '", name, "' is registered.",
                          hint.empty() ? " Load the library that defines it first." : hint);
}

std::shared_ptr<const Op> Snapshot::FindStandard(std::string_view name) const {
  const auto is_standard = [&](OpMap::const_iterator entry) {
    return entry != ops.end() && IsStandard(*entry->second->definition.library);
  };
  auto found = ops.find(WithoutAlias(name));
  if (!is_standard(found)) found = ops.find(AliasOf(name));
  return is_standard(found) ? found->second : nullptr;
}

std::shared_ptr<const Op> Snapshot::VersionOf(const Op& op) const {
  if (IsStandard(*op.definition.library)) return FindStandard(op.def().name);
  const auto found = ops.find(op.def().name);
  if (found == ops.end() || IsStandard(*found->second->definition.library)) return nullptr;
  return found->second;
}

std::shared_ptr<const Snapshot> Registry::snapshot() const {
  const ProcessLock lock(ProcessLock::kRegistries);
  return snapshot_;
}

Status Registry::Update(const Library* removed, std::shared_ptr<const Library> added) {
  const ProcessLock lock(ProcessLock::kRegistries);
  std::vector<LibraryPtr> libraries = snapshot_->libraries;
  Draft draft(snapshot_->ops, waiting_, yielding_);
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
  OpMap waiting = waiting_, yielding = yielding_;
  for (auto& [name, op] : draft.ops()) {
    next->ops.erase(name);
    waiting.erase(name);
    op.generation = generation_ + 1;
    if (op.definition.def != nullptr && GivesWay(op)) {
      yielding[name] = std::make_shared<const Op>(std::move(op));
    } else if (op.definition.def != nullptr) {
      next->ops.emplace(name, std::make_shared<const Op>(std::move(op)));
    } else if (!op.kernels.empty() || op.gradient.def != nullptr || op.tangent.def != nullptr) {
      waiting.emplace(name, std::make_shared<const Op>(std::move(op)));
    }
  }
  for (const auto& [name, touched] : draft.ops()) {
    const auto found = yielding.find(AliasOf(name));
    if (found == yielding.end()) continue;
    Op op = *found->second;
    op.generation = generation_ + 1;
    Publish(found->first, std::move(op), &next->ops);
  }
  snapshot_ = std::move(next);
  yielding_ = std::move(yielding);
  waiting_ = std::move(waiting);
  __atomic_store_n(&generation_, generation_ + 1, __ATOMIC_RELEASE);
  return OkStatus();
}

}  // namespace opforge::host
