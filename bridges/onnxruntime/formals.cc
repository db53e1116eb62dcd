#include "bridges/onnxruntime/formals.h"

#include <algorithm>
#include <utility>

#include "bridges/onnxruntime/api.h"

namespace opforge::bridges::ort {
namespace {

// Each session registers every overload, so their number is limited. Past the limit, outputs get
// their types from shape inference or from the model, as they do when no input decides their type.
constexpr size_t kMaxOverloads = 200;

// For each attr, the type that it has in one overload, or DT_INVALID.
using Choice = std::vector<DataType>;

DataType TypeOf(const OF_ArgInfo& argument, const Choice& choice) {
  return argument.type_attr >= 0 ? choice[argument.type_attr]
                                 : static_cast<DataType>(argument.dtype);
}

// The leading inputs whose first tensor has a fixed place: those before the first list, and that
// list itself if it cannot be empty.
Span<const OF_ArgInfo*> PlacedInputs(const Op& op) {
  size_t count = 0;
  for (const OF_ArgInfo* input : op.inputs()) {
    if (ListAttr(*input) >= 0) {
      const int64_t* minimum = op.attrs()[ListAttr(*input)]->minimum;
      if (minimum != nullptr && *minimum > 0) ++count;
      break;
    }
    ++count;
  }
  return {op.inputs().data(), count};
}

std::vector<Choice> ChoicesOf(const Op& op) {
  std::vector<Choice> choices = {Choice(op.attrs().size(), DT_INVALID)};
  for (const OF_ArgInfo* input : PlacedInputs(op)) {
    const int32_t attr = input->type_attr;
    const auto has_attr = [&](const OF_ArgInfo* output) { return output->type_attr == attr; };
    if (attr < 0 || input->is_optional != 0 || choices[0][attr] != DT_INVALID) continue;
    if (std::none_of(op.outputs().begin(), op.outputs().end(), has_attr)) continue;
    const std::vector<DataType> types = UsableTypes(*op.attrs()[attr], kFramework);
    if (choices.size() * types.size() > kMaxOverloads) continue;
    for (Choice choice : std::exchange(choices, {})) {
      for (DataType type : types) {
        choice[attr] = type;
        choices.push_back(choice);
      }
    }
  }
  return choices;
}

Formals InputsOf(const Op& op, const Choice& choice) {
  Formals formals;
  for (const OF_ArgInfo* input : PlacedInputs(op)) {
    if (input->is_optional != 0) formals.optional.insert(formals.types.size());
    formals.types.push_back(TypeOf(*input, choice));
  }
  formals.ends_variadic =
      std::any_of(op.inputs().begin(), op.inputs().end(),
                  [](const OF_ArgInfo* input) { return ListAttr(*input) >= 0; });
  if (formals.ends_variadic) formals.types.push_back(DT_INVALID);
  return formals;
}

// An output of unknown type starts the variadic parameter, because ONNX Runtime would guess the
// type of a single output.
Formals OutputsOf(const Op& op, const Choice& choice) {
  Formals formals;
  const OF_ArgInfo* last = nullptr;  // The argument that the last parameter starts with.
  for (const OF_ArgInfo* output : op.outputs()) {
    if (!formals.ends_variadic) {
      last = output;
      formals.types.push_back(TypeOf(*output, choice));
      formals.ends_variadic =
          ListAttr(*output) >= 0 || output->is_optional != 0 || formals.types.back() == DT_INVALID;
    } else if (output->dtype != last->dtype || output->type_attr != last->type_attr) {
      formals.types.back() = DT_INVALID;
    }
  }
  return formals;
}

InPlace InPlaceOf(const Op& op) {
  InPlace places;
  const Span<const OF_ArgInfo*> inputs = PlacedInputs(op);
  for (int o = 0; o < static_cast<int>(op.outputs().size()); ++o) {
    const OF_ArgInfo& output = *op.outputs()[o];
    if (ListAttr(output) >= 0 || output.is_optional != 0) break;
    for (int i = 0; output.is_mutable != 0 && i < static_cast<int>(inputs.size()); ++i) {
      if (View(inputs[i]->name) == View(output.name)) places[i] = o;
    }
  }
  return places;
}

}  // namespace

std::vector<Overload> OverloadsOf(const Op& op) {
  const Formals anything = {{DT_INVALID}, {}, true};
  if (!WhySkipped(op, kFramework).empty()) return {{anything, anything}};
  std::vector<Overload> overloads;
  for (const Choice& choice : ChoicesOf(op))
    overloads.push_back({InputsOf(op, choice), OutputsOf(op, choice), InPlaceOf(op)});
  return overloads;
}

}  // namespace opforge::bridges::ort
