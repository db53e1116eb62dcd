// Errors in code that cannot return a Status, such as flat<float>() on integers. The error is
// thrown, and becomes a Status at the boundary of the plugin or of the library.

#ifndef OPFORGE_BASE_EXCEPTION_H_
#define OPFORGE_BASE_EXCEPTION_H_

#include <cstdarg>
#include <cstdio>
#include <exception>
#include <new>
#include <utility>

#include "opforge/base/macros.h"
#include "opforge/base/status.h"

namespace opforge {

// An Error is an exception that carries a Status. An Error that escapes from a kernel, a shape
// function or a gradient function fails that call with the same code and message.
class Error : public std::exception {
 public:
  // Copies the status, which should be a failure.
  explicit Error(const Status& status) : status_(status) {}
  // Takes ownership of a failure in its C form.
  explicit Error(OF_Status* adopted) : status_(Status::Adopt(adopted)) {}

  // Returns the failure, with its code.
  const Status& status() const { return status_; }
  // Returns the failure's message, without its code.
  const char* what() const noexcept override { return status_.message().data(); }

 private:
  Status status_;
};

namespace detail {

// Makes a failure from a printf format. The headers that every op includes use this function,
// because it compiles much faster than StrCat.
__attribute__((format(printf, 2, 3))) OPFORGE_RARE inline OF_Status* Failure(int32_t code,
                                                                             const char* format,
                                                                             ...) noexcept {
  char text[2048];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof(text), format, arguments);
  va_end(arguments);
  return NewStatus(code, {text, __builtin_strlen(text)});
}

// Takes ownership of `failure`.
[[noreturn]] OPFORGE_RARE inline void Throw(OF_Status* failure) { throw Error(failure); }

inline void ThrowIfFailed(OF_Status* failure) {
  if (OPFORGE_UNLIKELY(failure != nullptr)) Throw(failure);
}

[[noreturn]] OPFORGE_RARE inline void ThrowBadIndex(const char* what, int64_t index,
                                                    int64_t count) {
  Throw(Failure(OF_INVALID_ARGUMENT, "%s %lld was asked for, but there %s %lld", what,
                static_cast<long long>(index), count == 1 ? "is only" : "are",
                static_cast<long long>(count)));
}

inline void CheckIndex(const char* what, int64_t index, int64_t count) {
  if (OPFORGE_UNLIKELY(index < 0 || index >= count)) ThrowBadIndex(what, index, count);
}

// Converts the exception that is being handled to a failure.
OPFORGE_RARE inline OF_Status* CurrentException() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return NewStatus(error.status().code(), ToAbi(error.status().message()));
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  } catch (const std::exception& exception) {
    return Failure(OF_INTERNAL, "an exception was thrown: %s", exception.what());
  } catch (const char* text) {
    return Failure(OF_INTERNAL, "an exception was thrown: %s", text);
  } catch (...) {
    return Failure(OF_INTERNAL, "an exception was thrown that is not a std::exception");
  }
}

// Runs `body`, which returns a Status, for a caller in C. An exception becomes a failure.
template <typename Body>
OF_Status* Guard(Body&& body) noexcept {
  try {
    return Status(body()).Release();
  } catch (...) {
    return CurrentException();
  }
}

}  // namespace detail
}  // namespace opforge

#endif  // OPFORGE_BASE_EXCEPTION_H_
