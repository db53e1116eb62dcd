// Counting the blocks that cover a range.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_ROUNDING_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_ROUNDING_H_

#include <cstdint>

namespace opforge::standard {

constexpr int64_t DivideUp(int64_t count, int64_t step) { return (count + step - 1) / step; }
constexpr int64_t RoundUp(int64_t count, int64_t step) { return DivideUp(count, step) * step; }

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_ROUNDING_H_
