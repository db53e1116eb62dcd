// BCast: how to reshape and tile two tensors so that they have one shape.

#ifndef OPFORGE_COMPAT_BROADCAST_H_
#define OPFORGE_COMPAT_BROADCAST_H_

#include <algorithm>
#include <cstdint>

#include "opforge/compat/tensor_shape.h"

namespace tensorflow {

// `x.reshape(x_reshape()).broadcast(x_bcast())` has result_shape(), and likewise for y.
// result_shape() equals output_shape(), except that `fold` joins neighbouring dimensions which
// broadcast alike.
class BCast {
 public:
  using Vec = gtl::InlinedVector<int64_t, 4>;

  BCast(Vec x, Vec y, bool fold = true) {
    const size_t rank = std::max(x.size(), y.size());
    x.insert(x.begin(), rank - x.size(), 1);
    y.insert(y.begin(), rank - y.size(), 1);
    is_required_ = x != y;
    int last_kind = -1;
    for (size_t d = 0; d < rank; ++d) {
      is_valid_ &= x[d] == y[d] || x[d] == 1 || y[d] == 1;
      output_.push_back(x[d] == 1 ? y[d] : x[d]);
      if (x[d] == 1) x_.summed.push_back(static_cast<int64_t>(d));
      if (y[d] == 1) y_.summed.push_back(static_cast<int64_t>(d));
      if (fold && output_.back() == 1) continue;
      const int kind = (x[d] == 1) + 2 * (y[d] == 1);
      if (!fold || kind != last_kind) StartDimension();
      last_kind = kind;
      result_.back() *= output_.back();
      (x[d] == 1 ? x_.tiles : x_.sizes).back() *= output_.back();
      (y[d] == 1 ? y_.tiles : y_.sizes).back() *= output_.back();
    }
    if (result_.empty()) StartDimension();
  }

  bool IsValid() const { return is_valid_; }
  bool IsBroadcastingRequired() const { return is_required_; }
  const Vec& x_reshape() const { return x_.sizes; }
  const Vec& x_bcast() const { return x_.tiles; }
  const Vec& y_reshape() const { return y_.sizes; }
  const Vec& y_bcast() const { return y_.tiles; }
  const Vec& result_shape() const { return result_; }
  const Vec& output_shape() const { return output_; }
  // The output's dimensions that a gradient is summed over.
  const Vec& grad_x_reduce_idx() const { return x_.summed; }
  const Vec& grad_y_reduce_idx() const { return y_.summed; }

  static Vec FromShape(const TensorShape& shape) { return shape.dim_sizes(); }
  static TensorShape ToShape(const Vec& sizes) { return TensorShape(sizes); }
  template <int kRank>
  static Eigen::array<Eigen::DenseIndex, kRank> ToIndexArray(const Vec& sizes) {
    return ToShape(sizes).AsEigenDSizes<kRank>();
  }

 private:
  struct Operand {
    Vec sizes, tiles, summed;
  };

  void StartDimension() {
    for (Vec* list : {&x_.sizes, &x_.tiles, &y_.sizes, &y_.tiles, &result_}) list->push_back(1);
  }

  bool is_valid_ = true;
  bool is_required_ = false;
  Operand x_, y_;
  Vec result_, output_;
};

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_BROADCAST_H_
