#include "framework/host/strides.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <vector>

#include "framework/host/device_tensors.h"
#include "framework/host/tensors.h"

namespace opforge::host {
namespace {

int64_t ElementSize(const Tensor& tensor) { return detail::RowOf(tensor.dtype()).size; }

std::vector<int64_t> ByteStrides(const Tensor& tensor) {
  const int64_t* given = detail::StridesOf(tensor.abi());
  std::vector<int64_t> strides(tensor.dims());
  for (int64_t d = tensor.dims(), dense = 1; d-- > 0; dense *= tensor.dim_size(d))
    strides[d] = (given != nullptr ? given[d] : dense) * ElementSize(tensor);
  return strides;
}

// The byte range of a non-empty tensor, from its lowest element to the end of its highest.
struct Extent {
  explicit Extent(const Tensor& tensor) : begin(static_cast<char*>(tensor.abi().data)), end(begin) {
    const int64_t* strides = detail::StridesOf(tensor.abi());
    end += strides == nullptr ? tensor.TotalBytes() : ElementSize(tensor);
    for (int d = 0; strides != nullptr && d < tensor.dims(); ++d)
      (strides[d] < 0 ? begin : end) += (tensor.dim_size(d) - 1) * strides[d] * ElementSize(tensor);
  }

  char* begin;
  char* end;
};

// ---- Copying ------------------------------------------------------------------------------------

// One side of a copy, in the CPU's memory.
struct Side {
  Status Open(const Tensor& tensor, Queue queue) {
    strides = ByteStrides(tensor);
    first = static_cast<char*>(tensor.abi().data);
    if (DeviceOf(tensor.abi()) == nullptr) return OkStatus();
    const Extent extent(tensor);
    on_device = {DT_UINT8,     0,
                 extent.begin, tensor.abi().buffer,
                 nullptr,      {1, {extent.end - extent.begin}, {}, {}}};
    OPFORGE_RETURN_IF_ERROR(CopyTensorTo(nullptr, queue, Tensor::FromAbi(on_device), &staged));
    first = static_cast<char*>(staged.data()) + (first - extent.begin);
    return OkStatus();
  }

  std::vector<int64_t> strides;
  char* first = nullptr;
  OF_Tensor on_device = {};  // Borrows the whole extent, as bytes.
  Tensor staged;
};

template <size_t kSize>
void CopyRow(const char* from, int64_t from_step, char* to, int64_t to_step, int64_t count) {
  if (from_step == kSize && to_step == kSize) return void(std::memcpy(to, from, count * kSize));
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, kSize);
}

void CopyRows(const Tensor& like, const Side& source, const Side& destination) {
  const int64_t size = ElementSize(like);
  const auto copy_row = size == 1   ? CopyRow<1>
                        : size == 2 ? CopyRow<2>
                        : size == 4 ? CopyRow<4>
                        : size == 8 ? CopyRow<8>
                                    : CopyRow<16>;
  const int last = like.dims() - 1;
  if (last < 0) return copy_row(source.first, 0, destination.first, 0, 1);
  for (int64_t row = 0, rows = like.NumElements() / like.dim_size(last); row < rows; ++row) {
    const char* from = source.first;
    char* to = destination.first;
    for (int64_t d = last, rest = row; d-- > 0; rest /= like.dim_size(d)) {
      from += rest % like.dim_size(d) * source.strides[d];
      to += rest % like.dim_size(d) * destination.strides[d];
    }
    copy_row(from, source.strides[last], to, destination.strides[last], like.dim_size(last));
  }
}

// ---- Overlaps -----------------------------------------------------------------------------------

// Stands for step * x, for any whole x from 0 to `most`.
struct Term {
  int64_t step;
  int64_t most;
};

void AddTerms(const Tensor& tensor, std::vector<Term>* terms) {
  const std::vector<int64_t> strides = ByteStrides(tensor);
  for (int d = 0; d < tensor.dims(); ++d) {
    if (tensor.dim_size(d) > 1) terms->push_back({std::abs(strides[d]), tensor.dim_size(d) - 1});
  }
}

// Searches for a way to make the terms add up to a sum, from the longest step to the shortest.
class SumSearch {
 public:
  explicit SumSearch(std::vector<Term> terms) {
    std::sort(terms.begin(), terms.end(), [](Term a, Term b) { return a.step < b.step; });
    for (const Term term : terms) {
      if (term.step == 0 || term.most == 0) continue;
      const Level below = levels_.back();
      // Merge a term into the term below if that term fills its steps, so that dense dimensions
      // count as one.
      if (below.term.step != 0 && term.step % below.term.step == 0 &&
          term.step / below.term.step <= below.term.most + 1) {
        levels_.back().term.most += term.step / below.term.step * term.most;
      } else {
        levels_.push_back({term, below.reach, std::gcd(below.divisor, term.step)});
      }
      levels_.back().reach += term.step * term.most;
    }
  }

