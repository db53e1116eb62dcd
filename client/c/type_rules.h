// The C API: element types for values that have none, such as a language's own numbers. With these
// functions, `2` and `[0.5, 1]` get the same types in every client.

#ifndef OPFORGE_C_TYPE_RULES_H_
#define OPFORGE_C_TYPE_RULES_H_

#include "opforge/c/kernel.h"
#include "opforge/c/library.h"

#ifdef __cplusplus
extern "C" {
#endif

// Kinds of values. A type that holds one of the numeric kinds also holds the kinds before it.
enum {
  OF_VALUES_NONE = 0,
  OF_VALUES_BOOL = 1,
  OF_VALUES_INT = 2,
  OF_VALUES_FLOAT = 3,
  OF_VALUES_COMPLEX = 4,
  OF_VALUES_TEXT = 5
};

// One input tensor as a caller has it.
typedef struct OF_Operand {
  int32_t dtype;  // The tensor's type, or OF_INVALID if the fields below describe untyped values.
  int32_t kind;   // The last of OF_VALUES_* that any of the values needs.
  long double least;  // The least integer or finite float among the values, at most 0.
  long double most;   // The greatest such value, at least 0.
} OF_Operand;

// The type that one input tensor must have. A tensor that has another type is never cast.
typedef struct OF_TypeChoice {
  int32_t dtype;       // OF_INVALID if the tensor has a type of its own that the op does not allow.
  int32_t decided_by;  // The index of the input tensor that the type came from, or -1.
} OF_TypeChoice;

// Chooses a type for each operand. An input takes its type from the first of these sources that
// applies: the op's spec; a type attr in `signature`; a tensor that shares the type attr; the
// attr's default, if it can hold all the values that share the attr; and the most usual allowed
// type that can hold them. If no type can, the choice is a type of the values' own kind.
// `signature->input_types` is not read.
OF_EXPORT OF_Status* OF_ChooseInputTypes(const OF_Op* op, const OF_Signature* signature,
                                         const OF_Operand* operands, OF_TypeChoice* choices);

// Returns the type for an operand that stands alone, such as a constant: its own type, or else the
// most usual type that holds its values.
OF_EXPORT int32_t OF_ChooseType(OF_Operand operand);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_TYPE_RULES_H_
