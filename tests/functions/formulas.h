// Formulas that are written once, and tested both on numbers and on whole views.

#ifndef OPFORGE_TESTS_FUNCTIONS_FORMULAS_H_
#define OPFORGE_TESTS_FUNCTIONS_FORMULAS_H_

#include <string_view>

#include "opforge/function.h"

template <class X, class Y>
void ApplyFormula(std::string_view name, const X& a, const X& b, Y& y) {
  if (name == "arithmetic") {
    y = (a - 2) * -b / (3 - a * b) + 1 / a;
  } else if (name == "exponentials") {
    y = exp(a) * expm1(b) + tanh(a * b) - sigmoid(b);
  } else if (name == "logarithms") {
    y = log(a) * log1p(b) + sqrt(a) * rsqrt(b);
  } else if (name == "waves") {
    y = sin(a) * cos(b) + erf(a - b);
  } else if (name == "pow") {
    y = pow(a, b);
  } else if (name == "kinks") {
    y = max(a, b) + 10 * min(a, b) + 100 * abs(a) + floor(b);
  } else if (name == "softplus") {
    y = max(a, 0) + log1p(exp(-abs(a))) + max(0, b) + min(b, 0);
  } else if (name == "guarded") {
    y = where(a > 0 && !(b <= 0), sqrt(a) * log(b), 2 * a) + sqrt(max(a - 9, 0));
  } else {
    opforge::Fail("there is no formula '", name, "'");
  }
}

#endif  // OPFORGE_TESTS_FUNCTIONS_FORMULAS_H_
