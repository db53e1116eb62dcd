// SparseTensor: a matrix with the coordinates of each entry, a vector of their values, and a shape.

#ifndef OPFORGE_COMPAT_SPARSE_TENSOR_H_
#define OPFORGE_COMPAT_SPARSE_TENSOR_H_

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "opforge/compat/sparse_groups.h"
#include "opforge/compat/status_or.h"

namespace tensorflow::sparse {

// The dense shape was a TensorShape until 2017 and a list of sizes afterwards, so this class acts
// as both.
class DenseShape : public VarDimArray {
 public:
  using VarDimArray::VarDimArray;
  DenseShape(const opforge::TensorShape& shape)
      : VarDimArray(shape.dim_sizes().data(), shape.dims()) {}

  int dims() const { return static_cast<int>(size()); }
  int64_t dim_size(int d) const { return at(d); }
  int64_t num_elements() const { return AsShape().num_elements(); }
  std::string DebugString() const { return AsShape().DebugString(); }

 private:
  opforge::TensorShape AsShape() const {
    return opforge::TensorShape(opforge::Span<int64_t>(data(), size()));
  }
};

// A misuse that would abort the process in TensorFlow throws an Error, which fails the call.
class SparseTensor {
 public:
  using VarDimArray = sparse::VarDimArray;
  using ShapeArray = opforge::compat::InlinedVector<int64_t, 8>;

  SparseTensor() = default;
  // `order` lists the dimensions by which the entries are sorted. It is all -1 if they are not.
  SparseTensor(Tensor indices, Tensor values, DenseShape shape, VarDimArray order = {}) {
    Require(Create(std::move(indices), std::move(values), shape, order, this));
  }

  static Status Create(Tensor indices, Tensor values, DenseShape shape, SparseTensor* result) {
    return Create(std::move(indices), std::move(values), shape, {}, result);
  }
  static Status Create(Tensor indices, Tensor values, DenseShape shape, VarDimArray order,
                       SparseTensor* result) {
    if (indices.dtype() != DT_INT64 || indices.dims() != 2 || values.dims() != 1 ||
        indices.dim_size(0) != values.dim_size(0) || indices.dim_size(1) != shape.dims() ||
        (!order.empty() && order.size() != shape.size())) {
      return errors::InvalidArgument(
          "a sparse tensor of rank ", shape.dims(), " needs indices int64[N,", shape.dims(),
          "], N values and an order of that rank, but has ", indices, " and ", values);
    }
    result->indices_ = std::move(indices);
    result->values_ = std::move(values);
    result->shape_ = std::vector<int64_t>(shape.begin(), shape.end());
    result->order_ = std::vector<int64_t>(order.begin(), order.end());
    result->order_.resize(shape.size(), -1);
    return OkStatus();
  }

  size_t num_entries() const { return indices_.dim_size(0); }
  int dims() const { return static_cast<int>(shape_.size()); }
  DataType dtype() const { return values_.dtype(); }
  const Tensor& indices() const { return indices_; }
  const Tensor& values() const { return values_; }
  DenseShape shape() const { return {shape_.data(), shape_.size()}; }
  VarDimArray order() const { return order_; }

  std::vector<int64_t> PickDims(VarDimArray dimensions) const {
    std::vector<int64_t> sizes;
    for (const int64_t d : dimensions) sizes.push_back(shape().at(d));
    return sizes;
  }

  // Checks that each entry is within the shape, and comes after the one before it.
  Status IndicesValid() const {
    if (!IsOrder(order_)) {
      return errors::FailedPrecondition("the sparse tensor has no order: give one, or Reorder it");
    }
    for (size_t n = 0; n < num_entries(); ++n) {
      const char* problem = !IsWithin(n, shape_)                   ? "is out of bounds"
                            : n > 0 && IsBefore(n, n - 1, order_)  ? "is out of order"
                            : n > 0 && !IsBefore(n - 1, n, order_) ? "is repeated"
                                                                   : nullptr;
      if (problem == nullptr) continue;
      return errors::InvalidArgument("indices[", n, "] = [", opforge::StrJoin(Entry(n), ","), "] ",
                                     problem);
    }
    return OkStatus();
  }

