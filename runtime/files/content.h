// Describes a file's content in the readers' error messages, which refer to the file as "it".

#ifndef OPFORGE_RUNTIME_FILES_CONTENT_H_
#define OPFORGE_RUNTIME_FILES_CONTENT_H_

#include <string>
#include <string_view>

namespace opforge::runtime {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Returns the file type that the first bytes indicate, as in "a zip archive". The result is empty
// for a graph and for any other file with no known magic number.
std::string_view RecognizeContent(std::string_view bytes);

// Returns text from a file in quotes, made printable, and truncated if it is long.
std::string Quote(std::string_view text);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_CONTENT_H_
