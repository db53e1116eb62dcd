// gpuAtomicAdd and its kin, for every type of element.

#ifndef OPFORGE_COMPAT_TORCH_CUDA_ATOMICS_H_
#define OPFORGE_COMPAT_TORCH_CUDA_ATOMICS_H_

#include <cstring>
#include <type_traits>

#include "opforge/compat/torch/cuda.h"

namespace opforge::aten {

// Replaces the element with change(element) by swapping the word that holds it. Returns the old
// value.
template <typename T, typename Change>
__device__ T ChangeAtomically(T* address, Change change) {
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  const size_t offset = reinterpret_cast<size_t>(address) % sizeof(Word);
  auto* word = reinterpret_cast<Word*>(reinterpret_cast<char*>(address) - offset);
  for (Word seen = *word;;) {
    T old;
    memcpy(&old, reinterpret_cast<char*>(&seen) + offset, sizeof(T));
    const T next = change(old);
    Word wanted = seen;
    memcpy(reinterpret_cast<char*>(&wanted) + offset, &next, sizeof(T));
    const Word found = atomicCAS(word, seen, wanted);
    if (found == seen) return old;
    seen = found;
  }
}

template <typename T>
using Same = std::enable_if_t<sizeof(T) != 0, T>;

}  // namespace opforge::aten

template <typename T>
__device__ T gpuAtomicAdd(T* address, opforge::aten::Same<T> value) {
  if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, int>) {
    return atomicAdd(address, value);
  } else {
    return opforge::aten::ChangeAtomically(address, [=](T old) -> T { return old + value; });
  }
}
template <typename T>
__device__ void gpuAtomicAddNoReturn(T* address, opforge::aten::Same<T> value) {
  gpuAtomicAdd(address, value);
}

#define OPFORGE_DEFINE_ATOMIC(name, next)                                              \
  template <typename T>                                                                \
  __device__ T name(T* address, opforge::aten::Same<T> value) {                        \
    return opforge::aten::ChangeAtomically(address, [=](T old) -> T { return next; }); \
  }
OPFORGE_DEFINE_ATOMIC(gpuAtomicMul, old* value)
OPFORGE_DEFINE_ATOMIC(gpuAtomicMax, old < value ? value : old)
OPFORGE_DEFINE_ATOMIC(gpuAtomicMin, value < old ? value : old)
#undef OPFORGE_DEFINE_ATOMIC

// PyTorch adds these overloads to CUDA's own.
#define OPFORGE_DEFINE_ADD(T) \
  inline __device__ T atomicAdd(T* address, T value) { return gpuAtomicAdd(address, value); }
OPFORGE_DEFINE_ADD(at::Half)
OPFORGE_DEFINE_ADD(at::BFloat16)
OPFORGE_DEFINE_ADD(uint8_t)
OPFORGE_DEFINE_ADD(int8_t)
OPFORGE_DEFINE_ADD(int16_t)
OPFORGE_DEFINE_ADD(int64_t)
#undef OPFORGE_DEFINE_ADD

namespace at::native {
template <typename T, typename Index>
__device__ void fastAtomicAdd(T* base, Index index, Index /*count*/, T value, bool /*is_fast*/) {
  gpuAtomicAdd(base + index, value);
}
}  // namespace at::native

#endif  // OPFORGE_COMPAT_TORCH_CUDA_ATOMICS_H_