  template <typename T>
  void Reorder(VarDimArray order) {
    Require(IsOrder(order) ? OkStatus()
                           : errors::InvalidArgument("an order must name each dimension once"));
    std::vector<size_t> entries(num_entries());
    std::iota(entries.begin(), entries.end(), 0);
    std::stable_sort(entries.begin(), entries.end(),
                     [&](size_t a, size_t b) { return IsBefore(a, b, order); });
    const SparseTensor sorted = Take<T>(entries, std::vector<int64_t>(dims()), shape_);
    // Callers read the result from the tensors that they gave, which share this memory.
    std::copy_n(sorted.indices_.flat<int64_t>().data(), indices_.NumElements(),
                indices_.flat<int64_t>().data());
    std::copy_n(sorted.values_.flat<T>().data(), num_entries(), values_.flat<T>().data());
    order_ = std::vector<int64_t>(order.begin(), order.end());
  }

  // The entries must be sorted by these dimensions first.
  GroupIterable group(VarDimArray dimensions) const {
    return {indices_, values_, dims(), dimensions};
  }

  // Returns false if `dense` is smaller than the shape, or an entry lies outside it.
  template <typename T>
  bool ToDense(Tensor* dense, bool initialize = true) const {
    const DenseShape sizes = dense->shape();
    if (!std::equal(shape_.begin(), shape_.end(), sizes.begin(), sizes.end(), std::less_equal<>()))
      return false;
    T* const elements = dense->flat<T>().data();
    if (initialize) std::fill_n(elements, dense->NumElements(), T());
    for (size_t n = 0; n < num_entries(); ++n) {
      if (!IsWithin(n, sizes)) return false;
      int64_t place = 0;
      for (int d = 0; d < dims(); ++d) place = place * sizes[d] + Entry(n)[d];
      elements[place] = values_.vec<T>()(n);
    }
    return true;
  }

  // Joins tensors along the first dimension of their order.
  template <typename T>
  static SparseTensor Concat(opforge::compat::Slice<const SparseTensor> parts) {
    const SparseTensor& first = parts.at(0);
    const int64_t axis = first.order().at(0);
    std::vector<int64_t> shape = first.shape_, order = first.order_, coordinates;
    opforge::detail::CheckIndex("dimension", axis, first.dims());
    shape[axis] = 0;
    std::vector<T> values;
    for (const SparseTensor& part : parts) {
      std::vector<int64_t> others = part.shape_;
      if (part.dims() == first.dims()) others[axis] = shape[axis];
      if (others != shape || part.order_[0] != axis) {
        Require(errors::InvalidArgument("sparse tensors of shapes ", first.shape(), " and ",
                                        part.shape(), " cannot be joined along dimension ", axis));
      }
      for (size_t n = 0; n < part.num_entries(); ++n) {
        coordinates.insert(coordinates.end(), part.Entry(n).begin(), part.Entry(n).end());
        coordinates[coordinates.size() - shape.size() + axis] += shape[axis];
        values.push_back(part.values_.template vec<T>()(n));
      }
      shape[axis] += part.shape_[axis];
      if (part.order_ != first.order_) order.clear();
    }
    return FromLists(coordinates, values, shape, order);
  }

  // The entries within a block, which is cut off at the end of the shape.
  template <typename T>
  static opforge::compat::StatusOr<SparseTensor> Slice(const SparseTensor& whole, VarDimArray start,
                                                       VarDimArray size) {
    if (start.size() != whole.shape_.size() || size.size() != start.size())
      return errors::InvalidArgument("a slice needs a start and a size for each dimension");
    std::vector<int64_t> shape;
    for (int d = 0; d < whole.dims(); ++d) {
      if (start[d] < 0) return errors::InvalidArgument("a slice cannot start at ", start[d]);
      shape.push_back(std::max<int64_t>(std::min(size[d], whole.shape_[d] - start[d]), 0));
    }
    std::vector<size_t> entries;
    for (size_t n = 0; n < whole.num_entries(); ++n) {
      if (whole.IsWithin(n, shape, start)) entries.push_back(n);
    }
    return whole.Take<T>(entries, start, shape);
  }

