// The Fourier transforms of at::fft, computed in double.

#include <cmath>
#include <numeric>
#include <utility>

#include "framework/compat/torch/aten/promotion.h"
#include "framework/compat/torch/aten/tape.h"

namespace at::fft {

using namespace opforge::aten;

namespace {

using Complex = complex<double>;

// Computes a mixed-radix FFT by recursively splitting off the smallest prime factor of `count`.
// `roots` are the powers of a root of unity whose order is `count * step`, and the inputs are
// `step` apart.
void Transform(const Complex* input, int64_t count, int64_t step, const Complex* roots,
               Complex* output) {
  if (count == 1) return void(*output = *input);
  int64_t factor = 2;
  while (count % factor != 0) ++factor;
  const int64_t part = count / factor;
  for (int64_t r = 0; r < factor; ++r)
    Transform(input + r * step, part, step * factor, roots, output + r * part);
  std::vector<Complex> column(factor);
  for (int64_t k = 0; k < part; ++k) {
    for (int64_t r = 0; r < factor; ++r) column[r] = std::exchange(output[r * part + k], 0);
    for (int64_t i = k; i < count; i += part) {
      for (int64_t r = 0; r < factor; ++r) output[i] += column[r] * roots[r * i % count * step];
    }
  }
}

enum Direction { kForward = -1, kInverse = 1 };

// Cuts or pads dimension `d` to `count` elements, and transforms along it. With `is_half`, the
// input is only the first half of a spectrum that has the symmetry of real data.
Tensor Along(In x, int64_t d, int64_t count, Direction direction, bool is_half,
             optional<string_view> norm) {
  TORCH_CHECK(count > 0, "a Fourier transform needs at least one point, but got ", count);
  TORCH_CHECK(!norm || norm == "backward" || norm == "forward" || norm == "ortho",
              "the norm must be backward, forward or ortho");
  const bool divides = (norm == "forward") == (direction == kForward);
  const double scale = norm == "ortho" ? 1 / std::sqrt(count)
                       : divides       ? 1.0 / static_cast<double>(count)
                                       : 1;
  const Tensor rows = DenseOnCpu(x.transpose(d, -1), kComplexDouble);
  Sizes sizes = rows.sizes().vec();
  sizes.back() = count;
  const Tensor result = empty(sizes, kComplexDouble);

  std::vector<Complex> roots(count), row(count);
  for (int64_t i = 0; i < count; ++i)
    roots[i] =
        std::polar(1.0, direction * 2 * M_PI * static_cast<double>(i) / static_cast<double>(count));
  for (int64_t r = 0; r < result.numel() / count; ++r) {
    const Complex* const given = rows.data_ptr<Complex>() + r * rows.size(-1);
    for (int64_t i = 0; i < count; ++i)
      row[i] = is_half && i > count / 2 ? std::conj(row[count - i])
               : i < rows.size(-1)      ? scale * given[i]
                                        : 0;
    Transform(row.data(), count, 1, roots.data(), result.data_ptr<Complex>() + r * count);
  }
  return result.transpose(d, -1);
}

Tensor AlongAll(In self, OptionalIntArrayRef sizes, OptionalIntArrayRef given,
                optional<string_view> norm, Direction direction, bool is_real) {
  Sizes dims(sizes ? sizes->size() : self.dim());
  std::iota(dims.begin(), dims.end(), -static_cast<int64_t>(dims.size()));
  if (given) dims = given->vec();
  TORCH_CHECK(!sizes || sizes->size() == dims.size(),
              "a Fourier transform needs one size for each dimension");
  Tensor x = self.detach();
  for (size_t i = 0; i < dims.size(); ++i) {
    const bool is_halved = is_real && i + 1 == dims.size(),
               reads_half = is_halved && direction == kInverse;
    const int64_t usual = reads_half ? 2 * (x.size(dims[i]) - 1) : x.size(dims[i]);
    const int64_t count = sizes && (*sizes)[i] != -1 ? (*sizes)[i] : usual;
    x = Along(x, dims[i], count, direction, reads_half, norm);
    if (is_halved) x = reads_half ? real(x) : x.narrow(dims[i], 0, count / 2 + 1);
  }
  const ScalarType type = promoteTypes(FloatingFor(self.scalar_type()), kComplexFloat);
  return RecordNoGradient(
      "a Fourier transform",
      x.contiguous().to(self.device(), x.is_complex() ? type : toRealValueType(type), false,
                        /*copy=*/true),
      self);
}

}  // namespace

#define OPFORGE_DEFINE(name, direction, is_real)                                       \
  Tensor name(const Tensor& self, OptionalIntArrayRef sizes, OptionalIntArrayRef dims, \
              optional<string_view> norm) {                                            \
    return AlongAll(self, sizes, dims, norm, direction, is_real);                      \
  }
OPFORGE_DEFINE(fftn, kForward, false)
OPFORGE_DEFINE(ifftn, kInverse, false)
OPFORGE_DEFINE(rfftn, kForward, true)
OPFORGE_DEFINE(irfftn, kInverse, true)
#undef OPFORGE_DEFINE

}  // namespace at::fft
