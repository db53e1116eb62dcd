// Vectors, and loads and stores of their first lanes.
//
// This folder is compiled once for each instruction set. The linker would merge the copies of an
// inline function, and might keep one that the CPU cannot run. So all code here has internal
// linkage, and calls nothing inline from the standard library or the SDK.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_VECTOR_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_VECTOR_H_

#include <cstdint>
#include <cstring>

#if OPFORGE_VECTOR_BYTES > 16
#include <immintrin.h>
#endif

// For all that an inner loop calls, lambdas included: one call would cost more than its work.
#define OPFORGE_INLINE __attribute__((always_inline))

namespace opforge::standard::dense {
namespace {

inline constexpr int kVectorBytes = OPFORGE_VECTOR_BYTES;

template <typename T, int kBytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kBytes)));
};

template <typename T, int kBytes = kVectorBytes>
using Vector = typename VectorOf<T, kBytes>::Type;

template <typename T, int kBytes = kVectorBytes>
constexpr int kLanes = kBytes / sizeof(T);

// Moves whole vectors, with any alignment.
template <typename T, int kBytes = kVectorBytes>
struct AllLanes {
  OPFORGE_INLINE static Vector<T, kBytes> Load(const T* from) {
    Vector<T, kBytes> vector;
    std::memcpy(&vector, from, kBytes);
    return vector;
  }
  OPFORGE_INLINE static void Store(T* to, Vector<T, kBytes> vector) {
    std::memcpy(to, &vector, kBytes);
  }
};

// Moves the first `count` lanes, which is at least one, and touches no memory past them. The other
// lanes load as zero.
template <typename T, int kBytes = kVectorBytes>
class FirstLanes {
 public:
  using V = Vector<T, kBytes>;

  explicit FirstLanes(int64_t count) : words_(static_cast<int>(count * sizeof(T) / 4)) {}

#if OPFORGE_VECTOR_BYTES == 64
  OPFORGE_INLINE V Load(const T* from) const {
    if constexpr (kBytes == 64) {
      return reinterpret_cast<V>(_mm512_maskz_loadu_epi32(mask_, from));
    } else {
      return reinterpret_cast<V>(_mm256_maskz_loadu_epi32(mask_, from));
    }
  }
  OPFORGE_INLINE void Store(T* to, V vector) const {
    if constexpr (kBytes == 64) {
      _mm512_mask_storeu_epi32(to, mask_, reinterpret_cast<__m512i>(vector));
    } else {
      _mm256_mask_storeu_epi32(to, mask_, reinterpret_cast<__m256i>(vector));
    }
  }

 private:
  int words_;
  __mmask16 mask_ = static_cast<__mmask16>((1 << words_) - 1);
#else
  OPFORGE_INLINE V Load(const T* from) const {
#if OPFORGE_VECTOR_BYTES == 32
    const auto mask = reinterpret_cast<__m256i>(Words{0, 1, 2, 3, 4, 5, 6, 7} < words_);
    return reinterpret_cast<V>(_mm256_maskload_epi32(reinterpret_cast<const int*>(from), mask));
#else
    if (words_ == 4) return AllLanes<T, kBytes>::Load(from);
    const auto* words = reinterpret_cast<const Word*>(from);
    return reinterpret_cast<V>(
        Words{words[0], words_ > 1 ? words[1] : 0, words_ > 2 ? words[2] : 0, 0});
#endif
  }

  // In pieces, as AVX2's masked store takes dozens of cycles on AMD's CPUs.
  OPFORGE_INLINE void Store(T* to, V vector) const {
    if (words_ * 4 == kBytes) return AllLanes<T, kBytes>::Store(to, vector);
    auto* next = reinterpret_cast<Word*>(to);
    const auto all = reinterpret_cast<Words>(vector);
    auto rest = __builtin_shufflevector(all, all, 0, 1, 2, 3);
    if constexpr (kBytes == 32) {
      if ((words_ & 4) != 0) {
        std::memcpy(next, &rest, 16);
        rest = __builtin_shufflevector(all, all, 4, 5, 6, 7);
        next += 4;
      }
    }
    if ((words_ & 2) != 0) {
      std::memcpy(next, &rest, 8);
      rest = __builtin_shufflevector(rest, rest, 2, 3, 2, 3);
      next += 2;
    }
    if ((words_ & 1) != 0) *next = rest[0];
  }

 private:
  using Words = Vector<int32_t, kBytes>;
  typedef int32_t Word __attribute__((may_alias));

  int words_;
#endif
};

template <typename T, int kBytes = kVectorBytes>
OPFORGE_INLINE inline T SumOfLanes(Vector<T, kBytes> vector) {
  if constexpr (kLanes<T, kBytes> == 2) {
    return vector[0] + vector[1];
  } else {
    Vector<T, kBytes / 2> halves[2];
    std::memcpy(halves, &vector, kBytes);
    return SumOfLanes<T, kBytes / 2>(halves[0] + halves[1]);
  }
}

// Limits each lane to the range from `low` to `high`. A NaN stays.
template <typename V, typename T>
OPFORGE_INLINE inline V Clamp(V values, T low, T high) {
  const V lows = V{} + low, highs = V{} + high;
  values = lows > values ? lows : values;
  return highs < values ? highs : values;
}

// Calls `body(lanes, first)` for vectors that cover `count` elements, the last of which may be cut.
template <typename T, int kBytes = kVectorBytes, typename Body>
OPFORGE_INLINE inline void ForEachVector(int64_t count, Body body) {
  int64_t first = 0;
  for (; first + kLanes<T, kBytes> <= count; first += kLanes<T, kBytes>) {
    body(AllLanes<T, kBytes>(), first);
  }
  if (first < count) body(FirstLanes<T, kBytes>(count - first), first);
}

}  // namespace
}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_VECTOR_H_
