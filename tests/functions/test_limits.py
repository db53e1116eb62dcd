"""std::numeric_limits, which is all zeros for a type that does not specialise it."""

import ml_dtypes
import numpy as np
import opforge
import pytest

SOURCE = """
#include "opforge/function.h"
using namespace opforge;

REGISTER_OP("Largest").Attr("T: {float, double}").Input("x: T[..., N]").Output("y: T[...]");
template <class T> void Largest(In<T, 1> x, T& y) {
  y = -std::numeric_limits<T>::infinity();
  for (int64_t i = 0; i < x.size(); ++i) y = std::max<T>(y, x(i));
}
REGISTER_FUNCTION("Largest", Largest);

REGISTER_OP("InEpsilons").Attr("T: {float, double}").Input("x: T[...]").Output("y: T[...]");
template <class T> T InEpsilons(T x) { return x / std::numeric_limits<T>::epsilon(); }
REGISTER_FUNCTION("InEpsilons", InEpsilons);

REGISTER_OP("Limits").Attr("T: type").Input("like: T").Output("limits: double[8]");
template <class T> struct LimitsOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    using L = std::numeric_limits<T>;
    const double all[] = {L::epsilon(), L::min(), L::denorm_min(), L::max(), L::lowest(),
                          L::digits - 1, L::min_exponent - 1, L::max_exponent};
    Tensor* limits = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &limits));
    for (int i = 0; i < 8; ++i) limits->flat<double>()(i) = all[i];
  }
};
#define LIMITS(T) \\
  REGISTER_KERNEL_BUILDER(Name("Limits").Device(DEVICE_CPU).TypeConstraint<T>("T"), LimitsOp<T>)
LIMITS(half); LIMITS(bfloat16); LIMITS(float8_e4m3fn); LIMITS(float8_e5m2);
"""


@pytest.fixture(scope="module")
def limits(build_plugin):
    return opforge.load_op_library(build_plugin(SOURCE, "-O0", "--cpu=x86-64"), prefix="limits")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_function_gets_the_limits_of_its_type_in_values_and_gradients(limits, dtype):
    x, one = dtype([-7, -3, -5]), np.ones((), dtype)
    assert limits.largest(x) == -3
    assert limits.largest_grad(x, grad_y=one).tolist() == [0, 1, 0]
    assert limits.in_epsilons(one) == 1 / np.finfo(dtype).eps
    assert limits.in_epsilons_grad(one, grad_y=one) == 1 / np.finfo(dtype).eps


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_a_narrow_float_has_its_own_limits(limits, name):
    f = ml_dtypes.finfo(name)
    expected = f.eps, f.tiny, f.smallest_subnormal, f.max, f.min, f.nmant, f.minexp, f.maxexp
    assert limits.limits(np.zeros((), name)).tolist() == list(map(float, expected))
