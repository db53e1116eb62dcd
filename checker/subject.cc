#include "checker/subject.h"

#include "opforge/base/foreign_types.h"

namespace opforge::check {
namespace {

using detail::View;

// The types that a case can have, the more usual ones first.
std::vector<DataType> TypesByUsualness() {
  std::vector<DataType> types;
  for (const detail::ForeignType& row : detail::kForeignTypes) {
    if (row.dtype != DT_RESOURCE) types.push_back(row.dtype);
  }
  return types;
}

constexpr size_t kMostCombinations = 256;

bool Allows(const OF_AttrValue* list, DataType dtype) {
  return list == nullptr || Contains(TypesIn(*list), dtype);
}

bool HasResource(Span<const OF_ArgInfo*> arguments) {
  return std::any_of(arguments.begin(), arguments.end(),
                     [](const OF_ArgInfo* argument) { return argument->dtype == DT_RESOURCE; });
}

bool IsMoreUsual(const Variant& a, const Variant& b) {
  static const std::vector<DataType> types = TypesByUsualness();
  const auto oddness = [](const Variant& variant) {
    ptrdiff_t sum = 0;
    for (const auto& [attr, dtype] : variant.types)
      sum += std::find(types.begin(), types.end(), dtype) - types.begin();
    return sum;
  };
  return oddness(a) < oddness(b);
}

template <typename Item>
void AddIfNew(std::vector<Item>* items, Item item) {
  if (!Contains(*items, item)) items->push_back(std::move(item));
}

// With `is_checked`, the library's kernels are to be run.
void TakeFrom(const OF_LibraryInfo& library, std::string_view name, bool is_checked,
              Subject* subject) {
  for (const OF_KernelInfo* kernel : All(library.kernels, library.num_kernels)) {
    if (View(kernel->op) != name) continue;
    const std::string device(View(kernel->device) == "DEFAULT" ? kCpu : View(kernel->device));
    for (const Variant& variant : VariantsOf(subject->info(), *kernel)) {
      AddIfNew(&subject->devices[device], variant);
      if (is_checked) AddIfNew(&subject->variants, variant);
    }
  }
  for (const OF_GradientInfo* gradient : All(library.gradients, library.num_gradients))
    subject->has_gradient |= View(gradient->op) == name && gradient->is_differentiable;
}

bool Defines(const OF_LibraryInfo& library, std::string_view name) {
  const auto ops = All(library.ops, library.num_ops);
  return std::any_of(ops.begin(), ops.end(),
                     [&](const auto* op) { return View(op->name) == name; });
}

}  // namespace

std::vector<DataType> TypesOf(const OF_AttrInfo& attr, const OF_KernelInfo* kernel) {
  const OF_AttrValue* constraint = nullptr;
  for (int i = 0; kernel != nullptr && i < kernel->num_constraints; ++i) {
    if (View(kernel->constraints[i].name) == View(attr.name))
      constraint = &kernel->constraints[i].value;
  }
  std::vector<DataType> types;
  for (const DataType dtype : TypesByUsualness()) {
    // A kernel that takes any type need not have thought of the newer ones.
    if (detail::LevelOf(dtype) > 1 && attr.allowed == nullptr && constraint == nullptr) continue;
    if (Allows(attr.allowed, dtype) && Allows(constraint, dtype)) types.push_back(dtype);
  }
  return types;
}

std::vector<Variant> VariantsOf(const OF_OpInfo& op, const OF_KernelInfo& kernel) {
  std::vector<Variant> variants = {{{}, std::string(View(kernel.label))}};
  for (int attr = 0; attr < op.num_attrs; ++attr) {
    if (op.attrs[attr]->kind != OF_ATTR_TYPE) continue;
    const std::vector<DataType> types = TypesOf(*op.attrs[attr], &kernel);
    const std::vector<Variant> before = std::exchange(variants, {});
    const size_t combinations = before.size() * types.size();
    const bool all = combinations <= kMostCombinations;
    for (size_t i = 0; i < (all ? combinations : std::max(before.size(), types.size())); ++i) {
      variants.push_back(before[(all ? i / types.size() : i) % before.size()]);
      variants.back().types[attr] = types[i % types.size()];
    }
  }
  return variants;
}

DataType Variant::TypeOf(const OF_ArgInfo& argument) const {
  const auto chosen = types.find(TypeAttr(argument));
  return chosen != types.end() ? chosen->second : static_cast<DataType>(argument.dtype);
}

bool Subject::takes_resource() const { return HasResource(inputs()); }
bool Subject::gives_resource() const { return HasResource(outputs()); }

bool Subject::has_ref() const {
  const auto is_ref = [](const OF_ArgInfo* argument) { return argument->is_ref != 0; };
  return std::any_of(inputs().begin(), inputs().end(), is_ref) ||
         std::any_of(outputs().begin(), outputs().end(), is_ref);
}

bool Subject::takes_floats() const {
  for (const Variant& variant : variants) {
    for (const OF_ArgInfo* input : inputs()) {
      if (DataTypeIsDifferentiable(variant.TypeOf(*input))) return true;
    }
  }
  return false;
}

std::vector<std::string> Subject::DevicesFor(const Variant& variant) const {
  std::vector<std::string> found;
  for (const auto& [device, served] : devices) {
    if (Contains(served, variant))
      found.insert(device == kCpu ? found.begin() : found.end(), device);
  }
  return found;
}

Status FindSubjects(const OF_LibraryInfo& library, const std::vector<const OF_LibraryInfo*>& loaded,
                    Subjects* subjects) {
  // Whether the library answers for the op as a whole, and not only for kernels of its own.
  std::map<std::string_view, bool> names;
  for (const auto* kernel : All(library.kernels, library.num_kernels)) names[View(kernel->op)];
  for (const auto* op : All(library.ops, library.num_ops)) names[View(op->name)] = true;
  for (const auto* gradient : All(library.gradients, library.num_gradients))
    names[View(gradient->op)] = true;

  for (const auto& [name, whole] : names) {
    // A standard op and a plugin's may share a name. The plugin is the later library, and has it.
    const OF_LibraryInfo* holder = nullptr;
    for (const OF_LibraryInfo* other : loaded) holder = Defines(*other, name) ? other : holder;
    const OF_LibraryInfo* owner = Defines(library, name) ? &library : holder;
    const std::string registered = StrCat(owner == holder ? "" : "OpForge>", name);
    OF_Op* op = nullptr;
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_FindOp(detail::ToAbi(registered), &op)));
    Subject& subject = (*subjects)[std::string(name)];
    subject.op.reset(op);
    TakeFrom(library, name, true, &subject);
    for (const OF_LibraryInfo* other : loaded) {
      if (other == owner || !Defines(*other, name)) TakeFrom(*other, name, whole, &subject);
    }
    std::stable_sort(subject.variants.begin(), subject.variants.end(), IsMoreUsual);
  }
  return OkStatus();
}

Status FindSubject(const Subjects& subjects, std::string_view name, const Subject** subject) {
  const auto found = subjects.find(name);
  if (found == subjects.end()) {
    return errors::InvalidArgument(
        "the library has no op '", name,
        "'. Its ops are: ", StrJoin(subjects, ", ", [](const auto& entry) { return entry.first; }),
        ".");
  }
  *subject = &found->second;
  return OkStatus();
}

}  // namespace opforge::check
