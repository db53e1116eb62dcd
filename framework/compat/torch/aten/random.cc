// Random tensors. They use the Mersenne Twister as PyTorch does on the CPU, so that from the state
// of its generator, rand, randint and randperm give the very numbers that PyTorch would.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>
#include <random>
#include <sstream>

#include "framework/compat/torch/aten/call_scope.h"

namespace opforge::aten {
namespace {

// The linker takes this file only for a plugin that uses one of its functions.
[[maybe_unused]] const bool kIsLinked = may_draw_random_numbers = true;

}  // namespace

class Generator {
 public:
  explicit Generator(CallScope* call) : call_(call) {
    const std::string& state = call->generator_state;
    if (state.empty()) {
      const uint64_t seed = call->context->random_seed();
      std::seed_seq words = {seed & UINT32_MAX, seed >> 32};
      engine_.seed(words);
      return;
    }
    // A standard engine can be given a state only as text.
    std::stringstream text;
    for (size_t i = 0; i + sizeof(int64_t) <= state.size(); i += sizeof(int64_t)) {
      int64_t number = 0;
      std::memcpy(&number, &state[i], sizeof(number));
      text << number << ' ';
    }
    TORCH_CHECK(text >> engine_, "the state of the generator is malformed");
  }

  // Calls draw(generator) with the current call's generator, under a lock.
  template <typename Draw>
  static void Use(Draw draw) {
    static std::mutex mutex;
    CallScope* const call = CallScope::Current();
    TORCH_CHECK(
        call != nullptr,
        "random numbers can be drawn only on the thread of a call, or inside at::parallel_for");
    const std::lock_guard lock(mutex);
    if (call->generator == nullptr) call->generator = std::make_shared<Generator>(call);
    draw(*call->generator);
  }

  uint64_t Word() { return ++call_->num_words_drawn, engine_(); }
  uint64_t TwoWords() {
    const uint64_t high = Word();
    return high << 32 | Word();
  }
  // Returns a number in [0, 1) that is made from `bits` random bits.
  double Fraction(int bits = 53) {
    const uint64_t drawn = bits > 32 ? TwoWords() : Word();
    return std::ldexp(static_cast<double>(drawn & ((uint64_t{1} << bits) - 1)), -bits);
  }

 private:
  CallScope* const call_;
  std::mt19937 engine_;
};

}  // namespace opforge::aten

namespace at {

using namespace opforge::aten;

namespace {

template <typename T, typename Next>
Tensor Draw(In like, Next next) {
  if (like.is_meta()) return like;
  Tensor numbers = empty(like.sizes(), dtype<T>());
  Generator::Use([&](Generator& random) {
    std::generate_n(numbers.data_ptr<T>(), numbers.numel(), [&] { return next(random); });
  });
  return numbers;
}

}  // namespace

Tensor& Tensor::uniform_(double low, double high) const {
  if (is_complex()) return view_as_real(*this).uniform_(low, high), const_cast<Tensor&>(*this);
  // The fraction has only as many bits as the type's significand, so that rounding to the type
  // cannot turn it into 1.
  const int bits = dtype() == kDouble ? 53 : dtype() == kFloat ? 24 : dtype() == kHalf ? 11 : 8;
  const auto next = [=](Generator& random) { return low + (high - low) * random.Fraction(bits); };
  const Tensor numbers = Draw<double>(*this, next).to(dtype());
  return copy_(numbers.masked_fill(numbers == high, low));
}

Tensor& Tensor::normal_(double mean, double deviation) const {
  if (is_complex())
    return view_as_real(*this).normal_(mean, deviation * M_SQRT1_2), const_cast<Tensor&>(*this);
  return copy_(Draw<double>(*this, [=](Generator& random) {
    const double angle = 2 * M_PI * random.Fraction();
    return mean + deviation * std::sqrt(-2 * std::log1p(-random.Fraction())) * std::cos(angle);
  }));
}

Tensor& Tensor::bernoulli_(double probability) const {
  return copy_(
      Draw<bool>(*this, [=](Generator& random) { return random.Fraction() < probability; }));
}

Tensor& Tensor::random_(int64_t low, int64_t high) const {
  TORCH_CHECK(low < high, "no integer is at least ", low, " and below ", high);
  const uint64_t range = static_cast<uint64_t>(high) - low;
  return copy_(Draw<int64_t>(*this, [=](Generator& random) {
    return static_cast<int64_t>(low +
                                (range >> 28 != 0 ? random.TwoWords() : random.Word()) % range);
  }));
}

Tensor randperm(int64_t count, TensorOptions options) {
  const Tensor order = arange(count);
  int64_t* const items = order.data_ptr<int64_t>();
  Generator::Use([&](Generator& random) {
    for (int64_t i = 0; i + 1 < count; ++i)
      std::swap(items[i], items[i + random.Word() % (count - i)]);
  });
  return order.to(options);
}

Tensor randint(int64_t low, int64_t high, IntArrayRef sizes, TensorOptions options) {
  return empty(sizes, options.has_dtype() ? options : options.dtype(kLong)).random_(low, high);
}

Tensor Tensor::multinomial(int64_t count, bool replacement) const {
  TORCH_CHECK(dim() == 1 || dim() == 2, "the weights must have 1 or 2 dimensions, but have ",
              dim());
  const Tensor weights = DenseOnCpu(*this, kDouble).detach();
  TORCH_CHECK(weights.ge(0).all().item<bool>() && weights.sum(-1).gt(0).all().item<bool>(),
              "the weights must not be negative, and must not all be 0");
  // To sample without replacement, divide each weight by an exponentially distributed number and
  // take the `count` largest quotients.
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
