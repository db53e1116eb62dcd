// Fail: how a function refuses its arguments, on the CPU and on a GPU.

#ifndef OPFORGE_SDK_FUNCTION_FAILURE_H_
#define OPFORGE_SDK_FUNCTION_FAILURE_H_

#include <cstdint>
#include <type_traits>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"
#include "opforge/sdk/function/number.h"

namespace opforge::function_detail {

// Returns a part of a message in a form that StrCat takes.
template <typename Part>
OPFORGE_INLINE auto Printable(const Part& part) {
  if constexpr (kIsT<Part>) {
    return value(part);
  } else {
    return part;
  }
}

#ifdef __CUDACC__

// Code on a GPU cannot throw. The first thread that fails writes its message in a FailureNote,
// which starts as zeros, and the CPU reads the note when the launch has ended.
struct FailureNote {
  template <typename Part>
  OPFORGE_HOST_DEVICE void Append(Part part) {
    if constexpr (std::is_integral_v<Part>) {
      if (part < Part{1} && part != 0) Put('-');
      AppendDigits(part < Part{1} ? 0 - static_cast<uint64_t>(part) : static_cast<uint64_t>(part));
    } else if constexpr (std::is_pointer_v<Part>) {
      while (*part != 0) Put(*part++);
    } else {
      Append("(a number)");
    }
  }

  OPFORGE_HOST_DEVICE void AppendDigits(uint64_t number) {
    uint64_t unit = 1;
    while (number / unit >= 10) unit *= 10;
    for (; unit != 0; unit /= 10) Put(static_cast<char>('0' + number / unit % 10));
  }

  OPFORGE_HOST_DEVICE void Put(char letter) {
    if (size < sizeof(text)) text[size++] = letter;
  }

  unsigned is_taken;
  unsigned size;
  char text[248];
};

#ifdef __CUDA_ARCH__
// The note of the running launch. Each thread sets it, to the same address, before it reads it.
__device__ inline FailureNote*& CurrentNote() {
  __shared__ FailureNote* note;
  return note;
}
#endif

// Whether any function in this binary calls Fail. If none does, an elementwise kernel need not wait
// for its launch. Any reference to kNoteFail<> sets this flag when the binary is loaded.
OPFORGE_HIDDEN inline bool some_function_can_fail = false;
template <typename = void>
OPFORGE_HIDDEN inline const bool kNoteFail = (some_function_can_fail = true);

#endif  // __CUDACC__

template <typename... Parts>
[[noreturn]] OPFORGE_HOST_DEVICE OPFORGE_COLD void Raise(Parts... parts) {
#ifdef __CUDA_ARCH__
  FailureNote* note = CurrentNote();
  if (atomicExch(&note->is_taken, 1u) == 0) (note->Append(parts), ...);
  asm volatile("exit;");
  __builtin_unreachable();
#else
  throw Error(errors::InvalidArgument(parts...));
#endif
}

}  // namespace opforge::function_detail

namespace opforge {

// Ends the kernel's call with an error whose message is the parts, one after another. A part is
// text, a number or a T. On a GPU only text and integers are printed.
template <typename... Parts>
[[noreturn]] OPFORGE_INLINE void Fail(const Parts&... parts) {
#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
  static_cast<void>(&function_detail::kNoteFail<std::void_t<Parts...>>);
#endif
  function_detail::Raise(function_detail::Printable(parts)...);
}

}  // namespace opforge

#endif  // OPFORGE_SDK_FUNCTION_FAILURE_H_
