// Macros that force inlining in places where OPFORGE_INLINE does not apply.

#ifndef OPFORGE_SDK_FUNCTION_INLINING_H_
#define OPFORGE_SDK_FUNCTION_INLINING_H_

#include "opforge/base/macros.h"

// A loop vectorises only if everything that it calls is inlined. But under AddressSanitizer g++
// takes minutes to compile the resulting huge functions, and they do not vectorise anyway.
#if defined(__SANITIZE_ADDRESS__) && !defined(__clang__)
#define OPFORGE_INLINE_LAMBDA
#define OPFORGE_FLATTEN
#else
#define OPFORGE_INLINE_LAMBDA __attribute__((always_inline))
// This macro inlines the author's function, and everything that it calls. g++ flattens neither an
// always_inline function nor a call to a clone.
#if defined(__clang__) || defined(__CUDACC__)
#define OPFORGE_FLATTEN OPFORGE_INLINE __attribute__((flatten))
#else
#define OPFORGE_FLATTEN __attribute__((flatten, noclone))
#endif
#endif

// The code of reverse mode is for the CPU alone.
#define OPFORGE_HOST_INLINE inline OPFORGE_INLINE_LAMBDA

#endif  // OPFORGE_SDK_FUNCTION_INLINING_H_
