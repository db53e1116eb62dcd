// What every fuzz target shares. A target defines Fuzz, which must come back from any bytes.

#ifndef OPFORGE_TESTS_FUZZ_FUZZ_H_
#define OPFORGE_TESTS_FUZZ_FUZZ_H_

#include <string>
#include <string_view>
#include <vector>

#include "opforge/base/exception.h"
#include "opforge/base/status.h"

namespace opforge::fuzz {

void Fuzz(std::string_view bytes);

// These end the process, which makes libFuzzer keep the input.
void Require(bool holds, std::string_view what);
void Require(const Status& status);

// Whether `read`, which returns a Status or throws one, succeeds. A failure must be one that was
// foreseen, and must say something.
template <typename Read>
bool Accepts(Read read) {
  const Status status = Status::Adopt(detail::Guard(read));
  Require(status.code() != error::INTERNAL, status.message());
  Require(status.ok() || !status.message().empty(), "a failure has no message");
  return status.ok();
}

// Each is a block of its own, so that the sanitizer sees a read past its end.
std::vector<std::vector<char>> Lines(std::string_view bytes);

inline std::string_view View(const std::vector<char>& line) { return {line.data(), line.size()}; }

}  // namespace opforge::fuzz

#endif  // OPFORGE_TESTS_FUZZ_FUZZ_H_
