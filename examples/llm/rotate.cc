// Rotary position embedding, in place on a slice of the fused projection.

#include <vector>

#include "opforge/math.h"
#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("Rotate")
    .Attr("theta: double = 10000")
    .Input("heads: mutable strided float[N, H, D]")
    .Input("positions: int32[N]")
    .Doc("Turns elements i and i + D/2 of each head by the angle position / theta^(2i/D).");

class RotateOp : public OpKernel {
 public:
  explicit RotateOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("theta", &theta_));
  }

  void Compute(OpKernelContext* context) override {
    Tensor tensor = context->mutable_input(0);
    const auto heads = tensor.strided<float, 3>();
    const auto positions = context->input(1).vec<int32>();
    const int64 size = heads.dimension(2), pairs = size / 2;
    OP_REQUIRES(context, size % 2 == 0, errors::InvalidArgument("D must be even, but is ", size));

    std::vector<float> cosines(pairs), sines(pairs);
    for (int64 token = 0; token < positions.size(); ++token) {
      for (int64 i = 0; i < pairs; ++i) {
        const double angle = positions(token) * math::pow(theta_, -static_cast<double>(i) / pairs);
        cosines[i] = math::cos(angle), sines[i] = math::sin(angle);
      }
      for (int64 head = 0; head < heads.dimension(1); ++head) {
        const auto x = heads[token][head];
        for (int64 i = 0; i < pairs; ++i) {
          const float a = x(i), b = x(i + pairs);
          x(i) = a * cosines[i] - b * sines[i];
          x(i + pairs) = b * cosines[i] + a * sines[i];
        }
      }
    }
  }

 private:
  double theta_ = 0;
};

REGISTER_KERNEL_BUILDER(Name("Rotate").Device(DEVICE_CPU), RotateOp);
