// Measures the errors of opforge::math against the C library's functions of the next wider type.
//
//   accuracy STEP
//
// tries every STEP-th float, about as many doubles as that makes floats (but at most 2^24), and the
// special values. For each function and type it prints the largest error in units in the last
// place, and the input that gave it. A wrong NaN, infinity or sign of zero is an infinite error,
// and so is a difference between the results of a vectorised loop and of a scalar call.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <limits>
#include <random>
#include <vector>

#include "opforge/math.h"

namespace {

namespace math = opforge::math;
using opforge::detail::BitCast;

template <typename T>
using Limits = std::numeric_limits<T>;
template <typename T>
using Wider = std::conditional_t<sizeof(T) == 4, double, long double>;

constexpr uint64_t kFloats = uint64_t{1} << 32;
constexpr size_t kBatch = 4096;

template <typename T>
double ErrorOf(T result, Wider<T> exact) {
  const T rounded = static_cast<T>(exact);
  if (std::isnan(result) || std::isnan(rounded)) {
    return std::isnan(result) && std::isnan(rounded) ? 0 : INFINITY;
  }
  if (std::signbit(result) != std::signbit(rounded)) return INFINITY;
  if (std::isinf(result) || std::isinf(rounded) || exact == 0) {
    return result == rounded ? 0 : INFINITY;
  }
  if constexpr (sizeof(T) == 4) {  // The same as below, but quick enough for all 2^32 floats.
    const double binade = BitCast<double>(BitCast<uint64_t>(exact) & uint64_t{0x7ff} << 52);
    return std::abs(result - exact) / std::max<double>(binade, Limits<T>::min()) * 0x1p23;
  }
  const int exponent = std::max(std::ilogb(exact), Limits<T>::min_exponent - 1);
  return static_cast<double>(
      std::scalbn(std::abs(result - exact), Limits<T>::digits - 1 - exponent));
}

struct Worst {
  double error = 0, x = 0, y = 0;

  void Take(const Worst& other) {
    if (other.error > error) *this = other;
  }
};

template <typename T>
struct Inputs {
  std::vector<T> x, y;

  void Add(T first, T second) {
    x.push_back(first);
    y.push_back(second);
  }
};

// Every pair of special values, which include the angles nearest to a multiple of pi / 2.
template <typename T>
Inputs<T> SpecialInputs() {
  std::vector<T> values = {0, 0.5, 1, 2, 2.5, 3, 0x1.f37c8ap+95f, 1 / Limits<T>::epsilon() + 1};
  values.insert(values.end(),
                {Limits<T>::denorm_min(), Limits<T>::min(), Limits<T>::max(), Limits<T>::infinity(),
                 Limits<T>::quiet_NaN(), static_cast<T>(std::ldexp(6381956970095103.0, 797)),
                 std::nextafter(T{1}, T{0}), std::nextafter(T{1}, T{2})});
  for (const int quarters : {1, 2, 3, 29, 204551}) values.push_back(quarters * M_PI_2);
  for (const T bound : {Limits<T>::max(), Limits<T>::min(), Limits<T>::denorm_min()}) {
    const T edge = std::log(bound);
    values.insert(values.end(), {edge, std::nextafter(edge, T{0}), std::nextafter(edge, 2 * edge)});
  }
  for (size_t i = values.size(); i-- > 0;) values.push_back(-values[i]);
  Inputs<T> inputs;
  for (const T x : values) {
    for (const T y : values) inputs.Add(x, y);
  }
  return inputs;
}

// The second argument is one with which the power neither overflows nor underflows by much.
template <typename T>
Inputs<T> OrdinaryInputs(uint64_t first, uint64_t step, bool needs_y) {
  std::mt19937_64 random(first);
  std::uniform_real_distribution<double> unit(-1, 1);
  Inputs<T> inputs;
  for (uint64_t i = first; inputs.x.size() < kBatch && i < kFloats; i += step) {
    T x, y = 0;
    if constexpr (sizeof(T) == 4) {
      x = BitCast<float>(static_cast<uint32_t>(i));
    } else if (random() % 4 == 0) {
      x = BitCast<double>(random());
    } else {
      x = std::ldexp(unit(random), static_cast<int>(random() % 20) - 8) + (random() % 4 == 0);
    }
    if (needs_y) y = unit(random) * 1.2 * std::log(Limits<T>::max()) / std::log(std::abs(x));
    inputs.Add(x, x < 0 ? std::round(y) : y);
  }
  return inputs;
}

template <typename T, typename Function>
__attribute__((noinline)) T CallOnce(Function function, T x, T y) {
  return function(x, y);
}

template <typename T, typename Function, typename Exact>
Worst Measure(Function function, Exact exact, const Inputs<T>& inputs) {
  const T *x = inputs.x.data(), *y = inputs.y.data();
  std::vector<T> results(inputs.x.size());
  for (size_t i = 0; i < results.size(); ++i) results[i] = function(x[i], y[i]);
  Worst worst;
  for (size_t i = 0; i < results.size(); ++i) {
    const bool differs = i % 61 == 0 && ErrorOf<T>(results[i], CallOnce(function, x[i], y[i])) != 0;
    const double error = ErrorOf(results[i], exact(Wider<T>{x[i]}, Wider<T>{y[i]}));
    worst.Take({differs ? INFINITY : error, x[i], y[i]});
  }
  return worst;
}

template <typename T, typename Function, typename Exact>
void Report(const char* name, uint64_t step, Function function, Exact exact) {
  const auto measure_half = [=](uint64_t half) {
    Worst worst;
    for (uint64_t first = half * kBatch * step; first < kFloats; first += 2 * kBatch * step) {
      const bool needs_y = std::strcmp(name, "pow") == 0;
      worst.Take(Measure(function, exact, OrdinaryInputs<T>(first, step, needs_y)));
    }
    return worst;
  };
  std::future<Worst> other = std::async(std::launch::async, measure_half, 1);
  Worst worst = measure_half(0);
  worst.Take(other.get());
  worst.Take(Measure(function, exact, SpecialInputs<T>()));
  std::printf("%s %s %.3f %a %a\n", name, sizeof(T) == 4 ? "float" : "double", worst.error, worst.x,
              worst.y);
  std::fflush(stdout);
}

template <typename Function, typename Exact>
void ReportBoth(const char* name, uint64_t step, Function function, Exact exact) {
  Report<float>(name, step, function, exact);
  Report<double>(name, std::max<uint64_t>(step, 256), function, exact);
}

}  // namespace

#define OF_X_AND_Y(...) [](auto x, [[maybe_unused]] auto y) { return __VA_ARGS__; }
#define REPORT(name) ReportBoth(#name, step, OF_X_AND_Y(math::name(x)), OF_X_AND_Y(std::name(x)))

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const uint64_t step = std::strtoull(argv[1], nullptr, 10);
  REPORT(exp);
  REPORT(expm1);
  REPORT(log);
  REPORT(log1p);
  REPORT(tanh);
  REPORT(erf);
  REPORT(sqrt);
  REPORT(sin);
  REPORT(cos);
  REPORT(abs);
  REPORT(floor);
  ReportBoth("sigmoid", step, OF_X_AND_Y(math::sigmoid(x)), OF_X_AND_Y(1 / (1 + std::exp(-x))));
  ReportBoth("rsqrt", step, OF_X_AND_Y(math::rsqrt(x)), OF_X_AND_Y(1 / std::sqrt(x)));
  ReportBoth("pow", step, OF_X_AND_Y(math::pow(x, y)), OF_X_AND_Y(std::pow(x, y)));
}
