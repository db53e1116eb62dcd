// Puts new tokens' keys or values into a paged cache. Its cost does not depend on the cache's size.

#include <type_traits>

#include "opforge/math.h"
#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("WriteCache")
    .Attr("T: {float, float8_e4m3fn}")
    .Input("cache: mutable T[PAGES, H, SLOTS, D]")
    .Input("heads: strided float[N, H, D]")
    .Input("places: int32[N]")
    .Doc("Writes the heads of each token to its place, which is page * SLOTS + slot.");

template <typename T>
class WriteCacheOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    Tensor tensor = context->mutable_input(0);
    const auto cache = tensor.tensor<T, 4>();
    const auto heads = context->input(1).strided<float, 3>();
    const auto places = context->input(2).vec<int32>();
    const int64 slots = cache.dimension(2);
    // Check all the places first, so that a failure leaves the cache as it was.
    for (const int32 place : places) {
      OP_REQUIRES(context, place >= 0 && place < cache.dimension(0) * slots,
                  errors::InvalidArgument("the cache has no place ", place));
    }
    for (int64 token = 0; token < places.size(); ++token) {
      for (int64 head = 0; head < heads.dimension(1); ++head) {
        const auto row = cache[places(token) / slots][head][places(token) % slots];
        for (int64 i = 0; i < row.size(); ++i) row(i) = InRange(heads(token, head, i));
      }
    }
  }

 private:
  // A float8_e4m3fn has no infinity, so a larger number would become NaN.
  static float InRange(float x) {
    return std::is_same_v<T, float> ? x : math::max(-448.f, math::min(x, 448.f));
  }
};

REGISTER_KERNEL_BUILDER(Name("WriteCache").Device(DEVICE_CPU).TypeConstraint<float>("T"),
                        WriteCacheOp<float>);
REGISTER_KERNEL_BUILDER(Name("WriteCache").Device(DEVICE_CPU).TypeConstraint<float8_e4m3fn>("T"),
                        WriteCacheOp<float8_e4m3fn>);
