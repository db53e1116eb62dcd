#include "framework/binding/parameters.h"

namespace opforge::binding {

std::vector<Parameter> ParametersOf(const host::OpDef& op) {
  std::vector<Parameter> parameters;
  for (int i = 0; i < static_cast<int>(op.inputs.size()); ++i)
    parameters.push_back({false, i, !op.inputs[i].is_optional});
  for (const auto is_wanted : {IsRequired, IsOptional}) {
    for (int i = 0; i < static_cast<int>(op.attrs.size()); ++i) {
      if (is_wanted(op.attrs[i])) parameters.push_back({true, i, IsRequired(op.attrs[i])});
    }
  }
  for (auto last = parameters.rbegin(); last != parameters.rend() && !last->is_required; ++last)
    last->has_default = true;
  return parameters;
}

}  // namespace opforge::binding
