// From an ONNX node's attributes and inputs to one use of an op.

#ifndef OPFORGE_BRIDGES_ONNXRUNTIME_ATTRS_H_
#define OPFORGE_BRIDGES_ONNXRUNTIME_ATTRS_H_

#include <optional>
#include <vector>

#include "bridges/common/kernel.h"
#include "bridges/onnxruntime/api.h"

namespace opforge::bridges::ort {

// Both overloads of ReadUse take DT_INVALID for an input that is left out, and leave `output_types`
// empty.
KernelRequest ReadUse(const Op& op, std::vector<DataType> input_types, const OrtKernelInfo* node);
// Gives nothing if the node has an attribute that shape inference cannot read.
std::optional<KernelRequest> ReadUse(const Op& op, std::vector<DataType> input_types,
                                     const OrtShapeInferContext* node);

}  // namespace opforge::bridges::ort

#endif  // OPFORGE_BRIDGES_ONNXRUNTIME_ATTRS_H_
