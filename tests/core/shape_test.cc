// Shape functions, and dimensions in specs, on shapes that are partly known.

#include "opforge/testing.h"

namespace opforge {
namespace {

using Shape = PartialTensorShape;
const Shape kUnknown;
const Shape kScalar = TensorShape();

OpTest::Shapes Infer(const char* method, const Shape& a, int64 n,
                     const OpTest::Known& b = {DT_INT32}) {
  return OpTest("Infers", {{"method", method}, {"n", n}}).Infer({{DT_FLOAT, a}, b});
}
OpTest::Shapes Infer2(const char* method, const Shape& a, const Shape& b) {
  return Infer(method, a, 0, {DT_INT32, b});
}

TEST(InferenceContextTest, ChecksRanks) {
  EXPECT_TRUE(Infer("WithRank", kUnknown, 2).Gives({"[?,?]"}));
  EXPECT_TRUE(
      Infer("WithRank", {3}, 2)
          .FailsWith(
              "Shape must be rank 2 but is rank 1 (a has shape [3], b has shape <unknown>)"));
  EXPECT_TRUE(Infer("WithRank", kUnknown, 255).FailsWith("rank must be from 0 to 254"));
  EXPECT_TRUE(Infer("WithRankAtLeast", kUnknown, 2).Gives({"<unknown>"}));
  EXPECT_TRUE(Infer("WithRankAtLeast", {3}, 2).FailsWith("at least rank 2"));
  EXPECT_TRUE(Infer("WithRankAtMost", {3}, 1).Gives({"[3]"}));
  EXPECT_TRUE(Infer("WithRankAtMost", {3}, 0).FailsWith("at most rank 0"));
}

TEST(InferenceContextTest, MergesWhatEachSideKnows) {
  EXPECT_TRUE(Infer2("Merge", {2, -1}, {-1, 3}).Gives({"[2,3]"}));
  EXPECT_TRUE(Infer2("Merge", kUnknown, {4}).Gives({"[4]"}));
  EXPECT_TRUE(Infer2("Merge", {2, 3}, {2, 4})
                  .FailsWith("Dimension 1 in both shapes must be equal, but are 3 and 4"));
  EXPECT_TRUE(Infer2("Merge", {2}, {2, 4}).FailsWith("equal rank"));
  EXPECT_TRUE(Infer2("MergePrefix", {-1, 3, 5}, {2, -1}).Gives({"[2,3,5]"}));
  EXPECT_TRUE(Infer2("MergePrefix", {2}, {2, 2}).FailsWith("at least rank 2"));
}

TEST(InferenceContextTest, CutsAndJoinsShapes) {
  EXPECT_TRUE(Infer("Subshape", {1, 2, 3}, 1).Gives({"[2,3]"}));
  EXPECT_TRUE(Infer("Subshape", {1, 2, 3}, -1).Gives({"[3]"}));
  EXPECT_TRUE(Infer("Subshape", {1, 2, 3}, 9).Gives({"[]"}));
  EXPECT_TRUE(Infer("Subshape", kScalar, 0).Gives({"[]"}));
  EXPECT_TRUE(Infer("Subshape", {1, 2, 3}, -4).FailsWith("out of bounds"));
  EXPECT_TRUE(Infer("Backwards", {1, 2, 3}, 0).Gives({"[3,2]"}));
  EXPECT_TRUE(Infer2("Concatenate", {1, -1, 3, 4}, {5, 6, 7}).Gives({"[1,?,3,4,5,6,7]"}));
  EXPECT_TRUE(Infer2("Concatenate", {1}, kUnknown).Gives({"<unknown>"}));
  EXPECT_TRUE(Infer("ReplaceDim", {1, 2}, -1).Gives({"[1,9]"}));
  EXPECT_TRUE(Infer("ReplaceDim", {1, 2}, 2).FailsWith("dimension 2 was asked for"));
}

TEST(InferenceContextTest, DoesArithmeticOnSizes) {
  EXPECT_TRUE(Infer("NumElements", {2, 3}, 0).Gives({"[6]"}));
  EXPECT_TRUE(Infer("NumElements", {-1, 0}, 0).Gives({"[0]"}));
  EXPECT_TRUE(Infer("WithValue", {-1}, 4).Gives({"[4]"}));
  EXPECT_TRUE(Infer("WithValue", {3}, 4).FailsWith("Dimension must be 4 but is 3"));
  EXPECT_TRUE(Infer("Add", {3}, 4).Gives({"[7]"}));
  EXPECT_TRUE(Infer("Add", {3}, -2).Gives({"[1]"}));
  EXPECT_TRUE(Infer("Add", {-1}, 4).Gives({"[?]"}));
  EXPECT_TRUE(Infer("Add", {3}, INT64_MAX).FailsWith("overflows"));
  EXPECT_TRUE(Infer("Subtract", {3}, 4).FailsWith("3 - 4 is negative"));
  EXPECT_TRUE(Infer("Multiply", {3}, INT64_MAX).FailsWith("overflows"));
  EXPECT_TRUE(Infer("Divide", {6}, 3).Gives({"[2]"}));
  EXPECT_TRUE(Infer("Divide", {7}, 3).FailsWith("evenly divisible by 3"));
  EXPECT_TRUE(Infer("Divide", {-1}, 0).FailsWith("divided by 0"));
  EXPECT_TRUE(Infer("Min", {3}, 2).Gives({"[2]"}));
  EXPECT_TRUE(Infer("Min", {-1}, 2).Gives({"[?]"}));
  EXPECT_TRUE(Infer("Max", {3}, 2).Gives({"[3]"}));
}

TEST(InferenceContextTest, KeepsTheIdentityOfAnUnknownSize) {
  EXPECT_TRUE(Infer2("KeepsIdentity", {-1}, {-1}).Gives({"[1]"}));
}

TEST(InferenceContextTest, Broadcasts) {
  EXPECT_TRUE(Infer2("Broadcast", {5, 1, -1, -1}, {3, 4, 1}).Gives({"[5,3,4,?]"}));
  EXPECT_TRUE(Infer2("Broadcast", kScalar, {2}).Gives({"[2]"}));
  EXPECT_TRUE(Infer2("Broadcast", {3}, {2}).FailsWith("must be equal, but are 3 and 2"));
}

TEST(InferenceContextTest, ReadsTheValuesOfConstants) {
  EXPECT_TRUE(Infer("FromTensor", {}, 0, MakeTensor({2, -1})).Gives({"[2,?]"}));
  EXPECT_TRUE(Infer("FromTensor", {}, 0, {DT_INT32, {3}}).Gives({"[?,?,?]"}));
  EXPECT_TRUE(Infer("FromTensor", {}, 0, MakeTensor({-2})).FailsWith("negative size -2"));
  EXPECT_TRUE(Infer("FromTensor", {}, 0, MakeTensor(2)).FailsWith("must be a vector"));
  EXPECT_TRUE(Infer("Axis", {1, 1, 1}, 0, MakeTensor(-1)).Gives({"[2]"}));
  EXPECT_TRUE(
      Infer("Axis", {1, 1, 1}, 0, MakeTensor(3)).FailsWith("no axis of a tensor of rank 3"));
}

TEST(InferenceContextTest, AMistakeIsAnErrorThatNamesTheOp) {
  for (const auto& [fault, message] : std::vector<std::pair<std::string, std::string>>{
           {"dimension 2", "dimension 2 was asked for, but the shape has rank 2"},
           {"shape of input 5", "input 5 was asked for, but there are 2"},
           {"shape of output 1", "output 1 was asked for"},
           {"negative dimension", "a size cannot be -2"},
           {"dropped shape status", "a shape or dimension handle was used but never set"},
           {"shape function throws", "an exception was thrown: boom"},
           {"shape function throws an int", "an exception was thrown that is not"},
       }) {
    EXPECT_TRUE(OpTest("Faulty", {{"fault", fault}})
                    .Infer({{DT_INT32, {2, 2}}, {DT_INT32}})
                    .FailsWith("Faulty (node \"Faulty\"): " + message));
  }
}

TEST(SpecDimsTest, GiveOutputsFromNamesAttrsAndArithmetic) {
  const auto windows = [](const Shape& x, int size, int stride) {
    return OpTest("Windows", {{"size", size}, {"stride", stride}}).Infer({{DT_FLOAT, x}});
  };
  EXPECT_TRUE(windows({10}, 3, 2).Gives({"[4,3]"}));
  EXPECT_TRUE(windows({5, -1, 10}, 3, 2).Gives({"[5,?,4,3]"}));
  EXPECT_TRUE(windows({5, -1}, 3, 2).Gives({"[5,?,3]"}));
  EXPECT_TRUE(windows(kUnknown, 3, 2).Gives({"<unknown>"}));
  EXPECT_TRUE(
      windows(kScalar, 3, 2).FailsWith("x has shape [], but must have rank 1 or more: [..., L]"));
  EXPECT_TRUE(windows({2}, 3, 2).FailsWith("the size 2 - 3 is negative"));
  EXPECT_TRUE(windows({9}, 3, 0).FailsWith("divided by 0"));
  EXPECT_TRUE(windows({9}, -3, 1).FailsWith("attr 'size' is a size, but is -3"));
}

TEST(SpecDimsTest, AnEllipsisIsTheSameEverywhere) {
  const auto infer = [](const Shape& a, const Shape& b) {
    return OpTest("SameLead").Infer({{DT_FLOAT, a}, {DT_FLOAT, b}});
  };
  EXPECT_TRUE(infer({-1, 3, 2}, {4, -1}).Gives({"[4,3]", "[?,2]"}));
  EXPECT_TRUE(infer(kUnknown, {4}).Gives({"[4]", "[?,2]"}));
  EXPECT_TRUE(
      infer({3, 2}, {4}).FailsWith("b: the dimensions \"...\" are [4], but they are [3] in a"));
  EXPECT_TRUE(infer({3, 5}, {3}).FailsWith("a: dimension 1 is 5, but must be 2"));
}

}  // namespace
}  // namespace opforge
