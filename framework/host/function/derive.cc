#include "framework/host/function/derive.h"

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "framework/host/function/derivative_ops.h"
#include "framework/host/function/derivative_rules.h"
#include "framework/host/function/function_kernel.h"
#include "framework/host/function/signature.h"
#include "framework/host/spec/suggest.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

// What the callbacks of the derived definitions point to. The library owns it.
struct Derived {
  std::vector<FunctionDef> functions;
  std::map<std::string, OpFamily> families;
  std::deque<FamilyMember> members;
  std::deque<KernelRecipe> recipes;
};

bool IsAbout(const std::vector<GradientDef>& rules, const std::string& op) {
  return std::any_of(rules.begin(), rules.end(), [&](const auto& rule) { return rule.op == op; });
}

// Only single numbers can be passed as attrs to a kernel on another device.
bool CanRun(const FunctionDef& function, const OpDef& op) {
  const std::vector<const AttrDef*> attrs = PassedAttrs(op);
  const auto is_large = [](const AttrDef* a) { return a->is_list || a->kind == OF_ATTR_STRING; };
  return function.kernel.device == "CPU" || std::none_of(attrs.begin(), attrs.end(), is_large);
}

class Deriver {
 public:
  Deriver(Derived* derived, Library* library)
      : derived_(*derived), library_(*library), own_gradients_(library->gradients) {}

  Status Add(const FunctionDef& function) {
    const OpDef* op = FindOp(function.kernel.op);
    if (op == nullptr) return Undefined(function);
    OPFORGE_RETURN_IF_ERROR(CheckSignature(function, *op));
    const auto [entry, is_new] = derived_.families.try_emplace(op->name, *op);
    const OpFamily& family = entry->second;

    AddKernel(function, {&family, {}});
    if (IsAbout(own_gradients_, family.op().name)) return OkStatus();
    const bool has_derivatives = !family.variables().empty() && !family.results().empty();
    if (is_new) AddRules(function, {&family, {}}, has_derivatives);
    if (!has_derivatives) return OkStatus();
    for (const Derivative derivative : kDerivatives) {
      if (is_new) OPFORGE_RETURN_IF_ERROR(AddOp(function, {&family, derivative}));
      AddKernel(function, {&family, derivative});
    }
    return OkStatus();
  }

 private:
  const OpDef* FindOp(const std::string& name) const {
    const auto found = std::find_if(library_.ops.begin(), library_.ops.end(),
                                    [&](const OpDef& op) { return op.name == name; });
    return found == library_.ops.end() ? nullptr : &*found;
  }

  Status Undefined(const FunctionDef& function) const {
    std::vector<std::string_view> names;
    for (const OpDef& op : library_.ops) names.push_back(op.name);
    return errors::NotFound(function.kernel.source, ": there is a function for the op '",
                            function.kernel.op, "', which this plugin does not define. Link the ",
                            "file with its REGISTER_OP into it.",
                            Suggest(function.kernel.op, names));
  }

  Status AddOp(const FunctionDef& function, FamilyMember member) {
    const std::string name = member.family->NameOf(member.derivative);
    if (const OpDef* taken = FindOp(name)) {
      return errors::AlreadyExists(function.kernel.source, ": the function ", function.name,
                                   " needs the name ", name, " for a derivative, but ",
                                   taken->source, " defines an op of that name. Rename that op, ",
                                   "or make it the gradient with REGISTER_OP_GRADIENT.");
    }
    OPFORGE_RETURN_IF_ERROR(member.family->Define(member.derivative, &library_.ops.emplace_back()));
    AddRules(function, member, true);
    return OkStatus();
  }

  void AddRules(const FunctionDef& function, FamilyMember member, bool has_derivatives) {
    GradientDef rule = {member.family->NameOf(member.derivative), function.kernel.source, {}};
    rule.decl.user = &derived_.members.emplace_back(member);
    if (member.has_gradient()) {
      if (has_derivatives) rule.decl.differentiate = &EmitFunctionGradient;
      library_.gradients.push_back(rule);
    }
    if (member.has_forward_rule() && !IsAbout(library_.tangents, rule.op)) {
      if (has_derivatives) rule.decl.differentiate = &EmitFunctionTangent;
      library_.tangents.push_back(rule);
    }
  }

  void AddKernel(const FunctionDef& function, FamilyMember member) {
    const OpDef& op = member.family->op();
    const auto has_body = [&](DataType dtype) {
      return function.FindBody(member.derivative, dtype);
    };
    if (!(has_body(DT_FLOAT) || has_body(DT_DOUBLE)) || !CanRun(function, op)) return;
    KernelDef& kernel = library_.kernels.emplace_back(function.kernel);
    kernel.op = member.family->NameOf(member.derivative);
    kernel.decl =
        FunctionKernelDecl(&derived_.recipes.emplace_back(KernelRecipe{&function, member}));
    if (!kernel.constraints.empty()) return;
    for (const AttrDef& attr : op.attrs) {
      const Span<DataType> types = attr.allowed.types();
      if (!types.empty()) kernel.constraints.push_back({attr.name, {types.begin(), types.end()}});
    }
  }

  Derived& derived_;
  Library& library_;
  const std::vector<GradientDef> own_gradients_;
};

}  // namespace

Status DeriveFromFunctions(std::vector<FunctionDef> functions, Library* library) {
  if (functions.empty()) return OkStatus();
  const auto derived = std::make_shared<Derived>();
  derived->functions = std::move(functions);
  library->derived = derived;
  const size_t num_written = library->kernels.size();
  Deriver deriver(derived.get(), library);
  for (const FunctionDef& function : derived->functions) {
    OPFORGE_RETURN_IF_ERROR(deriver.Add(function));
  }
  for (OpDef& op : library->ops) {
    const auto is_for_it = [&](const KernelDef& kernel) { return kernel.op == op.name; };
    const auto first = library->kernels.begin() + static_cast<ptrdiff_t>(num_written);
    op.is_from_function = std::none_of(library->kernels.begin(), first, is_for_it) &&
                          std::any_of(first, library->kernels.end(), is_for_it);
    op.is_batchable |= op.is_from_function;
  }
  std::stable_sort(library->ops.begin(), library->ops.end(),
                   [](const OpDef& a, const OpDef& b) { return a.name < b.name; });
  return OkStatus();
}

}  // namespace opforge::host
