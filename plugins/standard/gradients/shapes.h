// Giving a gradient the shape of its input. Each function emits fewer ops the more is known before
// the run, and none where nothing needs doing.

#ifndef OPFORGE_PLUGINS_STANDARD_GRADIENTS_SHAPES_H_
#define OPFORGE_PLUGINS_STANDARD_GRADIENTS_SHAPES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "opforge/op.h"

namespace opforge::standard {

// Constants of type int32.
Value Integer(const GradientContext& c, int64_t number);
Value Integers(const GradientContext& c, Span<int64_t> numbers);
Value AsInt32(const GradientContext& c, Value integers);

// The elements of an integer tensor, if they are known.
std::optional<std::vector<int64_t>> KnownIntegers(Value integers);

// A vector of int32.
Value ShapeOf(const GradientContext& c, Value x);

// `value` must have as many elements as `x`.
Value ReshapeLike(const GradientContext& c, Value value, Value x);

// Sums `gradient`, which has the shape that `x` and `other` broadcast to, down to the shape of `x`.
Value Unbroadcast(const GradientContext& c, Value gradient, Value x, Value other);

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_GRADIENTS_SHAPES_H_
