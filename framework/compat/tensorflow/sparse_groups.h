// GroupIterable: goes through the runs of a sparse tensor's entries that share some coordinates.

#ifndef OPFORGE_COMPAT_SPARSE_GROUPS_H_
#define OPFORGE_COMPAT_SPARSE_GROUPS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "opforge/compat/containers.h"
#include "opforge/compat/tensor.h"

namespace tensorflow::sparse {

using VarDimArray = opforge::compat::Slice<const int64_t>;

// A run of entries that agree in each of the grouped dimensions.
class Group {
 public:
  Group(Tensor indices, Tensor values, std::vector<int64_t> coordinates)
      : indices_(std::move(indices)),
        values_(std::move(values)),
        coordinates_(std::move(coordinates)) {}

  // What the entries have in common: a coordinate for each grouped dimension.
  std::vector<int64_t> group() const { return coordinates_; }
  int64_t group_at(size_t index) const { return VarDimArray(coordinates_).at(index); }

  TTypes<int64_t>::UnalignedConstMatrix indices() const { return indices_.matrix<int64_t>(); }
  template <typename T>
  typename TTypes<T>::UnalignedVec values() const {
    return values_.vec<T>();
  }

 private:
  Tensor indices_;
  mutable Tensor values_;
  std::vector<int64_t> coordinates_;
};

class GroupIterable {
 public:
  using VarDimArray = sparse::VarDimArray;

  class IteratorStep {
   public:
    IteratorStep(const GroupIterable* groups, int64_t begin)
        : groups_(groups), begin_(begin), end_(groups->EndOfGroup(begin)) {}

    Group operator*() const {
      return {groups_->indices_.Slice(begin_, end_), groups_->values_.Slice(begin_, end_),
              groups_->CoordinatesOf(begin_)};
    }
    IteratorStep& operator++() { return *this = IteratorStep(groups_, end_); }
    IteratorStep operator++(int) { return std::exchange(*this, IteratorStep(groups_, end_)); }
    bool operator==(const IteratorStep& other) const { return begin_ == other.begin_; }
    bool operator!=(const IteratorStep& other) const { return begin_ != other.begin_; }
    int64_t loc() const { return begin_; }

   private:
    const GroupIterable* groups_;
    int64_t begin_;
    int64_t end_;
  };

  GroupIterable(Tensor indices, Tensor values, int rank, VarDimArray grouped)
      : indices_(std::move(indices)),
        values_(std::move(values)),
        grouped_(grouped.begin(), grouped.end()) {
    for (const int64_t d : grouped_) opforge::detail::CheckIndex("dimension", d, rank);
  }

  IteratorStep begin() const { return at(0); }
  IteratorStep end() const { return at(indices_.dim_size(0)); }
  IteratorStep at(int64_t entry) const {
    opforge::detail::CheckIndex("entry", entry, indices_.dim_size(0) + 1);
    return {this, entry};
  }

 private:
  std::vector<int64_t> CoordinatesOf(int64_t entry) const {
    std::vector<int64_t> coordinates;
    for (const int64_t d : grouped_) coordinates.push_back(indices_.matrix<int64_t>()(entry, d));
    return coordinates;
  }

  int64_t EndOfGroup(int64_t begin) const {
    const auto indices = indices_.matrix<int64_t>();
    for (int64_t entry = begin; entry < indices.dimension(0); ++entry) {
      for (const int64_t d : grouped_) {
        if (indices(entry, d) != indices(begin, d)) return entry;
      }
    }
    return indices.dimension(0);
  }

  Tensor indices_;
  Tensor values_;
  std::vector<int64_t> grouped_;
};

}  // namespace tensorflow::sparse

#endif  // OPFORGE_COMPAT_SPARSE_GROUPS_H_
