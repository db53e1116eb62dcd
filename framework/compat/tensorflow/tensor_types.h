// TTypes: the types of a tensor's Eigen views.

#ifndef OPFORGE_COMPAT_TENSOR_TYPES_H_
#define OPFORGE_COMPAT_TENSOR_TYPES_H_

#include "opforge/compat/eigen.h"

namespace tensorflow {

// No view assumes alignment, since an input may be a caller's own array.
template <typename T, int kRank = 1, typename IndexType = Eigen::DenseIndex>
struct TTypes {
  template <typename Element, int kDims, typename Index = IndexType>
  using Map = opforge::detail::MapOf<Eigen::Tensor<Element, kDims, Eigen::RowMajor, Index>>;
  template <typename Element>
  using ScalarMap =
      Eigen::TensorMap<Eigen::TensorFixedSize<Element, Eigen::Sizes<>, Eigen::RowMajor, IndexType>>;

  using Tensor = Map<T, kRank>;
  using ConstTensor = Map<const T, kRank>;
  using Scalar = ScalarMap<T>;
  using ConstScalar = ScalarMap<const T>;
  using Flat = Map<T, 1>;
  using ConstFlat = Map<const T, 1>;
  using Vec = Flat;
  using ConstVec = ConstFlat;
  using Matrix = Map<T, 2>;
  using ConstMatrix = Map<const T, 2>;
  using Tensor32Bit = Map<T, kRank, int>;

  using UnalignedTensor = Tensor;
  using UnalignedConstTensor = ConstTensor;
  using UnalignedScalar = Scalar;
  using UnalignedConstScalar = ConstScalar;
  using UnalignedFlat = Flat;
  using UnalignedConstFlat = ConstFlat;
  using UnalignedVec = Vec;
  using UnalignedConstVec = ConstVec;
  using UnalignedMatrix = Matrix;
  using UnalignedConstMatrix = ConstMatrix;
};

using Index32 = int;

// The same view, indexed with int.
template <typename View>
typename TTypes<typename View::Scalar, View::NumIndices>::Tensor32Bit To32Bit(View view) {
  return {view.data(), Eigen::DSizes<int, View::NumIndices>(view.dimensions())};
}

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_TENSOR_TYPES_H_
