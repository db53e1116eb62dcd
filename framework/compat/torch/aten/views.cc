// The functions that give another view of the same elements.

#include <algorithm>
#include <set>

#include "framework/compat/torch/aten/storage.h"
#include "framework/compat/torch/aten/tape.h"

namespace at {

using namespace opforge::aten;

namespace {

Sizes Without(IntArrayRef list, int64_t index) {
  Sizes rest = list.vec();
  rest.erase(rest.begin() + index);
  return rest;
}

// Returns `wanted` with a size of -1 replaced, so that the shape has `count` elements.
Sizes Completed(IntArrayRef wanted, int64_t count) {
  Sizes sizes = wanted.vec();
  const auto open = std::find(sizes.begin(), sizes.end(), -1);
  if (open != sizes.end()) {
    *open = 1;
    const int64_t rest = multiply_integers(sizes);
    *open = rest > 0 ? count / rest : -1;
  }
  TORCH_CHECK(std::none_of(sizes.begin(), sizes.end(), [](int64_t size) { return size < 0; }) &&
                  multiply_integers(sizes) == count,
              "shape '", wanted, "' is invalid for input of size ", count);
  return sizes;
}

// Returns the strides that view the same elements, in the same order, with the shape `sizes`.
// Returns nullopt if a new dimension would span a gap in the memory.
optional<Sizes> StridesFor(In self, const Sizes& sizes) {
  if (self.is_contiguous()) return DenseStrides(sizes);
  Sizes strides(sizes.size());
  // The new dimensions are cut from a run of evenly spaced elements. `run` is the length that is
  // left of that run, and `next` is the old dimension that can extend it.
  int64_t next = self.dim() - 1, run = 1, stride = 1;
  for (size_t d = sizes.size(); d-- > 0;) {
    for (; run % sizes[d] != 0; run *= self.size(next--)) {
      if (self.size(next) == 1) continue;
      if (run == 1) stride = self.stride(next);
      if (self.stride(next) != run * stride) return nullopt;
    }
    strides[d] = stride;
    stride *= sizes[d];
    run /= sizes[d];
  }
  return strides;
}

}  // namespace

Tensor Tensor::as_strided(IntArrayRef new_sizes, IntArrayRef new_strides,
                          optional<int64_t> offset) const {
  const int64_t first = offset.value_or(storage_offset()), extent = Extent(new_sizes, new_strides);
  TORCH_CHECK(defined() && first >= 0 &&
                  (extent == 0 || (first + extent) * element_size() <= view_->storage->bytes),
              "the sizes ", new_sizes, ", strides ", new_strides, " and offset ", first,
              " reach beyond the tensor's memory");
  return ViewOf(*this, new_sizes.vec(), new_strides.vec(), first);
}

Tensor Tensor::detach() const {
  if (!defined()) return {};
  View view = impl();
  view.history = std::make_shared<History>();
  return Tensor(std::move(view));
}

Tensor Tensor::select(int64_t d, int64_t index) const {
  TORCH_CHECK(index >= -size(d) && index < size(d), "index ", index,
              " is out of bounds for dimension ", d, " with size ", size(d));
  d = maybe_wrap_dim(d, dim());
  const int64_t offset = storage_offset() + (index < 0 ? index + size(d) : index) * stride(d);
  return ViewOf(*this, Without(sizes(), d), Without(strides(), d), offset);
}

Tensor Tensor::slice(int64_t d, optional<int64_t> start, optional<int64_t> end,
                     int64_t step) const {
  TORCH_CHECK(step > 0, "slice step must be positive");
  const auto place = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + size(d) : index, 0, size(d));
  };
  const int64_t first = place(start.value_or(0)),
                last = std::max(first, place(end.value_or(size(d))));
  d = maybe_wrap_dim(d, dim());
  Sizes new_sizes = sizes().vec(), new_strides = strides().vec();
  new_sizes[d] = last == first ? 0 : (last - first - 1) / step + 1;
  new_strides[d] *= new_sizes[d] > 1 ? step : 1;
  return ViewOf(*this, std::move(new_sizes), std::move(new_strides),
                storage_offset() + first * stride(d));
}

Tensor Tensor::narrow(int64_t d, int64_t start, int64_t length) const {
  const int64_t first = start < 0 ? start + size(d) : start;
  TORCH_CHECK(first >= 0 && length >= 0 && length <= size(d) - first, "start (", start,
              ") + length (", length, ") exceeds dimension size (", size(d), ").");
  return slice(d, first, first + length);
}

