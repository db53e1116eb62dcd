#include "plugins/standard/copy.h"

#include <cstring>

namespace opforge::standard {
namespace {

template <int64_t kBytes>
void CopyTile(const Tile& tile) {
  const int64_t count = tile.columns.size;
  const int64_t to_step = tile.columns.steps[0], from_step = tile.columns.steps[1];
  for (int64_t row = 0; row < tile.rows.size; ++row) {
    char* to = tile.Row<char>(0, row);
    const char* from = tile.Row<char>(1, row);
    if (to_step == kBytes && from_step == kBytes) {
      std::memcpy(to, from, count * kBytes);
    } else if (to_step == kBytes && from_step == 0) {
      char element[kBytes];
      std::memcpy(element, from, kBytes);
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * kBytes, element, kBytes);
    } else {
      for (int64_t i = 0; i < count; ++i)
        std::memcpy(to + i * to_step, from + i * from_step, kBytes);
    }
  }
}

bool HoldsStrings(const Tensor& tensor) { return DataTypeSize(tensor.dtype()) == 0; }

}  // namespace

int64_t ElementBytes(const Tensor& tensor) {
  if (!HoldsStrings(tensor)) return DataTypeSize(tensor.dtype());
  if (tensor.TotalBytes() != tensor.NumElements() * sizeof(OF_String)) {
    throw Error(errors::Internal("a view of strings was linked into the standard ops"));
  }
  return sizeof(OF_String);
}

TileLoop CopyLoop(int64_t element_bytes) {
  TileLoop loop = {nullptr, element_bytes / 16.0};
  VisitElementBytes(element_bytes, [&](auto bytes) { loop.run = &CopyTile<bytes()>; });
  return loop;
}

Window::Window(const Tensor& tensor)
    : data(static_cast<const char*>(tensor.data())),
      element_bytes(ElementBytes(tensor)),
      steps(tensor.dims()) {
  // The other sizes of an empty tensor may be too large to count in bytes.
  int64_t step = tensor.NumElements() == 0 ? 0 : element_bytes;
  for (int d = tensor.dims(); d-- > 0; step *= tensor.dim_size(d)) steps[d] = step;
}

void CopyBlock(OpKernelContext* context, const TensorShape& shape, const Window& from,
               const Window& to) {
  if (shape.num_elements() == 0) return;
  Walk walk({to.data, from.data});
  for (int d = shape.dims(); d-- > 0;)
    walk.AddAxis(shape.dim_size(d), {to.steps[d], from.steps[d]});
  walk.Run(context, CopyLoop(from.element_bytes));
}

Status CopyToOutput(OpKernelContext* context, int index, const TensorShape& shape,
                    const Window& from) {
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(index, shape, &output));
  CopyBlock(context, shape, from, Window(*output));
  return FinishOutput(context, index);
}

Status FillOutput(OpKernelContext* context, const TensorShape& shape, const void* element) {
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(AllocateFilled(context, shape, element, &output));
  return FinishOutput(context, 0);
}

Status AllocateFilled(OpKernelContext* context, const TensorShape& shape, const void* element,
                      Tensor** output) {
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, shape, output));
  const int64_t bytes = ElementBytes(**output);
  Walk walk({(*output)->data(), element});
  walk.AddAxis((*output)->NumElements(), {bytes, 0});
  walk.Run(context, CopyLoop(bytes));
  return OkStatus();
}

Status AllocateZeros(OpKernelContext* context, const TensorShape& shape, Tensor** output) {
  static constexpr char kZero[kLargestElement] = {};
  *output = context->mutable_output(0);
  return FillOutput(context, shape, kZero);
}

Status FinishOutput(OpKernelContext* context, int index) {
  const Tensor& output = *context->mutable_output(index);
  if (!HoldsStrings(output)) return OkStatus();
  // With no buffer it is the kernel's own memory, which the host copies, text and all.
  OF_Tensor borrowed = output.abi();
  borrowed.buffer = nullptr;
  context->set_output(index, Tensor::FromAbi(borrowed));
  return OkStatus();
}

}  // namespace opforge::standard
