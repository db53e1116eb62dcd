// Tensors to and from JSON.
//
// A tensor is an element or nested lists of elements. Its typed form, which also keeps the shape of
// an empty tensor, is {"dtype": "float", "shape": [0, 3], "values": []}. A complex element is
// {"real": 1, "imag": 2}, and a float that is not finite is "NaN", "Infinity" or "-Infinity".

#ifndef OPFORGE_CHECKER_VALUES_JSON_TENSOR_H_
#define OPFORGE_CHECKER_VALUES_JSON_TENSOR_H_

#include <vector>

#include "checker/values/json.h"
#include "opforge/base/tensor.h"

namespace opforge::cli {

// Fails for a ragged list, and for an element that the type cannot hold. Floats are rounded to the
// nearest value, but never to infinity; integers are exact.
Status TensorFromJson(const Json& json, DataType dtype, Tensor* tensor);

// The types that `values` could have in common, the most natural first: as in int32, int64, ...
// for integers, and float, double, ... once there is a fraction. One of them may still be too
// small.
Status LikelyTypes(const std::vector<const Json*>& values, std::vector<DataType>* types);

// From a name such as "float", "float32" or "DT_FLOAT".
Status DataTypeFromJson(const Json& json, DataType* dtype);

Json TensorToJson(const Tensor& tensor, bool typed);

// A list of sizes, with null for an unknown size; null for an unknown rank.
Json ShapeToJson(const TensorShape& shape);
Status ShapeFromJson(const Json& json, PartialTensorShape* shape);

}  // namespace opforge::cli

#endif  // OPFORGE_CHECKER_VALUES_JSON_TENSOR_H_
