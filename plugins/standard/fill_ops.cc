// The ops that make a tensor by repeating or counting.

#include <cmath>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/broadcast.h"
#include "plugins/standard/cast.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/element_types.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

REGISTER_OP("Fill")
    .Input("dims: index_type")
    .Input("value: T[]")
    .Output("output: T")
    .Attr("T: type")
    .Attr("index_type: {int32, int64} = DT_INT32")
    .SetShapeFn(shape_inference::RandomShape)
    .Doc("Makes a tensor of the shape `dims`, all of whose elements are `value`.");

Status Fill(OpKernelContext* context) {
  TensorShape shape;
  OPFORGE_RETURN_IF_ERROR(ReadShape("dims", context->input(0), &shape));
  return FillOutput(context, shape, context->input(1).data());
}

OPFORGE_REGISTER_CPU_FUNCTION("Fill", Fill);

REGISTER_OP("ZerosLike")
    .Input("x: T")
    .Output("y: T")
    .Attr("T: type")
    .SetShapeFn(shape_inference::UnchangedShape)
    .Doc("Makes a tensor of x's type and shape that holds zero, false or the empty string.");

Status ZerosLike(OpKernelContext* context) {
  Tensor* output = nullptr;
  return AllocateZeros(context, context->input(0).shape(), &output);
}

OPFORGE_REGISTER_CPU_FUNCTION("ZerosLike", ZerosLike);

REGISTER_OP("OnesLike")
    .Input("x: T")
    .Output("y: T")
    .Attr("T: {numbertype, bool}")
    .SetShapeFn(shape_inference::UnchangedShape)
    .Doc("Makes a tensor of x's type and shape that holds one or true.");

Status OnesLike(OpKernelContext* context) {
  Tensor truth, one;
  OPFORGE_RETURN_IF_ERROR(context->allocate_temp(DT_BOOL, TensorShape(), &truth));
  truth.scalar<bool>()() = true;
  OPFORGE_RETURN_IF_ERROR(Convert(context, truth, context->input_type(0), &one));
  return FillOutput(context, context->input(0).shape(), one.data());
}

OPFORGE_REGISTER_CPU_FUNCTION("OnesLike", OnesLike);

REGISTER_OP("BroadcastTo")
    .Input("input: T")
    .Input("shape: Tidx")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Tidx: {int32, int64} = DT_INT32")
    .SetShapeFn([](InferenceContext* c) {
      ShapeHandle shape;
      OPFORGE_RETURN_IF_ERROR(c->MakeShapeFromShapeTensor(1, &shape));
      c->set_output(0, shape);
      if (!c->RankKnown(shape) || !c->RankKnown(c->input(0))) return OkStatus();
      return CheckBroadcastsTo(c->ToPartialTensorShape(c->input(0)),
                               c->ToPartialTensorShape(shape));
    })
    .Doc("Repeats a tensor along new leading dimensions and those of size 1, to fill a shape.");

Status BroadcastTo(OpKernelContext* context) {
  const Tensor& input = context->input(0);
  TensorShape shape;
  OPFORGE_RETURN_IF_ERROR(ReadShape("shape", context->input(1), &shape));
  OPFORGE_RETURN_IF_ERROR(CheckBroadcastsTo(input.shape(), shape));
  if (Tensor same; same.CopyFrom(input, shape)) {
    context->set_output(0, same);
    return OkStatus();
  }
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, shape, &output));
  MapElements(context, CopyLoop(ElementBytes(input)), {&input}, output);
  return FinishOutput(context, 0);
}

OPFORGE_REGISTER_CPU_FUNCTION("BroadcastTo", BroadcastTo);

using Counters = WideFloats::With<int32, int64>;

template <typename T>
Status CountSteps(T start, T limit, T delta, int64_t* count) {
  if (delta == 0 || (delta > 0 ? start > limit : start < limit)) {
    return errors::InvalidArgument("steps of ", delta, " do not lead from ", start, " to ", limit);
  }
  bool fits = true;
  if constexpr (std::is_integral_v<T>) {
    const auto distance = Wrapping(delta > 0 ? limit : start) - Wrapping(delta > 0 ? start : limit);
    const auto step = delta > 0 ? Wrapping(delta) : -Wrapping(delta);
    fits = !__builtin_add_overflow(distance / step, distance % step != 0 ? 1 : 0, count);
  } else {
    const T steps = std::ceil(std::fabs((limit - start) / delta));
    fits = steps < 0x1p63;
    if (fits) *count = static_cast<int64_t>(steps);
  }
  if (fits) return OkStatus();
  return errors::InvalidArgument("the steps of ", delta, " from ", start, " to ", limit,
                                 " cannot be counted");
}

Status RangeLength(const Tensor& start, const Tensor& limit, const Tensor& delta, int64_t* count) {
  Status status;
  Counters::Visit(start.dtype(), [&](auto zero) {
    using T = decltype(zero);
    status = CountSteps(start.scalar<T>()(), limit.scalar<T>()(), delta.scalar<T>()(), count);
  });
  return status;
}

REGISTER_OP("Range")
    .Input("start: Tidx[]")
    .Input("limit: Tidx[]")
    .Input("delta: Tidx[]")
    .Output("output: Tidx[?]")
    .Attr(Counters::Attr("Tidx") + " = DT_INT32")
    .SetShapeFn([](InferenceContext* c) {
      const Tensor *start = c->input_tensor(0), *limit = c->input_tensor(1),
                   *delta = c->input_tensor(2);
      if (start == nullptr || limit == nullptr || delta == nullptr) return OkStatus();
      int64_t count = 0;
      OPFORGE_RETURN_IF_ERROR(RangeLength(*start, *limit, *delta, &count));
      return SetOutputShape(c, c->Vector(count));
    })
    .Doc("Counts from `start` in steps of `delta`, up to but not including `limit`.");

Status Range(OpKernelContext* context) {
  const Tensor &start = context->input(0), &delta = context->input(2);
  int64_t count = 0;
  OPFORGE_RETURN_IF_ERROR(RangeLength(start, context->input(1), delta, &count));
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, {count}, &output));
  Counters::Visit(start.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const auto first = Wrapping(start.scalar<T>()()), step = Wrapping(delta.scalar<T>()());
    T* values = output->flat<T>().data();
    for (int64_t i = 0; i < count; ++i) {
      values[i] = static_cast<T>(i == 0 ? first : first + static_cast<decltype(step)>(i) * step);
    }
  });
  return OkStatus();
}

OPFORGE_REGISTER_CPU_FUNCTION("Range", Range);

}  // namespace
}  // namespace opforge::standard
