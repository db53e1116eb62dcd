// The rules that give an element type to values that have none, such as Python's numbers and
// JSON's. A tensor that has a type keeps it: nothing is ever cast.

#ifndef OPFORGE_FRAMEWORK_BINDING_TYPE_RULES_H_
#define OPFORGE_FRAMEWORK_BINDING_TYPE_RULES_H_

#include <cstdint>
#include <vector>

#include "framework/host/bound_op.h"
#include "opforge/base/span.h"
#include "opforge/base/status.h"
#include "opforge/base/value_range.h"

namespace opforge::binding {

// One input tensor as a caller has it.
struct Operand {
  DataType dtype = DT_INVALID;  // DT_INVALID for values with no type of their own.
  detail::ValueRange values;
};

struct TypeChoice {
  // The type that the input must have. It is DT_INVALID if the input has a type of its own that its
  // attr does not allow.
  DataType dtype = DT_INVALID;
  int32_t decided_by = -1;  // The input tensor that supplied the type, or -1.
};

// Returns `preferred` if it holds the values, and otherwise the most usual of the `allowed` types
// that does. An empty list allows every type. If no type holds the values, returns a type of the
// values' own kind, so that the conversion reports which value is too large.
DataType ChooseType(const detail::ValueRange& values, DataType preferred = DT_INVALID,
                    Span<DataType> allowed = {});

// Chooses a type for each operand. An input takes its type from the first of these sources that has
// a type: the spec, a type attr in `signature`, a tensor that shares the type attr, and ChooseType
// over all the values that share the attr, preferring the attr's default. `signature.input_types`
// is not read.
Status ChooseInputTypes(const host::OpDef& op, const host::Signature& signature,
                        Span<Operand> operands, std::vector<TypeChoice>* choices);

}  // namespace opforge::binding

#endif  // OPFORGE_FRAMEWORK_BINDING_TYPE_RULES_H_
