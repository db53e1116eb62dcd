#include "framework/host/cpu/cpu.h"

#include <gmock/gmock.h>

#include <cstdlib>

namespace opforge::host {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

#ifdef __x86_64__
TEST(CpuTest, DetectsWhatTheCompilersRuntimeDetects) {
  const auto has = [](const char* name) {
    return CpuFeatures::OfThisCpu().Includes(CpuFeatures::Parse(name));
  };
#define EXPECT_SAME(name) EXPECT_EQ(has(name), __builtin_cpu_supports(name) != 0) << name
  EXPECT_SAME("sse4.2");
  EXPECT_SAME("sse4a");
  EXPECT_SAME("avx2");
  EXPECT_SAME("fma");
  EXPECT_SAME("fma4");
  EXPECT_SAME("bmi2");
  EXPECT_SAME("gfni");
  EXPECT_SAME("avx512vl");
  EXPECT_SAME("avx512vnni");
  EXPECT_SAME("avx512bf16");
#undef EXPECT_SAME
}
#else
TEST(CpuTest, AnArmCpuHasOneLevel) {
  EXPECT_EQ(NameOf(CpuFeatures::OfThisCpu().LevelOffered()), "aarch64");
}
#endif

TEST(CpuTest, ParsesWholeNamesAndPassesOverOthers) {
  EXPECT_THAT(CpuFeatures::Parse("avx2 future sse4.1 ").Names(), ElementsAre("sse4.1", "avx2"));
}

TEST(CpuTest, OneExtensionMakesCodeNeedALevelButACpuMustHaveThemAll) {
  const CpuFeatures some = CpuFeatures::Parse("sse3 ssse3 sse4.1 sse4.2 popcnt avx");
  EXPECT_EQ(some.LevelNeeded(), CpuLevel::kV3);
  EXPECT_EQ(some.LevelOffered(), CpuLevel::kV2);
  EXPECT_EQ(CpuFeatures().LevelNeeded(), CpuLevel::kBaseline);
  EXPECT_EQ(CpuFeatures(CpuLevel::kV4).LevelOffered(), CpuLevel::kV4);
}

TEST(CpuTest, TheCeilingLowersWhatIsAllowed) {
  CpuFeatures allowed;
  setenv(kCpuCeilingVariable, "sse2", 1);
  ASSERT_EQ(AllowedCpuFeatures(&allowed), OkStatus());
  EXPECT_THAT(allowed.Names(), ElementsAre());
  setenv(kCpuCeilingVariable, "neon", 1);
  EXPECT_THAT(AllowedCpuFeatures(&allowed).error_message(), HasSubstr("but is 'neon'"));
  unsetenv(kCpuCeilingVariable);
}

}  // namespace
}  // namespace opforge::host
