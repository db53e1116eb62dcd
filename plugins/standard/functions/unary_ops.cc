// The activations and mathematical functions that are each written as one function of an element.
//
// Their gradients are in ../gradients/functions.cc. A derived gradient would be an op with a name
// such as EluGrad, which in TensorFlow's graphs stands for an op with other arguments.

#include <cmath>

#include "opforge/function.h"

namespace opforge::standard {
namespace {

#define OPFORGE_REGISTER_WITH_NAMES(op, input, output) \
  REGISTER_FUNCTION(#op, op);                          \
  REGISTER_OP(#op).Input(input ": T[...]").Output(output ": T[...]")
#define OPFORGE_REGISTER_ACTIVATION(op) \
  OPFORGE_REGISTER_WITH_NAMES(op, "features", "activations").Attr(kFloats)
#define OPFORGE_REGISTER_MATH(op) OPFORGE_REGISTER_WITH_NAMES(op, "x", "y").Attr(kFloats)

constexpr char kFloats[] = "T: {half, bfloat16, float, double}";

template <class T>
T Relu6(T x) {
  return math::min(math::max(x, 0), 6);
}
OPFORGE_REGISTER_ACTIVATION(Relu6).Doc("Limits each element to the range from 0 to 6.");

template <class T>
T LeakyRelu(T x, float alpha) {
  return math::where(x > 0, x, alpha * x);
}
OPFORGE_REGISTER_WITH_NAMES(LeakyRelu, "features", "activations")
    .Attr("alpha: float = 0.2")
    .Attr("T: {half, bfloat16, float, double} = DT_FLOAT")
    .Doc("Multiplies each negative element by alpha.");

template <class T>
T Elu(T x) {
  return math::where(x < 0, math::expm1(x), x);
}
OPFORGE_REGISTER_ACTIVATION(Elu).Doc("Replaces each negative element x with exp(x) - 1.");

template <class T>
T Selu(T x) {
  return math::where(x < 0, 1.7580993408473768 * math::expm1(x), 1.0507009873554805 * x);
}
OPFORGE_REGISTER_ACTIVATION(Selu).Doc(
    "Gives 1.7581 (exp(x) - 1) for a negative element x, and 1.0507 x for any other.");

template <class T>
T Softplus(T x) {
  return math::max(x, 0) + math::log1p(math::exp(-math::abs(x)));
}
OPFORGE_REGISTER_ACTIVATION(Softplus).Doc("Gives log(1 + exp(x)), with no overflow.");

template <class T>
T Softsign(T x) {
  return x / (1 + math::abs(x));
}
OPFORGE_REGISTER_ACTIVATION(Softsign).Doc("Gives x / (1 + |x|).");

template <class T>
T Abs(T x) {
  return math::abs(x);
}
OPFORGE_REGISTER_MATH(Abs).Doc("Gives the magnitude of x.");

template <class T>
T Floor(T x) {
  return math::floor(x);
}
OPFORGE_REGISTER_MATH(Floor).Doc("Gives the largest whole number that is not above x.");

template <class T>
T Reciprocal(T x) {
  return 1 / x;
}
OPFORGE_REGISTER_MATH(Reciprocal).Doc("Gives 1 / x.");

template <class T>
T Rsqrt(T x) {
  return math::rsqrt(x);
}
OPFORGE_REGISTER_MATH(Rsqrt).Doc("Gives 1 / sqrt(x).");

template <class T>
T Sin(T x) {
  return math::sin(x);
}
OPFORGE_REGISTER_MATH(Sin).Doc("Gives the sine of an angle in radians.");

template <class T>
T Cos(T x) {
  return math::cos(x);
}
OPFORGE_REGISTER_MATH(Cos).Doc("Gives the cosine of an angle in radians.");

template <class T>
T Erf(T x) {
  return math::erf(x);
}
OPFORGE_REGISTER_MATH(Erf).Doc("Gives the Gauss error function of x.");

// tools/math/fit_polynomials.py prints the coefficients, which fit (a + 2) exp(a^2) erfc(a).
OPFORGE_INLINE float Complement(float x) {
  const float a = math::min(math::abs(x), 11.f), s = (a - 2) / (a + 2);
  const float scaled = math_detail::Horner(
      s, 0x1.058672p+0f, -0x1.5fd39p-1f, 0x1.1e2da8p-2f, -0x1.2a7a86p-5f, -0x1.60379ep-6f,
      0x1.a5ab58p-8f, 0x1.8c6f1ep-9f, -0x1.7fce5ep-11f, -0x1.0a8da6p-11f, -0x1.18ac52p-15f);
  // The square of `head` is exact. A rounded one would cost the result up to six bits.
  const float head = math::floor(a * 256) / 256;
  const float tail =
      scaled / (a + 2) * math::exp((head - a) * (head + a)) * math::exp(-head * head);
  return math::where(x < 0, 2 - tail, tail);
}
double Complement(double x) { return std::erfc(x); }

template <class T>
T Erfc(T x) {
  return Complement(value(x));
}
OPFORGE_REGISTER_MATH(Erfc).Doc("Gives 1 - erf(x), which stays accurate for a large x.");

}  // namespace
}  // namespace opforge::standard
