#include "framework/host/spec/suggest.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>

namespace opforge::host {
namespace {

constexpr size_t kMaxWordLength = 128;
constexpr size_t kMaxSuggestions = 3;

// Removes case and underscores, so that "zero_out" matches "ZeroOut".
std::string Fold(std::string_view word) {
  std::string folded;
  for (char c : word) {
    if (c != '_') folded += absl::ascii_tolower(c);
  }
  return folded;
}

// Counts insertions, deletions, changes, and swaps of neighbours.
size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector<size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

// The name without any "Namespace>".
std::string_view LastPart(std::string_view name) { return name.substr(name.rfind('>') + 1); }

}  // namespace

std::string Suggest(std::string_view word, const std::vector<std::string_view>& candidates) {
  if (word.empty() || word.size() > kMaxWordLength) return "";
  const std::string folded = Fold(LastPart(word));
  const size_t tolerance = std::min<size_t>(3, (folded.size() + 1) / 3);
  size_t least = tolerance;
  std::vector<std::string_view> nearest;
  for (std::string_view candidate : candidates) {
    if (candidate == word || candidate.size() > kMaxWordLength) continue;
    const std::string other = Fold(LastPart(candidate));
    const size_t shared = std::min(folded.size(), other.size());
    size_t distance = EditDistance(folded, other);
    // A word that was cut short or spelt out, as "integer" is for "int", is near too.
    if (shared >= 3 && folded.compare(0, shared, other, 0, shared) == 0) {
      distance = std::min(distance, tolerance);
    }
    if (distance < least) nearest.clear();
    least = std::min(least, distance);
    if (distance == least && nearest.size() < kMaxSuggestions) nearest.push_back(candidate);
  }
  std::string sentence;
  for (size_t i = 0; i < nearest.size(); ++i) {
    sentence += i == 0 ? " Did you mean '" : i + 1 < nearest.size() ? ", '" : " or '";
    sentence.append(nearest[i]).append(i + 1 < nearest.size() ? "'" : "'?");
  }
  return sentence;
}

}  // namespace opforge::host
