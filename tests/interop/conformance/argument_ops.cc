// The conformance suite's ops for ABI level 2. tests/arguments uses them too.

#include <utility>
#include <vector>

#include "kernel.h"
#include "opforge/op.h"
#include "opforge/random.h"

using namespace opforge;

namespace {

// ---- Optional inputs ----------------------------------------------------------------------------

REGISTER_OP("Affine")
    .Input("scale: optional float[C]")
    .Input("x: float[N, C]")
    .Input("bias: optional float[C]")
    .Output("y: float[N, C]");
KERNEL(Affine) {
  const auto x = c->input(1).matrix<float>();
  auto y = Allocate(c, 0)->matrix<float>();
  for (int64 n = 0; n < x.dimension(0); ++n) {
    for (int64 i = 0; i < x.dimension(1); ++i) {
      y(n, i) = x(n, i) * (c->has_input(0) ? c->input(0).vec<float>()(i) : 1) +
                (c->has_input(2) ? c->input(2).vec<float>()(i) : 0);
    }
  }
}
REGISTER_OP_GRADIENT("Affine", [](GradientContext* c) {
  const Value rows = c->Scalar(0, DT_INT32);
  return Gradients{c->Op("Sum", {c->grad() * c->input(1), rows}),
                   c->Op("Affine", {c->input(0), c->grad()}), c->Op("Sum", {c->grad(), rows})};
});

// ---- Mutable inputs -----------------------------------------------------------------------------

REGISTER_OP("WriteRow")
    .Input("cache: mutable float[N, D]")
    .Input("row: float[D]")
    .Input("at: int32[]");
KERNEL(WriteRow) {
  Tensor tensor = c->mutable_input(0);
  auto cache = tensor.matrix<float>();
  const int32 at = c->input(2).scalar<int32>()();
  OP_REQUIRES(c, at >= 0 && at < cache.dimension(0), errors::InvalidArgument("no row ", at));
  for (int64 i = 0; i < cache.dimension(1); ++i) cache(at, i) = c->input(1).vec<float>()(i);
}

// It has an output too, and its gradient needs that of the new value.
REGISTER_OP("AddInto")
    .Input("total: mutable strided float[N, C]")
    .Input("x: strided float[N, C]")
    .Output("before: float[N, C]");
KERNEL(AddInto) {
  Tensor tensor = c->mutable_input(0);
  const auto total = tensor.strided<float, 2>();
  const auto x = c->input(1).strided<float, 2>();
  auto before = Allocate(c, 0)->matrix<float>();
  for (int64 n = 0; n < x.dimension(0); ++n) {
    for (int64 i = 0; i < x.dimension(1); ++i)
      before(n, i) = std::exchange(total(n, i), total(n, i) + x(n, i));
  }
}
REGISTER_OP_GRADIENT("AddInto", [](GradientContext* c) {
  return Gradients{c->grad(0) + c->grad(1), c->grad(1)};
});

REGISTER_OP("Swap").Input("a: mutable strided float[N]").Input("b: mutable strided float[N]");
KERNEL(Swap) {
  Tensor first = c->mutable_input(0), second = c->mutable_input(1);
  const auto a = first.strided<float, 1>(), b = second.strided<float, 1>();
  for (int64 i = 0; i < a.dimension(0); ++i) std::swap(a(i), b(i));
}

REGISTER_OP("Tally")
    .Input("x: float[N]")
    .Input("seen: optional mutable int32[]")
    .Output("y: float[N]");
KERNEL(Tally) {
  c->set_output(0, c->input(0));
  if (c->has_input(1))
    c->mutable_input(1).scalar<int32>()() = static_cast<int32>(c->input(0).NumElements());
}

// ---- Strided inputs -----------------------------------------------------------------------------

REGISTER_OP("Gathered").Input("x: strided float[A, B, C]").Output("y: float[A, B, C]");
KERNEL(Gathered) {
  const auto x = c->input(0).strided<float, 3>();
  float* y = Allocate(c, 0)->flat<float>().data();
  for (int64 a = 0; a < x.dimension(0); ++a) {
    for (int64 b = 0; b < x.dimension(1); ++b) {
      for (int64 i = 0; i < x.dimension(2); ++i) *y++ = x[a][b](i);
    }
  }
}

// Gives the address of the first element, and then the strides.
REGISTER_OP("Layout").Input("x: strided float[A, B, C, D]").Output("layout: int64[5]");
KERNEL(Layout) {
  const auto x = c->input(0).strided<float, 4>();
  auto layout = Allocate(c, 0)->vec<int64>();
  layout(0) = reinterpret_cast<int64>(x.data());
  for (int d = 0; d < 4; ++d) layout(d + 1) = x.stride(d);
}

// ---- Double attrs, and float8 -------------------------------------------------------------------

REGISTER_OP("ShowDoubles")
    .Attr("one: double = 0.1")
    .Attr("many: list(double) = [1e-300, 2]")
    .Input("x: float")
    .Output("y: double[3]");
struct ShowDoublesOp : OpKernel {
  explicit ShowDoublesOp(OpKernelConstruction* c) : OpKernel(c) {
    OP_REQUIRES_OK(c, c->GetAttr("one", &one));
    OP_REQUIRES_OK(c, c->GetAttr("many", &many));
    OP_REQUIRES(c, many.size() == 2, errors::InvalidArgument("many must have 2 numbers"));
  }
  void Compute(OpKernelContext* c) override {
    auto y = Allocate(c, 0)->vec<double>();
    y(0) = one, y(1) = many[0], y(2) = many[1];
  }
  double one = 0;
  std::vector<double> many;
};
REGISTER_KERNEL_BUILDER(Name("ShowDoubles").Device(DEVICE_CPU), ShowDoublesOp);

REGISTER_OP("Requantize").Input("x: float8_e4m3fn[...]").Output("y: float8_e5m2[...]");
KERNEL(Requantize) {
  auto y = Allocate(c, 0)->flat<float8_e5m2>();
  for (int64 i = 0; i < y.size(); ++i) y(i) = 2 * c->input(0).flat<float8_e4m3fn>()(i);
}

// ---- Calls of other ops -------------------------------------------------------------------------

REGISTER_OP("Dense")
    .Input("x: float[N, I]")
    .Input("weight: float[O, I]")
    .Input("bias: optional float[O]")
    .Output("y: float[N, O]");
KERNEL(Dense) {
  std::vector<Tensor> product, sum;
  OP_REQUIRES_OK(c,
                 c->Call("MatMul", {c->input(0), c->input(1)}, {{"transpose_b", true}}, &product));
  OP_REQUIRES_OK(c, c->Call("Affine", {{}, product[0], c->input(2)}, {}, &sum));
  c->set_output(0, sum[0]);
}

// It calls itself `depth` times, or without end if that is negative.
REGISTER_OP("Descend").Input("depth: int32[]").Output("bottom: int32[]");
KERNEL(Descend) {
  const int32 depth = c->input(0).scalar<int32>()();
  if (depth == 0) return c->set_output(0, c->input(0));
  Tensor less(DT_INT32, {});
  less.scalar<int32>()() = depth < 0 ? depth : depth - 1;
  std::vector<Tensor> bottom;
  OP_REQUIRES_OK(c, c->Call("Descend", {less}, {}, &bottom));
  c->set_output(0, bottom[0]);
}

// ---- Random ops ---------------------------------------------------------------------------------

REGISTER_OP("DropHalf").Input("x: float[...]").Output("y: float[...]").SetIsRandom();
KERNEL(DropHalf) {
  const auto x = c->input(0).flat<float>();
  auto y = Allocate(c, 0)->flat<float>();
  const uint64_t seed = c->random_seed();
  c->ParallelFor(x.size(), 1000, [&](int64 begin, int64 end) {
    for (int64 i = begin; i < end; ++i) y(i) = Philox(seed, i).Uniform() < 0.5f ? 0 : 2 * x(i);
  });
}
REGISTER_OP_GRADIENT("DropHalf", [](GradientContext* c) { return c->Op("DropHalf", {c->grad()}); });

}  // namespace
