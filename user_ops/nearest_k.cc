// A realistic op: k nearest neighbours in batches of point clouds, on the host's threads. The
// dimensions in the spec are all the checking that its inputs' shapes need.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("NearestK")
    .Attr("T: {float, double}")
    .Attr("k: int >= 1")
    .Input("points: T[B, N, 3]")
    .Input("queries: T[B, M, 3]")
    .Output("index: int32[B, M, k]")
    .Output("distance: T[B, M, k]")
    .Doc(R"doc(
Finds the k points that are nearest to each query.

Of two points at the same distance, the earlier comes first. A distance that is
NaN counts as infinite.

k: How many to find; at most N.
points: A batch of clouds of N points.
queries: For each cloud, M places to search from.
index: Which points, the nearest first.
distance: Their Euclidean distances.
)doc");

template <typename T>
class NearestKOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const int64 n = context->dim("N"), m = context->dim("M"), k = context->dim("k");
    OP_REQUIRES(context, k <= n && n <= std::numeric_limits<int32>::max(),
                errors::InvalidArgument("cannot find k = ", k, " among N = ", n, " points"));

    Tensor* index_tensor = nullptr;
    Tensor* distance_tensor = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output("index", &index_tensor));
    OP_REQUIRES_OK(context, context->allocate_output("distance", &distance_tensor));
    const auto points = context->input(0).tensor<T, 3>();
    const auto queries = context->input(1).flat_inner_dims<T>();
    const auto index = index_tensor->flat_inner_dims<int32>();
    const auto distance = distance_tensor->flat_inner_dims<T>();

    context->ParallelFor(queries.dimension(0), /*unit_cost=*/10 * n, [&](int64 begin, int64 end) {
      std::vector<std::pair<T, int32>> candidates(n);
      for (int64 q = begin; q < end; ++q) {
        for (int32 p = 0; p < n; ++p)
          candidates[p] = {SquaredDistance(&queries(q, 0), &points(q / m, p, 0)), p};
        std::partial_sort(candidates.begin(), candidates.begin() + k, candidates.end());
        for (int64 i = 0; i < k; ++i) {
          distance(q, i) = std::sqrt(candidates[i].first);
          index(q, i) = candidates[i].second;
        }
      }
    });
  }

 private:
  static T SquaredDistance(const T* a, const T* b) {
    T sum = 0;
    for (int axis = 0; axis < 3; ++axis) sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    return std::isnan(sum) ? std::numeric_limits<T>::infinity() : sum;
  }
};

REGISTER_KERNEL_BUILDER(Name("NearestK").Device(DEVICE_CPU).TypeConstraint<float>("T"),
                        NearestKOp<float>);
REGISTER_KERNEL_BUILDER(Name("NearestK").Device(DEVICE_CPU).TypeConstraint<double>("T"),
                        NearestKOp<double>);
