// The functions that take indices or masks.

#include "opforge/compat/torch/indexing.h"

#include <algorithm>
#include <map>
#include <utility>

#include "framework/compat/torch/aten/positions.h"
#include "framework/compat/torch/aten/promotion.h"

namespace at {

using namespace opforge::aten;

namespace {

using indexing::TensorIndex;

bool IsMask(In index) { return index.scalar_type() == kBool || index.scalar_type() == kByte; }

Tensor TruePositions(In mask) {
  const Tensor dense = DenseOnCpu(mask, kBool);
  const bool* const flags = dense.data_ptr<bool>();
  Tensor positions = empty(std::count(flags, flags + dense.numel(), true), kLong);
  int64_t* next = positions.data_ptr<int64_t>();
  for (int64_t i = 0; i < dense.numel(); ++i) {
    if (flags[i]) *next++ = i;
  }
  return positions;
}

// Applies indices by NumPy's rules. The integers and slices select a view, and the index tensors
// are then applied to that view.
struct Selection {
  Selection(In self, ArrayRef<TensorIndex> indices) : view(self) {
    int64_t left_out = self.dim(), d = 0;
    for (const TensorIndex& index : indices)
      left_out -= index.kind == TensorIndex::kTensor && IsMask(index.tensor)
                      ? index.tensor.dim()
                      : index.kind > TensorIndex::kEllipsis;
    TORCH_CHECK(left_out >= 0, "too many indices for tensor of dimension ", self.dim());
    for (const TensorIndex& index : indices) {
      if (index.kind == TensorIndex::kNone) view = view.unsqueeze(d++);
      if (index.kind == TensorIndex::kEllipsis) d += std::exchange(left_out, 0);
      if (index.kind == TensorIndex::kInteger) view = view.select(d, index.integer);
      if (index.kind == TensorIndex::kSlice)
        view = view.slice(d++, index.slice.start, index.slice.stop, index.slice.step);
      if (index.kind == TensorIndex::kTensor) d += Add(d, index.tensor);
    }
  }

  // Applies an index tensor at dimension `d`, and returns the number of the view's dimensions that
  // the index covers.
  int64_t Add(int64_t d, In index) {
    if (!IsMask(index)) {
      if (index.dim() > 0) return tensors[d] = index, 1;
      return view = view.select(d, index.item<int64_t>()), 0;
    }
    if (index.dim() == 0) return view = view.unsqueeze(d), Add(d, index.view(1));
    TORCH_CHECK(view.sizes().slice(d, index.dim()) == index.sizes(), "a mask of shape ",
                index.sizes(), " does not fit the shape ", view.sizes(), " at dimension ", d);
    for (const Tensor& column : index.nonzero().unbind(1)) tensors[d++] = column;
    return index.dim();
  }

  // Returns the positions of the selected elements. If the indexed dimensions are adjacent, the
  // broadcast shape of the index tensors replaces them in the result. Otherwise that shape comes
  // first.
  Tensor FindPositions() const {
    const Sizes dense = DenseStrides(view.sizes());
    Sizes common, sizes, strides;
    for (const auto& [d, index] : tensors) common = infer_size(common, index.sizes());
    for (int64_t d = 0; d < view.dim(); ++d) {
      if (tensors.count(d) == 0) sizes.push_back(view.size(d)), strides.push_back(dense[d]);
    }
    const int64_t first = tensors.begin()->first, last = tensors.rbegin()->first;
    const int64_t place = last - first + 1 == static_cast<int64_t>(tensors.size()) ? first : 0;
    const size_t num_after = sizes.size() - place;
    sizes.insert(sizes.begin() + place, common.begin(), common.end());
    strides.insert(strides.begin() + place, common.size(), 0);
    Tensor positions = Positions(sizes, strides);
    for (const auto& [d, index] : tensors) {
      Sizes shape = index.sizes().vec();
      shape.insert(shape.end(), num_after, 1);
      AddIndices(positions, index.reshape(shape), view.size(d), dense[d], /*may_wrap=*/true);
    }
    return positions;
  }

