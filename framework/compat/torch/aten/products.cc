// Products of matrices and vectors, by the standard ops.

#include <algorithm>

#include "framework/compat/torch/aten/call_scope.h"
#include "framework/compat/torch/aten/promotion.h"
#include "framework/compat/torch/aten/tape.h"

namespace at {

using namespace opforge::aten;

namespace {

void CheckFactors(In a, In b) {
  TORCH_CHECK(a.dtype() == b.dtype(), "the factors of a product must have one type, but have ",
              a.scalar_type(), " and ", b.scalar_type());
  CommonDevice({a, b});
}

// With a `beta` of 0, the elements of `self` are not read, so they may be NaN.
Tensor Combined(In self, In product, Scalar beta, Scalar alpha) {
  if (!beta.toBool()) return product * alpha;
  return (beta.toComplexDouble() == 1.0 ? self : self * beta).add(product, alpha);
}

}  // namespace

Tensor Tensor::mm(In other) const {
  TORCH_CHECK(dim() == 2 && other.dim() == 2 && size(1) == other.size(0), "matrices of shapes ",
              sizes(), " and ", other.sizes(), " cannot be multiplied");
  CheckFactors(*this, other);
  const auto is_transposed = [](In matrix) {
    return !matrix.is_contiguous() && matrix.t().is_contiguous();
  };
  const bool turn_a = is_transposed(*this), turn_b = is_transposed(other);
  const Tensor product = CallStandard("MatMul", {turn_a ? t() : *this, turn_b ? other.t() : other},
                                      {size(0), other.size(1)}, scalar_type(),
                                      {{"transpose_a", turn_a}, {"transpose_b", turn_b}});
  return Record(product, {*this, other}, {*this, other}, [](In g, const Tensors& saved, size_t i) {
    return i == 0 ? g.mm(saved[1].t()) : saved[0].t().mm(g);
  });
}

Tensor Tensor::bmm(In other) const {
  TORCH_CHECK(
      dim() == 3 && other.dim() == 3 && size(0) == other.size(0) && size(2) == other.size(1),
      "batches of shapes ", sizes(), " and ", other.sizes(), " cannot be multiplied");
  CheckFactors(*this, other);
  const Tensor products =
      CallStandard("BatchMatMulV2", {*this, other}, {size(0), size(1), other.size(2)}, dtype());
  return Record(products, {*this, other}, {*this, other}, [](In g, const Tensors& saved, size_t i) {
    return i == 0 ? g.bmm(saved[1].transpose(1, 2)) : saved[0].transpose(1, 2).bmm(g);
  });
}

Tensor Tensor::matmul(In other) const {
  TORCH_CHECK(dim() > 0 && other.dim() > 0, "both arguments to matmul need to be at least 1D");
  if (other.dim() == 1) return matmul(other.unsqueeze(1)).squeeze(-1);
  if (dim() == 1) return unsqueeze(0).matmul(other).squeeze(-2);
  const Sizes batch =
      infer_size(sizes().slice(0, dim() - 2), other.sizes().slice(0, other.dim() - 2));
  const auto with = [&](int64_t rows, int64_t columns) {
    Sizes whole = batch;
    whole.insert(whole.end(), {rows, columns});
    return whole;
  };
  const auto stacked = [&](In x) {
    return x.expand(with(x.size(-2), x.size(-1)))
        .reshape({multiply_integers(batch), x.size(-2), x.size(-1)});
  };
  const Tensor products =
      other.dim() == 2 ? flatten(0, -2).mm(other) : stacked(*this).bmm(stacked(other));
  return products.view(with(size(-2), other.size(-1)));
}

Tensor Tensor::mv(In other) const { return mm(other.unsqueeze(1)).squeeze(1); }
Tensor Tensor::dot(In other) const { return unsqueeze(0).mv(other)[0]; }

Tensor Tensor::outer(In other) const {
  TORCH_CHECK(dim() == 1 && other.dim() == 1, "outer takes two vectors, but got the shapes ",
              sizes(), " and ", other.sizes());
  return unsqueeze(1) * other;
}

Tensor Tensor::cross(In other, optional<int64_t> along) const {
  const int64_t d = along.value_or(std::find(sizes().begin(), sizes().end(), 3) - sizes().begin());
  TORCH_CHECK(size(d) == 3 && other.size(d) == 3, "a cross product needs a dimension of size 3");
  return roll(-1, d) * other.roll(1, d) - roll(1, d) * other.roll(-1, d);
}

Tensor Tensor::addmm(In a, In b, Scalar beta, Scalar alpha) const {
  return Combined(*this, a.mm(b), beta, alpha);
}
Tensor Tensor::addmv(In a, In b, Scalar beta, Scalar alpha) const {
  return Combined(*this, a.mv(b), beta, alpha);
}
Tensor Tensor::baddbmm(In a, In b, Scalar beta, Scalar alpha) const {
  return Combined(*this, a.bmm(b), beta, alpha);
}

Tensor linear(const Tensor& input, const Tensor& weight, const optional<Tensor>& bias) {
  const Tensor product = input.matmul(weight.t());
  return bias && bias->defined() ? product + *bias : product;
}

}  // namespace at
