#include "framework/compat/torch/aten/positions.h"

#include <cstring>

#include "framework/compat/torch/aten/tape.h"

namespace opforge::aten {
namespace {

// Copies one element for each position, either from that position or to it.
template <size_t kSize>
void MoveElements(char* to, const char* from, const int64_t* positions, int64_t count, bool reads) {
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + (reads ? i : positions[i]) * kSize, from + (reads ? positions[i] : i) * kSize,
                kSize);
}

void Move(In to, In from, In positions, bool reads) {
  const int64_t size = to.element_size();
  const auto move = size == 1   ? MoveElements<1>
                    : size == 2 ? MoveElements<2>
                    : size == 4 ? MoveElements<4>
                    : size == 8 ? MoveElements<8>
                                : MoveElements<16>;
  move(static_cast<char*>(to.data_ptr()), static_cast<const char*>(from.data_ptr()),
       positions.data_ptr<int64_t>(), positions.numel(), reads);
}

template <typename T>
void AddElements(In to, In from, In positions) {
  T* const sums = to.data_ptr<T>();
  const T* const values = from.data_ptr<T>();
  const int64_t* const places = positions.data_ptr<int64_t>();
  for (int64_t i = 0, count = positions.numel(); i < count; ++i) sums[places[i]] += values[i];
}

void Write(In self, In positions, In values, bool accumulate) {
  const at::NoGradGuard unrecorded;
  TORCH_CHECK(!accumulate || !self.is_complex(), "OpForge adds at indices for real numbers only");
  const at::ScalarType own = self.scalar_type();
  const at::ScalarType type = !accumulate                ? own
                              : self.is_floating_point() ? at::toOpMathType(own)
                                                         : at::kLong;
  const at::Tensor to = DenseOnCpu(self, type),
                   dense = DenseOnCpu(values.expand(positions.sizes()), type);
  const at::Tensor from = dense.is_alias_of(to) ? dense.clone() : dense;
  if (!accumulate) {
    Move(to, from, positions, /*reads=*/false);
  } else {
    (type == at::kFloat    ? AddElements<float>
     : type == at::kDouble ? AddElements<double>
                           : AddElements<int64_t>)(to, from, positions);
  }
  if (!to.is_same(self)) self.copy_(to);
}

}  // namespace

at::Tensor Positions(at::IntArrayRef sizes, at::IntArrayRef strides) {
  at::Tensor positions = at::empty(sizes, at::kLong);
  if (positions.numel() == 0) return positions;
  int64_t* const places = positions.data_ptr<int64_t>();
  places[0] = 0;
  // The later dimensions have filled the first `block` positions. Dimension `d` repeats that block,
  // adding its stride each time.
  for (int64_t d = positions.dim(), block = 1; d-- > 0; block *= sizes[d]) {
    for (int64_t i = block; i < block * sizes[d]; ++i) places[i] = places[i - block] + strides[d];
  }
  return positions;
}

void AddIndices(In positions, In indices, int64_t size, int64_t stride, bool may_wrap) {
  TORCH_CHECK(at::isIntegralType(indices.scalar_type()) || indices.numel() == 0,
              "indices must be integers, but have type ", indices.scalar_type());
  if (indices.is_meta()) return;
  const at::Tensor dense = DenseOnCpu(indices, at::kLong).expand(positions.sizes()).contiguous();
  const int64_t* const given = dense.data_ptr<int64_t>();
  int64_t* const places = positions.data_ptr<int64_t>();
  for (int64_t i = 0, count = positions.numel(); i < count; ++i) {
    const int64_t index = given[i] < 0 && may_wrap ? given[i] + size : given[i];
    TORCH_CHECK(index >= 0 && index < size, "index ", given[i],
                " is out of bounds for a dimension with size ", size);
    places[i] += index * stride;
  }
}

at::Tensor Take(In self, In positions) {
  if (self.is_meta()) return self.new_empty(positions.sizes());
  const at::Tensor taken = at::empty(positions.sizes(), self.dtype());
  Move(taken, DenseOnCpu(self), positions, /*reads=*/true);
  return Record(taken.to(self.device()), self, positions,
                [sizes = self.sizes().vec()](In g, const Tensors& saved, size_t) {
                  at::Tensor spread = g.new_zeros(sizes);
                  Put(spread, saved[0], g, /*accumulate=*/true);
                  return spread;
                });
}

void Put(In self, In positions, In values, bool accumulate) {
  BeginWrite(self);
  if (!self.is_meta()) Write(self, positions, values, accumulate);
  Tape* const tape = Tape::For({self, values});
  if (tape == nullptr) return;
  tape->Record(self, {self, values}, {}, [positions, accumulate](Tensors gradients) -> Tensors {
    const at::Tensor taken = Take(gradients[0], positions);
    if (!accumulate) Put(gradients[0], positions, taken.new_zeros({}), /*accumulate=*/false);
    return {gradients[0], taken};
  });
}

}  // namespace opforge::aten
