// MapOf: the type of an Eigen map over a tensor's elements. Eigen does not check a map's indices,
// so in a build with --debug it is a subclass that does.

#ifndef OPFORGE_SDK_EIGEN_MAP_H_
#define OPFORGE_SDK_EIGEN_MAP_H_

#include "opforge/base/checked_index.h"
#include "unsupported/Eigen/CXX11/Tensor"

#ifdef OPFORGE_CHECKS_INDICES

namespace opforge::detail {

template <typename Plain>
class MapOf : public Eigen::TensorMap<Plain> {
  using Map = Eigen::TensorMap<Plain>;
  using Index = typename Map::Index;
  using Element = typename Map::StorageRefType;

 public:
  using Map::Map;
  using Map::operator=;
  MapOf(const Map& map) : Map(map) {}

  Element operator()() const { return Map::operator()(); }
  Element operator[](CheckedIndex index) const { return (*this)(index); }

  // A single index is a flat index into all the elements, whatever the rank.
  template <typename... Indices>
  Element operator()(CheckedIndex first, Indices... others) const {
    if constexpr (sizeof...(others) == 0) {
      first.CheckElement({static_cast<int64_t>(this->size())});
    } else {
      first.CheckElement({Sizes().data(), Map::NumIndices}, others...);
    }
    return Map::operator()(static_cast<Index>(first.value), static_cast<Index>(others)...);
  }

  Element operator()(const Eigen::array<Index, Map::NumIndices>& indices,
                     const char* file = __builtin_FILE(), int line = __builtin_LINE()) const {
    CheckIndices(file, line, {Widen(indices).data(), Map::NumIndices},
                 {Sizes().data(), Map::NumIndices});
    return Map::operator()(indices);
  }

 private:
  template <typename Array>
  static auto Widen(const Array& narrow) {
    Eigen::array<int64_t, Map::NumIndices> wide;
    for (int d = 0; d < Map::NumIndices; ++d) wide[d] = narrow[d];
    return wide;
  }

  auto Sizes() const { return Widen(this->dimensions()); }
};

}  // namespace opforge::detail

template <typename Plain>
struct Eigen::internal::traits<opforge::detail::MapOf<Plain>> : traits<TensorMap<Plain>> {};

#else

namespace opforge::detail {

template <typename Plain>
using MapOf = Eigen::TensorMap<Plain>;

}  // namespace opforge::detail

#endif
#endif  // OPFORGE_SDK_EIGEN_MAP_H_
