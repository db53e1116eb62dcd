#include "runtime/files/crc32c.h"

#include <gtest/gtest.h>

#include <numeric>
#include <string>

namespace opforge::runtime {
namespace {

// The first value is the CRC's standard check value, and the others are the examples of RFC 3720.
TEST(Crc32c, GivesThePublishedValuesWhereverTheBytesAreSplit) {
  std::string rising(32, 0);
  std::iota(rising.begin(), rising.end(), 0);
  const std::pair<std::string, uint32_t> cases[] = {{"123456789", 0xe3069283},
                                                    {std::string(32, 0), 0x8a9136aa},
                                                    {std::string(32, '\xff'), 0x62a8ab43},
                                                    {rising, 0x46dd794e}};
  for (const auto extend : {ExtendCrc32c, ExtendCrc32cPortably}) {
    for (const auto& [bytes, crc] : cases) {
      for (size_t cut = 0; cut <= bytes.size(); ++cut)
        EXPECT_EQ(extend(extend(0, bytes.substr(0, cut)), bytes.substr(cut)), crc);
    }
  }
}

}  // namespace
}  // namespace opforge::runtime
