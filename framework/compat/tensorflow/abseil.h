// The part of Abseil that comes with TensorFlow's headers, implemented with the standard library
// and this folder's headers. Abseil itself is not header-only, and a plugin links against nothing.
//
// The inline namespace keeps these symbols apart from those of a real Abseil in the same process.

#ifndef OPFORGE_COMPAT_ABSEIL_H_
#define OPFORGE_COMPAT_ABSEIL_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "opforge/base/errors.h"
#include "opforge/compat/containers.h"
#include "opforge/compat/hash_table.h"
#include "opforge/compat/split.h"
#include "opforge/compat/status_or.h"
#include "opforge/compat/text.h"

#define ABSL_ATTRIBUTE_ALWAYS_INLINE __attribute__((always_inline))
#define ABSL_ATTRIBUTE_NOINLINE __attribute__((noinline))
#define ABSL_ATTRIBUTE_UNUSED __attribute__((unused))
#define ABSL_EXCLUSIVE_LOCKS_REQUIRED(...)
#define ABSL_FALLTHROUGH_INTENDED [[fallthrough]]
#define ABSL_GUARDED_BY(...)
#define ABSL_LOCKS_EXCLUDED(...)
#define ABSL_MUST_USE_RESULT __attribute__((warn_unused_result))
#define ABSL_PREDICT_FALSE(condition) OPFORGE_UNLIKELY(condition)
#define ABSL_PREDICT_TRUE(condition) (!OPFORGE_UNLIKELY(!(condition)))
#define ABSL_SHARED_LOCKS_REQUIRED(...)

