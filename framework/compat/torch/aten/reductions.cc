// Sums, extremes and norms along dimensions.

#include <algorithm>
#include <cmath>

#include "framework/compat/torch/aten/call_scope.h"
#include "framework/compat/torch/aten/promotion.h"
#include "framework/compat/torch/aten/tape.h"

namespace at {

using namespace opforge::aten;

namespace {

using Pair = std::tuple<Tensor, Tensor>;

ScalarType SumType(In self) {
  return isIntegralType(self.scalar_type(), true) ? kLong : self.scalar_type();
}

// The dimensions that a reduction removes. An empty list stands for all of them.
struct Reduction {
  Reduction(In self, IntArrayRef dims) : x(self) {
    std::vector<bool> is_reduced(std::max<int64_t>(x.dim(), 1), dims.empty());
    for (const int64_t d : dims) is_reduced[maybe_wrap_dim(d, x.dim())] = true;
    for (int64_t d = 0; d < x.dim(); ++d) {
      kept.push_back(is_reduced[d] ? 1 : x.size(d));
      if (is_reduced[d]) {
        axes.push_back(d), count *= x.size(d);
      } else {
        dropped.push_back(x.size(d));
      }
    }
  }

  // Runs the standard op. Each reduced dimension stays in the result, with size 1.
  Tensor Run(const char* op) const {
    return CallStandard(op, x, kept, x.scalar_type(), {}, at::tensor(axes));
  }
  Tensor Shaped(In result, bool keep) const { return keep ? result : result.view(dropped); }

