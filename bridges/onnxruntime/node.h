// What ONNX Runtime asks of one node: to infer its outputs' shapes, to make its kernel, and to run
// it.

#ifndef OPFORGE_BRIDGES_ONNXRUNTIME_NODE_H_
#define OPFORGE_BRIDGES_ONNXRUNTIME_NODE_H_

#include "bridges/common/kernel.h"
#include "bridges/onnxruntime/api.h"

namespace opforge::bridges::ort {

// Sets the type and shape of each output whose rank the op's shape rule gives.
void InferOutputs(const Op& op, const OrtShapeInferContext* node);

struct NodeKernel {
  FrameKernel kernel;
  std::vector<int> places;  // The node's index for each input tensor. Empty if none is left out.
};
std::unique_ptr<NodeKernel> NewKernel(const Op& op, const OrtKernelInfo* node);

// Runs the kernel with the session's memory and threads.
void Compute(const NodeKernel& node, OrtKernelContext* context);

}  // namespace opforge::bridges::ort

#endif  // OPFORGE_BRIDGES_ONNXRUNTIME_NODE_H_
