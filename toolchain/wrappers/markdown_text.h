// Putting an op's doc into a Markdown page. Emphasis, lists, tables and code keep their meaning.
// Whatever could act on the reader or on the rest of the page stays text: HTML, links, headings and
// a code fence that is left open.

#ifndef OPFORGE_TOOLCHAIN_WRAPPERS_MARKDOWN_TEXT_H_
#define OPFORGE_TOOLCHAIN_WRAPPERS_MARKDOWN_TEXT_H_

#include <string>
#include <string_view>

namespace opforge::toolchain::markdown {

// A code span that shows exactly this text.
std::string Code(std::string_view text);

// For a table's cell, or the rest of a line.
std::string OneLine(std::string_view text);

// Whole lines, after an empty one. Empty text gives nothing.
std::string Paragraphs(std::string_view text);

}  // namespace opforge::toolchain::markdown

#endif  // OPFORGE_TOOLCHAIN_WRAPPERS_MARKDOWN_TEXT_H_
