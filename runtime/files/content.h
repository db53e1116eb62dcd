// Words for what a file holds, for the failures of every reader. A reader's message speaks of the
// file as "it".

#ifndef OPFORGE_RUNTIME_FILES_CONTENT_H_
#define OPFORGE_RUNTIME_FILES_CONTENT_H_

#include <string>
#include <string_view>

namespace opforge::runtime {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// What the first bytes show a file to be, as in "a zip archive"; empty for a graph, and for
// whatever else has no such mark.
std::string_view RecognizeContent(std::string_view bytes);

// Text from a file, in quotes, printable, and cut short if it is long.
std::string Quote(std::string_view text);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_CONTENT_H_
