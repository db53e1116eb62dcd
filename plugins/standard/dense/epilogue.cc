#include "plugins/standard/dense/epilogue.h"

#include <string_view>

#include "opforge/math.h"
#include "plugins/standard/dense/cpu.h"

namespace opforge::standard::dense {
namespace {

float LeakyRelu(float x, float alpha) { return math::where(x > 0, x, alpha * x); }
float Elu(float x, float /*alpha*/) { return math::where(x < 0, math::expm1(x), x); }
float Sigmoid(float x, float /*alpha*/) { return math::sigmoid(x); }
float Tanh(float x, float /*alpha*/) { return math::tanh(x); }
float Swish(float x, float /*alpha*/) { return x * math::sigmoid(x); }
float HardSwish(float x, float /*alpha*/) {
  return x * math::min(math::max(x + 3, 0.f), 6.f) * (1.f / 6);
}
float Gelu(float x, float /*alpha*/) { return 0.5f * x * (1 + math::erf(0.70710678f * x)); }
// (1 + tanh u) / 2 is the sigmoid of 2 u.
float TanhGelu(float x, float /*alpha*/) {
  return x * math::sigmoid(x * (1.59576912f + 0.07135482f * x * x));
}

template <float (*kFunction)(float, float)>
void Map(float* first, int64_t rows, int64_t columns, int64_t stride, float alpha) {
  WithActiveIsa([=](auto /*bytes*/) {
    for (int64_t i = 0; i < rows; ++i) {
      float* const row = first + i * stride;
      for (int64_t j = 0; j < columns; ++j) row[j] = kFunction(row[j], alpha);
    }
  });
}

}  // namespace

Status Activation::Read(const NodeInfo& node) {
  static constexpr struct {
    std::string_view name;
    decltype(curve_) curve;
  } kCurves[] = {{"leaky_relu", &Map<LeakyRelu>},
                 {"elu", &Map<Elu>},
                 {"sigmoid", &Map<Sigmoid>},
                 {"tanh", &Map<Tanh>},
                 {"swish", &Map<Swish>},
                 {"hard_swish", &Map<HardSwish>},
                 {"gelu", &Map<Gelu>},
                 {"tanh_gelu", &Map<TanhGelu>}};
  std::string_view name;
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("activation", &name));
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("alpha", &alpha_));
  if (name == "relu" || name == "relu6") low_ = 0;
  if (name == "relu6") high_ = 6;
  for (const auto& known : kCurves) {
    if (known.name == name) curve_ = known.curve;
  }
  if (name.empty() || low_ == 0 || curve_ != nullptr) return OkStatus();
  return errors::Internal("there is no activation named '", name, "'");
}

}  // namespace opforge::standard::dense
