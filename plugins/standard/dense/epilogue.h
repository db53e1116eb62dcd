// Epilogue: the bias, the addend and the activation that a product applies to its results while
// they are still in the cache.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_EPILOGUE_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_EPILOGUE_H_

#include <cstdint>
#include <limits>

#include "opforge/op.h"
#include "plugins/standard/dense/simd/finish.h"

namespace opforge::standard::dense {

// The default leaves each value as it is.
class Activation {
 public:
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();

  // Reads the attrs `activation` and `alpha`.
  Status Read(const NodeInfo& node);

  // An activation is two steps: values are limited to this range, and then go through Curve().
  float low() const { return low_; }
  float high() const { return high_; }
  // Changes a block of a matrix in place.
  void Curve(float* first, int64_t rows, int64_t columns, int64_t stride) const {
    if (curve_ != nullptr) curve_(first, rows, columns, stride, alpha_);
  }

 private:
  float low_ = -kInfinity, high_ = kInfinity, alpha_ = 0;
  void (*curve_)(float* first, int64_t rows, int64_t columns, int64_t stride,
                 float alpha) = nullptr;
};

// `bias` and `addend` are as in Finish.
struct Epilogue {
  // Returns the part for the results from this column on, and from this element of the addend on.
  Epilogue From(int64_t column, int64_t element) const {
    return {bias == nullptr ? nullptr : bias + column,
            addend == nullptr ? nullptr : addend + element, activation};
  }
  Finish<float> finish() const { return {bias, addend, activation.low(), activation.high()}; }

  const float* bias = nullptr;
  const float* addend = nullptr;
  Activation activation = {};
};

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_EPILOGUE_H_
