#include "plugins/standard/dense/fused/fused_op.h"

#include <algorithm>
#include <vector>

namespace opforge::standard::dense {

FusedOp::FusedOp(OpKernelConstruction* context) : OpKernel(context) {
  if (context->HasAttr("weights")) OP_REQUIRES_OK(context, context->GetAttr("weights", &weights_));
  OP_REQUIRES_OK(context, context->GetAttr("scale", &scale_));
  OP_REQUIRES_OK(context, context->GetAttr("bias", &bias_));
  OP_REQUIRES_OK(context, activation_.Read(*context));
  int addends = 0;
  OP_REQUIRES_OK(context, context->GetAttr("N", &addends));
  has_addend_ = addends != 0;
}

Status FusedOp::Produce(OpKernelContext* context, const TensorShape& shape,
                        const Writer& write) const {
  if (has_addend_ && context->input(1).shape() != shape) {
    Tensor results;
    OPFORGE_RETURN_IF_ERROR(context->allocate_temp(DT_FLOAT, shape, &results));
    if (results.NumElements() != 0) write({FloatsOf(bias_)}, results.flat<float>().data());
    return ProduceSum(context, results, context->input(1));
  }
  const float* addend = has_addend_ ? FloatsOf(context->input(1)) : nullptr;
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(has_addend_
                              ? context->forward_input_or_allocate_output({1}, 0, shape, &output)
                              : context->allocate_output(0, shape, &output));
  if (output->NumElements() != 0)
    write({FloatsOf(bias_), addend, activation_}, output->flat<float>().data());
  return OkStatus();
}

Status FusedOp::ProduceSum(OpKernelContext* context, const Tensor& a, const Tensor& b) const {
  std::vector<Tensor> sum;
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->Call("AddV2", {a, b}, {}, &sum));
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, sum[0].shape(), &output));
  const float* values = FloatsOf(sum[0]);
  float* results = output->flat<float>().data();
  const int64_t count = output->NumElements();
  for (int64_t i = 0; i < count; ++i)
    results[i] = std::clamp(values[i], activation_.low(), activation_.high());
  activation_.Curve(results, 1, count, 0);
  return OkStatus();
}

const PackedMatrices& FusedOp::Packed(Layout layout, const std::function<PackedMatrices()>& pack) {
  const std::lock_guard lock(mutex_);
  const auto found = packed_.find(layout);
  return found != packed_.end() ? found->second : packed_.emplace(layout, pack()).first->second;
}

}  // namespace opforge::standard::dense
