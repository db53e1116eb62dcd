// MatMul: the product of two matrices.

#include "plugins/standard/dense/matmul.h"

#include <algorithm>
#include <complex>
#include <cstring>
#include <functional>

#include "opforge/op.h"
#include "plugins/standard/dense/product.h"
#include "plugins/standard/dense/scratch.h"
#include "plugins/standard/element_types.h"
#include "plugins/standard/shape_checks.h"

namespace opforge::standard::dense {
namespace {

REGISTER_OP("MatMul")
    .Input("a: T")
    .Input("b: T")
    .Output("product: T")
    .Attr("transpose_a: bool = false")
    .Attr("transpose_b: bool = false")
    .Attr("T: {half, bfloat16, float, double, int32, int64, complex64, complex128}")
    .Attr("grad_a: bool = false")
    .Attr("grad_b: bool = false")
    .SetShapeFn(shape_inference::MatMulShape)
    .Doc(R"doc(
Multiplies two matrices.

Integers wrap on overflow. The 16-bit types are summed in float, and rounded once.

a: A matrix of shape [m, k], or [k, m] if it is transposed.
b: A matrix of shape [k, n], or [n, k] if it is transposed.
product: A matrix of shape [m, n].
transpose_a: Whether `a` is transposed first. Complex numbers are not conjugated.
transpose_b: Whether `b` is transposed first. Complex numbers are not conjugated.
grad_a: A hint in TensorFlow's graphs, which has no effect.
grad_b: A hint in TensorFlow's graphs, which has no effect.
)doc");

template <typename T>
void MultiplyReal(OpKernelContext* context, const ProductSizes& s, const void* a, const void* b,
                  void* c) {
  const auto *x = static_cast<const T*>(a), *y = static_cast<const T*>(b);
  auto* z = static_cast<T*>(c);
  // A vector is the same in memory as its transpose, so it can be either operand.
  if (s.columns == 1 && !s.transpose_a) return MultiplyByVector(context, x, s.rows, s.depth, y, z);
  if (s.rows == 1 && s.transpose_b) return MultiplyByVector(context, y, s.columns, s.depth, x, z);
  if (s.columns == 1) return MultiplyReal<T>(context, {1, s.depth, s.rows, false, false}, y, x, z);

  Product<T> product = {x,
                        Walk::Line(s.rows, s.transpose_a ? 1 : s.depth),
                        Walk::Line(s.depth, s.transpose_a ? s.rows : 1),
                        y,
                        s.transpose_b ? s.depth : s.columns,
                        s.transpose_b,
                        s.columns,
                        z,
                        s.columns};
  // Walking down long columns misses the cache, so an `a` that is read many times is turned first.
  Scratch<T> turned;
  if (s.transpose_a && s.rows > 128 && s.columns > 128) {
    int64_t stride = 0;
    turned = Transposed(context, product.a, s.depth, s.rows, &stride);
    product.a = turned.data();
    product.rows = Walk::Line(s.rows, stride);
    product.depth = Walk::Line(s.depth, 1);
  }
  Multiply(context, product);
}

// Some rows or columns of a matrix.
struct Stretch {
  int64_t first, count;
};

// Copies a block of a matrix that has `width` columns into a dense one.
template <typename T>
void Widen(const void* matrix, int64_t width, Stretch rows, Stretch columns, float* block) {
  for (int64_t row = rows.first; row < rows.first + rows.count; ++row) {
    block = std::copy_n(static_cast<const T*>(matrix) + row * width + columns.first, columns.count,
                        block);
  }
}

// The operands are widened a block at a time, so that a large product takes little more memory.
template <typename T>
void MultiplyInFloat(OpKernelContext* context, const ProductSizes& s, const void* a, const void* b,
                     void* c) {
  constexpr int64_t kSide = 512;
  const auto stretch = [](int64_t first, int64_t size) {
    return Stretch{first, std::min(size - first, +kSide)};
  };
  const int64_t most = std::min(kSide, std::max({s.rows, s.depth, s.columns}));
  const Scratch<float> blocks(context, {4, most, most});
  float *const wide_a = blocks[0], *const wide_b = blocks[1];
  float *const sums = blocks[2], *const terms = blocks[3];
  for (int64_t i = 0; i < s.rows; i += kSide) {
    for (int64_t j = 0; j < s.columns; j += kSide) {
      const Stretch rows = stretch(i, s.rows), columns = stretch(j, s.columns);
      const int64_t count = rows.count * columns.count;
      for (int64_t k = 0; k < s.depth; k += kSide) {
        const Stretch depth = stretch(k, s.depth);
        s.transpose_a ? Widen<T>(a, s.rows, depth, rows, wide_a)
                      : Widen<T>(a, s.depth, rows, depth, wide_a);
        s.transpose_b ? Widen<T>(b, s.depth, columns, depth, wide_b)
                      : Widen<T>(b, s.columns, depth, columns, wide_b);
        MultiplyReal<float>(context,
                            {rows.count, depth.count, columns.count, s.transpose_a, s.transpose_b},
                            wide_a, wide_b, k == 0 ? sums : terms);
        if (k != 0) std::transform(sums, sums + count, terms, sums, std::plus<>());
      }
      for (int64_t row = 0; row < rows.count; ++row) {
        std::copy_n(sums + row * columns.count, columns.count,
                    static_cast<T*>(c) + (i + row) * s.columns + j);
      }
    }
  }
}

// As a real product: a number x + iy of `a` is the row (x, y), and one of `b` the matrix
// ((x, y), (-y, x)). T is the type of a part.
template <typename T>
void MultiplyComplex(OpKernelContext* context, const ProductSizes& s, const void* a, const void* b,
                     void* c) {
  const int64_t width = 2 * s.columns;
  const Scratch<T> real_b(context, {s.depth, 2, width});
  for (int64_t k = 0; k < s.depth; ++k) {
    T* block = real_b[k];
    for (int64_t j = 0; j < s.columns; ++j, block += 2) {
      const T* number =
          static_cast<const T*>(b) + 2 * (s.transpose_b ? j * s.depth + k : k * s.columns + j);
      block[0] = block[width + 1] = number[0];
      block[1] = number[1];
      block[width] = -number[1];
    }
  }
  Multiply<T>(context, {static_cast<const T*>(a),
                        Walk::Line(s.rows, s.transpose_a ? 2 : 2 * s.depth),
                        {{1, s.depth, 2}, {0, s.transpose_a ? 2 * s.rows : 2, 1}},
                        real_b.data(),
                        width,
                        false,
                        width,
                        static_cast<T*>(c),
                        width});
}

// Signed integers are multiplied as unsigned ones, which have the same bits and may wrap.
auto MultiplierFor(DataType dtype) {
  auto* multiplier = &MultiplyReal<float>;
  Floats::With<int32, int64, std::complex<float>, std::complex<double>>::Visit(
      dtype, [&](auto zero) {
        using T = decltype(zero);
        if constexpr (kIsNarrowFloat<T>) {
          multiplier = &MultiplyInFloat<T>;
        } else if constexpr (std::is_arithmetic_v<T>) {
          multiplier = &MultiplyReal<decltype(Wrapping(zero))>;
        } else {
          multiplier = &MultiplyComplex<typename T::value_type>;
        }
      });
  return multiplier;
}

class MatMulOp : public OpKernel {
 public:
  explicit MatMulOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("transpose_a", &transpose_a_));
    OP_REQUIRES_OK(context, context->GetAttr("transpose_b", &transpose_b_));
  }

  void Compute(OpKernelContext* context) override {
    const Tensor &a = context->input(0), &b = context->input(1);
    ProductSizes sizes = {0, 0, 0, transpose_a_, transpose_b_};
    OP_REQUIRES_OK(context, ReadProductSizes(a.shape(), b.shape(), &sizes));
    Tensor* product = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {sizes.rows, sizes.columns}, &product));
    if (product->NumElements() == 0) return;
    if (sizes.depth == 0) {
      std::memset(product->data(), 0, product->TotalBytes());
    } else {
      MultiplierFor(a.dtype())(context, sizes, a.data(), b.data(), product->data());
    }
  }

 private:
  bool transpose_a_ = false;
  bool transpose_b_ = false;
};

REGISTER_KERNEL_BUILDER(Name("MatMul").Device(DEVICE_CPU).WritesAllOutputs(), MatMulOp);

}  // namespace

void MultiplyMatrices(OpKernelContext* context, DataType dtype, const ProductSizes& sizes,
                      const void* a, const void* b, void* c) {
  MultiplierFor(dtype)(context, sizes, a, b, c);
}

}  // namespace opforge::standard::dense
