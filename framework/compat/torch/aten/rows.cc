// Sorting and running products, which no standard op does.

#include <algorithm>
#include <functional>
#include <numeric>

#include "framework/compat/torch/aten/promotion.h"
#include "framework/compat/torch/aten/tape.h"

namespace at {

using namespace opforge::aten;

namespace {

// Calls visit(elements, count) for each row of a dense tensor of doubles or of int64.
template <typename Visit>
void ForEachRow(In rows, Visit visit) {
  const int64_t count = rows.size(-1);
  for (int64_t first = 0; first < rows.numel(); first += count) {
    if (rows.is_floating_point()) {
      visit(rows.data_ptr<double>() + first, count);
    } else {
      visit(rows.data_ptr<int64_t>() + first, count);
    }
  }
}

}  // namespace

Tensor Tensor::cumprod(int64_t d, MaybeType type) const {
  TORCH_CHECK(!is_complex(), "OpForge has this function for real numbers only");
  const Tensor x = detach().to(type.value_or(is_floating_point() ? scalar_type() : kLong));
  if (dim() == 0 || is_meta()) return RecordNoGradient("cumprod", x.clone(), *this);
  const Tensor rows =
      DenseOnCpu(x.transpose(d, -1), x.is_floating_point() ? kDouble : kLong).clone();
  ForEachRow(rows, [](auto* row, int64_t count) {
    std::partial_sum(row, row + count, row, std::multiplies<>());
  });
  return RecordNoGradient("cumprod", x.new_empty(sizes()).copy_(rows.transpose(d, -1)), *this);
}

// The order is always stable, and NaN counts as the largest number.
Tensor Tensor::argsort(int64_t d, bool descending) const {
  if (dim() == 0 || is_meta()) return zeros_like(*this, kLong);
  const Tensor rows = transpose(d, -1), order = empty(rows.sizes(), kLong);
  int64_t* indices = order.data_ptr<int64_t>();
  ForEachRow(DenseOnCpu(rows, is_floating_point() ? kDouble : kLong),
             [&](const auto* keys, int64_t count) {
               const auto is_less = [&](int64_t a, int64_t b) {
                 return keys[a] < keys[b] || (_isnan(keys[b]) && !_isnan(keys[a]));
               };
               std::iota(indices, indices + count, 0);
               std::stable_sort(indices, indices + count, [&](int64_t a, int64_t b) {
                 return descending ? is_less(b, a) : is_less(a, b);
               });
               indices += count;
             });
  return order.transpose(d, -1).contiguous().to(device());
}

Tensor Tensor::argsort(bool /*stable*/, int64_t d, bool descending) const {
  return argsort(d, descending);
}

std::tuple<Tensor, Tensor> Tensor::sort(int64_t d, bool descending) const {
  const Tensor order = argsort(d, descending);
  return {gather(d, order), order};
}

std::tuple<Tensor, Tensor> Tensor::sort(optional<bool> /*stable*/, int64_t d,
                                        bool descending) const {
  return sort(d, descending);
}

std::tuple<Tensor, Tensor> Tensor::topk(int64_t k, int64_t d, bool largest, bool /*sorted*/) const {
  TORCH_CHECK(k >= 0 && k <= size(d), "selected index k out of range");
  const Tensor order = argsort(d, largest).narrow(d, 0, k).contiguous();
  return {gather(d, order), order};
}

}  // namespace at
