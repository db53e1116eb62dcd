// The functions of one operand.

#include <algorithm>
#include <cmath>

#include "framework/compat/torch/aten/call_scope.h"
#include "framework/compat/torch/aten/promotion.h"
#include "framework/compat/torch/aten/tape.h"

namespace at {

using namespace opforge::aten;

namespace {

using Function = double (*)(double);

// Applies `function` to each element on the CPU, for the operations that no standard op computes.
Tensor Map(In x, Function function) {
  if (x.is_meta()) return empty_like(x);
  const Tensor input = DenseOnCpu(x, kDouble), result = empty(x.sizes(), kDouble);
  std::transform(input.data_ptr<double>(), input.data_ptr<double>() + x.numel(),
                 result.data_ptr<double>(), function);
  return result.to(x.options());
}

// Computes a function whose result is floating-point even for integer input. Runs the standard op
// `op`, or `function` if `op` is null.
Tensor Real(In self, const char* op, Function function, Tensor (*derivative)(In x, In y)) {
  TORCH_CHECK(!self.is_complex(), "OpForge has this function for real numbers only");
  const Tensor x = self.to(FloatingFor(self.scalar_type()));
  const Tensor y =
      op != nullptr ? CallStandard(op, x, x.sizes(), x.scalar_type()) : Map(x, function);
  return Record(y, x, {x, y}, [derivative](In gradient, const Tensors& saved, size_t /*input*/) {
    return gradient * derivative(saved[0], saved[1]);
  });
}

// Records that the gradient through `result` is zero.
Tensor Constant(In result, In self) {
  return Record(result, self, {}, [](In g, const Tensors&, size_t) { return zeros_like(g); });
}

Tensor Rounded(In self, Function function) {
  return self.is_floating_point() ? Constant(Map(self, function), self) : self.clone();
}

}  // namespace

// In a derivative, `x` is the operand and `y` is the result.
#define OPFORGE_DEFINE(name, standard, function, derivative)                                \
  Tensor Tensor::name() const {                                                             \
    return Real(                                                                            \
        *this, standard, function,                                                          \
        []([[maybe_unused]] In x, [[maybe_unused]] In y) -> Tensor { return derivative; }); \
  }
#define OPFORGE_STANDARD(name, op, derivative) OPFORGE_DEFINE(name, op, nullptr, derivative)
#define OPFORGE_FROM_LIBM(name, derivative) OPFORGE_DEFINE(name, nullptr, std::name, derivative)

OPFORGE_STANDARD(cos, "Cos", -x.sin())
OPFORGE_STANDARD(erf, "Erf", M_2_SQRTPI*(-x* x).exp())
OPFORGE_STANDARD(erfc, "Erfc", -M_2_SQRTPI*(-x* x).exp())
OPFORGE_STANDARD(exp, "Exp", y)
OPFORGE_STANDARD(log, "Log", 1 / x)
OPFORGE_STANDARD(reciprocal, "Reciprocal", -y* y)
OPFORGE_STANDARD(rsqrt, "Rsqrt", -0.5 * y * y * y)
OPFORGE_STANDARD(sigmoid, "Sigmoid", y*(1 - y))
OPFORGE_STANDARD(sin, "Sin", x.cos())
OPFORGE_STANDARD(sqrt, "Sqrt", 0.5 / y)
OPFORGE_STANDARD(tanh, "Tanh", 1 - y * y)
OPFORGE_FROM_LIBM(acos, -(1 - x * x).rsqrt())
OPFORGE_FROM_LIBM(asin, (1 - x * x).rsqrt())
OPFORGE_FROM_LIBM(atan, 1 / (1 + x * x))
OPFORGE_FROM_LIBM(cosh, x.sinh())
OPFORGE_FROM_LIBM(exp2, M_LN2* y)
OPFORGE_FROM_LIBM(expm1, y + 1)
OPFORGE_FROM_LIBM(log10, M_LOG10E / x)
OPFORGE_FROM_LIBM(log1p, 1 / (x + 1))
OPFORGE_FROM_LIBM(log2, M_LOG2E / x)
OPFORGE_FROM_LIBM(sinh, x.cosh())
OPFORGE_FROM_LIBM(tan, 1 + y * y)

#undef OPFORGE_DEFINE
#undef OPFORGE_STANDARD
#undef OPFORGE_FROM_LIBM

Tensor Tensor::lgamma() const {
  return RecordNoGradient("lgamma", Real(detach(), nullptr, std::lgamma, nullptr), *this);
}

Tensor Tensor::ceil() const { return Rounded(*this, std::ceil); }
Tensor Tensor::floor() const {
  return is_floating_point() ? Constant(CallStandard("Floor", *this, sizes(), dtype()), *this)
                             : clone();
}
Tensor Tensor::round() const { return Rounded(*this, std::nearbyint); }
Tensor Tensor::trunc() const { return Rounded(*this, std::trunc); }
Tensor Tensor::frac() const { return *this - trunc(); }

Tensor Tensor::abs() const {
  if (is_complex()) return view_as_real(*this).norm(2, -1);
  if (!is_floating_point()) return where(lt(0), neg(), *this);
  return Real(*this, "Abs", nullptr, [](In x, In /*y*/) { return x.sign(); });
}

Tensor Tensor::neg() const {
  TORCH_CHECK(scalar_type() != kBool, "a bool tensor cannot be negated. Use ~ or logical_not()");
  return mul(-1);
}

Tensor Tensor::sign() const {
  return Constant((gt(0).to(kChar) - lt(0).to(kChar)).to(dtype()), *this);
}
Tensor Tensor::square() const { return mul(*this); }
Tensor Tensor::relu() const { return where(le(0), 0, *this); }
Tensor Tensor::leaky_relu(Scalar slope) const { return where(gt(0), *this, mul(slope)); }
Tensor Tensor::elu(Scalar alpha) const { return where(gt(0), *this, clamp_max(0).expm1() * alpha); }
Tensor Tensor::silu() const { return mul(sigmoid()); }

Tensor Tensor::isnan() const { return ne(*this); }
Tensor Tensor::isinf() const {
  if (is_complex()) return view_as_real(detach()).isinf().any(-1);
  return is_floating_point() ? detach().abs().eq(INFINITY) : zeros_like(*this, kBool);
}
Tensor Tensor::isfinite() const { return isnan().logical_or(isinf()).logical_not(); }
Tensor Tensor::logical_not() const { return eq(0); }
Tensor Tensor::bitwise_not() const {
  return scalar_type() == kBool ? logical_not() : bitwise_xor(-1);
}

}  // namespace at
