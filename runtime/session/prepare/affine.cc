#include "runtime/session/prepare/affine.h"

#include <algorithm>
#include <cmath>

namespace opforge::runtime::prepare {
namespace {

// A larger constant is not one number for each channel, and is not worth holding in double.
constexpr int64_t kMostChannels = 1 << 18;

bool IsUsable(const Tensor* constant) {
  return constant != nullptr && constant->NumElements() > 0 &&
         constant->NumElements() <= kMostChannels;
}

std::optional<Affine> OfArithmetic(const Entry& entry, Output x, Rewrite* rewrite) {
  const bool is_first = entry.inputs[0] == x;
  const Tensor* constant = rewrite->FloatsOf(entry.inputs[is_first ? 1 : 0]);
  if (!IsUsable(constant)) return std::nullopt;
  const std::string_view op = entry.op;
  const bool is_bias =
      op == "BiasAdd" && is_first && entry.text("data_format") == "NHWC" && constant->dims() == 1;
  const bool divides = (op == "RealDiv" || op == "Div") && is_first;
  Affine affine = Affine::Identity(constant->shape());
  affine.shifts = op == "Add" || op == "AddV2" || op == "Sub" || is_bias;
  affine.scales = op == "Mul" || divides || (op == "Sub" && !is_first);
  affine.least_rank = is_bias ? 2 : 0;
  if (!affine.shifts && !affine.scales) return std::nullopt;
  const float* numbers = constant->flat<float>().data();
  for (size_t i = 0; i < affine.scale.size(); ++i) {
    const double number = numbers[i];
    if (affine.shifts) affine.bias[i] = op == "Sub" && is_first ? -number : number;
    if (affine.scales) affine.scale[i] = op == "Sub" ? -1 : divides ? 1 / number : number;
  }
  return affine;
}

std::optional<Affine> OfBatchNorm(const Entry& entry, Output x, Rewrite* rewrite) {
  const auto reads_statistics = [&](const Entry* reader) {
    return std::any_of(reader->inputs.begin(), reader->inputs.end(),
                       [&](Output input) { return input.node == entry.node && input.index != 0; });
  };
  if (!(entry.inputs[0] == x) || entry.flag("is_training") || entry.text("data_format") != "NHWC" ||
      entry.is_asked_for ||
      std::any_of(entry.readers.begin(), entry.readers.end(), reads_statistics)) {
    return std::nullopt;
  }
  const Tensor* const scale = rewrite->FloatsOf(entry.inputs[1]);
  const float* vectors[4] = {};  // The scale, the offset, the mean and the variance.
  for (int i = 0; i < 4; ++i) {
    const Tensor* constant = rewrite->FloatsOf(entry.inputs[i + 1]);
    if (!IsUsable(constant) || constant->dims() != 1 || !constant->IsSameSize(*scale))
      return std::nullopt;
    vectors[i] = constant->flat<float>().data();
  }
  Affine affine = Affine::Identity(scale->shape());
  affine.scales = affine.shifts = true;
  affine.least_rank = 4;
  const double epsilon = entry.attr("epsilon").floats()[0];
  for (size_t i = 0; i < affine.scale.size(); ++i) {
    affine.scale[i] = vectors[0][i] / std::sqrt(vectors[3][i] + epsilon);
    affine.bias[i] = vectors[1][i] - vectors[2][i] * affine.scale[i];
  }
  return affine;
}

bool IsFinite(const Affine& affine) {
  const auto fits = [](double number) { return std::abs(number) < 1e30; };
  return std::all_of(affine.scale.begin(), affine.scale.end(), fits) &&
         std::all_of(affine.bias.begin(), affine.bias.end(), fits);
}

}  // namespace

std::optional<Affine> Affine::Of(const Entry& entry, Output x, Rewrite* rewrite) {
  std::optional<Affine> affine;
  if (entry.op == "FusedBatchNormV3") affine = OfBatchNorm(entry, x, rewrite);
  if (!entry.op.empty() && entry.inputs.size() == 2) affine = OfArithmetic(entry, x, rewrite);
  return affine && IsFinite(*affine) ? affine : std::nullopt;
}

Affine Affine::Identity(const TensorShape& shape) {
  const auto count = static_cast<size_t>(shape.num_elements());
  return {shape, std::vector<double>(count, 1), std::vector<double>(count, 0)};
}

bool Affine::Append(const Affine& next) {
  const auto count = static_cast<int64_t>(next.scale.size());
  int64_t matched = 1;
  for (int back = 1; matched < count || (back == 1 && next.least_rank != 0); ++back) {
    const int64_t size = next.shape.dim_size(next.shape.dims() - back);
    if (back > shape.dims() || shape.dim_size(shape.dims() - back) != size) return false;
    matched *= size;
  }
  Affine both = *this;
  for (size_t i = 0; i < scale.size(); ++i) {
    both.scale[i] *= next.scale[i % count];
    both.bias[i] = bias[i] * next.scale[i % count] + next.bias[i % count];
  }
  if (!IsFinite(both)) return false;
  *this = std::move(both);
  return true;
}

AttrList Affine::Attrs(const TensorShape& attr_shape) const {
  const auto narrowed = [&](const std::vector<double>& numbers) {
    Tensor tensor(DT_FLOAT, attr_shape);
    std::copy(numbers.begin(), numbers.end(), tensor.flat<float>().data());
    return tensor;
  };
  return {{"scale", narrowed(scale)}, {"bias", narrowed(bias)}};
}

}  // namespace opforge::runtime::prepare
