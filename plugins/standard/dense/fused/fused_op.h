// FusedOp: what the ops that a session puts in the place of several nodes have in common.
//
// Each gives activation(f(input) * scale + bias + addend), where f has constant weights. Only a
// session can name these ops, so their kernels trust the attrs, and check only the inputs.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_FUSED_FUSED_OP_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_FUSED_FUSED_OP_H_

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

#include "opforge/op.h"
#include "plugins/standard/dense/epilogue.h"
#include "plugins/standard/dense/fused/packed_matrices.h"

// Registers an op with its kernel. Any further inputs and attrs follow, as after REGISTER_OP.
#define OPFORGE_REGISTER_FUSED(op, Kernel)                                                    \
  REGISTER_KERNEL_BUILDER(Name("OpForge>" op).Device(DEVICE_CPU).WritesAllOutputs(), Kernel); \
  REGISTER_OP("OpForge>" op)                                                                  \
      .Input("input: float")                                                                  \
      .Input("addend: N * float")                                                             \
      .Output("output: float")                                                                \
      .Attr("N: int >= 0")                                                                    \
      .Attr("scale: tensor")                                                                  \
      .Attr("bias: tensor")                                                                   \
      .Attr("activation: string")                                                             \
      .Attr("alpha: float")

namespace opforge::standard::dense {

class FusedOp : public OpKernel {
 public:
  explicit FusedOp(OpKernelConstruction* context);

  void Compute(OpKernelContext* context) final { OP_REQUIRES_OK(context, Run(context)); }

 protected:
  // What of an input's shape decides how the weights are packed.
  using Layout = std::array<int64_t, 2>;
  using Writer = std::function<void(const Epilogue& epilogue, float* results)>;

  virtual Status Run(OpKernelContext* context) = 0;

  // Sets the output. `write` computes results of this shape, and is not called if there are none.
  Status Produce(OpKernelContext* context, const TensorShape& shape, const Writer& write) const;
  // Sets the output to the activation of `a + b`, which broadcast.
  Status ProduceSum(OpKernelContext* context, const Tensor& a, const Tensor& b) const;

  // Returns the weights in a layout. The first call for each runs `pack`.
  const PackedMatrices& Packed(Layout layout, const std::function<PackedMatrices()>& pack);

  const Tensor& weights() const { return weights_; }
  const Tensor& scale() const { return scale_; }
  const Tensor& bias() const { return bias_; }
  const Activation& activation() const { return activation_; }

 private:
  Tensor weights_, scale_, bias_;
  Activation activation_;
  bool has_addend_ = false;
  std::mutex mutex_;
  std::map<Layout, PackedMatrices> packed_;
};

inline const float* FloatsOf(const Tensor& tensor) { return tensor.flat<float>().data(); }

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_FUSED_FUSED_OP_H_
