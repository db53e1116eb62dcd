#include "plugins/standard/broadcast.h"

#include "plugins/standard/copy.h"

namespace opforge::standard {

void MapElements(OpKernelContext* context, TileLoop loop, Span<const Tensor*> inputs,
                 Tensor* output) {
  if (output->NumElements() == 0) return;
  std::array<const void*, kMaxOperands> data = {output->data()};
  Span<int64_t> sizes[kMaxOperands] = {output->shape().dim_sizes()};
  Steps dense = {ElementBytes(*output)};
  for (size_t i = 0; i < inputs.size(); ++i) {
    data[i + 1] = inputs[i]->data();
    sizes[i + 1] = inputs[i]->shape().dim_sizes();
    dense[i + 1] = ElementBytes(*inputs[i]);
  }

  Walk walk(data);
  for (size_t back = 1; back <= sizes[0].size(); ++back) {
    Steps steps = {};
    for (size_t i = 0; i <= inputs.size(); ++i) {
      const int64_t size = back <= sizes[i].size() ? *(sizes[i].end() - back) : 1;
      if (size != 1) steps[i] = dense[i];
      dense[i] *= size;
    }
    walk.AddAxis(*(sizes[0].end() - back), steps);
  }
  walk.Run(context, loop);
}

Status Expand(OpKernelContext* context, const Tensor& input, const TensorShape& shape,
              Tensor* expanded) {
  if (expanded->CopyFrom(input, shape)) return OkStatus();
  OPFORGE_RETURN_IF_ERROR(context->allocate_temp(input.dtype(), shape, expanded));
  MapElements(context, CopyLoop(ElementBytes(input)), {&input}, expanded);
  return OkStatus();
}

Status MapInputs(OpKernelContext* context, TileLoop loop) {
  static constexpr int kCandidates[kMaxOperands - 1] = {0, 1, 2};
  const size_t count = context->num_inputs();
  TensorShape shape;
  OPFORGE_RETURN_IF_ERROR(BroadcastInputShapes(context, &shape));
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(
      context->forward_input_or_allocate_output({kCandidates, count}, 0, shape, &output));
  const Tensor* inputs[kMaxOperands - 1];
  for (size_t i = 0; i < count; ++i) inputs[i] = &context->input(i);
  MapElements(context, loop, {inputs, count}, output);
  return OkStatus();
}

}  // namespace opforge::standard
