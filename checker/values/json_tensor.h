// Tensors to and from JSON.
//
// A tensor is an element or nested lists of elements. Its typed form, which also keeps the shape of
// an empty tensor, is {"dtype": "float", "shape": [0, 3], "values": []}. A complex element is
// {"real": 1, "imag": 2}, and a float that is not finite is "NaN", "Infinity" or "-Infinity".

#ifndef OPFORGE_CHECKER_VALUES_JSON_TENSOR_H_
#define OPFORGE_CHECKER_VALUES_JSON_TENSOR_H_

#include "checker/values/json.h"
#include "opforge/base/tensor.h"
#include "opforge/c/type_rules.h"

namespace opforge::cli {

// Fails for a ragged list, and for an element that the type cannot hold. Floats are rounded to the
// nearest value, but never to infinity; integers are exact.
Status TensorFromJson(const Json& json, DataType dtype, Tensor* tensor);

// Describes a tensor for OF_ChooseInputTypes: its own type if it has one, or else its values.
Status OperandFromJson(const Json& json, OF_Operand* operand);

// Fails for text that was written with no quotes, for use where nothing says that it is a string.
Status CheckIsQuoted(const Json& json);

// From a name such as "float", "float32" or "DT_FLOAT".
Status DataTypeFromJson(const Json& json, DataType* dtype);

Json TensorToJson(const Tensor& tensor, bool typed);

// A list of sizes, with null for an unknown size; null for an unknown rank.
Json ShapeToJson(const TensorShape& shape);
Status ShapeFromJson(const Json& json, PartialTensorShape* shape);

}  // namespace opforge::cli

#endif  // OPFORGE_CHECKER_VALUES_JSON_TENSOR_H_
