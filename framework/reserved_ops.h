// The names that no op of a plugin can have.

#ifndef OPFORGE_FRAMEWORK_RESERVED_OPS_H_
#define OPFORGE_FRAMEWORK_RESERVED_OPS_H_

#include <string>
#include <string_view>

namespace opforge {

// Returns whether `op` is a standard op of the first release. The list never grows, because a newer
// standard op gives up its name to a plugin's op.
inline bool IsReservedOp(std::string_view op) {
  constexpr std::string_view kReleased =
      " Add AddN AddV2 ApplyAdam ApplyGradientDescent ApplyMomentum ArgMax Assign AssignAdd "
      "AssignSub AvgPool AvgPoolGrad BiasAdd BiasAddGrad BroadcastGradientArgs BroadcastTo Cast "
      "ConcatOffset ConcatV2 Const Conv2D Conv2DBackpropFilter Conv2DBackpropInput Div Equal Exp "
      "ExpandDims Fill GatherV2 Greater GreaterEqual Identity InvertPermutation Less LessEqual Log "
      "LogSoftmax MatMul Max MaxPool MaxPoolGrad MaxPoolGradGrad Maximum Mean Minimum Mul Neg NoOp "
      "NotEqual OnesLike Pack Pad Placeholder RandomStandardNormal RandomUniform Range Rank "
      "RealDiv Relu ReluGrad Reshape SelectV2 Shape Sigmoid SigmoidGrad Size Slice Softmax "
      "SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits Sqrt Square Squeeze "
      "StopGradient StridedSlice StridedSliceGrad Sub Sum Tanh TanhGrad Transpose TruncatedNormal "
      "Unpack UnsortedSegmentSum VariableV2 ZerosLike ";
  return kReleased.find(" " + std::string(op) + " ") != std::string_view::npos;
}

}  // namespace opforge

#endif  // OPFORGE_FRAMEWORK_RESERVED_OPS_H_