Tensors Tensor::split_with_sizes(IntArrayRef lengths, int64_t d) const {
  Tensors parts;
  int64_t start = 0;
  for (const int64_t length : lengths) parts.push_back(narrow(d, start, length)), start += length;
  TORCH_CHECK(start == size(d), "the sizes ", lengths, " do not add up to ", size(d));
  return parts;
}

Tensors Tensor::split(IntArrayRef lengths, int64_t d) const { return split_with_sizes(lengths, d); }

Tensors Tensor::split(int64_t length, int64_t d) const {
  if (size(d) == 0) return {*this};
  TORCH_CHECK(length > 0, "the size of a part must be positive, but is ", length);
  Tensors parts;
  for (int64_t start = 0; start < size(d); start += length)
    parts.push_back(slice(d, start, start + length));
  return parts;
}

Tensors Tensor::chunk(int64_t count, int64_t d) const {
  TORCH_CHECK(count > 0, "the number of chunks must be positive, but is ", count);
  return size(d) == 0 ? Tensors(count, *this) : split(ceil_div(size(d), count), d);
}

Tensors Tensor::unbind(int64_t d) const {
  Tensors parts;
  for (int64_t i = 0; i < size(d); ++i) parts.push_back(select(d, i));
  return parts;
}

Tensor Tensor::permute(IntArrayRef dims) const {
  Sizes new_sizes, new_strides;
  std::set<int64_t> seen;
  for (const int64_t d : dims) {
    new_sizes.push_back(size(d)), new_strides.push_back(stride(d));
    seen.insert(maybe_wrap_dim(d, dim()));
  }
  TORCH_CHECK(seen.size() == sizes().size() && dims.size() == seen.size(), dims,
              " is not an order of ", dim(), " dimensions");
  return ViewOf(*this, std::move(new_sizes), std::move(new_strides), storage_offset());
}

Tensor Tensor::transpose(int64_t a, int64_t b) const {
  a = maybe_wrap_dim(a, dim()), b = maybe_wrap_dim(b, dim());
  Sizes new_sizes = sizes().vec(), new_strides = strides().vec();
  if (a != b) std::swap(new_sizes[a], new_sizes[b]), std::swap(new_strides[a], new_strides[b]);
  return ViewOf(*this, std::move(new_sizes), std::move(new_strides), storage_offset());
}

Tensor Tensor::t() const {
  TORCH_CHECK(dim() <= 2, "t() expects a tensor with <= 2 dimensions, but self is ", dim(), "D");
  return transpose(0, -1);
}

Tensor Tensor::diagonal(int64_t offset, int64_t a, int64_t b) const {
  a = maybe_wrap_dim(a, dim()), b = maybe_wrap_dim(b, dim());
  TORCH_CHECK(a != b, "a diagonal needs two different dimensions");
  const Tensor corner = offset < 0 ? slice(a, -offset) : slice(b, offset);
  Sizes new_sizes = Without(Without(sizes(), std::max(a, b)), std::min(a, b));
  Sizes new_strides = Without(Without(strides(), std::max(a, b)), std::min(a, b));
  new_sizes.push_back(std::min(corner.size(a), corner.size(b)));
  new_strides.push_back(stride(a) + stride(b));
  return ViewOf(*this, std::move(new_sizes), std::move(new_strides), corner.storage_offset());
}

Tensor Tensor::unfold(int64_t d, int64_t length, int64_t step) const {
  TORCH_CHECK(step > 0 && length >= 0 && length <= size(d), "windows of ", length,
              " with the step ", step, " do not fit the size ", size(d));
  d = maybe_wrap_dim(d, dim());
  Sizes new_sizes = sizes().vec(), new_strides = strides().vec();
  new_sizes[d] = (size(d) - length) / step + 1, new_strides[d] *= step;
  new_sizes.push_back(length), new_strides.push_back(stride(d));
  return ViewOf(*this, std::move(new_sizes), std::move(new_strides), storage_offset());
}

Tensor Tensor::expand(IntArrayRef wanted) const {
  const int64_t added = static_cast<int64_t>(wanted.size()) - dim();
  Sizes new_sizes = wanted.vec(), new_strides(wanted.size());
  bool fits = added >= 0;
  for (int64_t d = 0; fits && d < dim(); ++d) {
    if (wanted[added + d] == -1) new_sizes[added + d] = size(d);
    if (new_sizes[added + d] == size(d)) new_strides[added + d] = stride(d);
    fits = new_sizes[added + d] == size(d) || size(d) == 1;
  }
  TORCH_CHECK(fits, "a tensor of shape ", sizes(), " cannot be expanded to ", wanted);
  return as_strided(new_sizes, new_strides);
}

