// Putting an op's own text, which may be any bytes, into a source file or onto a terminal.

#ifndef OPFORGE_TOOLCHAIN_WRAPPERS_TEXT_H_
#define OPFORGE_TOOLCHAIN_WRAPPERS_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

namespace opforge::toolchain {

// Each without the blanks at its end.
std::vector<std::string_view> TrimmedLines(std::string_view text);

// The text as valid UTF-8 that no compiler objects to in a comment. Tabs and newlines stay. Other
// control characters, bidirectional overrides and stray bytes are spelt out, as in "\x00".
std::string Printable(std::string_view text);

// A C string literal of exactly these bytes, in ASCII.
std::string CStringLiteral(std::string_view text);

// What follows the name in a spec.
std::string_view TypeOf(std::string_view spec);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_WRAPPERS_TEXT_H_
