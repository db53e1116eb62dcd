// Makes variants of a built plugin by editing its strings.

#ifndef OPFORGE_LOADER_TESTING_EDITS_H_
#define OPFORGE_LOADER_TESTING_EDITS_H_

#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

namespace opforge {

inline std::string BytesOf(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(file.is_open()) << path;
  return {std::istreambuf_iterator<char>(file), {}};
}

// `to` must be as long as `from`.
inline std::string Edited(std::string bytes, std::string_view from, std::string_view to) {
  EXPECT_NE(bytes.find(from), bytes.npos) << from;
  for (size_t at = bytes.find(from); at != bytes.npos; at = bytes.find(from, at + 1)) {
    bytes.replace(at, from.size(), to);
  }
  return bytes;
}

// As in "version 0012".
inline std::string VersionText(int version) {
  return "version " + std::to_string(10000 + version).substr(1);
}

}  // namespace opforge

#endif  // OPFORGE_LOADER_TESTING_EDITS_H_
