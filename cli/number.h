// Options whose values are numbers.

#ifndef OPFORGE_CLI_NUMBER_H_
#define OPFORGE_CLI_NUMBER_H_

#include <limits>
#include <string>
#include <string_view>

#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"

namespace opforge::cli {

// Leaves `number` as it is if `text` is empty.
template <typename Number>
Status ParsePositive(std::string_view option, const std::string& text, Number* number) {
  constexpr int kMost = 1'000'000'000;
  if (text.empty()) return Status();
  if (ParseNumber(text, number) && *number > 0 && *number <= kMost) return Status();
  return errors::InvalidArgument(option, " takes a ", std::is_integral_v<Number> ? "whole " : "",
                                 "number above 0 and up to ", kMost, ", but got '", text, "'.");
}

// The same for a whole number from `least` to the most that its type holds.
template <typename Number>
Status ParseWhole(std::string_view option, const std::string& text, int least, Number* number) {
  if (text.empty()) return Status();
  if (ParseNumber(text, number) && *number >= least) return Status();
  return errors::InvalidArgument(option, " takes a whole number from ", least, " to ",
                                 std::numeric_limits<Number>::max(), ", but got '", text, "'.");
}

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_NUMBER_H_
