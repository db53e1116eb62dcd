// The sine and cosine of any angle, however large.
//
// The angle is multiplied by 1 / (2 pi), a group of digits at a time. Each product is exact, so
// its whole turns can be dropped and the fractions added with no loss.

#ifndef OPFORGE_SDK_MATH_SINE_H_
#define OPFORGE_SDK_MATH_SINE_H_

#include "opforge/sdk/math/real.h"

OPFORGE_BEGIN_WRITTEN_ORDER
namespace opforge::math_detail {

// The digits of 1 / (2 pi), 52 bits at a time, after enough zeros for the smallest angles. They are
// integers, so that the compiler knows that a loop's stores of doubles do not change them.
inline constexpr int kZeroGroups = 21;
OPFORGE_HIDDEN inline constexpr uint64_t kTurnDigits[] = {0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0,
                                                          0x28be60db93910,
                                                          0x54a7f09d5f47d,
                                                          0x4d377036d8a56,
                                                          0x64f10e4107f94,
                                                          0x58eaf7aef1586,
                                                          0xdc91b8e909374,
                                                          0xb801924bba827,
                                                          0x464873f877ac7,
                                                          0x2c4a69cfba208,
                                                          0xd7d4baed1213a,
                                                          0x671c09ad17df9,
                                                          0x04e64758e60d4,
                                                          0xce7d272117e2e,
                                                          0xf7e4a0ec7fe25,
                                                          0xfff7816603fbc,
                                                          0xbc462d6829b47,
                                                          0xdb4d9fb3c9f2c,
                                                          0x26dd3d18fd9a7,
                                                          0x97fa8b5d49eeb,
                                                          0x1faf97c5ecf41,
                                                          0xce7de294a4ba9,
                                                          0xafed7ec47e357,
                                                          0x421580cc11bf1};
inline constexpr double kTurnHigh = 0x1.921fb54442d18p+2, kTurnLow = 0x1.1a62633145c07p-52;

OPFORGE_INLINE double TurnDigits(uint64_t group) {
  return BitCast<double>(kTurnDigits[group] | BitCast<uint64_t>(kWhole<double>)) - kWhole<double>;
}

OPFORGE_INLINE double LessWholeTurns(double turns) { return turns - Round(turns); }

// An angle, as a number of quarter turns and a remainder of at most pi / 4 radians.
struct Reduced {
  double quarters;
  Wide rest;
};

// A float has 24 bits, so its product with 28 bits fits a double.
OPFORGE_INLINE Reduced Reduce(float angle) {
  const double x = angle;
  const double a = LessWholeTurns(x * 0x28be60dp-28), b = LessWholeTurns(x * 0xb939105p-56),
               c = LessWholeTurns(x * 0x4a7f09dp-84), d = LessWholeTurns(x * 0x5f47d4dp-112),
               e = LessWholeTurns(x * 0x377036dp-140), f = x * 0x8a5664f10e4107p-196;
  const double quarters = Round(4 * (a + b + c + d + e + f));
  // Subtract the quarter turns first, so that the sum is small before the small terms are added.
  return {quarters, {(a - 0.25 * quarters + b + c + d + e + f) * kTurnHigh, 0}};
}

OPFORGE_INLINE Wide TurnsOf(double x, double digits) {
  const Wide turns = ExactProduct(x, digits);
  return {LessWholeTurns(turns.high), LessWholeTurns(turns.low)};
}

OPFORGE_INLINE Wide AddParts(Wide sum, Wide parts) {
  return sum + Wide{parts.high, 0} + Wide{parts.low, 0};
}

OPFORGE_INLINE Reduced Reduce(double angle) {
  // The groups of digits whose products with the angle are whole numbers are skipped.
  const auto bits = BitCast<uint64_t>(angle);
  const uint64_t exponent = (bits >> 52 & 0x7ff) + (52 * kZeroGroups - 1075);
  const uint64_t skipped = exponent * 20165 >> 20;  // The quotient by 52.
  const double x = BitCast<double>(bits - (52 * (skipped - kZeroGroups) << 52));
  const Wide a = TurnsOf(x * 0x1p-52, TurnDigits(skipped)),
             b = TurnsOf(x * 0x1p-104, TurnDigits(skipped + 1)),
             c = TurnsOf(x * 0x1p-156, TurnDigits(skipped + 2));
  const Wide d = ExactProduct(x * 0x1p-208, TurnDigits(skipped + 3));
  const double e = x * 0x1p-260 * TurnDigits(skipped + 4);
  const double quarters = Round(4 * (a.high + a.low + b.high + b.low + c.high));
  const Wide sum = AddParts(AddParts(AddParts({-0.25 * quarters, 0}, a), b), c);
  const Wide turns = ExactSum(sum.high, sum.low) + Wide{d.high, d.low + e};
  const Wide rest = turns * Wide{kTurnHigh, kTurnLow};
  return {quarters, ExactSum(rest.high, rest.low)};
}

// The sine and cosine of an angle of at most pi / 4, to the precision of T.
template <typename T>
OPFORGE_INLINE double SmallSin(Wide angle) {
  const double r = angle.high, z = r * r;
  if constexpr (sizeof(T) == 4) {
    return Fma(r * z,
               Polynomial(z, -0x1.5555458c99c2bp-3, 0x1.11075b3f2c339p-7, -0x1.994cf2f24a942p-13),
               r);
  }
  const double tail =
      Polynomial(z, -0x1.5555555555549p-3, 0x1.111111110f861p-7, -0x1.a01a019c0e50bp-13,
                 0x1.71de3574be9dcp-19, -0x1.ae5e63d11cd55p-26, 0x1.5d9247e9c33b6p-33);
  return r + Fma(r * z, tail, angle.low);
}

template <typename T>
OPFORGE_INLINE double SmallCos(Wide angle) {
  const double r = angle.high, z = r * r;
  if constexpr (sizeof(T) == 4) {
    return Polynomial(z, 1.0, -0.5, 0x1.55554aac259e2p-5, -0x1.6c0c86b07b987p-10,
                      0x1.9a00d9a147ab7p-16);
  }
  const double tail =
      Polynomial(z, 0x1.555555555554cp-5, -0x1.6c16c16c15162p-10, 0x1.a01a019caef02p-16,
                 -0x1.27e4f807d4643p-22, 0x1.1ee9ea6bf1378p-29, -0x1.8fadd02e2b658p-37);
  return 1 - Fma(0.5, z, Fma(-z * z, tail, r * angle.low));
}

// The sine of the angle that is `more_quarters` quarter turns beyond x.
template <typename T>
OPFORGE_INLINE T ShiftedSin(T x, double more_quarters) {
  const Reduced reduced = Reduce(x);
  const auto quarters = BitCast<uint64_t>(reduced.quarters + (kRounder<double> + more_quarters));
  const uint64_t is_odd = 0 - (quarters & 1), sign = quarters >> 1 << 63;
  const uint64_t bits = (BitCast<uint64_t>(SmallCos<T>(reduced.rest)) & is_odd) |
                        (BitCast<uint64_t>(SmallSin<T>(reduced.rest)) & ~is_odd);
  const auto ordinary = static_cast<T>(BitCast<double>(bits ^ sign));
  return Abs(x) < kInfinity<T> ? ordinary : kNaN<T>;
}

template <typename T>
OPFORGE_INLINE T Sin(T x) {
  const T ordinary = ShiftedSin(x, 0);
  return Abs(x) < T{0x1p-27} ? x : ordinary;
}

template <typename T>
OPFORGE_INLINE T Cos(T x) {
  return ShiftedSin(x, 1);
}

}  // namespace opforge::math_detail
OPFORGE_END_WRITTEN_ORDER

#endif  // OPFORGE_SDK_MATH_SINE_H_