  Tensor view;
  std::map<int64_t, Tensor> tensors;  // The index tensors, keyed by the dimension of `view`.
};

// Returns positions in `self`, of shape `sizes`, whose coordinate along dimension `d` is taken from
// `index`.
Tensor PositionsAlong(In self, int64_t d, IntArrayRef sizes, In index) {
  Sizes strides = DenseStrides(self.sizes());
  const int64_t stride = std::exchange(strides[d], 0);
  Tensor positions = Positions(sizes, strides);
  AddIndices(positions, index, self.size(d), stride);
  return positions;
}

// Returns the positions in `self` that gather reads and that scatter writes.
Tensor ElementPositions(In self, int64_t d, In index) {
  if (index.numel() == 0) return empty(index.sizes(), kLong);
  if (self.dim() == 0 || index.dim() == 0)
    return ElementPositions(self.dim() == 0 ? self.view(1) : self, d,
                            index.dim() == 0 ? index.view(1) : index)
        .view(index.sizes());
  d = maybe_wrap_dim(d, self.dim());
  bool fits = index.dim() == self.dim();
  for (int64_t i = 0; fits && i < self.dim(); ++i) fits = i == d || index.size(i) <= self.size(i);
  TORCH_CHECK(fits, "indices of shape ", index.sizes(), " do not fit the shape ", self.sizes(),
              " apart from dimension ", d);
  return PositionsAlong(self, d, index.sizes(), index);
}

// Returns the positions of the slices that index_select, index_add and index_copy address.
Tensor SlicePositions(In self, int64_t d, In index) {
  TORCH_CHECK(index.dim() <= 1, "the indices must be a vector, but have the shape ", index.sizes());
  if (self.dim() == 0) return SlicePositions(self.view(1), d, index).view(IntArrayRef());
  d = maybe_wrap_dim(d, self.dim());
  Sizes sizes = self.sizes().vec(), shape(self.dim(), 1);
  sizes[d] = shape[d] = index.numel();
  return PositionsAlong(self, d, sizes, index.reshape(shape));
}

// Returns the part of the source that a scatter reads.
Tensor Corner(Tensor source, In index) {
  if (index.numel() == 0) return source.new_empty(index.sizes());
  for (int64_t d = 0; d < std::min(source.dim(), index.dim()); ++d)
    source = source.narrow(d, 0, index.size(d));
  return source;
}

Tensor WithPut(In self, In positions, In values, bool accumulate) {
  TORCH_CHECK(self.dtype() == values.dtype(), "the values must have type ", self.scalar_type(),
              ", but have type ", values.scalar_type());
  Tensor result = self.clone(MemoryFormat::Contiguous);
  Put(result, positions, values, accumulate);
  return result;
}

}  // namespace

Tensor Tensor::operator[](In index) const {
  TORCH_CHECK(index.dim() == 0 && isIntegralType(index.scalar_type()),
              "a tensor in [] must be one integer. Use index() for several");
  return select(0, index.item<int64_t>());
}

Tensor Tensor::index(ArrayRef<TensorIndex> indices) const {
  const Selection selection(*this, indices);
  return selection.tensors.empty() ? selection.view
                                   : Take(selection.view, selection.FindPositions());
}

Tensor& Tensor::index_put_(ArrayRef<TensorIndex> indices, Operand value, bool accumulate) const {
  const Selection selection(*this, indices);
  Tensor values = AsTensor(value, dtype());
  if (selection.tensors.empty()) {
    accumulate ? selection.view.add_(values) : selection.view.copy_(values);
  } else {
    const Tensor positions = selection.FindPositions();
    while (values.dim() > positions.dim() && values.size(0) == 1) values = values[0];
    Put(selection.view, positions, values, accumulate);
  }
  return const_cast<Tensor&>(*this);
}

Tensor Tensor::index(Indices indices) const { return index(ArrayRef<TensorIndex>(indices)); }
Tensor& Tensor::index_put_(Indices indices, Operand value, bool accumulate) const {
  return index_put_(ArrayRef<TensorIndex>(indices), value, accumulate);
}

Tensor Tensor::take(In index) const { return flatten().index({index}); }
Tensor Tensor::gather(int64_t d, In index, bool /*sparse_grad*/) const {
  return Take(*this, ElementPositions(*this, d, index));
}
Tensor Tensor::index_select(int64_t d, In index) const {
  return Take(*this, SlicePositions(*this, d, index));
}

Tensor Tensor::scatter(int64_t d, In index, Operand source) const {
  return WithPut(*this, ElementPositions(*this, d, index), Corner(AsTensor(source, dtype()), index),
                 false);
}
Tensor Tensor::scatter_add(int64_t d, In index, In source) const {
  return WithPut(*this, ElementPositions(*this, d, index), Corner(source, index), true);
}
Tensor Tensor::index_add(int64_t d, In index, In source, Scalar alpha) const {
  return WithPut(*this, SlicePositions(*this, d, index), source * alpha, true);
}
Tensor Tensor::index_copy(int64_t d, In index, In source) const {
  return WithPut(*this, SlicePositions(*this, d, index), source, false);
}
Tensor Tensor::index_fill(int64_t d, In index, Operand value) const {
  return index_copy(d, index, AsTensor(value, dtype()));
}

Tensor Tensor::masked_select(In mask) const {
  const Sizes both = infer_size(sizes(), mask.sizes());
  return Take(expand(both), TruePositions(mask.expand(both)));
}

Tensor Tensor::masked_scatter(In mask, In source) const {
  const Tensor positions = TruePositions(mask.expand(sizes()));
  return WithPut(*this, positions, source.flatten().narrow(0, 0, positions.numel()), false);
}

Tensor Tensor::nonzero() const {
  const Tensor positions = TruePositions(*this), result = empty({positions.numel(), dim()}, kLong);
  const int64_t* const places = positions.data_ptr<int64_t>();
  const auto indices = result.accessor<int64_t, 2>();
  for (int64_t i = 0; i < positions.numel(); ++i) {
    for (int64_t d = dim(), rest = places[i]; d-- > 0; rest /= size(d))
      indices[i][d] = rest % size(d);
  }
  return result.to(device());
}

Tensor Tensor::flip(IntArrayRef dims) const {
  if (dim() == 0) return clone();
  Sizes steps = DenseStrides(sizes());
  int64_t first = 0;
  for (const int64_t d : dims) {
    int64_t& step = steps[maybe_wrap_dim(d, dim())];
    first += (size(d) - 1) * step;
    step = -step;
  }
  const Tensor positions = Positions(sizes(), steps);
  AddIndices(positions, ones({}, kLong), 2, first);
  return Take(*this, positions);
}

Tensor Tensor::repeat_interleave(Operand counts, optional<int64_t> d) const {
  if (!d) return flatten().repeat_interleave(counts, 0);
  const Tensor times = DenseOnCpu(AsTensor(counts, kLong).expand(size(*d)));
  Sizes indices;
  for (int64_t i = 0; i < times.numel(); ++i) {
    TORCH_CHECK(times.data_ptr<int64_t>()[i] >= 0, "repeats can not be negative");
    indices.insert(indices.end(), times.data_ptr<int64_t>()[i], i);
  }
  return index_select(*d, from_blob(indices.data(), static_cast<int64_t>(indices.size()), kLong));
}

}  // namespace at
