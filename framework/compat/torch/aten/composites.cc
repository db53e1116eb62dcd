// The functions that are a few calls of other functions, from which they also get their gradients.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "framework/compat/torch/aten/tape.h"

namespace at {

using namespace opforge::aten;

Tensor Tensor::mT() const { return transpose(-2, -1); }
Tensor Tensor::swapaxes(int64_t a, int64_t b) const { return transpose(a, b); }
Tensor Tensor::clip(Operand low, Operand high) const { return clamp(low, high); }
Tensor Tensor::bernoulli() const { return (rand_like(*this) < *this).to(dtype()); }

Tensor Tensor::movedim(int64_t from, int64_t to) const {
  Sizes order(dim());
  std::iota(order.begin(), order.end(), 0);
  if (order.empty()) return permute(order);
  order.erase(order.begin() + maybe_wrap_dim(from, dim()));
  order.insert(order.begin() + maybe_wrap_dim(to, dim()), maybe_wrap_dim(from, dim()));
  return permute(order);
}

Tensor Tensor::unflatten(int64_t d, IntArrayRef parts) const {
  const Sizes known = at::empty(size(d), kMeta).view(parts).sizes().vec();
  Sizes all = sizes().vec();
  all.insert(all.erase(all.begin() + maybe_wrap_dim(d, dim())), known.begin(), known.end());
  return view(all);
}

Tensor Tensor::conj() const {
  if (!is_complex()) return *this;
  const Tensor result = detach().clone();
  if (!is_meta()) imag(result).neg_();
  return Record(result, *this, {}, [](In g, const Tensors&, size_t) { return g.conj(); });
}

Tensor Tensor::diag(int64_t offset) const {
  TORCH_CHECK(dim() == 1 || dim() == 2, "diag takes a vector or a matrix, but got ", sizes());
  if (dim() == 2) return diagonal(offset).clone();
  const Tensor result = new_zeros({numel() + std::abs(offset), numel() + std::abs(offset)});
  result.diagonal(offset).copy_(*this);
  return result;
}

// `widths` has a (before, after) pair for each padded dimension, starting with the last dimension.
// A negative width removes elements.
Tensor Tensor::constant_pad_nd(IntArrayRef widths, Scalar value) const {
  TORCH_CHECK(widths.size() % 2 == 0 && widths.size() <= 2 * sizes().size(), "the widths ", widths,
              " do not fit the shape ", sizes());
  Tensor result = clone();
  for (int64_t i = 0, d = dim() - 1; i < static_cast<int64_t>(widths.size()); i += 2, --d) {
    const auto block = [&](int64_t width) {
      Sizes shape = result.sizes().vec();
      shape[d] = std::max<int64_t>(width, 0);
      return new_full(shape, value);
    };
    result = cat({block(widths[i]), result, block(widths[i + 1])}, d)
                 .narrow(d, std::max<int64_t>(-widths[i], 0), size(d) + widths[i] + widths[i + 1]);
  }
  return result.contiguous();
}

Tensor Tensor::gelu(string_view approximation) const {
  TORCH_CHECK(approximation == "none" || approximation == "tanh",
              "the approximation must be 'none' or 'tanh'");
  const Tensor x = to(toOpMathType(dtype()));
  const Tensor inner = approximation == "none"
                           ? (x * M_SQRT1_2).erf()
                           : ((x + 0.044715 * x * x * x) * std::sqrt(M_2_PI)).tanh();
  return (0.5 * x * (1 + inner)).to(dtype());
}

Tensor Tensor::softplus(Scalar beta, Scalar threshold) const {
  const Tensor x = to(toOpMathType(dtype())), scaled = x * beta;
  return where(scaled > threshold, x, scaled.clamp_max(threshold).exp().log1p() / beta).to(dtype());
}

Tensor Tensor::one_hot(int64_t count) const {
  TORCH_CHECK(dtype() == kLong, "one_hot takes a tensor of int64");
  Sizes shape = sizes().vec();
  shape.push_back(count == -1 ? max().item<int64_t>() + 1 : count);
  return new_zeros(shape).scatter_(-1, unsqueeze(-1), 1);
}

Tensor Tensor::bincount(const optional<Tensor>& weights, int64_t least) const {
  TORCH_CHECK(dim() == 1 && isIntegralType(dtype()) && (numel() == 0 || min().item<int64_t>() >= 0),
              "bincount takes a vector of integers that are not negative");
  const bool is_weighted = weights && weights->defined();
  const Tensor terms = !is_weighted ? ones_like(*this, kLong)
                                    : weights->to(weights->dtype() == kFloat ? kFloat : kDouble);
  const int64_t count = std::max(least, numel() == 0 ? 0 : max().item<int64_t>() + 1);
  return terms.new_zeros(count).index_add_(0, to(kLong), terms);
}

// A binary search for all the values at once.
Tensor Tensor::searchsorted(In values, bool as_int32, bool right) const {
  const Tensor keys = dim() == 1 ? values.reshape(-1) : values;
  Tensor below = zeros_like(keys, kLong);
  int64_t step = 1;
  while (2 * step <= size(-1)) step *= 2;
  for (; step > 0 && size(-1) > 0; step /= 2) {
    const Tensor next = (below + step).clamp_max(size(-1)), bound = detach().gather(-1, next - 1);
    below = where(right ? bound > keys : bound >= keys, below, next);
  }
  return below.reshape(values.sizes()).to(as_int32 ? kInt : kLong);
}

Tensors where(const Tensor& condition) { return condition.nonzero().unbind(1); }

Tensors meshgrid(TensorList axes, string_view indexing) {
  TORCH_CHECK(indexing == "ij" || indexing == "xy", "the indexing must be 'ij' or 'xy'");
  Sizes shape;
  for (In axis : axes) shape.push_back(axis.numel());
  Tensors grids;
  for (In axis : axes) {
    Sizes own(shape.size(), 1);
    own[grids.size()] = axis.numel();
    const Tensor grid = axis.reshape(own).expand(shape);
    grids.push_back(indexing == "xy" && shape.size() > 1 ? grid.transpose(0, 1) : grid);
  }
  return grids;
}

}  // namespace at
