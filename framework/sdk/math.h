// Mathematics for kernels, in the namespace opforge::math, written so that loops vectorise:
//
//   exp expm1 log log1p tanh erf sigmoid sqrt rsqrt sin cos pow abs floor min max where
//   sum dot max fold
//
// The functions take float and double, and compute half and bfloat16 in float. NaN, infinities,
// signed zeros and subnormal numbers are treated as the C library treats them. An element's result
// does not depend on whether the vector part of a loop or its scalar remainder computed it.

#ifndef OPFORGE_MATH_H_
#define OPFORGE_MATH_H_

#include "opforge/sdk/math/functions.h"
#include "opforge/sdk/math/reductions.h"

#endif  // OPFORGE_MATH_H_
