#include "framework/binding/type_rules.h"

#include <algorithm>
#include <vector>

#include "client/c/handles.h"

using namespace opforge;
using namespace opforge::c_api;

namespace {

using detail::ValueRange;

static_assert(int{ValueRange::kBool} == OF_VALUES_BOOL && int{ValueRange::kText} == OF_VALUES_TEXT);

binding::Operand ReadOperand(const OF_Operand& given) {
  const int32_t kind = std::clamp<int32_t>(given.kind, OF_VALUES_NONE, OF_VALUES_TEXT);
  return {static_cast<DataType>(given.dtype),
          {static_cast<ValueRange::Kind>(kind), given.least, given.most}};
}

}  // namespace

OF_Status* OF_ChooseInputTypes(const OF_Op* op, const OF_Signature* signature,
                               const OF_Operand* operands, OF_TypeChoice* choices) {
  return Guard([&] {
    host::Signature read;
    const int64_t count = ReadArgumentsAndAttrs(Whole(signature), &read);
    Array(choices, count, "choices");
    std::vector<binding::Operand> given;
    for (const OF_Operand& operand : Array(operands, count, "operands"))
      given.push_back(ReadOperand(operand));
    std::vector<binding::TypeChoice> chosen;
    OPFORGE_RETURN_IF_ERROR(
        binding::ChooseInputTypes(Required(op, "op").op->def(), read, given, &chosen));
    for (const binding::TypeChoice& choice : chosen) *choices++ = {choice.dtype, choice.decided_by};
    return OkStatus();
  });
}

int32_t OF_ChooseType(OF_Operand operand) {
  if (operand.dtype != OF_INVALID) return operand.dtype;
  return binding::ChooseType(ReadOperand(operand).values);
}
