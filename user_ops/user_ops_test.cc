#include <cmath>
#include <random>

#include "opforge/testing.h"

namespace opforge {
namespace {

TEST(ZeroOutTest, KeepsTheChosenElement) {
  const OpTest op("ZeroOut", {{"preserve_index", 1}});
  EXPECT_TRUE(op.Call({{5, 4, 3}}).Gives({{0, 4, 0}}));
  EXPECT_TRUE(op.Call({{5}}).FailsWith("preserve_index is 1, but to_zero has 1 elements"));
  EXPECT_TRUE(op.Infer({{DT_INT32, {-1, 3}}}).Gives({"[?,3]"}));
}

TEST(MyTest, PrintsItsMessageAndDoubles) {
  ::testing::internal::CaptureStdout();
  const OpTest::Result result = OpTest("My").Call({"my op!", {3, 2}});
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "my op!\n");
  EXPECT_TRUE(result.Gives({{6, 4}}));
}

TEST(MyTest, RefusesNoMessageAndOverflow) {
  EXPECT_TRUE(OpTest("My").Call({Tensor(DT_STRING, {0}), {1}}).FailsWith("msg must not be empty"));
  EXPECT_TRUE(OpTest("My").Call({"", {1 << 30}}).FailsWith("does not fit in int32"));
}

TEST(FactorialTest, ComputesUpToTwenty) {
  const OpTest op("Factorial");
  EXPECT_TRUE(op.Call({{0L, 1L, 5L, 20L}}).Gives({{1L, 1L, 120L, 2432902008176640000L}}));
  EXPECT_TRUE(op.Call({21L}).FailsWith("the factorial of 21 does not fit"));
  EXPECT_TRUE(op.Call({INT64_MAX}).FailsWith("does not fit"));
  EXPECT_TRUE(op.Call({-1L}).FailsWith("must not be negative"));
}

int64 ByDefinition(int64 m, int64 n) {
  return m == 0 ? n + 1 : ByDefinition(m - 1, n == 0 ? 1 : ByDefinition(m, n - 1));
}

TEST(AckermannTest, AgreesWithTheDefinition) {
  const OpTest op("Ackermann");
  for (int64 m = 0; m <= 3; ++m) {
    for (int64 n = 0; n <= 5; ++n) EXPECT_TRUE(op.Call({m, n}).Gives({ByDefinition(m, n)}));
  }
  EXPECT_TRUE(op.Call({4L, 0L}).Gives({13L}));
  EXPECT_TRUE(op.Call({4L, 1L}).Gives({65533L}));
  EXPECT_TRUE(op.Call({5L, 0L}).Gives({65533L}));
  EXPECT_TRUE(op.Call({3L, 60L}).Gives({INT64_MAX - 2}));
}

TEST(AckermannTest, RefusesWhatOverflows) {
  for (const auto& [m, n] : std::vector<std::pair<int64, int64>>{{0, INT64_MAX},
                                                                 {2, INT64_MAX / 2},
                                                                 {3, 61},
                                                                 {4, 2},
                                                                 {5, 1},
                                                                 {6, 0},
                                                                 {5, INT64_MAX},
                                                                 {INT64_MAX, 0}}) {
    EXPECT_TRUE(OpTest("Ackermann").Call({m, n}).FailsWith("does not fit in int64"));
  }
  EXPECT_TRUE(OpTest("Ackermann").Call({1L, -1L}).FailsWith("must not be negative"));
}

TEST(RepeatRowsTest, WorksOnNumbersAndStrings) {
  const OpTest op("RepeatRows");
  EXPECT_TRUE(op.Call({{{1.0, 2.0}}, 2}).Gives({{{1.0, 2.0}, {1.0, 2.0}}}));
  EXPECT_TRUE(op.Call({{{"a"}, {"b"}}, 2}).Gives({{{"a"}, {"a"}, {"b"}, {"b"}}}));
  EXPECT_TRUE(op.Call({{{1}}, -1}).FailsWith("cannot be repeated -1 times"));
}

TEST(RepeatRowsTest, KnowsItsRowsWhenTimesIsConstant) {
  const OpTest op("RepeatRows");
  EXPECT_TRUE(op.Infer({{DT_FLOAT, {4, 3}}, MakeTensor(2)}).Gives({"[8,3]"}));
  EXPECT_TRUE(op.Infer({{DT_FLOAT, {4, 3}}, {DT_INT32}}).Gives({"[?,3]"}));
}

TEST(NearestKTest, OrdersByDistanceThenByIndex) {
  const Literal points = {{{0., 0., 5.}, {3., 4., 0.}, {NAN * 1., 0., 0.}, {1., 0., 0.}}};
  EXPECT_TRUE(OpTest("NearestK", {{"k", 4}})
                  .Call({points, {{{0., 0., 0.}}}})
                  .Gives({{{{3, 0, 1, 2}}}, {{{1., 5., 5., HUGE_VAL}}}}));
}

TEST(NearestKTest, FindsEachPointOfLargeCloudsAsItsOwnNeighbour) {
  Tensor points(DT_FLOAT, {3, 500, 3});
  std::mt19937 random(1);
  for (float& x : points.flat<float>()) x = std::uniform_real_distribution<float>()(random);
  const OpTest::Result result = OpTest("NearestK", {{"k", 2}}).Call({points, points});
  ASSERT_EQ(result.status, OkStatus());
  const auto index = result.outputs[0].flat_inner_dims<int32>();
  for (int q = 0; q < 1500; ++q) ASSERT_EQ(index(q, 0), q % 500);
}

TEST(NearestKTest, IsCheckedByItsSpec) {
  const OpTest op("NearestK", {{"k", 2}});
  const Tensor two(DT_FLOAT, {2, 8, 3}), four(DT_FLOAT, {4, 8, 3});
  EXPECT_TRUE(op.Call({two, four}).FailsWith("queries: dimension 0 is 4, but B is 2 from points"));
  EXPECT_TRUE(op.Call({Tensor(DT_FLOAT, {2, 1, 3}), two}).FailsWith("k = 2 among N = 1"));
  EXPECT_TRUE(
      op.Infer({{DT_FLOAT, {-1, 8, 3}}, {DT_FLOAT, {4, -1, 3}}}).Gives({"[4,?,2]", "[4,?,2]"}));
}

}  // namespace
}  // namespace opforge
