// What the body of a CUDA kernel uses: loops over a grid, atomics and shuffles. Only nvcc sees it.

#ifndef OPFORGE_COMPAT_GPU_KERNELS_H_
#define OPFORGE_COMPAT_GPU_KERNELS_H_

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "opforge/compat/gpu_launch.h"

#ifdef __CUDACC__

namespace opforge::compat {

// The indices below `end` that fall to this thread. They are counted in 64 bits, so that a step
// past the last cannot overflow.
template <typename Index>
struct GridRange {
  struct Iterator {
    __device__ Index operator*() const { return static_cast<Index>(index); }
    __device__ void operator++() { index += step; }
    __device__ bool operator!=(int64_t end) const { return index < end; }
    int64_t index, step;
  };
  __device__ Iterator begin() const { return first; }
  __device__ int64_t end() const { return count; }

  Iterator first;
  int64_t count;
};

// Atomically replaces `*target` with `change(*target)`, and returns the old value.
template <typename T, typename Change>
__device__ T AtomicChange(T* target, Change change) {
  using Bits = std::conditional_t<sizeof(T) == 8, unsigned long long,
                                  std::conditional_t<sizeof(T) == 4, unsigned, unsigned short>>;
  static_assert(sizeof(T) == sizeof(Bits), "OpForge does not support atomics of this size");
  Bits* word = reinterpret_cast<Bits*>(target);
  for (Bits seen = *word, wanted;;) {
    T old;
    memcpy(&old, &seen, sizeof(T));
    const T changed = change(old);
    memcpy(&wanted, &changed, sizeof(T));
    const Bits found = atomicCAS(word, seen, wanted);
    if (found == seen) return old;
    seen = found;
  }
}

// Uses the hardware's atomic addition if the type has one. A complex number's parts are added in
// turn.
template <typename T>
__device__ T AtomicAdd(T* target, T value) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    return static_cast<T>(atomicAdd(reinterpret_cast<unsigned long long*>(target),
                                    static_cast<unsigned long long>(value)));
  } else if constexpr (std::is_arithmetic_v<T> && sizeof(T) >= 4) {
    return atomicAdd(target, value);
  } else if constexpr (Eigen::NumTraits<T>::IsComplex) {
    auto* parts = reinterpret_cast<typename T::value_type*>(target);
    return T(atomicAdd(parts, value.real()), atomicAdd(parts + 1, value.imag()));
  } else {
    return AtomicChange(target, [value](T old) { return static_cast<T>(old + value); });
  }
}

}  // namespace opforge::compat

namespace tensorflow {

inline constexpr unsigned kCudaWarpAll = 0xffffffff;

template <typename T>
__host__ __device__ T ldg(const T* address) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) return __ldg(address);
#endif
  return *address;
}

#define OPFORGE_DEFINE_RANGE(name, axis)                                    \
  template <typename Index>                                                 \
  __device__ ::opforge::compat::GridRange<Index> name(Index count) {        \
    const int64_t width = blockDim.axis;                                    \
    return {{blockIdx.axis * width + threadIdx.axis, gridDim.axis * width}, \
            static_cast<int64_t>(count)};                                   \
  }

#define OPFORGE_DEFINE_ATOMIC(name, expression)                                              \
  template <typename T, typename U>                                                          \
  __device__ T name(T* target, U operand) {                                                  \
    const T b = static_cast<T>(operand);                                                     \
    return ::opforge::compat::AtomicChange(target,                                           \
                                           [b](T a) { return static_cast<T>(expression); }); \
  }

#define OPFORGE_DEFINE_SHUFFLE(name, builtin)                           \
  template <typename T>                                                 \
  __device__ T name(unsigned mask, T value, int lane, int width = 32) { \
    return builtin(mask, value, lane, width);                           \
  }

// Each function has a name that starts with Gpu, and an older name that starts with Cuda.
#define OPFORGE_DEFINE_FAMILY(Prefix)                                                            \
  OPFORGE_DEFINE_RANGE(Prefix##GridRangeX, x)                                                    \
  OPFORGE_DEFINE_RANGE(Prefix##GridRangeY, y)                                                    \
  OPFORGE_DEFINE_RANGE(Prefix##GridRangeZ, z)                                                    \
  OPFORGE_DEFINE_ATOMIC(Prefix##AtomicMax, a < b ? b : a)                                        \
  OPFORGE_DEFINE_ATOMIC(Prefix##AtomicMin, b < a ? b : a)                                        \
  OPFORGE_DEFINE_ATOMIC(Prefix##AtomicMul, a* b)                                                 \
  OPFORGE_DEFINE_ATOMIC(Prefix##AtomicDiv, a / b)                                                \
  OPFORGE_DEFINE_SHUFFLE(Prefix##ShuffleSync, __shfl_sync)                                       \
  OPFORGE_DEFINE_SHUFFLE(Prefix##ShuffleUpSync, __shfl_up_sync)                                  \
  OPFORGE_DEFINE_SHUFFLE(Prefix##ShuffleDownSync, __shfl_down_sync)                              \
  OPFORGE_DEFINE_SHUFFLE(Prefix##ShuffleXorSync, __shfl_xor_sync)                                \
  template <typename T, typename U>                                                              \
  __device__ T Prefix##AtomicAdd(T* target, U operand) {                                         \
    return ::opforge::compat::AtomicAdd(target, static_cast<T>(operand));                        \
  }                                                                                              \
  template <typename T, typename U>                                                              \
  __device__ T Prefix##AtomicSub(T* target, U operand) {                                         \
    return ::opforge::compat::AtomicAdd(target, static_cast<T>(T(0) - static_cast<T>(operand))); \
  }                                                                                              \
  template <typename T>                                                                          \
  __host__ __device__ T Prefix##Ldg(const T* address) {                                          \
    return ldg(address);                                                                         \
  }

OPFORGE_DEFINE_FAMILY(Gpu)
OPFORGE_DEFINE_FAMILY(Cuda)

#undef OPFORGE_DEFINE_FAMILY
#undef OPFORGE_DEFINE_SHUFFLE
#undef OPFORGE_DEFINE_ATOMIC
#undef OPFORGE_DEFINE_RANGE

template <typename T>
__global__ void SetZero(int count, T* elements) {
  for (const int i : GpuGridRangeX(count)) elements[i] = T(0);
}

template <typename T, typename Value = T>
__global__ void SetToValue(int count, T* elements, Value value) {
  for (const int i : GpuGridRangeX(count)) elements[i] = static_cast<T>(value);
}

}  // namespace tensorflow

#define GPU_AXIS_KERNEL_LOOP(i, count, axis) \
  for (int i : ::tensorflow::GpuGridRange##axis<int>(count))
#define GPU_1D_KERNEL_LOOP(i, count) GPU_AXIS_KERNEL_LOOP(i, count, X)
#define CUDA_AXIS_KERNEL_LOOP GPU_AXIS_KERNEL_LOOP
#define CUDA_1D_KERNEL_LOOP GPU_1D_KERNEL_LOOP

#endif  // __CUDACC__

#endif  // OPFORGE_COMPAT_GPU_KERNELS_H_
