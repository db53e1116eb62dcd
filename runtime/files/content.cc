#include "runtime/files/content.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <utility>

#include "framework/host/text/strings.h"

namespace opforge::runtime {

std::string_view RecognizeContent(std::string_view bytes) {
  using namespace std::string_view_literals;
  constexpr std::pair<std::string_view, std::string_view> kMarks[] = {
      {kNpyMagic, "a NumPy array"},
      {"\177ELF", "a shared library or a program"},
      {"PK\3\4", "a zip archive, as .npz, .pt and .keras files are"},
      {"\x1f\x8b", "compressed with gzip"},
      {"\x89HDF", "an HDF5 file"},
      {"\xff\xfe", "text in UTF-16, which must be saved as UTF-8"},
      {"\xfe\xff", "text in UTF-16, which must be saved as UTF-8"},
      {"version https://git-lfs", "a Git LFS pointer, whose content `git lfs pull` fetches"},
      {"\x08\x01\x12", "one file of a TensorFlow SavedModel, so load the folder that holds it"},
  };
  if (bytes.empty()) return "empty";
  // This comes first, as the four bytes of a header's length may be any of the marks.
  if (bytes.size() > 8 && bytes.substr(4, 5) == "\0\0\0\0{"sv) return "a safetensors file";
  for (const auto& [mark, content] : kMarks) {
    if (StartsWith(bytes, mark)) return content;
  }
  return bytes[0] == '\x08' ? "another kind of protobuf, such as an ONNX model" : "";
}

std::string Quote(std::string_view text) {
  constexpr size_t kMaxLength = 200;
  std::string quoted = "'";
  for (const char c : text.substr(0, kMaxLength)) {
    quoted += absl::ascii_isprint(c) ? std::string(1, c)
                                     : absl::StrCat("\\x", absl::Hex(c, absl::kZeroPad2));
  }
  return quoted + (text.size() > kMaxLength ? "...'" : "'");
}

}  // namespace opforge::runtime