namespace absl {
inline namespace opforge_compat {

// Status.

using ::opforge::OkStatus;
using ::opforge::Status;
using ::opforge::compat::StatusOr;

// Converts to and from tensorflow::error::Code, which is what Status::code() gives.
class StatusCode {
  using Code = ::opforge::error::Code;

 public:
  constexpr StatusCode(Code code = Code::OK) : code_(code) {}
  constexpr explicit StatusCode(int code) : code_(static_cast<Code>(code)) {}
  constexpr operator Code() const { return code_; }

  static constexpr Code kOk = Code::OK;
  static constexpr Code kCancelled = Code::CANCELLED;
  static constexpr Code kUnknown = Code::UNKNOWN;
  static constexpr Code kInvalidArgument = Code::INVALID_ARGUMENT;
  static constexpr Code kDeadlineExceeded = Code::DEADLINE_EXCEEDED;
  static constexpr Code kNotFound = Code::NOT_FOUND;
  static constexpr Code kAlreadyExists = Code::ALREADY_EXISTS;
  static constexpr Code kPermissionDenied = Code::PERMISSION_DENIED;
  static constexpr Code kResourceExhausted = Code::RESOURCE_EXHAUSTED;
  static constexpr Code kFailedPrecondition = Code::FAILED_PRECONDITION;
  static constexpr Code kAborted = Code::ABORTED;
  static constexpr Code kOutOfRange = Code::OUT_OF_RANGE;
  static constexpr Code kUnimplemented = Code::UNIMPLEMENTED;
  static constexpr Code kInternal = Code::INTERNAL;
  static constexpr Code kUnavailable = Code::UNAVAILABLE;
  static constexpr Code kDataLoss = Code::DATA_LOSS;
  static constexpr Code kUnauthenticated = Code::UNAUTHENTICATED;

 private:
  Code code_;
};

#define OPFORGE_DEFINE_ERROR(Name)   \
  using ::opforge::errors::Is##Name; \
  inline Status Name##Error(std::string_view message) { return {StatusCode::k##Name, message}; }
OPFORGE_DEFINE_ERROR(Cancelled)
OPFORGE_DEFINE_ERROR(Unknown)
OPFORGE_DEFINE_ERROR(InvalidArgument)
OPFORGE_DEFINE_ERROR(DeadlineExceeded)
OPFORGE_DEFINE_ERROR(NotFound)
OPFORGE_DEFINE_ERROR(AlreadyExists)
OPFORGE_DEFINE_ERROR(PermissionDenied)
OPFORGE_DEFINE_ERROR(ResourceExhausted)
OPFORGE_DEFINE_ERROR(FailedPrecondition)
OPFORGE_DEFINE_ERROR(Aborted)
OPFORGE_DEFINE_ERROR(OutOfRange)
OPFORGE_DEFINE_ERROR(Unimplemented)
OPFORGE_DEFINE_ERROR(Internal)
OPFORGE_DEFINE_ERROR(Unavailable)
OPFORGE_DEFINE_ERROR(DataLoss)
OPFORGE_DEFINE_ERROR(Unauthenticated)
#undef OPFORGE_DEFINE_ERROR

// Containers and memory.

using ::opforge::compat::InlinedVector;
using std::make_optional;
using std::make_unique;
using std::nullopt;
using std::nullopt_t;
using std::optional;

using ::opforge::compat::Hash;

template <typename Key, typename Value, typename... Rest>
using flat_hash_map = ::opforge::compat::HashMap<Key, Value, Rest...>;
template <typename Key, typename... Rest>
using flat_hash_set = ::opforge::compat::HashSet<Key, Rest...>;
template <typename Key, typename Value, typename... Rest>
using node_hash_map = ::opforge::compat::HashMap<Key, Value, Rest...>;
template <typename Key, typename... Rest>
using node_hash_set = ::opforge::compat::HashSet<Key, Rest...>;

template <typename T>
using Span = ::opforge::compat::Slice<T>;

template <typename T>
Span<T> MakeSpan(T* data, size_t size) {
  return {data, size};
}
template <typename T>
Span<T> MakeSpan(T* begin, T* end) {
  return {begin, static_cast<size_t>(end - begin)};
}
template <typename Container>
auto MakeSpan(Container&& container) {
  return absl::MakeSpan(std::data(container), std::size(container));
}
template <typename T>
Span<const T> MakeConstSpan(const T* data, size_t size) {
  return {data, size};
}
template <typename T>
Span<const T> MakeConstSpan(const T* begin, const T* end) {
  return absl::MakeSpan(begin, end);
}
template <typename Container>
auto MakeConstSpan(const Container& container) {
  return absl::MakeConstSpan(std::data(container), std::size(container));
}

template <typename T>
std::unique_ptr<T> WrapUnique(T* object) {
  return std::unique_ptr<T>(object);
}

template <typename To, typename From>
To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}
template <typename To>
constexpr To implicit_cast(std::common_type_t<To> value) {
  return value;
}

// Text.

using ::opforge::StrAppend;
using ::opforge::StrCat;
using ::opforge::compat::AllowEmpty;
using ::opforge::compat::AsciiStrToLower;
using ::opforge::compat::AsciiStrToUpper;
using ::opforge::compat::ByAnyChar;
using ::opforge::compat::CEscape;
using ::opforge::compat::ConsumePrefix;
using ::opforge::compat::ConsumeSuffix;
using ::opforge::compat::EndsWith;
using ::opforge::compat::Hex;
using ::opforge::compat::kZeroPad16;
using ::opforge::compat::kZeroPad2;
using ::opforge::compat::kZeroPad4;
using ::opforge::compat::kZeroPad8;
using ::opforge::compat::MaxSplits;
using ::opforge::compat::SkipEmpty;
using ::opforge::compat::SkipWhitespace;
using ::opforge::compat::StartsWith;
using ::opforge::compat::StrContains;
using ::opforge::compat::StripAsciiWhitespace;
using ::opforge::compat::StripLeadingAsciiWhitespace;
using ::opforge::compat::StripPrefix;
using ::opforge::compat::StripSuffix;
using ::opforge::compat::StripTrailingAsciiWhitespace;
using ::opforge::compat::StrSplit;
using std::string_view;
using ByChar = ::opforge::compat::Delimiter;
using ByString = ::opforge::compat::Delimiter;

template <typename Range, typename... Format>
std::string StrJoin(const Range& items, string_view separator, Format... format) {
  return ::opforge::compat::Join(items, separator, format...);
}
template <typename T>
std::string StrJoin(std::initializer_list<T> items, string_view separator) {
  return ::opforge::compat::Join(items, separator);
}

template <typename Integer>
bool SimpleAtoi(string_view text, Integer* number) {
  return ::opforge::compat::ParseNumber(text, number);
}
inline bool SimpleAtof(string_view text, float* number) { return SimpleAtoi(text, number); }
inline bool SimpleAtod(string_view text, double* number) { return SimpleAtoi(text, number); }

inline bool SimpleAtob(string_view text, bool* value) {
  return ::opforge::compat::ParseBool(text, value);
}

inline bool ascii_isdigit(unsigned char c) { return c >= '0' && c <= '9'; }
inline bool ascii_islower(unsigned char c) { return c >= 'a' && c <= 'z'; }
inline bool ascii_isupper(unsigned char c) { return c >= 'A' && c <= 'Z'; }
inline bool ascii_isalpha(unsigned char c) { return ascii_islower(c) || ascii_isupper(c); }
inline bool ascii_isalnum(unsigned char c) { return ascii_isalpha(c) || ascii_isdigit(c); }
inline bool ascii_isspace(unsigned char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
inline char ascii_tolower(unsigned char c) { return static_cast<char>(c + 32 * ascii_isupper(c)); }
inline char ascii_toupper(unsigned char c) { return static_cast<char>(c - 32 * ascii_islower(c)); }

inline bool EqualsIgnoreCase(string_view a, string_view b) {
  return AsciiStrToLower(a) == AsciiStrToLower(b);
}

}  // namespace opforge_compat
}  // namespace absl

#endif  // OPFORGE_COMPAT_ABSEIL_H_