  Tensor x;
  Sizes axes, kept, dropped;
  int64_t count = 1;
};

// Computes a maximum or a minimum. Elements that tie for it share the gradient equally.
Tensor Extreme(const char* op, In self, IntArrayRef dims, bool keep) {
  const Reduction reduction(self.to(WorkingType(self.scalar_type())), dims);
  TORCH_CHECK(reduction.count != 0, "a tensor of shape ", self.sizes(),
              " has no largest or smallest element");
  const Tensor extreme = reduction.Run(op);
  const Rule shared = [axes = reduction.axes](In g, const Tensors& saved, size_t) {
    const Tensor is_extreme = saved[0] == saved[1];
    return g * is_extreme / is_extreme.sum(axes, /*keep=*/true);
  };
  return reduction.Shaped(Record(extreme, reduction.x, {reduction.x, extreme}, shared), keep)
      .to(self.dtype());
}

// Maps the elements so that the largest becomes the smallest, without overflow.
Tensor Mirrored(In self) {
  return self.scalar_type() == kBool ? ~self : self.is_floating_point() ? -self : -1 - self;
}

Pair WithValues(In self, int64_t d, In indices, bool keep) {
  const Tensor values = self.gather(d, indices);
  return keep ? Pair(values, indices) : Pair(values.squeeze(d), indices.squeeze(d));
}

// Runs a standard op that works along the last dimension, and whose gradient reads its result.
Tensor AlongLast(const char* op, In self, int64_t d, const Rule& rule) {
  if (self.dim() == 0) return AlongLast(op, self.unsqueeze(0), d, rule)[0];
  const Tensor x = self.transpose(d, -1), y = CallStandard(op, x, x.sizes(), x.scalar_type());
  return Record(y, x, y, rule).transpose(d, -1).contiguous();
}

}  // namespace

Tensor Tensor::sum(IntArrayRef dims, bool keep, MaybeType type) const {
  const ScalarType result = type.value_or(SumType(*this));
  const Reduction reduction(to(result).to(WorkingType(result)), dims);
  return reduction
      .Shaped(
          Record(reduction.Run("Sum"), reduction.x, {},
                 [sizes = sizes().vec()](In g, const Tensors&, size_t) { return g.expand(sizes); }),
          keep)
      .to(result);
}

Tensor Tensor::mean(IntArrayRef dims, bool keep, MaybeType type) const {
  const ScalarType result = type.value_or(scalar_type());
  TORCH_CHECK(!isIntegralType(result, true), "mean() needs floating-point numbers, but got ",
              result);
  return (sum(dims, keep, toOpMathType(result)) / Reduction(*this, dims).count).to(result);
}

Tensor Tensor::amax(IntArrayRef dims, bool keep) const { return Extreme("Max", *this, dims, keep); }
Tensor Tensor::amin(IntArrayRef dims, bool keep) const { return Extreme("Min", *this, dims, keep); }

// The gradient of a factor is the product of the others, which is also right if one of them is 0.
Tensor Tensor::prod(int64_t d, bool keep, MaybeType type) const {
  const ScalarType result = type.value_or(SumType(*this));
  const Reduction reduction(to(result).to(WorkingType(result)), d);
  const Rule others = [d](In g, const Tensors& saved, size_t) {
    const Tensor is_zero = saved[0] == 0, factors = saved[0].masked_fill(is_zero, 1);
    return (g * factors.prod(d, true) / factors).masked_fill(is_zero.sum(d, true) > is_zero, 0);
  };
  return reduction.Shaped(Record(reduction.Run("Prod"), reduction.x, reduction.x, others), keep)
      .to(result);
}

Tensor Tensor::prod(MaybeType type) const { return flatten().prod(0, false, type); }

Tensor Tensor::cumsum(int64_t d, MaybeType type) const {
  const ScalarType result = type.value_or(SumType(*this));
  if (dim() == 0) return to(result, false, /*copy=*/true);
  if (isComplexType(result))
    return view_as_complex(view_as_real(to(result)).cumsum(maybe_wrap_dim(d, dim())));
  const Tensor x = to(result).to(isFloatingType(result) ? result : kLong);
  const Tensor sums =
      CallStandard("Cumsum", x, sizes(), x.dtype(), {}, at::tensor(maybe_wrap_dim(d, dim())));
  return Record(sums, x, {},
                [d](In g, const Tensors&, size_t) { return g.flip(d).cumsum(d).flip(d); })
      .to(result);
}

Tensor Tensor::argmax(optional<int64_t> d, bool keep) const {
  if (!d || dim() == 0) return flatten().argmax(0).view(Sizes(keep ? dim() : 0, 1));
  const Reduction reduction(*this, *d);
  TORCH_CHECK(reduction.count != 0, "a tensor of shape ", sizes(),
              " has no largest or smallest element");
  return reduction.Shaped(
      CallStandard("ArgMax", *this, reduction.kept, kLong, {}, at::tensor(reduction.axes[0])),
      keep);
}

Tensor Tensor::argmin(optional<int64_t> d, bool keep) const {
  return Mirrored(detach()).argmax(d, keep);
}

Pair Tensor::max(int64_t d, bool keep) const { return WithValues(*this, d, argmax(d, true), keep); }
Pair Tensor::min(int64_t d, bool keep) const { return WithValues(*this, d, argmin(d, true), keep); }
Tensor Tensor::max() const { return amax(); }
Tensor Tensor::min() const { return amin(); }
Tensor Tensor::sum(MaybeType type) const { return sum(IntArrayRef(), false, type); }
Tensor Tensor::mean(MaybeType type) const { return mean(IntArrayRef(), false, type); }

Tensor Tensor::count_nonzero() const { return ne(0).sum(); }
Tensor Tensor::any() const { return count_nonzero() > 0; }
Tensor Tensor::all() const { return count_nonzero() == numel(); }
Tensor Tensor::any(int64_t d, bool keep) const { return ne(0).sum(d, keep) > 0; }
Tensor Tensor::all(int64_t d, bool keep) const { return eq(0).sum(d, keep) == 0; }
bool Tensor::equal(In other) const {
  return sizes() == other.sizes() && eq(other).all().item<bool>();
}
bool Tensor::allclose(In other, double relative, double absolute) const {
  return eq(other)
      .logical_or(sub(other).abs() <= absolute + relative * other.abs())
      .all()
      .item<bool>();
}

Tensor Tensor::sum_to_size(IntArrayRef wanted) const {
  if (sizes() == wanted) return *this;
  TORCH_CHECK(infer_size(sizes(), wanted) == sizes(), "the shape ", sizes(),
              " cannot be summed to ", wanted);
  const int64_t added = dim() - static_cast<int64_t>(wanted.size());
  Sizes axes;
  for (int64_t d = 0; d < dim(); ++d) {
    if (d < added || wanted[d - added] != size(d)) axes.push_back(d);
  }
  return sum(axes, true).view(wanted);
}

Tensor Tensor::norm(Scalar p, IntArrayRef dims, bool keep) const {
  const double power = p.toDouble();
  if (power == 0) return ne(0).sum(dims, keep, toRealValueType(scalar_type()));
  if (std::isinf(power)) return power > 0 ? abs().amax(dims, keep) : abs().amin(dims, keep);
  const Tensor x = to(toOpMathType(scalar_type()));
  const Tensor total = (power == 2 && !is_complex() ? x : x.abs()).pow(power).sum(dims, keep);
  // The root is not taken of 0, so that the gradient there is 0 and not NaN.
  const Tensor is_zero = total == 0, safe = total.masked_fill(is_zero, 1);
  return (power == 2 ? safe.sqrt() : safe.pow(1 / power))
      .masked_fill(is_zero, 0)
      .to(toRealValueType(scalar_type()));
}

Tensor Tensor::frobenius_norm(IntArrayRef dims, bool keep) const { return norm(2, dims, keep); }

Tensor Tensor::var(IntArrayRef dims, bool unbiased, bool keep) const {
  if (is_complex())
    return at::real(*this).var(dims, unbiased, keep) + at::imag(*this).var(dims, unbiased, keep);
  const Tensor x = to(toOpMathType(scalar_type()));
  const int64_t count = std::max<int64_t>(Reduction(x, dims).count - (unbiased ? 1 : 0), 0);
  return ((x - x.mean(dims, true)).square().sum(dims, keep) / count).to(dtype());
}

Tensor Tensor::var(bool unbiased) const { return var(IntArrayRef(), unbiased); }
Tensor Tensor::var(int d) const { return var(IntArrayRef(d), true); }

Tensor Tensor::logsumexp(IntArrayRef dims, bool keep) const {
  const Tensor largest = detach().amax(dims, true), shift = largest.masked_fill(largest.isinf(), 0);
  return Reduction(*this, dims).Shaped(sub(shift).exp().sum(dims, true).log() + shift, keep);
}

Tensor Tensor::softmax(int64_t d, MaybeType type) const {
  return AlongLast(
      "Softmax", to(type.value_or(scalar_type())), d,
      [](In g, const Tensors& y, size_t) { return y[0] * (g - (g * y[0]).sum(-1, true)); });
}

Tensor Tensor::log_softmax(int64_t d, MaybeType type) const {
  return AlongLast("LogSoftmax", to(type.value_or(scalar_type())), d,
                   [](In g, const Tensors& y, size_t) { return g - y[0].exp() * g.sum(-1, true); });
}

}  // namespace at
