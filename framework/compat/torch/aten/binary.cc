// The functions of two or three operands, which broadcast and promote.

#include <algorithm>
#include <cmath>

#include "framework/compat/torch/aten/call_scope.h"
#include "framework/compat/torch/aten/promotion.h"
#include "framework/compat/torch/aten/tape.h"

namespace at {

using namespace opforge::aten;

namespace {

// Two operands on one device, in the type that their result is computed in.
struct Operands {
  Operands(In self, Operand other) : Operands(self, other, result_type(self, other)) {}
  Operands(In self, Operand other, ScalarType result) : type(result) {
    const TensorOptions options = dtype(WorkingType(type)).device(CommonDevice({self, other}));
    a = self.to(options), b = AsTensor(other, options);
    sizes = infer_size(a.sizes(), b.sizes());
  }

  // Runs a standard op on `a` and `second`.
  Tensor Standard(const char* op, In second, const Rule& rule, bool saves = true) const {
    const Tensors both = {a, second};
    return Record(CallStandard(op, both, sizes, a.scalar_type()), both, saves ? both : Tensors(),
                  rule)
        .to(type);
  }

  // Applies `function` to each pair of elements on the CPU, for the operations that no standard op
  // computes.
  template <typename T>
  Tensor MapAs(T (*function)(T, T)) const {
    if (a.is_meta()) return a.new_empty(sizes);
    const ScalarType wide = CppTypeToScalarType<T>::value;
    const Tensor x = DenseOnCpu(a.expand(sizes), wide), y = DenseOnCpu(b.expand(sizes), wide),
                 result = empty(sizes, wide);
    std::transform(x.data_ptr<T>(), x.data_ptr<T>() + x.numel(), y.data_ptr<T>(),
                   result.data_ptr<T>(), function);
    return result.to(a.options());
  }
  Tensor Map(int64_t (*function)(int64_t, int64_t)) const {
    TORCH_CHECK(isIntegralType(type, /*includeBool=*/true),
                "this function takes integers, but got ", type);
    return MapAs(function).to(type);
  }
  Tensor Map(double (*function)(double, double), const Rule& rule) const {
    return Record(MapAs(function), {a, b}, {a, b}, rule).to(type);
  }