  bool MayReach(int64_t sum) { return MayReach(sum, levels_.size() - 1); }

 private:
  struct Level {
    Term term;
    int64_t reach;    // The largest sum of this term and the terms below it.
    int64_t divisor;  // A common divisor of all such sums.
  };

  bool MayReach(int64_t sum, size_t index) {
    const Level& level = levels_[index];
    if (sum == 0 || --tries_left_ < 0) return true;
    if (sum < 0 || sum > level.reach || sum % level.divisor != 0) return false;
    const int64_t step = level.term.step, reach_below = levels_[index - 1].reach;
    for (int64_t x = std::min(level.term.most, sum / step); x >= 0 && sum - x * step <= reach_below;
         --x) {
      if (MayReach(sum - x * step, index - 1)) return true;
    }
    return false;
  }

  std::vector<Level> levels_ = {{{0, 0}, 0, 0}};
  int64_t tries_left_ = 1 << 20;
};

}  // namespace

Status CopyStrided(const Tensor& from, const Tensor& to, Queue queue) {
  if (from.NumElements() == 0) return OkStatus();
  Side source, destination;
  OPFORGE_RETURN_IF_ERROR(source.Open(from, queue));
  OPFORGE_RETURN_IF_ERROR(destination.Open(to, queue));
  CopyRows(from, source, destination);
  if (!destination.staged.IsInitialized()) return OkStatus();
  return CopyElements(destination.staged, destination.on_device, queue);
}

// A byte is in both if some steps up from the start of `a` and some steps down from the end of `b`
// meet at it.
bool Overlap(const Tensor& a, const Tensor& b) {
  if (a.NumElements() == 0 || b.NumElements() == 0 || DeviceOf(a.abi()) != DeviceOf(b.abi()))
    return false;
  const Extent first(a), second(b);
  if (first.end <= second.begin || second.end <= first.begin) return false;
  std::vector<Term> terms = {{1, ElementSize(a) - 1}, {1, ElementSize(b) - 1}};
  AddTerms(a, &terms);
  AddTerms(b, &terms);
  return SumSearch(std::move(terms)).MayReach(second.end - 1 - first.begin);
}

// Two elements coincide if some steps forward along one dimension are undone by steps, forward or
// back, along the dimensions after it.
bool OverlapsItself(const Tensor& tensor) {
  if (tensor.is_dense() || tensor.NumElements() == 0) return false;
  std::vector<Term> terms;
  AddTerms(tensor, &terms);
  for (size_t first = 0; first < terms.size(); ++first) {
    std::vector<Term> moves = {{terms[first].step, terms[first].most - 1}};
    int64_t sum = -terms[first].step;
    for (size_t d = first + 1; d < terms.size(); ++d) {
      moves.push_back({terms[d].step, 2 * terms[d].most});
      sum += terms[d].step * terms[d].most;
    }
    if (SumSearch(std::move(moves)).MayReach(sum)) return true;
  }
  return false;
}

}  // namespace opforge::host