  // Splits a dimension into `count` parts. If the size does not divide evenly, the first parts are
  // longer by one.
  template <typename T>
  static Status Split(const SparseTensor& whole, int axis, int count,
                      std::vector<SparseTensor>* parts) {
    if (axis < 0 || axis >= whole.dims() || count < 1 || count > whole.shape_[axis]) {
      return errors::InvalidArgument("dimension ", axis, " of the shape ", whole.shape(),
                                     " cannot be split into ", count, " parts");
    }
    std::vector<int64_t> start(whole.dims()), size = whole.shape_;
    parts->clear();
    for (int part = 0; part < count; ++part, start[axis] += size[axis]) {
      size[axis] = whole.shape_[axis] / count + (part < whole.shape_[axis] % count);
      parts->push_back(Slice<T>(whole, start, size).value());
    }
    return OkStatus();
  }
  template <typename T>
  static std::vector<SparseTensor> Split(const SparseTensor& whole, int axis, int count) {
    std::vector<SparseTensor> parts;
    Require(Split<T>(whole, axis, count, &parts));
    return parts;
  }

 private:
  static void Require(const Status& status) {
    if (!status.ok()) throw opforge::Error(status);
  }

  template <typename T>
  static SparseTensor FromLists(VarDimArray coordinates, const std::vector<T>& values,
                                VarDimArray shape, VarDimArray order) {
    const auto count = static_cast<int64_t>(values.size());
    Tensor indices(DT_INT64, {count, static_cast<int64_t>(shape.size())});
    Tensor elements(DataTypeToEnum<T>::value, {count});
    std::copy(coordinates.begin(), coordinates.end(), indices.flat<int64_t>().data());
    std::copy(values.begin(), values.end(), elements.flat<T>().data());
    return {indices, elements, {shape.data(), shape.size()}, order};
  }

  // Returns these entries as a sparse tensor whose origin is at `start`.
  template <typename T>
  SparseTensor Take(const std::vector<size_t>& entries, VarDimArray start,
                    VarDimArray shape) const {
    std::vector<int64_t> coordinates;
    std::vector<T> values;
    for (const size_t n : entries) {
      for (int d = 0; d < dims(); ++d) coordinates.push_back(Entry(n)[d] - start[d]);
      values.push_back(values_.vec<T>()(n));
    }
    return FromLists(coordinates, values, shape, order_);
  }

  VarDimArray Entry(size_t n) const {
    return {static_cast<const int64_t*>(indices_.data()) + n * shape_.size(), shape_.size()};
  }

  bool IsOrder(VarDimArray order) const {
    std::vector<int64_t> all(dims());
    std::iota(all.begin(), all.end(), 0);
    return std::is_permutation(all.begin(), all.end(), order.begin(), order.end());
  }

  bool IsWithin(size_t n, VarDimArray size, VarDimArray start = {}) const {
    for (int d = 0; d < dims(); ++d) {
      const int64_t first = start.empty() ? 0 : start[d];
      if (Entry(n)[d] < first || Entry(n)[d] - first >= size[d]) return false;
    }
    return true;
  }

  bool IsBefore(size_t a, size_t b, VarDimArray order) const {
    for (const int64_t d : order) {
      if (Entry(a)[d] != Entry(b)[d]) return Entry(a)[d] < Entry(b)[d];
    }
    return false;
  }

  Tensor indices_;
  Tensor values_;
  std::vector<int64_t> shape_;
  std::vector<int64_t> order_;
};

}  // namespace tensorflow::sparse

#endif  // OPFORGE_COMPAT_SPARSE_TENSOR_H_
