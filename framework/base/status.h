// Status: success, or a failure with a code and a message.

#ifndef OPFORGE_BASE_STATUS_H_
#define OPFORGE_BASE_STATUS_H_

#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "opforge/base/macros.h"
#include "opforge/base/span.h"
#include "opforge/base/str_cat.h"
#include "opforge/plugin_abi.h"

namespace opforge {
namespace error {

// A Code says what kind of failure a Status is. The functions in opforge::errors give the meanings.
enum Code : int32_t {
  OK = OF_OK,
  CANCELLED = OF_CANCELLED,
  UNKNOWN = OF_UNKNOWN,
  INVALID_ARGUMENT = OF_INVALID_ARGUMENT,
  DEADLINE_EXCEEDED = OF_DEADLINE_EXCEEDED,
  NOT_FOUND = OF_NOT_FOUND,
  ALREADY_EXISTS = OF_ALREADY_EXISTS,
  PERMISSION_DENIED = OF_PERMISSION_DENIED,
  RESOURCE_EXHAUSTED = OF_RESOURCE_EXHAUSTED,
  FAILED_PRECONDITION = OF_FAILED_PRECONDITION,
  ABORTED = OF_ABORTED,
  OUT_OF_RANGE = OF_OUT_OF_RANGE,
  UNIMPLEMENTED = OF_UNIMPLEMENTED,
  INTERNAL = OF_INTERNAL,
  UNAVAILABLE = OF_UNAVAILABLE,
  DATA_LOSS = OF_DATA_LOSS,
  UNAUTHENTICATED = OF_UNAUTHENTICATED,
};

// Returns the code's name, as in "INVALID_ARGUMENT".
constexpr std::string_view CodeName(Code code) {
  constexpr std::string_view kNames[] = {"OK",
                                         "CANCELLED",
                                         "UNKNOWN",
                                         "INVALID_ARGUMENT",
                                         "DEADLINE_EXCEEDED",
                                         "NOT_FOUND",
                                         "ALREADY_EXISTS",
                                         "PERMISSION_DENIED",
                                         "RESOURCE_EXHAUSTED",
                                         "FAILED_PRECONDITION",
                                         "ABORTED",
                                         "OUT_OF_RANGE",
                                         "UNIMPLEMENTED",
                                         "INTERNAL",
                                         "UNAVAILABLE",
                                         "DATA_LOSS",
                                         "UNAUTHENTICATED"};
  return kNames[code >= OK && code <= UNAUTHENTICATED ? code : UNKNOWN];
}

}  // namespace error

namespace detail {

// Returns a static failure, for when there is no memory left to allocate a status.
inline OF_Status* OutOfMemory() noexcept {
  static constexpr OF_Status kStatus = {sizeof(OF_Status), OF_RESOURCE_EXHAUSTED,
                                        OF_LITERAL("out of memory"), nullptr};
  return const_cast<OF_Status*>(&kStatus);
}

// The message is followed by a zero byte, so that it can serve as an exception's what().
OPFORGE_RARE inline OF_Status* NewStatus(int32_t code, OF_String message) noexcept {
  auto* status = static_cast<OF_Status*>(std::calloc(1, sizeof(OF_Status) + message.size + 1));
  if (status == nullptr) return OutOfMemory();
  char* text = reinterpret_cast<char*>(status + 1);
  if (message.size != 0) std::memcpy(text, message.data, message.size);
  *status = {sizeof(OF_Status), code, {text, message.size}, [](OF_Status* s) { std::free(s); }};
  return status;
}

}  // namespace detail

// A Status is a single pointer, which is null for success. Only the methods that return a string
// can throw.
class Status {
 public:
  Status() = default;
  // Makes a failure with a copy of the message. If the code is OK, the message is dropped.
  Status(error::Code code, std::string_view message)
      : failure_(code == error::OK ? nullptr : detail::NewStatus(code, detail::ToAbi(message))) {}
  Status(const Status& other) : Status(other.code(), other.message()) {}
  Status(Status&& other) noexcept : failure_(other.Release()) {}
  Status& operator=(Status other) noexcept {
    std::swap(failure_, other.failure_);
    return *this;
  }
  ~Status() {
    if (OPFORGE_UNLIKELY(failure_ != nullptr)) Drop(failure_);
  }

  // Returns success. This is TensorFlow's older spelling of OkStatus().
  static Status OK() { return Status(); }

  // Takes ownership of what a C function returned, where null means success.
  static Status Adopt(OF_Status* failure) {
    Status status;
    status.failure_ = failure;
    return status;
  }
  // Gives up ownership of the C form, which is null for success, and leaves this status OK.
  [[nodiscard]] OF_Status* Release() {
    OF_Status* failure = failure_;
    failure_ = nullptr;
    return failure;
  }

  // Returns whether the status is success.
  bool ok() const { return failure_ == nullptr; }
  // Returns the failure's code, or error::OK.
  error::Code code() const { return ok() ? error::OK : static_cast<error::Code>(failure_->code); }
  // Returns the failure's message, which this status owns, or empty text.
  std::string_view message() const { return ok() ? "" : detail::View(failure_->message); }
  // raw_code() and error_message() are TensorFlow's other spellings of the code and the message.
  int raw_code() const { return code(); }
  std::string error_message() const { return std::string(message()); }

  // Returns "OK", or the code and the message, as in "INVALID_ARGUMENT: k must be positive".
  std::string ToString() const {
    return ok() ? "OK" : StrCat(error::CodeName(code()), ": ", message());
  }

  // Replaces this status with `other` if this status is OK, so that the first failure is kept.
  void Update(Status other) {
    if (ok()) std::swap(failure_, other.failure_);
  }

  // Does nothing, but shows the reader that a failure is dropped on purpose.
  void IgnoreError() const {}

  // Two statuses are equal if their codes and their messages are.
  friend bool operator==(const Status& a, const Status& b) {
    return a.code() == b.code() && a.message() == b.message();
  }
  friend bool operator!=(const Status& a, const Status& b) { return !(a == b); }
  // Prints what ToString() returns.
  template <typename Char, typename Traits>
  friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                                      const Status& status) {
    return out << status.ToString();
  }

 private:
  OPFORGE_RARE static void Drop(OF_Status* failure) noexcept {
    if (failure->release != nullptr) failure->release(failure);
  }

  OF_Status* failure_ = nullptr;
};

// Returns success, which allocates nothing.
inline Status OkStatus() { return Status(); }

template <>
struct detail::Printer<Status> {
  static std::string Print(const Status& status) { return status.ToString(); }
};

}  // namespace opforge

// Returns from the calling function if the expression gives a failure.
#define OPFORGE_RETURN_IF_ERROR(...)                                   \
  do {                                                                 \
    ::opforge::Status opforge_status = (__VA_ARGS__);                  \
    if (OPFORGE_UNLIKELY(!opforge_status.ok())) return opforge_status; \
  } while (false)

#endif  // OPFORGE_BASE_STATUS_H_
