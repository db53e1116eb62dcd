// Turns a function of one or two elements into a loop over tiles, and into a kernel.
//
// A function is a class with `Types`, the TypeSet that it takes; `kCycles`, a guess at its cost for
// one element; and an operator() on Computed<T>. For float and double it is vectorised, so it must
// not branch in a way that a compiler cannot turn into a selection.

#ifndef OPFORGE_PLUGINS_STANDARD_ELEMENTWISE_H_
#define OPFORGE_PLUGINS_STANDARD_ELEMENTWISE_H_

#include <cstdint>
#include <type_traits>

#include "opforge/op.h"
#include "plugins/standard/broadcast.h"
#include "plugins/standard/dense/cpu.h"
#include "plugins/standard/element_types.h"
#include "plugins/standard/walk.h"

namespace opforge::standard {

// Runs `body`, whose loops are marked `omp simd`. For float it is compiled for each instruction
// set.
template <typename T, typename Body>
void Tuned(Body body) {
  if constexpr (std::is_same_v<T, float>) {
    WithActiveIsa([=](auto /*bytes*/) { body(); });
  } else {
    body();
  }
}

template <typename T>
constexpr double TunedCycles(double cycles) {
  return std::is_same_v<T, float> ? cycles / 8 : cycles;
}

// Both operands are dense.
template <typename Function, typename T>
void UnaryTile(const Tile& tile) {
  T* y = tile.Row<T>(0, 0);
  const T* x = tile.Row<T>(1, 0);
  const int64_t count = tile.columns.size;
  Tuned<T>([=] {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) y[i] = Function()(static_cast<Computed<T>>(x[i]));
  });
}

// Along a row the output is dense, and each input is dense or constant.
template <typename Function, typename T>
void BinaryTile(const Tile& tile) {
  using C = Computed<T>;
  using Result = std::conditional_t<std::is_same_v<decltype(Function()(C(), C())), bool>, bool, T>;
  Tuned<T>([&tile] {
    const int64_t count = tile.columns.size;
    const int64_t x_stride = tile.Stride<T>(1), y_stride = tile.Stride<T>(2);
    for (int64_t row = 0; row < tile.rows.size; ++row) {
      Result* z = tile.Row<Result>(0, row);
      const T* x = tile.Row<T>(1, row);
      const T* y = tile.Row<T>(2, row);
      // No exception may leave a vectorised loop, and integer division throws.
      if constexpr (!std::is_floating_point_v<T>) {
        for (int64_t i = 0; i < count; ++i)
          z[i] = Function()(C(x[i * x_stride]), C(y[i * y_stride]));
      } else if (x_stride == 0) {
        const T x0 = *x;
#pragma omp simd
        for (int64_t i = 0; i < count; ++i) z[i] = Function()(x0, y[i]);
      } else if (y_stride == 0) {
        const T y0 = *y;
#pragma omp simd
        for (int64_t i = 0; i < count; ++i) z[i] = Function()(x[i], y0);
      } else {
#pragma omp simd
        for (int64_t i = 0; i < count; ++i) z[i] = Function()(x[i], y[i]);
      }
    }
  });
}

template <typename Function>
TileLoop LoopOf(DataType dtype) {
  TileLoop loop;
  Function::Types::Visit(dtype, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (std::is_invocable_v<Function, float>) {
      loop.run = &UnaryTile<Function, T>;
    } else {
      loop.run = &BinaryTile<Function, T>;
    }
    loop.cycles_per_element = TunedCycles<T>(Function::kCycles);
  });
  return loop;
}

// Maps a loop over its inputs, with broadcasting.
class MapKernel : public OpKernel {
 public:
  MapKernel(OpKernelConstruction* context, TileLoop loop) : OpKernel(context), loop_(loop) {}

  void Compute(OpKernelContext* context) override {
    OP_REQUIRES_OK(context, MapInputs(context, loop_));
  }

 private:
  TileLoop loop_;
};

template <typename Function>
class ElementwiseOp : public MapKernel {
 public:
  explicit ElementwiseOp(OpKernelConstruction* context)
      : MapKernel(context, LoopOf<Function>(context->input_type(0))) {}
};

// Registers an op with its kernel. The op's inputs, outputs and doc follow, as after REGISTER_OP.
#define OPFORGE_REGISTER_ELEMENTWISE(op, Function)                        \
  REGISTER_KERNEL_BUILDER(Name(op).Device(DEVICE_CPU).WritesAllOutputs(), \
                          ElementwiseOp<Function>);                       \
  REGISTER_OP(op).Attr(Function::Types::Attr("T"))

// The same for the usual signatures, after which only the doc follows.
#define OPFORGE_REGISTER_UNARY(op, Function) \
  OPFORGE_REGISTER_ELEMENTWISE(op, Function) \
      .Input("x: T")                         \
      .Output("y: T")                        \
      .SetShapeFn(shape_inference::UnchangedShape)
#define OPFORGE_REGISTER_BINARY(op, Function, output) \
  OPFORGE_REGISTER_ELEMENTWISE(op, Function)          \
      .Input("x: T")                                  \
      .Input("y: T")                                  \
      .Output(output)                                 \
      .SetShapeFn(shape_inference::BroadcastBinaryOpShapeFn)

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_ELEMENTWISE_H_
