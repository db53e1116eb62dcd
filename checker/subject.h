// Subject: an op that is to be checked, with all that the loaded libraries register for it.

#ifndef OPFORGE_CHECKER_SUBJECT_H_
#define OPFORGE_CHECKER_SUBJECT_H_

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "opforge/base/data_type.h"
#include "opforge/base/errors.h"
#include "opforge/c/library.h"

namespace opforge::check {

template <typename T>
using Handle = std::unique_ptr<T, void (*)(T*)>;

// One of the C API's arrays of descriptions.
template <typename Info>
Span<const Info*> All(const Info* const* infos, int32_t count) {
  return {infos, static_cast<size_t>(count)};
}

// The values of a type or list(type) attr.
inline Span<DataType> TypesIn(const OF_AttrValue& value) {
  return {static_cast<const DataType*>(value.values), static_cast<size_t>(value.count)};
}

template <typename Items, typename Item>
bool Contains(const Items& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

// The types that a type attr may have, the most usual first; in `kernel`, unless that is null.
std::vector<DataType> TypesOf(const OF_AttrInfo& attr, const OF_KernelInfo* kernel);

// The attr that decides an argument's type or types, or -1.
inline int TypeAttr(const OF_ArgInfo& argument) {
  return std::max(argument.type_attr, argument.type_list_attr);
}
// The attr that decides how many tensors an argument has, or -1.
inline int LengthAttr(const OF_ArgInfo& argument) {
  return std::max(argument.length_attr, argument.type_list_attr);
}

// One way to choose a kernel.
struct Variant {
  bool operator==(const Variant& other) const {
    return types == other.types && label == other.label;
  }
  DataType TypeOf(const OF_ArgInfo& argument) const;

  std::map<int, DataType> types;  // By the index of each type or list(type) attr.
  std::string label;
};

// Each combination of types that a kernel is registered for, the most usual first. Where there are
// very many, enough of them for each attr to have each of its types.
std::vector<Variant> VariantsOf(const OF_OpInfo& op, const OF_KernelInfo& kernel);

inline constexpr char kCpu[] = "CPU";

struct Subject {
  const OF_OpInfo& info() const { return *OF_DescribeOp(op.get()); }
  std::string name() const { return std::string(detail::View(info().name)); }
  Span<const OF_ArgInfo*> inputs() const { return All(info().inputs, info().num_inputs); }
  Span<const OF_ArgInfo*> outputs() const { return All(info().outputs, info().num_outputs); }
  Span<const OF_AttrInfo*> attrs() const { return All(info().attrs, info().num_attrs); }

  bool takes_resource() const;
  bool gives_resource() const;
  bool has_ref() const;
  bool needs_graph() const { return has_ref() || takes_resource() || gives_resource(); }
  // Whether any input has a type with a gradient, in any variant.
  bool takes_floats() const;
  // The one op that is used by feeding it. Its kernel is there to refuse a run that does not.
  bool is_placeholder() const { return detail::View(info().name) == "Placeholder"; }
  // The types of devices that have a kernel for the variant, the CPU first.
  std::vector<std::string> DevicesFor(const Variant& variant) const;

  Handle<OF_Op> op{nullptr, OF_DeleteOp};
  std::vector<Variant> variants;  // Those that the checked library has a part in.
  // What each type of device has kernels for, from any library.
  std::map<std::string, std::vector<Variant>> devices;
  bool has_gradient = false;
};

// The ops that a library defines, or gives a kernel or a gradient, by name. `loaded` has every
// library that may have a part in them.
using Subjects = std::map<std::string, Subject, std::less<>>;
Status FindSubjects(const OF_LibraryInfo& library, const std::vector<const OF_LibraryInfo*>& loaded,
                    Subjects* subjects);

// A failure lists the names that there are.
Status FindSubject(const Subjects& subjects, std::string_view name, const Subject** subject);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_SUBJECT_H_
