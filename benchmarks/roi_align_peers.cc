// What suites/functions.py times beside the sample RoiAlign: the same function with channels first,
// where it indexes each number, and a hand-written backward pass for each layout.

#include "../examples/functions/roi_align.cc"

constexpr int64 kSize = 7, kSamples = 2, kPoints = kSize * kSamples;

// Calls `visit(i, j, y, x)` for each point of a box that lies on the features, with its bin.
template <class T, class Box, class Visit>
void ForEachPoint(const Box& box, int64 height, int64 width, Visit visit) {
  const auto point = [&](int axis, int64 i) -> T {
    return box(axis) + (box(axis + 2) - box(axis)) * ((i + 0.5f) / kPoints) - 0.5f;
  };
  for (int64 i = 0; i < kPoints; ++i) {
    const Between<T> y(point(1, i), height);
    for (int64 j = 0; j < kPoints && !y.is_outside; ++j) {
      const Between<T> x(point(0, j), width);
      if (!x.is_outside) visit(i / kSamples, j / kSamples, y, x);
    }
  }
}

template <class T>
struct Corners {
  Corners(T down, T right)
      : top_left((1 - down) * (1 - right) / (kSamples * kSamples)),
        top_right((1 - down) * right / (kSamples * kSamples)),
        bottom_left(down * (1 - right) / (kSamples * kSamples)),
        bottom_right(down * right / (kSamples * kSamples)) {}

  T top_left, top_right, bottom_left, bottom_right;
};

REGISTER_OP("Planar")
    .Input("features: float[C, H, W]")
    .Input("boxes: float[..., 4]")
    .Output("pooled: float[..., C, 7, 7]");

template <class T>
void Planar(In<T, 3> features, In<T, 1> box, Out<T, 3> pooled) {
  const auto add = [&](int64 i, int64 j, const Between<T>& y, const Between<T>& x) {
    const Corners<T> w(y.weight, x.weight);
    for (int64 c = 0; c < features.dimension(0); ++c) {
      pooled(c, i, j) +=
          w.top_left * features(c, y.low, x.low) + w.top_right * features(c, y.low, x.high) +
          w.bottom_left * features(c, y.high, x.low) + w.bottom_right * features(c, y.high, x.high);
    }
  };
  ForEachPoint<T>(box, features.dimension(1), features.dimension(2), add);
}
REGISTER_FUNCTION("Planar", Planar);

REGISTER_OP("RoiAlignByHand")
    .Input("features: float[H, W, C]")
    .Input("boxes: float[N, 4]")
    .Input("grad_pooled: float[N, 7, 7, C]")
    .Output("grad_features: float[H, W, C]");

REGISTER_OP("PlanarByHand")
    .Input("features: float[C, H, W]")
    .Input("boxes: float[N, 4]")
    .Input("grad_pooled: float[N, C, 7, 7]")
    .Output("grad_features: float[C, H, W]");

// Each thread takes some of the channels, so no two write to the same number.
template <bool kIsPlanar>
class BackwardOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto boxes = context->input(1).matrix<float>();
    const auto arriving = context->input(2).tensor<float, 4>();
    const auto sums = output->tensor<float, 3>();
    const int64 channels = context->dim("C"), height = context->dim("H"), width = context->dim("W");
    const int64 parts = context->num_threads();
    context->ParallelFor(parts, arriving.size(), [&](int64 first, int64 last) {
      const int64 begin = channels * first / parts, end = channels * last / parts;
      for (int64 n = 0; n < boxes.dimension(0); ++n) {
        const auto add = [&](int64 i, int64 j, const Between<float>& y, const Between<float>& x) {
          const Corners<float> w(y.weight, x.weight);
          if constexpr (kIsPlanar) {
            for (int64 c = begin; c < end; ++c) {
              const float g = arriving(n, c, i, j);
              sums(c, y.low, x.low) += w.top_left * g;
              sums(c, y.low, x.high) += w.top_right * g;
              sums(c, y.high, x.low) += w.bottom_left * g;
              sums(c, y.high, x.high) += w.bottom_right * g;
            }
          } else {
            const auto spread = [&](int64 row, int64 column, float weight) {
              for (int64 c = begin; c < end; ++c)
                sums(row, column, c) += weight * arriving(n, i, j, c);
            };
            spread(y.low, x.low, w.top_left);
            spread(y.low, x.high, w.top_right);
            spread(y.high, x.low, w.bottom_left);
            spread(y.high, x.high, w.bottom_right);
          }
        };
        ForEachPoint<float>(boxes[n], height, width, add);
      }
    });
  }
};

REGISTER_KERNEL_BUILDER(Name("RoiAlignByHand").Device(DEVICE_CPU), BackwardOp<false>);
REGISTER_KERNEL_BUILDER(Name("PlanarByHand").Device(DEVICE_CPU), BackwardOp<true>);
