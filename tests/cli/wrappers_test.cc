// Uses generated C++ wrappers. The ops are linked in by opforge_op_library, and never loaded.

#include <gmock/gmock.h>

#include "opforge/ops.h"
#include "tests/cli/awkward.h"

namespace opforge {
namespace {

using ::testing::HasSubstr;

Tensor Evaluate(const Scope& scope, Output output) {
  Session session;
  std::vector<Tensor> outputs;
  EXPECT_EQ(session.Create(scope), OkStatus());
  EXPECT_EQ(session.Run({}, {output}, {}, &outputs), OkStatus());
  return outputs.at(0);
}

class WrappersTest : public testing::Test {
 protected:
  std::string Text(Output output) { return Evaluate(scope_, output).scalar<std::string>()(); }

  const Scope scope_ = Scope::NewRootScope();
};

TEST_F(WrappersTest, TheKernelGetsTheExactTextOfADefault) {
  using std::string_literals::operator""s;
  EXPECT_EQ(Text(awkward::Reserved(scope_, 1, 2, "x")), "1,2,x,7,*/ \"`\n\0\377 ?\?/ \\"s);
}

TEST_F(WrappersTest, ARenamedAttrReachesTheKernelAndTheLastSettingCounts) {
  const auto attrs = awkward::ReservedAttrs_().errno_(1).name("y").errno_(-5);
  EXPECT_EQ(Text(awkward::Reserved(scope_, 1, 2, "x", attrs)), "1,2,x,-5,y");
}

TEST_F(WrappersTest, SeveralOutputsAreNamedAndAListHasItsLength) {
  const awkward::DemoSplitRowsOutputs split = awkward::DemoSplitRows(scope_, {{1.f}, {2.f}}, 3);
  ASSERT_EQ(scope_.status(), OkStatus());
  ASSERT_EQ(split.parts.size(), 3);
  EXPECT_EQ(split.parts[2].type(), DT_FLOAT);
  EXPECT_EQ(split.total.index(), 3);
  EXPECT_EQ(awkward::Conv1D(scope_, split.parts).size(), 3);
  EXPECT_EQ(awkward::Conv1d(scope_, {split.total, split.parts[0]}).type(), "Conv1d");
}

TEST_F(WrappersTest, AttrsOfEveryKindCanBeSet) {
  const Tensor tensor(DT_STRING, {2});
  awkward::KindsAttrs attrs;
  attrs.f(2).b(false).dtype(DT_BOOL).shape({2, -1}).ints({}).floats({0.5f}).bools({true});
  attrs.strings({"a", "b"}).types({DT_INT8}).shapes({{1}, {2, 3}}).tensors({tensor});
  const Operation node = awkward::Kinds(scope_, tensor, attrs);
  ASSERT_EQ(scope_.status(), OkStatus());
  std::vector<PartialTensorShape> shapes;
  ASSERT_EQ(node.GetAttr("shapes", &shapes), OkStatus());
  EXPECT_EQ(StrJoin(shapes, ""), "[1][2,3]");
}

TEST_F(WrappersTest, ABadAttrGoesToTheScopesStatus) {
  const auto split =
      awkward::DemoSplitRows(scope_, {{1}}, 1, awkward::DemoSplitRowsAttrs().mode("odd"));
  EXPECT_FALSE(split.total.valid());
  EXPECT_THAT(scope_.status().ToString(), HasSubstr("attr 'mode'"));
}

TEST_F(WrappersTest, TheStandardOpsHaveWrappers) {
  const Output product =
      ops::MatMul(scope_, {{1}, {2}}, {{10}, {100}}, ops::MatMulAttrs().transpose_a(true));
  EXPECT_EQ(Evaluate(scope_, product).scalar<int32>()(), 210);
}

TEST(BuilderWrappersTest, TakeNodesAndOptions) {
  GraphDefBuilder b;
  Node* one = ops::Const(1, b.opts());
  Node* node = awkward::Reserved(one, one, "x", b.opts().WithName("out").WithAttr("name", "y"));
  ASSERT_NE(node, nullptr);
  EXPECT_EQ(node->name(), "out");
  EXPECT_EQ(Evaluate(b.scope(), node->output(0)).scalar<std::string>()(), "1,1,x,7,y");
}

}  // namespace
}  // namespace opforge
