// absl::Time and absl::Duration over <chrono>, and ParseTime. There are no time zones.

#ifndef OPFORGE_COMPAT_ABSEIL_TIME_H_
#define OPFORGE_COMPAT_ABSEIL_TIME_H_

#include <time.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <thread>

#include "opforge/compat/abseil.h"

namespace absl {
inline namespace opforge_compat {

// A duration has 128 bits, because 64 bits of nanoseconds reach only from 1678 to 2262.
__extension__ using Duration = std::chrono::duration<__int128, std::nano>;
using Time = std::chrono::time_point<std::chrono::system_clock, Duration>;

inline Time UnixEpoch() { return Time(); }
inline Time Now() { return std::chrono::system_clock::now(); }
inline Duration ZeroDuration() { return Duration(0); }
inline void SleepFor(Duration time) { std::this_thread::sleep_for(std::chrono::nanoseconds(time)); }

// Rounds down, and saturates.
inline int64_t CountSinceEpoch(Time time, int64_t nanoseconds) {
  const Duration::rep count = time.time_since_epoch().count();
  return static_cast<int64_t>(std::clamp<Duration::rep>(
      count / nanoseconds - (count % nanoseconds < 0), INT64_MIN, INT64_MAX));
}

#define OPFORGE_DEFINE_UNIT(Unit, nanoseconds)                                           \
  template <typename Count>                                                              \
  Duration Unit(Count count) {                                                           \
    return Duration(static_cast<Duration::rep>(count * Duration::rep{nanoseconds}));     \
  }                                                                                      \
  inline int64_t ToInt64##Unit(Duration d) { return static_cast<int64_t>(d / Unit(1)); } \
  inline double ToDouble##Unit(Duration d) { return static_cast<double>(d.count()) / nanoseconds; }
#define OPFORGE_DEFINE_UNIX_UNIT(Unit, Short, nanoseconds)                 \
  OPFORGE_DEFINE_UNIT(Unit, nanoseconds)                                   \
  inline Time FromUnix##Short(int64_t count) { return Time(Unit(count)); } \
  inline int64_t ToUnix##Short(Time time) { return CountSinceEpoch(time, nanoseconds); }
OPFORGE_DEFINE_UNIX_UNIT(Nanoseconds, Nanos, 1)
OPFORGE_DEFINE_UNIX_UNIT(Microseconds, Micros, 1'000)
OPFORGE_DEFINE_UNIX_UNIT(Milliseconds, Millis, 1'000'000)
OPFORGE_DEFINE_UNIX_UNIT(Seconds, Seconds, 1'000'000'000)
OPFORGE_DEFINE_UNIT(Minutes, 60'000'000'000)
OPFORGE_DEFINE_UNIT(Hours, 3'600'000'000'000)
#undef OPFORGE_DEFINE_UNIX_UNIT
#undef OPFORGE_DEFINE_UNIT

inline constexpr char RFC3339_full[] = "%Y-%m-%d%ET%H:%M:%E*S%Ez";
inline constexpr char RFC3339_sec[] = "%Y-%m-%d%ET%H:%M:%S%Ez";

}  // namespace opforge_compat
}  // namespace absl

namespace opforge::compat {

// Parses standard conversions with strptime, and Abseil's extensions itself.
class TimeParser {
 public:
  explicit TimeParser(std::string_view text) : text_(StripAsciiWhitespace(text)) {
    fields_.tm_year = 70;
    fields_.tm_mday = 1;
  }

  bool Parse(std::string_view format, absl::Time* time) {
    std::string standard;
    while (!format.empty()) {
      if (format[0] != '%') {
        standard += format[0];
        format.remove_prefix(1);
        continue;
      }
      const size_t letter = format.find_first_not_of("EO:*0123456789", 1);
      if (letter == format.npos) return false;
      const std::string_view conversion = format.substr(0, letter + 1);
      format.remove_prefix(letter + 1);
      if (conversion == "%E4Y") {
        standard += "%Y";
      } else if (!StrContains("zZs", conversion.back()) &&
                 !(conversion[1] == 'E' && StrContains("STf", conversion.back()))) {
        standard += conversion;
      } else if (!ReadStandard(std::exchange(standard, "")) || !ReadExtended(conversion.back())) {
        return false;
      }
    }
    if (!ReadStandard(standard) || *at_ != '\0') return false;
    if (is_unix_time_) return *time = absl::Time(extra_), true;

    const bool is_leap_second = fields_.tm_sec >= 60;
    if (is_leap_second) fields_.tm_sec = 59;
    const int day = fields_.tm_mday;
    *time = absl::FromUnixSeconds(timegm(&fields_) + is_leap_second) - offset_;
    if (!is_leap_second) *time += extra_;
    return fields_.tm_mday == day;  // timegm turns 30 February into March.
  }

 private:
  bool ReadStandard(const std::string& format) {
    at_ = strptime(at_, format.c_str(), &fields_);
    return at_ != nullptr;
  }

  bool ReadExtended(char letter) {
    switch (letter) {
      case 'S':
        return ReadStandard("%S") && (!Take(".") || ReadFraction());
      case 'f':
        return ReadFraction() || true;
      case 'T':
        return Take("Tt");
      case 'z':
        if (!ReadStandard(Take("z") ? "" : "%z")) return false;
        offset_ = absl::Seconds(fields_.tm_gmtoff);
        return true;
      case 'Z':  // A zone's abbreviation is ambiguous, and so is skipped.
        at_ += std::strcspn(at_, kWhitespace);
        return true;
      default:
        char* end = nullptr;
        extra_ = absl::Seconds(std::strtoll(at_, &end, 10));
        return is_unix_time_ = std::exchange(at_, end) != end;
    }
  }

  bool ReadFraction() {
    const char* start = at_;
    for (int unit = 100'000'000; *at_ >= '0' && *at_ <= '9'; unit /= 10) {
      extra_ += absl::Nanoseconds((*at_++ - '0') * unit);
    }
    return at_ != start;
  }

  bool Take(std::string_view any_of) { return StrContains(any_of, *at_) && (++at_, true); }

  const std::string text_;
  const char* at_ = text_.c_str();
  tm fields_ = {};
  absl::Duration extra_{0};
  absl::Duration offset_{0};
  bool is_unix_time_ = false;
};

}  // namespace opforge::compat

namespace absl {
inline namespace opforge_compat {

// A time with no offset is in UTC.
inline bool ParseTime(string_view format, string_view text, Time* time, std::string* error) {
  if (::opforge::compat::TimeParser(text).Parse(format, time)) return true;
  if (error != nullptr) *error = StrCat("'", text, "' is not a time in the format '", format, "'");
  return false;
}

}  // namespace opforge_compat
}  // namespace absl

#endif  // OPFORGE_COMPAT_ABSEIL_TIME_H_