Tensor Tensor::unsqueeze(int64_t d) const {
  d = maybe_wrap_dim(d, dim() + 1);
  Sizes new_sizes = sizes().vec(), new_strides = strides().vec();
  new_sizes.insert(new_sizes.begin() + d, 1);
  new_strides.insert(new_strides.begin() + d, d == dim() ? 1 : size(d) * stride(d));
  return ViewOf(*this, std::move(new_sizes), std::move(new_strides), storage_offset());
}

Tensor Tensor::squeeze(int64_t d) const {
  d = maybe_wrap_dim(d, dim());
  return dim() > 0 && size(d) == 1 ? select(d, 0) : as_strided(sizes(), strides());
}

Tensor Tensor::squeeze() const {
  Tensor result = as_strided(sizes(), strides());
  for (int64_t d = dim(); d-- > 0;) result = result.squeeze(d);
  return result;
}

Tensor Tensor::view(IntArrayRef wanted) const {
  const Sizes new_sizes = Completed(wanted, numel());
  const optional<Sizes> new_strides = StridesFor(*this, new_sizes);
  TORCH_CHECK(new_strides,
              "view size is not compatible with input tensor's size and stride. Use .reshape(...) "
              "instead.");
  return as_strided(new_sizes, *new_strides);
}

Tensor Tensor::reshape(IntArrayRef wanted) const {
  return (StridesFor(*this, Completed(wanted, numel())) ? *this : contiguous()).view(wanted);
}

Tensor Tensor::flatten(int64_t first, int64_t last) const {
  if (dim() == 0) return reshape(1);
  first = maybe_wrap_dim(first, dim()), last = maybe_wrap_dim(last, dim());
  TORCH_CHECK(first <= last, "flatten() has invalid args: start_dim cannot come after end_dim");
  Sizes new_sizes = sizes().vec();
  new_sizes[first] = multiply_integers(sizes().slice(first, last - first + 1));
  new_sizes.erase(new_sizes.begin() + first + 1, new_sizes.begin() + last + 1);
  return reshape(new_sizes);
}

Tensor Tensor::view(ScalarType type) const {
  if (type == scalar_type()) return *this;
  // A storage has one gradient, of one type, so a tensor that is on the tape is copied rather than
  // viewed.
  const bool is_recorded = Tape::For(*this) != nullptr;
  View result = (is_recorded ? detach().clone() : *this).impl();
  const auto old_size = element_size(), new_size = static_cast<int64_t>(elementSize(type));
  const auto rescale = [&](int64_t* count) {
    TORCH_CHECK(*count * old_size % new_size == 0, "this ", scalar_type(),
                " tensor's layout cannot be viewed as ", type);
    *count = *count * old_size / new_size;
  };
  if (old_size != new_size) {
    TORCH_CHECK(dim() > 0 && (size(-1) == 1 || stride(-1) == 1),
                "the last stride must be 1 to view ", scalar_type(), " as ", type);
    rescale(&result.sizes.back()), rescale(&result.offset);
    for (int64_t d = 0; d + 1 < dim(); ++d) rescale(&result.strides[d]);
  }
  result.type = type;
  if (!is_recorded)
    result.history = std::make_shared<History>(History{nullptr, false, /*is_retyped=*/true});
  return RecordNoGradient("a view of another type", Tensor(std::move(result)), *this);
}

Tensor view_as_real(const Tensor& self) {
  TORCH_CHECK(self.is_complex(), "view_as_real needs a complex tensor, but got ",
              self.scalar_type());
  return self.unsqueeze(-1).view(toRealValueType(self.scalar_type()));
}

Tensor view_as_complex(const Tensor& self) {
  TORCH_CHECK(self.size(-1) == 2 && (self.dtype() == kFloat || self.dtype() == kDouble),
              "view_as_complex needs pairs of floats or doubles");
  return self.view(promoteTypes(self.scalar_type(), kComplexFloat)).squeeze(-1);
}

Tensor Tensor::expand_as(In other) const { return expand(other.sizes()); }
Tensor Tensor::reshape_as(In other) const { return reshape(other.sizes()); }
Tensor Tensor::view_as(In other) const { return view(other.sizes()); }

}  // namespace at
