// LOG, VLOG and CHECK. A failed CHECK or a LOG(FATAL) throws, so it fails the call that it is in
// and not the process. Other messages go to stderr, filtered by TF_CPP_MIN_LOG_LEVEL and
// TF_CPP_MAX_VLOG_LEVEL.
//
//   LOG(INFO) << "x is " << context->input(0);
//
// This header is separate from opforge/op.h because streams are slow to compile.

#ifndef OPFORGE_LOGGING_H_
#define OPFORGE_LOGGING_H_

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ostream>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>

#include "opforge/base/exception.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor_printer.h"

namespace opforge::log_detail {

inline int LevelFromEnvironment(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? 0 : std::atoi(value);
}

inline int VerboseLevel() {
  static const int level = LevelFromEnvironment("TF_CPP_MAX_VLOG_LEVEL");
  return level;
}

// Returns true at most once in `seconds`. Each call site passes its own `Place` type, and so gets
// its own timer.
template <typename Place>
bool IsDue(Place /*place*/, double seconds) {
  static std::atomic<double> next{0};
  const auto clock = std::chrono::steady_clock::now().time_since_epoch();
  const double now = std::chrono::duration<double>(clock).count();
  double due = next;
  return now >= due && next.compare_exchange_strong(due, now + seconds);
}

class LogMessage : public std::ostringstream {
 public:
  OPFORGE_COLD LogMessage(const char* file, int line) {
    const char* slash = std::strrchr(file, '/');
    stream() << (slash == nullptr ? file : slash + 1) << ':' << line << ": ";
  }
  std::ostream& stream() { return *this; }

  static std::string TextOf(const std::ostream& stream) {
    return static_cast<const LogMessage&>(stream).str();
  }
};

// `sink & message << ...` finishes the message first, since << binds more tightly.
struct LogSink {
  OPFORGE_COLD void operator&(const std::ostream& message) const {
    if (severity < LevelFromEnvironment("TF_CPP_MIN_LOG_LEVEL")) return;
    std::fprintf(stderr, "%c %s\n", "IWE"[severity], LogMessage::TextOf(message).c_str());
  }
  int severity;
};

struct FatalSink {
  [[noreturn]] OPFORGE_COLD void operator&(const std::ostream& message) const {
    throw Error(Status(error::INTERNAL, LogMessage::TextOf(message)));
  }
};

template <typename T, typename = void>
inline constexpr bool kIsStreamable = false;
template <typename T>
inline constexpr bool kIsStreamable<
    T, std::void_t<decltype(std::declval<std::ostream&>() << std::declval<const T&>())>> = true;

template <typename T>
void PrintOperand(std::ostream& out, const T& value) {
  if constexpr (std::is_integral_v<T>) {
    out << +value;
  } else if constexpr (kIsStreamable<T>) {
    out << value;
  } else if constexpr (std::is_enum_v<T>) {
    out << static_cast<long long>(value);
  } else {
    out << '?';
  }
}

// The two operands of a failed comparison, as text. The text is empty if the comparison held.
struct Mismatch {
  template <typename A, typename B>
  OPFORGE_COLD static Mismatch Of(const A& a, const B& b) {
    std::ostringstream text;
    PrintOperand(text << '(', a);
    PrintOperand(text << " vs. ", b);
    return {text.str() + ") "};
  }
  explicit operator bool() const { return !text.empty(); }