  ScalarType type;
  Tensor a, b;
  Sizes sizes;
};

Tensor Scaled(In tensor, Scalar alpha) {
  return alpha.toComplexDouble() == 1.0 ? tensor : tensor * alpha;
}

// A number is converted to the result type before the comparison. If that type is an integer type
// that may be too narrow for the number, both operands are compared as int64.
Tensor Compare(const char* op, In self, Operand other) {
  const NoGradGuard unrecorded;
  const ScalarType type = result_type(self, other);
  const bool widens = other.number && isIntegralType(type) &&
                      (other.number->toLong() < 0 || other.number->toLong() > INT8_MAX);
  const Tensor second = AsTensor(other, widens ? kLong : type);
  const Operands x(self, second, second.scalar_type());
  return CallStandard(op, {x.a, x.b}, x.sizes, kBool);
}

int64_t Quotient(int64_t a, int64_t b) {
  TORCH_CHECK(b != 0, "ZeroDivisionError");
  return b == -1 ? static_cast<int64_t>(0 - static_cast<uint64_t>(a)) : a / b;
}

int64_t Rest(int64_t a, int64_t b) { return b == -1 ? 0 : a - Quotient(a, b) * b; }

int64_t IntegerPower(int64_t base, int64_t exponent) {
  TORCH_CHECK(exponent >= 0, "Integers to negative integer powers are not allowed.");
  uint64_t power = 1;
  for (uint64_t factor = base; exponent != 0; exponent /= 2, factor *= factor)
    power *= exponent % 2 != 0 ? factor : 1;
  return static_cast<int64_t>(power);
}

// Returns the number in the type of its result with `tensor`.
Tensor Beside(Scalar number, In tensor) { return AsTensor(number, result_type(number, tensor)); }

// Computes an operation whose first operand is a number. If `b` is a narrow float, arithmetic is
// done in float32, so that the number is not first rounded to the type of `b`.
Tensor Reversed(Scalar a, In b, Tensor (*operation)(In, In)) {
  if (!isReducedFloatingType(b.scalar_type())) return operation(Beside(a, b), b);
  const Tensor result = operation(AsTensor(a, kFloat), b.to(kFloat));
  return result.scalar_type() == kBool ? operation(Beside(a, b), b) : result.to(b.scalar_type());
}

// Returns the column index minus the row index, for each element of a matrix.
Tensor Diagonals(In self) {
  const TensorOptions options = self.options().dtype(kLong);
  return arange(self.size(-1), options) - arange(self.size(-2), options).unsqueeze(1);
}

}  // namespace

Tensor Tensor::add(Operand other, Scalar alpha) const {
  const Operands x(*this, other);
  return x.Standard(
      "AddV2", Scaled(x.b, alpha), [](In g, const Tensors&, size_t) { return g; }, /*saves=*/false);
}

Tensor Tensor::sub(Operand other, Scalar alpha) const {
  const Operands x(*this, other);
  TORCH_CHECK(x.type != kBool, "bool tensors cannot be subtracted. Use ^ or logical_xor()");
  return x.Standard(
      "Sub", Scaled(x.b, alpha), [](In g, const Tensors&, size_t i) { return i == 0 ? g : -g; },
      /*saves=*/false);
}

Tensor Tensor::mul(Operand other) const {
  const Operands x(*this, other);
  return x.Standard("Mul", x.b,
                    [](In g, const Tensors& saved, size_t i) { return g * saved[1 - i]; });
}

Tensor Tensor::div(Operand other) const {
  const Operands x(*this, other, FloatingFor(result_type(*this, other)));
  return x.Standard("RealDiv", x.b, [](In g, const Tensors& saved, size_t i) {
    return i == 0 ? g / saved[1] : -g * (saved[0] / saved[1] / saved[1]);
  });
}

Tensor Tensor::div(Operand other, optional<string_view> rounding) const {
  if (!rounding) return div(other);
  if (rounding == "floor") return floor_divide(other);
  TORCH_CHECK(rounding == "trunc", "the rounding mode must be 'floor' or 'trunc', but is '",
              *rounding, "'");
  const Operands x(*this, other);
  return isFloatingType(x.type) ? div(other).trunc()
                                : x.Map([](int64_t a, int64_t b) { return Quotient(a, b); });
}

Tensor Tensor::fmod(Operand other) const {
  const Operands x(*this, other);
  if (!isFloatingType(x.type)) return x.Map([](int64_t a, int64_t b) { return Rest(a, b); });
  return x.Map([](double a, double b) { return std::fmod(a, b); },
               [](In g, const Tensors& saved, size_t i) {
                 return i == 0 ? g : -g * saved[0].div(saved[1], "trunc");
               });
}

Tensor Tensor::remainder(Operand other) const {
  const Operands x(*this, other);
  const Tensor rest = x.a.fmod(x.b);
  return where(rest.ne(0).logical_and(rest.lt(0).ne(x.b.lt(0))), rest + x.b, rest).to(x.type);
}

Tensor Tensor::floor_divide(Operand other) const {
  const Operands x(*this, other);
  if (!isFloatingType(x.type)) return (x.a - x.a.remainder(x.b)).div(x.b, "trunc").to(x.type);
  return where(x.b.eq(0), x.a / x.b, (x.a - x.a.remainder(x.b)) / x.b).round().to(x.type);
}

Tensor Tensor::pow(Operand other) const {
  const Operands x(*this, other);
  if (other.number && other.number->toDouble() == 2) return (x.a * x.a).to(x.type);
  if (!isFloatingType(x.type)) return x.Map(&IntegerPower);
  return x.Standard("Pow", x.b, [](In g, const Tensors& saved, size_t i) {
    const Tensor &a = saved[0], &b = saved[1];
    return g *
           (i == 0 ? where(b.eq(0), 0, b * a.pow(b - 1)) : where(a.eq(0), 0, a.pow(b) * a.log()));
  });
}

Tensor pow(Scalar base, const Tensor& exponent) { return Beside(base, exponent).pow(exponent); }

Tensor Tensor::atan2(Operand other) const {
  const Operands x(*this, other, FloatingFor(result_type(*this, other)));
  return x.Map([](double a, double b) { return std::atan2(a, b); },
               [](In g, const Tensors& saved, size_t i) {
                 return g * (i == 0 ? saved[1] : -saved[0]) /
                        (saved[0].square() + saved[1].square());
               });
}

// At a tie, `maximum` gives each operand half of the gradient, while `clamp` gives all of it to the
// clamped tensor.
Tensor Tensor::maximum(Operand other) const {
  const Operands x(*this, other);
  return x.Standard("Maximum", x.b, [](In g, const Tensors& s, size_t i) {
    return where(s[0] == s[1], g / 2, g).masked_fill(s[i] < s[1 - i], 0);
  });
}

Tensor Tensor::minimum(Operand other) const {
  const Operands x(*this, other);
  return x.Standard("Minimum", x.b, [](In g, const Tensors& s, size_t i) {
    return where(s[0] == s[1], g / 2, g).masked_fill(s[i] > s[1 - i], 0);
  });
}

Tensor Tensor::clamp_min(Operand other) const { return where(lt(other), other, *this); }
Tensor Tensor::clamp_max(Operand other) const { return where(gt(other), other, *this); }

Tensor Tensor::clamp(Operand low, Operand high) const {
  const bool has_low = low.tensor != nullptr || low.number,
             has_high = high.tensor != nullptr || high.number;
  TORCH_CHECK(has_low || has_high, "clamp needs at least one bound");
  const Tensor raised = has_low ? clamp_min(low) : *this;
  return has_high ? raised.clamp_max(high) : raised;
}

Tensor Tensor::eq(Operand other) const { return Compare("Equal", *this, other); }
Tensor Tensor::ne(Operand other) const { return Compare("NotEqual", *this, other); }
Tensor Tensor::lt(Operand other) const { return Compare("Less", *this, other); }
Tensor Tensor::le(Operand other) const { return Compare("LessEqual", *this, other); }
Tensor Tensor::gt(Operand other) const { return Compare("Greater", *this, other); }
Tensor Tensor::ge(Operand other) const { return Compare("GreaterEqual", *this, other); }

Tensor Tensor::logical_and(Operand other) const {
  return where(to(kBool), AsTensor(other, kBool), false);
}
Tensor Tensor::logical_or(Operand other) const {
  return where(to(kBool), true, AsTensor(other, kBool));
}
Tensor Tensor::logical_xor(Operand other) const { return to(kBool).ne(AsTensor(other, kBool)); }

#define OPFORGE_DEFINE(name, value)                                                           \
  Tensor Tensor::name(Operand other) const {                                                  \
    return Operands(*this, other).Map([](int64_t a, int64_t b) -> int64_t { return value; }); \
  }
OPFORGE_DEFINE(bitwise_and, a& b)
OPFORGE_DEFINE(bitwise_or, a | b)
OPFORGE_DEFINE(bitwise_xor, a ^ b)
OPFORGE_DEFINE(bitwise_left_shift, b<0 || b> 63 ? 0 : static_cast<uint64_t>(a) << b)
OPFORGE_DEFINE(bitwise_right_shift, a >> (b < 0 || b > 63 ? 63 : b))
#undef OPFORGE_DEFINE

Tensor where(const Tensor& condition, Operand a, Operand b) {
  const TensorOptions options = dtype(result_type(a, b)).device(CommonDevice({condition, a, b}));
  const Tensor mask = condition.to(options.dtype(kBool)), yes = AsTensor(a, options),
               no = AsTensor(b, options);
  const Sizes sizes = infer_size(mask.sizes(), infer_size(yes.sizes(), no.sizes()));
  return Record(CallStandard("SelectV2", {mask, yes, no}, sizes, options.dtype()), {yes, no}, mask,
                [](In g, const Tensors& saved, size_t i) {
                  return i == 0 ? where(saved[0], g, 0) : where(saved[0], 0, g);
                });
}

Tensor Tensor::masked_fill(In mask, Operand value) const {
  return where(mask, AsTensor(value, options()), *this);
}

Tensor Tensor::true_divide(Operand other) const { return div(other); }
Tensor Tensor::max(In other) const { return maximum(other); }
Tensor Tensor::min(In other) const { return minimum(other); }
Tensor Tensor::addcmul(In a, In b, Scalar value) const { return add(a * b, value); }
Tensor Tensor::addcdiv(In a, In b, Scalar value) const { return add(a / b, value); }
Tensor Tensor::lerp(In end, Operand weight) const { return add((end - *this) * weight); }

Tensor Tensor::tril(int64_t diagonal) const { return masked_fill(Diagonals(*this) > diagonal, 0); }
Tensor Tensor::triu(int64_t diagonal) const { return masked_fill(Diagonals(*this) < diagonal, 0); }

#define OPFORGE_DEFINE(op, name)                                 \
  Tensor operator op(Scalar a, const Tensor& b) {                \
    return Reversed(a, b, [](In x, In y) { return x.name(y); }); \
  }
OPFORGE_FOR_EACH_OPERATOR(OPFORGE_DEFINE)
#undef OPFORGE_DEFINE

}  // namespace at
