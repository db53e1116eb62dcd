#include "framework/host/text/strings.h"

#include <gmock/gmock.h>

namespace opforge {
namespace {

TEST(Split, KeepsEmptyPartsButFindsNoneInEmptyText) {
  EXPECT_THAT(Split("::a::::b::", "::"), testing::ElementsAre("", "a", "", "b", ""));
  EXPECT_THAT(Split("", ","), testing::IsEmpty());
}

TEST(ParseNumber, TakesOnlyAWholeNumberThatFits) {
  uint8_t number = 0;
  EXPECT_TRUE(ParseNumber("255", &number));
  EXPECT_EQ(number, 255);
  for (const char* text : {"", " 1", "1 ", "+1", "-1", "1x", "0x1", "256"})
    EXPECT_FALSE(ParseNumber(text, &number)) << text;
}

}  // namespace
}  // namespace opforge
