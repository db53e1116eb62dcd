// Attention for decoding: each query reads the keys and values of its own sequence from pages.

#include <vector>

#include "opforge/math.h"
#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("PagedAttention")
    .Attr("T: {float, float8_e4m3fn}")
    .Input("queries: strided float[N, H, D]")
    .Input("keys: T[PAGES, KV, SLOTS, D]")
    .Input("values: T[PAGES, KV, SLOTS, D]")
    .Input("pages: strided int32[N, M]")
    .Input("positions: int32[N]")
    .Output("y: float[N, H, D]")
    .Doc(R"(Attends from each query to the tokens of its sequence, up to its own position.

keys: H / KV neighbouring heads of a query share one head of the cache.
pages: For each query, the pages that hold its sequence, in order.)");

template <typename T>
class PagedAttentionOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    OP_REQUIRES_OK(context, CheckInputs(context));
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto queries = context->input(0).strided<float, 3>();
    const auto keys = context->input(1).tensor<T, 4>(), values = context->input(2).tensor<T, 4>();
    const auto pages = context->input(3).strided<int32, 2>();
    const auto positions = context->input(4).vec<int32>();
    const auto y = output->tensor<float, 3>();
    const int64 heads = y.dimension(1), size = y.dimension(2), slots = keys.dimension(2);
    const float scale = math::rsqrt(static_cast<float>(size));

    const int64 cost = positions.size() == 0 ? 0 : 2 * size * positions(positions.size() - 1);
    context->ParallelFor(positions.size() * heads, cost, [&](int64 begin, int64 end) {
      std::vector<float> query(size), weights;
      for (int64 task = begin; task < end; ++task) {
        const int64 n = task / heads, head = task % heads, length = positions(n) + int64{1};
        const auto row = [&](const auto& cache, int64 token) {
          return cache[pages(n, token / slots)][head * keys.dimension(1) / heads][token % slots];
        };
        for (int64 i = 0; i < size; ++i) query[i] = scale * queries(n, head, i);
        weights.resize(length);
        for (int64 token = 0; token < length; ++token) {
          const auto key = row(keys, token);
          weights[token] = math::sum(size, [&](int64 i) { return query[i] * key(i); });
        }
        Softmax(&weights);
        for (int64 token = 0; token < length; ++token) {
          const auto value = row(values, token);
          for (int64 i = 0; i < size; ++i) y(n, head, i) += weights[token] * value(i);
        }
      }
    });
  }

 private:
  static Status CheckInputs(OpKernelContext* context) {
    const Tensor& keys = context->input(1);
    if (keys.dim_size(1) == 0 || context->input(0).dim_size(1) % keys.dim_size(1) != 0)
      return errors::InvalidArgument("H must be a multiple of KV");
    const auto pages = context->input(3).strided<int32, 2>();
    const auto positions = context->input(4).vec<int32>();
    for (int64 n = 0; n < positions.size(); ++n) {
      if (positions(n) < 0 || positions(n) >= pages.dimension(1) * keys.dim_size(2))
        return errors::InvalidArgument("the pages do not reach position ", positions(n));
      for (int64 i = 0; i <= positions(n) / keys.dim_size(2); ++i) {
        if (pages(n, i) < 0 || pages(n, i) >= keys.dim_size(0))
          return errors::InvalidArgument("the cache has no page ", pages(n, i));
      }
    }
    return OkStatus();
  }

  static void Softmax(std::vector<float>* scores) {
    const float largest = math::max(*scores);
    for (float& score : *scores) score = math::exp(score - largest);
    const float share = 1 / math::sum(*scores);
    for (float& score : *scores) score *= share;
  }
};

REGISTER_KERNEL_BUILDER(Name("PagedAttention").Device(DEVICE_CPU).TypeConstraint<float>("T"),
                        PagedAttentionOp<float>);
REGISTER_KERNEL_BUILDER(
    Name("PagedAttention").Device(DEVICE_CPU).TypeConstraint<float8_e4m3fn>("T"),
    PagedAttentionOp<float8_e4m3fn>);
