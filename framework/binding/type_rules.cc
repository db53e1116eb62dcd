#include "framework/binding/type_rules.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "opforge/base/errors.h"
#include "opforge/base/foreign_types.h"

namespace opforge::binding {
namespace {

using detail::ValueRange;

// The types that values get when an op allows any. Integers try the wider types before the others.
constexpr DataType kUsual[] = {DT_FLOAT,  DT_INT32,     DT_INT64,      DT_UINT64, DT_BOOL,
                               DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128, DT_STRING};

// Returns a sort key in which the more usual types come first.
auto Unusualness(DataType dtype) {
  const auto is_this = [&](const detail::ForeignType& row) { return row.dtype == dtype; };
  return std::pair(
      std::find(std::begin(kUsual), std::end(kUsual), dtype),
      std::find_if(std::begin(detail::kForeignTypes), std::end(detail::kForeignTypes), is_this));
}

bool Contains(Span<DataType> types, DataType dtype) {
  return std::find(types.begin(), types.end(), dtype) != types.end();
}

// The inputs that must have the same type: all inputs that share a type attr, or the tensors at one
// position of the lists that share a list(type) attr.
struct Group {
  TypeChoice choice;
  ValueRange values;
};
using GroupId = std::pair<int, size_t>;  // The attr, and the position.

DataType TypeAt(const AttrValue& value, size_t position) {
  return position < value.types().size() ? value.types()[position] : DT_INVALID;
}

DataType GivenType(const AttrList& attrs, const host::AttrDef& attr, size_t position) {
  const auto is_this = [&](const auto& given) { return given.first == attr.name; };
  const auto given = std::find_if(attrs.begin(), attrs.end(), is_this);
  return given == attrs.end() ? DT_INVALID : TypeAt(given->second, position);
}

}  // namespace

DataType ChooseType(const ValueRange& values, DataType preferred, Span<DataType> allowed) {
  if (preferred != DT_INVALID && values.FitsIn(preferred)) return preferred;
  // Lower is better. A type of the values' own kind wins even if it is too small, so that a large
  // integer is an error and does not turn into a float.
  const auto rank = [&](DataType dtype) {
    const ValueRange::Kind kind = ValueRange::KindOf(dtype);
    const bool is_own_kind = values.kind == ValueRange::kNothing || kind == values.kind;
    const bool fits = values.FitsIn(dtype);
    return std::tuple(!is_own_kind, !fits, fits && !is_own_kind ? kind : ValueRange::kNothing,
                      Unusualness(dtype));
  };
  if (allowed.empty()) allowed = {kUsual, std::size(kUsual)};
  const DataType best = *std::min_element(
      allowed.begin(), allowed.end(), [&](DataType a, DataType b) { return rank(a) < rank(b); });
  const bool is_too_large = values.kind == ValueRange::kInt && !values.FitsIn(best);
  return is_too_large && Contains(allowed, DT_INT64) ? DT_INT64 : best;
}

Status ChooseInputTypes(const host::OpDef& op, const host::Signature& signature,
                        Span<Operand> operands, std::vector<TypeChoice>* choices) {
  const size_t count = signature.argument_sizes.size();
  if (count > op.inputs.size() + (op.is_random ? 1 : 0))
    return errors::InvalidArgument(op.name, " takes ", op.inputs.size(), " inputs, but was given ",
                                   count);
  choices->clear();
  std::map<GroupId, Group> groups;
  std::vector<GroupId> group_of;
  for (size_t a = 0; a < std::min(count, op.inputs.size()); ++a) {
    const host::ArgDef& input = op.inputs[a];
    const int attr = std::max(input.type_attr, input.type_list_attr);
    for (int32_t item = 0; item < signature.argument_sizes[a]; ++item) {
      const auto index = static_cast<int32_t>(choices->size());
      const size_t position = input.type_list_attr >= 0 ? item : 0;
      choices->push_back({input.type, -1});
      group_of.emplace_back(attr, position);
      if (attr < 0) continue;
      const auto [entry, is_new] = groups.try_emplace(group_of.back());
      Group& group = entry->second;
      if (is_new) group.choice.dtype = GivenType(signature.attrs, op.attrs[attr], position);
      if (group.choice.dtype == DT_INVALID && operands[index].dtype != DT_INVALID)
        group.choice = {operands[index].dtype, index};
      group.values.Merge(operands[index].values);
    }
  }

  for (size_t i = 0; i < choices->size(); ++i) {
    const auto [attr, position] = group_of[i];
    if (attr < 0) continue;
    Group& group = groups[group_of[i]];
    const Span<DataType> allowed = op.attrs[attr].allowed.types();
    if (group.choice.dtype == DT_INVALID) {
      const DataType preferred = TypeAt(op.attrs[attr].default_value, position);
      group.choice.dtype = ChooseType(group.values, preferred, allowed);
    }
    const DataType own = operands[i].dtype;
    const bool is_refused = own != DT_INVALID && !allowed.empty() && !Contains(allowed, own);
    (*choices)[i] = is_refused ? TypeChoice() : group.choice;
  }
  choices->resize(operands.size(), {DT_INT32, -1});  // The seed.
  return OkStatus();
}

}  // namespace opforge::binding
