// The likely misspellings of a name.

#ifndef OPFORGE_BRIDGES_ONNXRUNTIME_NEAR_SPELLINGS_H_
#define OPFORGE_BRIDGES_ONNXRUNTIME_NEAR_SPELLINGS_H_

#include <string>
#include <string_view>
#include <vector>

namespace opforge::bridges::ort {

// Returns `name` with one character added, dropped, changed or swapped with the next, and `name` in
// each of the usual styles, such as rowCount and ROW_COUNT for row_count.
std::vector<std::string> NearSpellings(std::string_view name);

}  // namespace opforge::bridges::ort

#endif  // OPFORGE_BRIDGES_ONNXRUNTIME_NEAR_SPELLINGS_H_
