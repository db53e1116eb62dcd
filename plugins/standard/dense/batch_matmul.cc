// BatchMatMulV2: the products of the matrices in the last two dimensions of two tensors.

#include <cstring>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/dense/matmul.h"
#include "plugins/standard/dense/product.h"

namespace opforge::standard::dense {
namespace {

Status ProductShape(InferenceContext* c) {
  bool turns[2] = {};
  ShapeHandle shapes[2], batches[2], result;
  for (int i : {0, 1}) {
    OPFORGE_RETURN_IF_ERROR(c->GetAttr(i == 0 ? "adj_x" : "adj_y", &turns[i]));
    OPFORGE_RETURN_IF_ERROR(c->WithRankAtLeast(c->input(i), 2, &shapes[i]));
    OPFORGE_RETURN_IF_ERROR(c->Subshape(shapes[i], 0, -2, &batches[i]));
  }
  const auto size = [&](int i, bool is_of_rows) {
    return c->Dim(shapes[i], is_of_rows != turns[i] ? -2 : -1);
  };
  DimensionHandle depth;
  OPFORGE_RETURN_IF_ERROR(c->Merge(size(0, false), size(1, true), &depth));
  OPFORGE_RETURN_IF_ERROR(shape_inference::BroadcastShapes(c, batches[0], batches[1], &result));
  OPFORGE_RETURN_IF_ERROR(
      c->Concatenate(result, c->Matrix(size(0, true), size(1, false)), &result));
  return SetOutputShape(c, result);
}

REGISTER_OP("BatchMatMulV2")
    .Input("x: T")
    .Input("y: T")
    .Output("output: T")
    .Attr("T: {half, bfloat16, float, double, int32, int64}")
    .Attr("adj_x: bool = false")
    .Attr("adj_y: bool = false")
    .Attr("grad_x: bool = false")
    .Attr("grad_y: bool = false")
    .SetShapeFn(ProductShape)
    .Doc(R"doc(
Multiplies the matrices in the last two dimensions of x and y. The other dimensions broadcast.

adj_x: Whether the matrices of x are transposed first.
adj_y: Whether the matrices of y are transposed first.
grad_x: A hint in TensorFlow's graphs, which has no effect.
grad_y: A hint in TensorFlow's graphs, which has no effect.
)doc");

// Returns one matrix of an operand, by its index in the batch that the operand broadcasts to.
const char* MatrixOf(const Tensor& operand, const TensorShape& batch, int64_t index) {
  int64_t offset = 0, step = standard::Product(operand.shape(), operand.dims() - 2, operand.dims());
  for (int own = operand.dims() - 3, d = batch.dims() - 1; own >= 0; --own, --d) {
    offset += index % operand.dim_size(own) * step;
    step *= operand.dim_size(own);
    index /= batch.dim_size(d);
  }
  return static_cast<const char*>(operand.data()) + offset * DataTypeSize(operand.dtype());
}

// Gives each thread whole products, which suits many small ones.
template <typename T>
void MultiplyEach(OpKernelContext* context, const ProductSizes& s, const TensorShape& batch, T* c) {
  const Scratch<T> packed(context, {context->num_threads(), PackedSize(s.depth)});
  const auto run = [&](int64_t begin, int64_t end, int worker) {
    for (int64_t i = begin; i < end; ++i) {
      MultiplyHere<T>({reinterpret_cast<const T*>(MatrixOf(context->input(0), batch, i)),
                       Walk::Line(s.rows, s.transpose_a ? 1 : s.depth),
                       Walk::Line(s.depth, s.transpose_a ? s.rows : 1),
                       reinterpret_cast<const T*>(MatrixOf(context->input(1), batch, i)),
                       s.transpose_b ? s.depth : s.columns, s.transpose_b, s.columns,
                       c + i * s.rows * s.columns, s.columns},
                      packed[worker]);
    }
  };
  context->ParallelFor(batch.num_elements(), s.rows * s.depth * (s.columns / 32 + 1) + 100, run);
}

class BatchMatMulOp : public OpKernel {
 public:
  explicit BatchMatMulOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("adj_x", &turns_x_));
    OP_REQUIRES_OK(context, context->GetAttr("adj_y", &turns_y_));
  }

  void Compute(OpKernelContext* context) override { OP_REQUIRES_OK(context, Run(context)); }

 private:
  static constexpr int64_t kEnoughProducts = 4;

  Status Run(OpKernelContext* context) const {
    const Tensor &x = context->input(0), &y = context->input(1);
    if (x.dims() < 2 || y.dims() < 2) {
      return errors::InvalidArgument("x and y must have rank 2 or more, but have shapes ",
                                     x.shape(), " and ", y.shape());
    }
    ProductSizes s = {0, 0, 0, turns_x_, turns_y_};
    OPFORGE_RETURN_IF_ERROR(ReadProductSizes(Subshape(x.shape(), x.dims() - 2, x.dims()),
                                             Subshape(y.shape(), y.dims() - 2, y.dims()), &s));
    TensorShape batch = Subshape(x.shape(), 0, x.dims() - 2);
    if (!BroadcastWith(Subshape(y.shape(), 0, y.dims() - 2), &batch)) {
      return errors::InvalidArgument("the batches of x ", x.shape(), " and y ", y.shape(),
                                     " do not broadcast");
    }
    TensorShape shape = batch;
    shape.AddDim(s.rows);
    shape.AddDim(s.columns);
    Tensor* output = nullptr;
    OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, shape, &output));
    if (output->NumElements() == 0) return OkStatus();
    const int64_t count = batch.num_elements();
    if (s.depth == 0) {
      std::memset(output->data(), 0, output->TotalBytes());
    } else if (y.NumElements() == s.depth * s.columns && !turns_x_) {
      s.rows *= count;
      MultiplyMatrices(context, x.dtype(), s, x.data(), y.data(), output->data());
    } else if (x.dtype() == DT_FLOAT && count >= kEnoughProducts) {
      MultiplyEach(context, s, batch, output->flat<float>().data());
    } else {
      for (int64_t i = 0; i < count; ++i) {
        MultiplyMatrices(context, x.dtype(), s, MatrixOf(x, batch, i), MatrixOf(y, batch, i),
                         static_cast<char*>(output->data()) + i * (output->TotalBytes() / count));
      }
    }
    return OkStatus();
  }

  bool turns_x_ = false;
  bool turns_y_ = false;
};

REGISTER_KERNEL_BUILDER(Name("BatchMatMulV2").Device(DEVICE_CPU).WritesAllOutputs(), BatchMatMulOp);

}  // namespace
}  // namespace opforge::standard::dense
