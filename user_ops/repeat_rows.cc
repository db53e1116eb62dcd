// An op for several types, with a shape function: it needs the value of an input, which the
// dimensions in a spec cannot see.

#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("RepeatRows")
    .Attr("T: {float, double, int32, int64, string}")
    .Input("matrix: T[R, C]")
    .Input("times: int32[]")
    .Output("repeated: T[?, C]")
    .SetShapeFn([](InferenceContext* c) {
      DimensionHandle times, rows;
      OPFORGE_RETURN_IF_ERROR(c->MakeDimForScalarInput(1, &times));
      OPFORGE_RETURN_IF_ERROR(c->Multiply(c->Dim(c->input(0), 0), times, &rows));
      c->set_output(0, c->Matrix(rows, c->UnknownDim()));
      return OkStatus();
    })
    .Doc(R"doc(
Repeats each row of a matrix.

times: How often each row stands in the result.
)doc");

template <typename T>
class RepeatRowsOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const auto matrix = context->input(0).matrix<T>();
    const int32 times = context->input(1).scalar<int32>()();
    const int64 columns = context->dim("C");
    int64 rows = 0;
    OP_REQUIRES(context, times >= 0 && !__builtin_mul_overflow(context->dim("R"), times, &rows),
                errors::InvalidArgument("the rows cannot be repeated ", times, " times"));

    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {rows, columns}, &output));
    const auto repeated = output->matrix<T>();
    for (int64 r = 0; r < rows && columns > 0; ++r) {
      for (int64 c = 0; c < columns; ++c) repeated(r, c) = matrix(r / times, c);
    }
  }
};

#define REGISTER_FOR(T)                                                                 \
  REGISTER_KERNEL_BUILDER(Name("RepeatRows").Device(DEVICE_CPU).TypeConstraint<T>("T"), \
                          RepeatRowsOp<T>)

REGISTER_FOR(float);
REGISTER_FOR(double);
REGISTER_FOR(int32);
REGISTER_FOR(int64);
REGISTER_FOR(string);
