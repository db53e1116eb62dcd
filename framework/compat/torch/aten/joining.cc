// Joining, repeating and rolling tensors.

#include <algorithm>
#include <numeric>

#include "framework/compat/torch/aten/storage.h"

namespace at {

using namespace opforge::aten;

namespace {

// Adds leading dimensions of size 1.
Tensors WithRank(int64_t rank, TensorList tensors) {
  Tensors widened = tensors.vec();
  for (Tensor& tensor : widened) {
    while (tensor.dim() < rank) tensor = tensor.unsqueeze(0);
  }
  return widened;
}

}  // namespace

Tensor cat(TensorList tensors, int64_t dim) {
  TORCH_CHECK(!tensors.empty(), "cat needs at least one tensor");
  ScalarType type = tensors[0].scalar_type();
  Tensors parts;  // A tensor of shape [0] is skipped, so it can be joined with any shape.
  for (const Tensor& tensor : tensors) {
    type = promoteTypes(type, tensor.scalar_type());
    if (tensor.dim() != 1 || tensor.numel() != 0) parts.push_back(tensor);
  }
  if (parts.empty()) return tensors[0].new_empty(0, type);
  Sizes sizes = parts[0].sizes().vec(), lengths;
  for (const Tensor& part : parts) lengths.push_back(part.size(dim));
  sizes[maybe_wrap_dim(dim, parts[0].dim())] =
      std::accumulate(lengths.begin(), lengths.end(), int64_t{0});
  Tensor result = parts[0].new_empty(sizes, type);
  const Tensors places = result.split_with_sizes(lengths, dim);
  for (size_t i = 0; i < parts.size(); ++i) {
    TORCH_CHECK(places[i].sizes() == parts[i].sizes(), "the shapes ", parts[0].sizes(), " and ",
                parts[i].sizes(), " must match except in dimension ", dim);
    places[i].copy_(parts[i]);
  }
  return result;
}

Tensor stack(TensorList tensors, int64_t dim) {
  Tensors parts;
  for (const Tensor& tensor : tensors) parts.push_back(tensor.unsqueeze(dim));
  return cat(parts, dim);
}

Tensor hstack(TensorList tensors) {
  const Tensors parts = WithRank(1, tensors);
  return cat(parts, !parts.empty() && parts[0].dim() > 1 ? 1 : 0);
}

Tensor vstack(TensorList tensors) { return cat(WithRank(2, tensors)); }

Tensor Tensor::repeat(IntArrayRef counts) const {
  TORCH_CHECK(counts.size() >= sizes().size(), "repeat needs a count for each of the ", dim(),
              " dimensions");
  const Tensor source = WithRank(static_cast<int64_t>(counts.size()), *this)[0];
  Sizes spaced, tiled, joined;
  for (int64_t d = 0; d < source.dim(); ++d) {
    spaced.insert(spaced.end(), {1, source.size(d)});
    tiled.insert(tiled.end(), {counts[d], source.size(d)});
    joined.push_back(counts[d] * source.size(d));
  }
  return new_empty(tiled).copy_(source.reshape(spaced)).view(joined);
}

Tensor Tensor::roll(IntArrayRef shifts, IntArrayRef dims) const {
  if (dims.empty()) return flatten().roll(shifts, 0).view(sizes());
  TORCH_CHECK(shifts.size() == dims.size(), "roll needs one shift for each dimension");
  Tensor result = *this;
  for (size_t i = 0; i < dims.size(); ++i) {
    const int64_t cut = -shifts[i] % std::max<int64_t>(size(dims[i]), 1);
    result = cat({result.slice(dims[i], cut), result.slice(dims[i], 0, cut)}, dims[i]);
  }
  return result;
}

}  // namespace at
