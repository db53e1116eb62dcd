// Functions over views that use each kind of parameter, and each way to read and write an output.

#include <string_view>
#include <utility>
#include <vector>

#include "formulas.h"
#include "opforge/function.h"

using namespace opforge;
using namespace opforge::math;

REGISTER_OP("RowFormula")
    .Attr("T: {float, double}")
    .Attr("which: string")
    .Input("a: T[..., C]")
    .Input("b: T[..., C]")
    .Output("y: T[..., C]");
template <class T>
void RowFormula(In<T, 1> a, const In<T, 1>& b, std::string_view name, Out<T, 1> y) {
  ApplyFormula(name, a, b, y);
}
REGISTER_FUNCTION("RowFormula", RowFormula);

// Each letter of the program is one statement, so a test can try them in any order.
REGISTER_OP("Rewrite")
    .Attr("program: string")
    .Input("x: double[..., 4]")
    .Output("y: double[..., 4]");
template <class T>
void Rewrite(In<T, 1> x, std::string_view program, Out<T, 1> y) {
  for (const char letter : program) {
    if (letter == 'a') y = x * x;
    if (letter == 'b') y += x;
    if (letter == 'c') y *= 0.5 - y;
    if (letter == 'd') y.slice(2, 4) = y.slice(0, 2) * x.slice(1, 3);
    if (letter == 'e') y(1) = y(1) * x(0) + y(3);
    if (letter == 'f') std::swap(y(0), y(2));
    if (letter == 'g') y -= mean(y) * x(2);
    if (letter == 'h') y.slice(0, 1) = 3;
    if (letter == 'X') y.slice(1, 4) = y.slice(0, 3);
    if (letter == 'Y') y = x.slice(0, 3);
    if (letter == 'Z') y.slice(3, 5) = 0;
  }
}
REGISTER_FUNCTION("Rewrite", Rewrite);

REGISTER_OP("Summary")
    .Input("x: double[..., R, C]")
    .Input("mask: bool[R, C]")
    .Output("largest: double[...]")
    .Output("total: double[...]")
    .Output("is_positive: bool[..., R, C]")
    .Output("halves: double[..., C / 2]");
template <class T>
void Summary(In<T, 2> x, In<bool, 2> mask, T& largest, T& total, Out<bool, 2> is_positive,
             Out<T, 1> halves) {
  largest = max(x);
  is_positive = x > 0;
  total = dot(where(mask, x, 0), max(0, x) * is_positive) + sum(mask);
  is_positive[0] = false;
  for (int64 i = 0; i < halves.size(); ++i) {
    halves[i] = sum(x.dimension(0), [&](int64 row) { return x(row, 2 * i) * x[row][2 * i + 1]; });
  }
}
REGISTER_FUNCTION("Summary", Summary);

// It has no `...`, and keeps numbers in an array of its own.
REGISTER_OP("Horner")
    .Attr("weights: list(double)")
    .Input("x: double[]")
    .Input("order: int32[N]")
    .Input("shift: optional double[]")
    .Output("y: double[]");
template <class T>
T Horner(T x, In<int64, 1> order, Optional<T> shift, In<double, 1> weights) {
  std::vector<T> partial(1);
  for (int64 i = 0; i < order.size(); ++i) {
    partial.push_back(partial.back() * x + weights(order(i)));
  }
  return order.size() == 0 ? *shift : partial.back() + shift.value_or(0);
}
REGISTER_FUNCTION("Horner", Horner);

// Its tape grows with the square of N.
REGISTER_OP("Energy").Input("x: double[..., N]").Input("w: double[N]").Output("y: double[...]");
template <class T>
T Energy(In<T, 1> x, In<T, 1> w) {
  T total = 0;
  for (int64 i = 0; i < x.size(); ++i) {
    for (int64 j = 0; j < i; ++j) total += x(i) * w(j) * x(j);
  }
  return total;
}
REGISTER_FUNCTION("Energy", Energy);