  std::string text;
};

// A number is passed by value, so that a static member which has no definition can be compared.
template <typename T>
std::enable_if_t<std::is_arithmetic_v<T>, T> Operand(T value) {
  return value;
}
template <typename T>
std::enable_if_t<!std::is_arithmetic_v<T>, const T&> Operand(const T& value) {
  return value;
}

// Converts `value` as a comparison with an `Other` would, but without a warning about signs.
template <typename Other, typename T>
decltype(auto) Beside(const T& value) {
  if constexpr (std::is_integral_v<T> && std::is_integral_v<Other>) {
    return static_cast<std::common_type_t<T, Other>>(value);
  } else {
    return value;
  }
}

#define OPFORGE_DEFINE_CHECK(name, op)                                     \
  template <typename A, typename B>                                        \
  Mismatch name(const A& a, const B& b) {                                  \
    return Beside<B>(a) op Beside<A>(b) ? Mismatch() : Mismatch::Of(a, b); \
  }
OPFORGE_DEFINE_CHECK(CheckEq, ==)
OPFORGE_DEFINE_CHECK(CheckNe, !=)
OPFORGE_DEFINE_CHECK(CheckLt, <)
OPFORGE_DEFINE_CHECK(CheckLe, <=)
OPFORGE_DEFINE_CHECK(CheckGt, >)
OPFORGE_DEFINE_CHECK(CheckGe, >=)
#undef OPFORGE_DEFINE_CHECK

inline Mismatch CheckOk(const Status& status) {
  return status.ok() ? Mismatch() : Mismatch{"(" + status.ToString() + ") "};
}

template <typename Pointer>
Pointer CheckNotNull(const char* file, int line, const char* text, Pointer&& pointer) {
  if (pointer == nullptr) FatalSink() & LogMessage(file, line).stream() << text << " is null";
  return std::forward<Pointer>(pointer);
}

}  // namespace opforge::log_detail

#define OPFORGE_SINK_INFO \
  ::opforge::log_detail::LogSink { 0 }
#define OPFORGE_SINK_WARNING \
  ::opforge::log_detail::LogSink { 1 }
#define OPFORGE_SINK_ERROR \
  ::opforge::log_detail::LogSink { 2 }
#define OPFORGE_SINK_FATAL ::opforge::log_detail::FatalSink()
#define OPFORGE_SINK_QFATAL OPFORGE_SINK_FATAL
#define OPFORGE_LOG_TO(sink) sink& ::opforge::log_detail::LogMessage(__FILE__, __LINE__).stream()
#define OPFORGE_LOG_IF(sink, condition) !(condition) ? void() : OPFORGE_LOG_TO(sink)
// Counts how many times this call site was reached before.
#define OPFORGE_VISITS()                    \
  [] {                                      \
    static std::atomic<uint64_t> visits{0}; \
    return visits++;                        \
  }()

