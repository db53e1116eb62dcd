#include "tests/fuzz/fuzz.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace opforge::fuzz {

void Require(bool holds, std::string_view what) {
  if (holds) return;
  std::fprintf(stderr, "Failed: %.*s\n", static_cast<int>(what.size()), what.data());
  std::abort();
}

void Require(const Status& status) { Require(status.ok(), status.message()); }

std::vector<std::vector<char>> Lines(std::string_view bytes) {
  std::vector<std::vector<char>> lines;
  while (!bytes.empty()) {
    const std::string_view line = bytes.substr(0, bytes.find('\n'));
    lines.emplace_back(line.begin(), line.end());
    bytes.remove_prefix(std::min(line.size() + 1, bytes.size()));
  }
  return lines;
}

}  // namespace opforge::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  opforge::fuzz::Fuzz({data, size});
  return 0;
}
