// What Tensor::index takes, as in t.index({Slice(1, None), "...", mask}).

#ifndef OPFORGE_COMPAT_TORCH_INDEXING_H_
#define OPFORGE_COMPAT_TORCH_INDEXING_H_

#include "opforge/compat/torch/tensor.h"

namespace at::indexing {

inline constexpr nullopt_t None = nullopt;

struct EllipsisIndexType {};
inline constexpr EllipsisIndexType Ellipsis;

struct Slice {
  Slice(optional<int64_t> first = {}, optional<int64_t> last = {}, optional<int64_t> by = {})
      : start(first), stop(last), step(by.value_or(1)) {}

  optional<int64_t> start;
  optional<int64_t> stop;
  int64_t step;
};

class TensorIndex {
 public:
  enum Kind { kNone, kEllipsis, kInteger, kSlice, kTensor };

  TensorIndex(nullopt_t) : kind(kNone) {}
  TensorIndex(EllipsisIndexType) : kind(kEllipsis) {}
  TensorIndex(const char* text) : kind(kEllipsis) {
    TORCH_CHECK(string_view(text) == "...", "an index that is text must be \"...\", but is ", text);
  }
  template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, int64_t> &&
                                                    !std::is_same_v<T, bool>>>
  TensorIndex(T index) : kind(kInteger), integer(index) {}
  TensorIndex(Slice range) : kind(kSlice), slice(range) {}
  TensorIndex(Tensor indices) : kind(kTensor), tensor(std::move(indices)) {}

  Kind kind;
  int64_t integer = 0;
  Slice slice;
  Tensor tensor;
};

}  // namespace at::indexing

#endif  // OPFORGE_COMPAT_TORCH_INDEXING_H_