// Starts a message, which takes values through <<. INFO, WARNING and ERROR print it to stderr.
// FATAL and QFATAL throw it as an Error, and so does DFATAL unless NDEBUG is defined.
#define LOG(severity) OPFORGE_LOG_TO(OPFORGE_SINK_##severity)
// Logs only if the condition holds. Otherwise the message is not evaluated.
#define LOG_IF(severity, condition) OPFORGE_LOG_IF(OPFORGE_SINK_##severity, condition)
// Logs the first time that this line is reached, and every nth time after that.
#define LOG_EVERY_N(severity, n) \
  OPFORGE_LOG_IF(OPFORGE_SINK_##severity, OPFORGE_VISITS() % (n) == 0)
// Logs only the first n times that this line is reached.
#define LOG_FIRST_N(severity, n) \
  OPFORGE_LOG_IF(OPFORGE_SINK_##severity, OPFORGE_VISITS() < static_cast<uint64_t>(n))
// Logs from this line at most once in so many seconds.
#define LOG_EVERY_N_SEC(severity, seconds) \
  OPFORGE_LOG_IF(OPFORGE_SINK_##severity, ::opforge::log_detail::IsDue([] {}, seconds))
// Is true if `level` is at most $TF_CPP_MAX_VLOG_LEVEL, which is read once and is 0 by default.
#define VLOG_IS_ON(level) ((level) <= ::opforge::log_detail::VerboseLevel())
// Logs as INFO if VLOG_IS_ON(level).
#define VLOG(level) LOG_IF(INFO, VLOG_IS_ON(level))

// Throws an Error with the code INTERNAL unless the condition holds. More text may follow with <<.
#define CHECK(condition) \
  LOG_IF(FATAL, OPFORGE_UNLIKELY(!(condition))) << "Check failed: " #condition " "
#define OPFORGE_CHECK_THAT(description, ...)                               \
  while (const auto opforge_mismatch = ::opforge::log_detail::__VA_ARGS__) \
  LOG(FATAL) << "Check failed: " description " " << opforge_mismatch.text
#define OPFORGE_CHECK_OP(check, description, a, b) \
  OPFORGE_CHECK_THAT(description,                  \
                     check(::opforge::log_detail::Operand(a), ::opforge::log_detail::Operand(b)))
// CHECK_EQ, CHECK_NE, CHECK_LT, CHECK_LE, CHECK_GT and CHECK_GE check a comparison as CHECK does.
// They evaluate each side once, and show both values if they fail.
#define CHECK_EQ(a, b) OPFORGE_CHECK_OP(CheckEq, #a " == " #b, a, b)
#define CHECK_NE(a, b) OPFORGE_CHECK_OP(CheckNe, #a " != " #b, a, b)
#define CHECK_LT(a, b) OPFORGE_CHECK_OP(CheckLt, #a " < " #b, a, b)
#define CHECK_LE(a, b) OPFORGE_CHECK_OP(CheckLe, #a " <= " #b, a, b)
#define CHECK_GT(a, b) OPFORGE_CHECK_OP(CheckGt, #a " > " #b, a, b)
#define CHECK_GE(a, b) OPFORGE_CHECK_OP(CheckGe, #a " >= " #b, a, b)
// Throws an Error with the code INTERNAL, and the text of the Status, unless the Status is OK.
#define CHECK_OK(...) OPFORGE_CHECK_THAT(#__VA_ARGS__ " is OK", CheckOk(__VA_ARGS__))
// Returns the pointer, or throws an Error if it is null.
#define CHECK_NOTNULL(pointer) \
  ::opforge::log_detail::CheckNotNull(__FILE__, __LINE__, #pointer, (pointer))
// This is TensorFlow's spelling of CHECK_OK.
#define TF_CHECK_OK CHECK_OK

// QCHECK* and TF_QCHECK_OK are for code from TensorFlow, and do what the CHECK macros do.
#define QCHECK CHECK
#define QCHECK_EQ CHECK_EQ
#define QCHECK_NE CHECK_NE
#define QCHECK_LT CHECK_LT
#define QCHECK_LE CHECK_LE
#define QCHECK_GT CHECK_GT
#define QCHECK_GE CHECK_GE
#define TF_QCHECK_OK CHECK_OK

#ifdef NDEBUG
#define OPFORGE_DEBUG_ONLY while (false)
#define OPFORGE_SINK_DFATAL OPFORGE_SINK_ERROR
#else
#define OPFORGE_DEBUG_ONLY
#define OPFORGE_SINK_DFATAL OPFORGE_SINK_FATAL
#endif
// DLOG, DVLOG, DCHECK* and TF_DCHECK_OK do what the macros without the D do. Under NDEBUG they are
// compiled but not run.
#define DLOG(severity) OPFORGE_DEBUG_ONLY OPFORGE_LOG_TO(OPFORGE_SINK_##severity)
#define DVLOG OPFORGE_DEBUG_ONLY VLOG
#define DCHECK OPFORGE_DEBUG_ONLY CHECK
#define DCHECK_EQ OPFORGE_DEBUG_ONLY CHECK_EQ
#define DCHECK_NE OPFORGE_DEBUG_ONLY CHECK_NE
#define DCHECK_LT OPFORGE_DEBUG_ONLY CHECK_LT
#define DCHECK_LE OPFORGE_DEBUG_ONLY CHECK_LE
#define DCHECK_GT OPFORGE_DEBUG_ONLY CHECK_GT
#define DCHECK_GE OPFORGE_DEBUG_ONLY CHECK_GE
#define DCHECK_OK OPFORGE_DEBUG_ONLY CHECK_OK
#define TF_DCHECK_OK DCHECK_OK

#endif  // OPFORGE_LOGGING_H_
