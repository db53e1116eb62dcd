// Eigen for kernels: maps over a tensor's elements, and a device that runs on the host's threads.
//
//   EigenDevice device(context);
//   AsEigen(output->flat<float>()).device(*device) = AsEigen(input.flat<float>()).exp();
//
// The maps are unaligned, since an input may be a caller's own array. This header adds about two
// seconds to a compile, and must come before any other include of Eigen's Tensor module.

#ifndef OPFORGE_EIGEN_H_
#define OPFORGE_EIGEN_H_

#include "opforge/op.h"

// If op.h rejected the compiler's settings, skip the rest, so that its error is the only one.
#ifdef OPFORGE_SDK_OP_KERNEL_H_

#ifndef EIGEN_USE_THREADS
#define EIGEN_USE_THREADS
#endif

#include <cassert>
#include <complex>
#include <exception>
#include <type_traits>

#include "Eigen/Core"

// Skip Eigen's assertions while an exception unwinds. Otherwise a parallel loop that throws would
// abort the process because of its unfinished work.
#if !defined(EIGEN_NO_DEBUG) && !defined(__CUDACC__)
#undef eigen_plain_assert
#define eigen_plain_assert(...) assert((__VA_ARGS__) || std::uncaught_exceptions() > 0)
#endif

#include "opforge/sdk/eigen_map.h"
#include "opforge/sdk/eigen_pool.h"

namespace opforge {

using complex64 = std::complex<float>;
using complex128 = std::complex<double>;

template <>
struct detail::TypeOf<Eigen::half> : detail::TypeOf<half> {};
template <>
struct detail::TypeOf<Eigen::bfloat16> : detail::TypeOf<bfloat16> {};

namespace detail {

template <typename T, typename Plain>
using ConstLike = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;

}  // namespace detail

// `T` is const for a map that only reads.
template <typename T, int kRank>
using EigenTensorMap = detail::MapOf<
    detail::ConstLike<T, Eigen::Tensor<std::remove_const_t<T>, kRank, Eigen::RowMajor>>>;
template <typename T>
using EigenMatrixMap = Eigen::Map<detail::ConstLike<
    T, Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>>;
template <typename T>
using EigenArrayMap =
    Eigen::Map<detail::ConstLike<T, Eigen::Array<std::remove_const_t<T>, Eigen::Dynamic, 1>>>;

template <typename T, int kRank>
EigenTensorMap<T, kRank> AsEigen(TensorView<T, kRank> view) {
  Eigen::DSizes<Eigen::Index, kRank> sizes;
  for (int d = 0; d < kRank; ++d) sizes[d] = view.dimension(d);
  return EigenTensorMap<T, kRank>(view.data(), sizes);
}

template <typename T>
EigenMatrixMap<T> AsEigenMatrix(TensorView<T, 2> view) {
  return EigenMatrixMap<T>(view.data(), view.dimension(0), view.dimension(1));
}

template <typename T>
EigenArrayMap<T> AsEigenArray(TensorView<T, 1> view) {
  return EigenArrayMap<T>(view.data(), view.size());
}

// Holds an Eigen::ThreadPoolDevice that is valid for one call of a kernel, also inside a
// ParallelFor. Constructing an EigenDevice allocates nothing.
class EigenDevice {
 public:
  explicit EigenDevice(const OpKernelContext* context)
      : pool_(context), device_(&pool_, context->num_threads()) {}
  EigenDevice(const EigenDevice&) = delete;
  EigenDevice& operator=(const EigenDevice&) = delete;

  const Eigen::ThreadPoolDevice& operator*() const { return device_; }
  const Eigen::ThreadPoolDevice* operator->() const { return &device_; }

 private:
  detail::EigenPool pool_;
  Eigen::ThreadPoolDevice device_;
};

}  // namespace opforge

#endif
#endif  // OPFORGE_EIGEN_H_
