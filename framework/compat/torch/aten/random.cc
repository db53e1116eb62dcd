// Random tensors. Each draw has a stream of its own under the seed of the call.

#include "opforge/random.h"

#include <algorithm>
#include <cmath>

#include "framework/compat/torch/aten/call_scope.h"

namespace at {

using namespace opforge::aten;

namespace {

using opforge::Philox;

// The linker takes this file only for a plugin that uses one of its functions.
[[maybe_unused]] const bool kIsLinked = may_draw_random_numbers = true;

template <typename T, typename Next>
Tensor Draw(In like, Next next) {
  if (like.is_meta()) return like;
  CallScope* const call = CallScope::Current();
  TORCH_CHECK(
      call != nullptr,
      "random numbers can be drawn only on the thread of a call, or inside at::parallel_for");
  Philox random(call->seed ? *call->seed : call->context->random_seed(), call->num_draws++);
  Tensor numbers = empty(like.sizes(), dtype<T>());
  std::generate_n(numbers.data_ptr<T>(), numbers.numel(), [&] { return next(random); });
  return numbers;
}

}  // namespace

Tensor& Tensor::uniform_(double low, double high) const {
  // The numbers lie on the type's own grid, so that rounding cannot make one equal to `high`.
  const int digits = scalar_type() == kDouble  ? 53
                     : scalar_type() == kFloat ? 24
                     : scalar_type() == kHalf  ? 11
                                               : 8;
  return copy_(Draw<double>(*this, [=](Philox& random) {
    return low + (high - low) *
                     std::ldexp(std::floor(std::ldexp(random.Uniform<double>(), digits)), -digits);
  }));
}

Tensor& Tensor::normal_(double mean, double deviation) const {
  return copy_(Draw<double>(
      *this, [=](Philox& random) { return mean + deviation * random.Normal<double>(); }));
}

Tensor& Tensor::bernoulli_(double probability) const {
  return copy_(
      Draw<bool>(*this, [=](Philox& random) { return random.Uniform<double>() < probability; }));
}

Tensor& Tensor::random_(int64_t low, int64_t high) const {
  TORCH_CHECK(low < high, "no integer is at least ", low, " and below ", high);
  return copy_(Draw<int64_t>(*this, [=](Philox& random) {
    const uint64_t upper = random.Next(), bits = upper << 32 | random.Next();
    return static_cast<int64_t>(low + bits % (static_cast<uint64_t>(high) - low));
  }));
}

Tensor randint(int64_t low, int64_t high, IntArrayRef sizes, TensorOptions options) {
  return empty(sizes, options.has_dtype() ? options : options.dtype(kLong)).random_(low, high);
}

Tensor randperm(int64_t count, TensorOptions options) {
  return rand(count, kDouble).argsort().to(options);
}

Tensor Tensor::multinomial(int64_t count, bool replacement) const {
  TORCH_CHECK(dim() == 1 || dim() == 2, "the weights must have 1 or 2 dimensions, but have ",
              dim());
  const Tensor weights = DenseOnCpu(*this, kDouble).detach();
  TORCH_CHECK(weights.ge(0).all().item<bool>() && weights.sum(-1).gt(0).all().item<bool>(),
              "the weights must not be negative, and must not all be 0");
  // The largest of the weights, each divided by an exponential number, are a sample.
  if (!replacement)
    return std::get<1>((weights / -(1 - rand_like(weights)).log()).topk(count)).to(device());

  Sizes shape = sizes().vec();
  shape.back() = count;
  const Tensor totals = weights.cumsum(-1), draws = rand(shape, kDouble),
               sample = empty(shape, kLong);
  for (int64_t i = 0; i < sample.numel(); ++i) {
    const double *const first = totals.data_ptr<double>() + i / count * size(-1), *const last =
                                                                                      first +
                                                                                      size(-1) - 1;
    sample.data_ptr<int64_t>()[i] =
        std::upper_bound(first, last, draws.data_ptr<double>()[i] * *last) - first;
  }
  return sample.to(device());
}

}  // namespace at
