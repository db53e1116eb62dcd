// Compiler attributes and small macros that the other headers share.

#ifndef OPFORGE_BASE_MACROS_H_
#define OPFORGE_BASE_MACROS_H_

#if __cplusplus < 201703L
// Including a missing file stops the compiler at once. An #error would be buried under the errors
// that follow it.
#include "OpForge needs C++17 or later: compile with -std=c++17"
#endif

#define OPFORGE_UNLIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 0))

// Keeps an error path or another slow path from being inlined, so its callers run and compile
// faster.
#define OPFORGE_COLD __attribute__((cold, noinline))

// Like OPFORGE_COLD, but g++ also leaves the function unoptimised and inlines nothing into it. Use
// it for a function that every plugin has, and that runs once or only on failure. Optimising such
// functions costs g++ a tenth of a small op's compile time.
#if defined(__clang__) || defined(__CUDACC__)
#define OPFORGE_RARE OPFORGE_COLD
#else
#define OPFORGE_RARE OPFORGE_COLD __attribute__((optimize("O0")))
#endif

// Keeps a symbol private to the binary that it is linked into, whatever the compiler's flags.
#define OPFORGE_HIDDEN __attribute__((visibility("hidden")))

// nvcc would warn about hidden visibility on each template that is instantiated with a class from
// an anonymous namespace.
#ifdef __NVCC__
#pragma nv_diag_suppress 1407
#endif

// Marks a class that may alias memory which was written as another type.
#define OPFORGE_OVERLAY __attribute__((may_alias))

// Marks a function that both the CPU and a GPU may call. It is empty unless the source is CUDA.
#ifdef __CUDACC__
#define OPFORGE_HOST_DEVICE __host__ __device__
#else
#define OPFORGE_HOST_DEVICE
#endif

// Forces a function inline, because a loop that calls it vectorises only if it is inlined.
#define OPFORGE_INLINE OPFORGE_HOST_DEVICE inline __attribute__((always_inline))

#define OPFORGE_CONCAT(a, b) OPFORGE_CONCAT_EXPANDED(a, b)
#define OPFORGE_CONCAT_EXPANDED(a, b) a##b

#endif  // OPFORGE_BASE_MACROS_H_
