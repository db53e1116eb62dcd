#include "checker/diff.h"

#include <map>

#include "checker/diff_op.h"
#include "checker/subject.h"

namespace opforge::check {
namespace {

using detail::View;
using Types = std::map<std::string_view, DataType>;  // By attr.

// What one library has under one op's name.
struct Entry {
  const OF_OpInfo* op = nullptr;
  std::vector<const OF_KernelInfo*> kernels;
  bool has_gradient = false;
};

struct Versions {
  Entry was, is;
};

void Collect(const OF_LibraryInfo& library, Entry Versions::*version,
             std::map<std::string_view, Versions>* ops) {
  for (const auto* op : All(library.ops, library.num_ops))
    ((*ops)[View(op->name)].*version).op = op;
  for (const auto* kernel : All(library.kernels, library.num_kernels))
    ((*ops)[View(kernel->op)].*version).kernels.push_back(kernel);
  for (const auto* gradient : All(library.gradients, library.num_gradients))
    ((*ops)[View(gradient->op)].*version).has_gradient = gradient->is_differentiable;
}

Span<OF_Attr> ConstraintsOf(const OF_KernelInfo& kernel) {
  return {kernel.constraints, static_cast<size_t>(kernel.num_constraints)};
}

// The types that a type attr of `to` can have, in the nodes that a kernel of `from` served.
std::vector<DataType> TypesServed(const Entry& from, const OF_KernelInfo& kernel, const Entry& to,
                                  OF_String name) {
  if (const OF_AttrInfo* attr = from.op ? FindAttr(*from.op, name) : nullptr)
    return TypesOf(*attr, &kernel);
  const OF_AttrInfo* added = to.op && from.op ? FindAttr(*to.op, name) : nullptr;
  if (added == nullptr) {
    OF_AttrInfo any = {};
    any.name = name;
    return TypesOf(any, &kernel);
  }
  for (int i = 0; i < std::min(from.op->num_inputs, to.op->num_inputs); ++i) {
    const OF_ArgInfo& was = *from.op->inputs[i];
    if (to.op->inputs[i]->type_attr < 0 || to.op->attrs[to.op->inputs[i]->type_attr] != added)
      continue;
    if (was.type_attr >= 0) return TypesOf(*from.op->attrs[was.type_attr], &kernel);
    return {static_cast<DataType>(was.dtype)};
  }
  const Span<DataType> usual =
      added->default_value ? TypesIn(*added->default_value) : Span<DataType>();
  return {usual.begin(), usual.end()};
}

// Every combination, for the attrs that any kernel of either version constrains.
std::vector<Types> Combinations(const Entry& from, const OF_KernelInfo& kernel, const Entry& to) {
  std::vector<Types> all = {{}};
  for (const Entry* entry : {&from, &to}) {
    for (const OF_KernelInfo* other : entry->kernels) {
      for (const OF_Attr& constraint : ConstraintsOf(*other)) {
        const std::vector<DataType> types = TypesServed(from, kernel, to, constraint.name);
        if (types.empty() || all[0].count(View(constraint.name)) != 0) continue;
        for (const Types& partial : std::exchange(all, {})) {
          for (const DataType dtype : types)
            all.emplace_back(partial)[View(constraint.name)] = dtype;
        }
      }
    }
  }
  return all;
}

bool Serves(const OF_KernelInfo& kernel, const OF_KernelInfo& other, const Types& types) {
  const Span<OF_Attr> constraints = ConstraintsOf(kernel);
  const bool has_device =
      View(kernel.device) == View(other.device) || View(kernel.device) == "DEFAULT";
  return has_device && View(kernel.label) == View(other.label) &&
         std::all_of(constraints.begin(), constraints.end(), [&](const OF_Attr& constraint) {
           const auto chosen = types.find(View(constraint.name));
           return chosen == types.end() || Contains(TypesIn(constraint.value), chosen->second);
         });
}

// What the kernels of `from` serve and those of `to` do not, as in "CPU kernel for T = float".
std::vector<std::string> KernelsOnlyIn(const Entry& from, const Entry& to) {
  std::vector<std::string> only;
  for (const OF_KernelInfo* kernel : from.kernels) {
    for (const Types& types : Combinations(from, *kernel, to)) {
      const auto serves = [&](const OF_KernelInfo* other) {
        return Serves(*other, *kernel, types);
      };
      if (std::any_of(to.kernels.begin(), to.kernels.end(), serves)) continue;
      const auto choice = [](const auto& pair) { return StrCat(pair.first, " = ", pair.second); };
      const std::string text =
          StrCat(View(kernel->device), " kernel",
                 kernel->label.size == 0 ? "" : StrCat(" '", View(kernel->label), "'"),
                 types.empty() ? "" : " for ", StrJoin(types, ", ", choice));
      if (!Contains(only, text)) only.push_back(text);
    }
  }
  return only;
}

}  // namespace

std::vector<Change> Diff(const OF_LibraryInfo& old_library, const OF_LibraryInfo& new_library) {
  std::map<std::string_view, Versions> ops;
  Collect(old_library, &Versions::was, &ops);
  Collect(new_library, &Versions::is, &ops);
  std::vector<Change> changes;
  for (const auto& [name, versions] : ops) {
    const auto& [was, is] = versions;
    const auto add = [&, op = std::string(name)](bool is_breaking, const std::string& message) {
      changes.push_back({op, is_breaking, message});
    };
    if ((was.op == nullptr) != (is.op == nullptr)) {
      add(is.op == nullptr, is.op == nullptr ? "the op is gone" : "the op is new");
      continue;
    }
    if (was.op != nullptr) DiffOp(*was.op, *is.op, &changes);
    for (const std::string& kernel : KernelsOnlyIn(was, is))
      add(true, StrCat("the ", kernel, " is gone"));
    for (const std::string& kernel : KernelsOnlyIn(is, was))
      add(false, StrCat("the ", kernel, " is new"));
    // A saved graph holds the nodes of its gradients, and needs no function to make them.
    if (was.has_gradient != is.has_gradient)
      add(false, is.has_gradient ? "the gradient is new" : "the gradient is gone");
  }
  return changes;
}

}  // namespace opforge::check
