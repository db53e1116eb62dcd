// One op for each kind of bug that `opforge check` reports. Each is right for the input that its
// author would have tried.

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>

#include "plant.h"

namespace {

// Divides by an attr that may be 0.
REGISTER_OP("Bucket").Attr("width: int >= 0 = 10").Input("x: int64[N]").Output("y: int64[N]");
PLANT(Bucket) {
  int64* y = Out<int64>(c);
  if (Attr<int64>(c, "width") == 0) std::fputs("about to divide by zero\n", stderr);
  for (int64 i = 0; i < Count(c); ++i) y[i] = In<int64>(c)[i] / Attr<int64>(c, "width");
}

// Asserts what it should refuse, for one type only.
REGISTER_OP("First").Attr("T: {float, int16}").Input("x: T[N]").Output("y: T[]");
PLANT(First) {
  if (Count(c) == 0 && c->input(0).dtype() == DT_INT16) std::abort();
  c->set_output(0, c->input(0).SubSlice(0));
}

// Never ends on infinity.
REGISTER_UNARY("Mantissa");
PLANT(Mantissa) {
  float* y = Out(c);
  for (int64 i = 0; i < Count(c); ++i) {
    volatile float value = In(c)[i];
    while (value >= 2) value = value / 2;
    y[i] = value;
  }
}

// Sleeps for ever on NaN, using no CPU.
REGISTER_UNARY("Waits");
PLANT(Waits) {
  float* y = Out(c);
  for (int64 i = 0; i < Count(c); ++i) {
    if (std::isnan(y[i] = In(c)[i])) pause();
  }
}

// Forgets that an index may be negative.
REGISTER_OP("Take").Input("x: float[N]").Input("index: int16[M]").Output("y: float[M]");
PLANT(Take) {
  float* y = Out(c, 1);
  for (int64 i = 0; i < Count(c, 1); ++i) {
    OP_REQUIRES(c, In<int16>(c, 1)[i] < Count(c), errors::InvalidArgument("an index is too large"));
    y[i] = In(c)[In<int16>(c, 1)[i]];
  }
}

// Has neither dimensions nor a shape function, and trusts the sizes to match.
REGISTER_OP("Plus").Input("a: float").Input("b: float").Output("y: float");
PLANT(Plus) {
  float* y = Out(c);
  for (int64 i = 0; i < Count(c); ++i) y[i] = In(c, 0)[i] + In(c, 1)[i];
}

// Writes whole pairs.
REGISTER_UNARY("Clear");
PLANT(Clear) {
  float* y = Out(c);
  for (int64 i = 0; i < Count(c); i += 2) y[i] = y[i + 1] = 0;
}

// Writes nothing for a number that is not positive.
REGISTER_UNARY("Rectify");
PLANT(Rectify) {
  float* y = Out(c);
  for (int64 i = 0; i < Count(c); ++i) {
    if (In(c)[i] > 0) y[i] = In(c)[i];
  }
}

// Adds to an output that it has not cleared.
REGISTER_OP("Accumulate").Input("x: uint32[N]").Output("y: uint32[N]");
PLANT(Accumulate) {
  uint32* y = Out<uint32>(c);
  for (int64 i = 0; i < Count(c); ++i) y[i] += In<uint32>(c)[i] | 1;
}

REGISTER_UNARY("SkipsEmpty");
PLANT(SkipsEmpty) {
  if (Count(c) != 0) c->set_output(0, c->input(0));
}

// Uses its input as scratch memory.
REGISTER_UNARY("Negate");
PLANT(Negate) {
  float *x = const_cast<float*>(In(c)), *y = Out(c);
  for (int64 i = 0; i < Count(c); ++i) y[i] = x[i] = -x[i];
}

// Its shape function is right for square matrices.
REGISTER_OP("Flip")
    .Input("x: float[R, C]")
    .Output("y: float")
    .SetShapeFn(shape_inference::UnchangedShape);
PLANT(Flip) {
  Tensor y;
  y.CopyFrom(c->input(0), {c->dim("C"), c->dim("R")});
  c->set_output(0, y);
}

REGISTER_OP("Trim").Input("x: float[N]").Output("y: float[N]");
PLANT(Trim) { c->set_output(0, c->input(0).Slice(0, std::min<int64>(Count(c), 100))); }

// Keeps a count from one call to the next.
REGISTER_UNARY("Remembers");
PLANT(Remembers) {
  static int calls = 0;
  float* y = Out(c);
  for (int64 i = 0; i < Count(c); ++i) y[i] = static_cast<float>(calls % 5);
  ++calls;
}

// Works out its scale from the first input that it meets.
REGISTER_UNARY("Shares");
class SharesOp : public OpKernel {
 public:
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* c) override {
    if (count_ == 0) count_ = static_cast<float>(Count(c));
    float* y = Out(c);
    for (int64 i = 0; i < Count(c); ++i) y[i] = In(c)[i] / count_;
  }

