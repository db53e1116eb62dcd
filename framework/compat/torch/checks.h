// TORCH_CHECK and its kin, and c10's small macros. A failed check throws a c10::Error.

#ifndef OPFORGE_COMPAT_TORCH_CHECKS_H_
#define OPFORGE_COMPAT_TORCH_CHECKS_H_

#include <cassert>
#include <exception>
#include <initializer_list>
#include <ostream>
#include <string>
#include <type_traits>

#include "opforge/compat/torch/containers.h"

namespace at {

class Error : public std::exception {
 public:
  explicit Error(std::string message) : message_(std::move(message)) {}
  const std::string& msg() const { return message_; }
  const char* what() const noexcept override { return message_.c_str(); }
  const char* what_without_backtrace() const noexcept { return what(); }

 private:
  std::string message_;
};

}  // namespace at

namespace opforge::aten {

template <typename T>
std::ostream& operator<<(std::ostream& out, const std::vector<T>& list) {
  for (size_t i = 0; i < list.size(); ++i) out << (i == 0 ? "" : " ") << list[i];
  return out;
}

// One value in a message. A number is copied, so that a check in a loop does not force the
// compiler to keep the number in memory.
class Piece {
 public:
  Piece(const char* text) : Piece(text, &PrintText) {}
  Piece(const Piece&) = default;
  template <typename T, typename = std::enable_if_t<!std::is_convertible_v<const T&, const char*>>>
  Piece(const T& value) : print_(&Print<T>) {
    if constexpr (kIsCopied<T>) {
      __builtin_memcpy(&value_, &value, sizeof(T));
    } else {
      value_ = &value;
    }
  }

  void PrintTo(std::ostream& out) const { print_(out, value_); }

 private:
  using Printer = void (*)(std::ostream&, const void*);

  template <typename T>
  static constexpr bool kIsCopied = std::is_arithmetic_v<T> && sizeof(T) <= sizeof(void*);

  Piece(const void* value, Printer print) : value_(value), print_(print) {}
  static void PrintText(std::ostream& out, const void* text);
  template <typename T>
  static void Print(std::ostream& out, const void* value) {
    if constexpr (kIsCopied<T>) {
      T number;
      __builtin_memcpy(&number, &value, sizeof(T));
      out << number;
    } else {
      out << *static_cast<const T*>(value);
    }
  }

  const void* value_ = nullptr;
  Printer print_;
};

using Pieces = std::initializer_list<Piece>;

std::string Join(Pieces pieces);
// Throws a c10::Error. Its message is `otherwise` if there are no pieces.
[[noreturn]] __attribute__((cold)) void Fail(Pieces pieces, const char* otherwise = "");
// Prints the message to stderr.
void Warn(Pieces pieces);

}  // namespace opforge::aten

namespace at {

template <typename... Args>
std::string str(const Args&... args) {
  return opforge::aten::Join({args...});
}

}  // namespace at

#define C10_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define C10_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)

// Sources write this macro with no semicolon after it, so it is a block.
#define TORCH_CHECK(condition, ...)                                                             \
  if (C10_UNLIKELY(!(condition))) {                                                             \
    ::opforge::aten::Fail({__VA_ARGS__}, "Expected " #condition " to be true, but got false."); \
  }
#define TORCH_CHECK_INDEX TORCH_CHECK
#define TORCH_CHECK_NOT_IMPLEMENTED TORCH_CHECK
#define TORCH_CHECK_TYPE TORCH_CHECK
#define TORCH_CHECK_VALUE TORCH_CHECK
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY TORCH_CHECK
#define STD_TORCH_CHECK TORCH_CHECK
#define AT_CHECK TORCH_CHECK

#define OPFORGE_TORCH_COMPARE(a, op, b) \
  TORCH_CHECK((a)op(b), "Check failed: " #a " " #op " " #b " (", (a), " vs. ", (b), ").")
#define TORCH_CHECK_EQ(a, b) OPFORGE_TORCH_COMPARE(a, ==, b)
#define TORCH_CHECK_NE(a, b) OPFORGE_TORCH_COMPARE(a, !=, b)
#define TORCH_CHECK_LE(a, b) OPFORGE_TORCH_COMPARE(a, <=, b)
#define TORCH_CHECK_LT(a, b) OPFORGE_TORCH_COMPARE(a, <, b)
#define TORCH_CHECK_GE(a, b) OPFORGE_TORCH_COMPARE(a, >=, b)
#define TORCH_CHECK_GT(a, b) OPFORGE_TORCH_COMPARE(a, >, b)

// Sources write these two before `else`, so each is one statement.
#define AT_ASSERT(...)       \
  do {                       \
    TORCH_CHECK(__VA_ARGS__) \
  } while (false)
#define AT_ASSERTM AT_ASSERT
#define CAFFE_ENFORCE AT_ASSERT

#define AT_ERROR(...) ::opforge::aten::Fail({__VA_ARGS__})
#define AT_INDEX_ERROR AT_ERROR
#define C10_THROW_ERROR(kind, message) AT_ERROR(message)
#define TORCH_WARN(...) ::opforge::aten::Warn({__VA_ARGS__})
#define AT_WARN TORCH_WARN
#define TORCH_WARN_ONCE(...)                                          \
  [[maybe_unused]] static const bool C10_ANONYMOUS_VARIABLE(warned) = \
      (TORCH_WARN(__VA_ARGS__), true)
#define C10_LOG_API_USAGE_ONCE(...)

#define C10_CONCATENATE_IMPL(a, b) a##b
#define C10_CONCATENATE(a, b) C10_CONCATENATE_IMPL(a, b)
#define C10_STRINGIZE_IMPL(...) #__VA_ARGS__
#define C10_STRINGIZE(...) C10_STRINGIZE_IMPL(__VA_ARGS__)
#define C10_ANONYMOUS_VARIABLE(stem) C10_CONCATENATE(stem, __COUNTER__)
#define C10_ALWAYS_INLINE __attribute__((always_inline)) inline
#define C10_NOINLINE __attribute__((noinline))
#define C10_NODISCARD [[nodiscard]]
#define C10_UNUSED [[maybe_unused]]
#define C10_RESTRICT __restrict
#define C10_API
#define C10_EXPORT
#define TORCH_API
#define C10_WARP_SIZE 32
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads, blocks)
#define CUDA_KERNEL_ASSERT assert

#ifdef __CUDACC__
#define C10_HOST __host__
#define C10_DEVICE __device__
#else
#define C10_HOST
#define C10_DEVICE
#endif
#define C10_HOST_DEVICE C10_HOST C10_DEVICE

// The version whose API these headers follow, for sources that choose between spellings.
#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 13
#define TORCH_VERSION_PATCH 0
#define TORCH_VERSION "2.13.0"

#endif  // OPFORGE_COMPAT_TORCH_CHECKS_H_