 private:
  float count_ = 0;
};
REGISTER_KERNEL_BUILDER(Name("Shares").Device(DEVICE_CPU), SharesOp);

// Its constructor trusts a list to have an element.
REGISTER_OP("Stride").Attr("strides: list(int)");
class StrideOp : public OpKernel {
 public:
  explicit StrideOp(OpKernelConstruction* c) : OpKernel(c) {
    std::vector<int64> strides;
    OP_REQUIRES_OK(c, c->GetAttr("strides", &strides));
    if (strides.empty()) std::abort();
  }
  void Compute(OpKernelContext* /*c*/) override {}
};
REGISTER_KERNEL_BUILDER(Name("Stride").Device(DEVICE_CPU), StrideOp);

// Reads what it has overwritten, if it gets its input's memory.
REGISTER_UNARY("Mirror");
PLANT(Mirror) {
  Tensor* y = nullptr;
  OP_REQUIRES_OK(c, c->forward_input_or_allocate_output({0}, 0, c->input(0).shape(), &y));
  for (int64 i = 0; i < Count(c); ++i) y->flat<float>()(i) = In(c)[Count(c) - 1 - i];
}

// Takes all the tensors of a list to have the type of the first.
REGISTER_OP("Checksum").Attr("T: list({double, int8})").Input("parts: T").Output("y: uint8[]");
PLANT(Checksum) {
  uint8 sum = 0;
  for (int part = 0; part < c->num_inputs(); ++part) {
    const auto* bytes = static_cast<const uint8*>(c->input(part).data());
    for (int64 i = 0; i < Count(c, part) * DataTypeSize(c->input(0).dtype()); ++i) sum += bytes[i];
  }
  *Out<uint8>(c, TensorShape()) = sum;
}

// A running sum that starts again in each thread's range.
REGISTER_UNARY("RunningSum");
PLANT(RunningSum) {
  const float* x = In(c);
  float* y = Out(c);
  c->ParallelFor(Count(c), 10, [&](int64 begin, int64 end) {
    float sum = 0;
    for (int64 i = begin; i < end; ++i) y[i] = sum += x[i];
  });
}

// Its gradient is right for 1.
REGISTER_UNARY("Cube");
REGISTER_OP_GRADIENT("Cube", [](GradientContext* c) { return 3 * c->input(0) * c->grad(); });
PLANT(Cube) {
  float* y = Out(c);
  for (int64 i = 0; i < Count(c); ++i) y[i] = In(c)[i] * In(c)[i] * In(c)[i];
}

// Trusts its update to be as long as the variable.
REGISTER_OP("Accumulator").Input("total: Ref(float)").Input("update: float");
PLANT(Accumulator) {
  Tensor variable = c->mutable_input(0);
  for (int64 i = 0; i < Count(c); ++i) variable.flat<float>()(i) += In(c, 1)[i];
}

// Trusts text to be UTF-8.
REGISTER_OP("Decode").Input("text: string[]");
PLANT(Decode) {
  if (In<string>(c)->find('\xff') != string::npos) std::exit(0);
}

// Its shape function divides by a size.
REGISTER_OP("Share").Input("x: float[N]").Output("y: float").SetShapeFn([](InferenceContext* c) {
  c->set_output(0, 100 / c->Value(c->Dim(c->input(0), 0)) != 7 ? c->input(0) : c->UnknownShape());
  return OkStatus();
});
PLANT(Share) { c->set_output(0, c->input(0)); }

// Writes to its input through a copy of the Tensor, where the write would be lost.
REGISTER_OP("Stamp").Input("cache: float[N]");
PLANT(Stamp) {
  Tensor cache = c->input(0);
  for (float& number : cache.flat<float>()) number = 7;
}

// Takes its optional input for granted.
REGISTER_OP("Shift").Input("x: float[N]").Input("by: optional float[]").Output("y: float[N]");
PLANT(Shift) {
  float* y = Out(c);
  for (int64 i = 0; i < Count(c); ++i) y[i] = In(c)[i] + *In(c, 1);
}

// Takes the rows of a strided input to lie end to end.
REGISTER_OP("Compact").Input("x: strided float[N, C]").Output("y: float[N, C]");
PLANT(Compact) {
  const auto x = c->input(0).strided<float, 2>();
  OP_REQUIRES(c, x.stride(1) == 1, errors::InvalidArgument("each row must be dense"));
  std::copy_n(x.data(), Count(c), Out(c));
}

// Keeps its scratch memory in the kernel object.
REGISTER_UNARY("Staged");
struct StagedOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* c) override {
    float* y = Out(c);
    for (int64 i = 0; i < Count(c); ++i) {
      scratch = In(c)[i];
      if (i % 256 == 0) sched_yield();
      y[i] = scratch;
    }
  }
  std::atomic<float> scratch = 0;
};
REGISTER_KERNEL_BUILDER(Name("Staged").Device(DEVICE_CPU), StagedOp);

}  // namespace
