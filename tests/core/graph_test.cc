// Building graphs: names, checks and literals.

#include "tests/core/graph_fixture.h"

namespace opforge {
namespace {

using GraphTest = GraphFixture;

std::string NoOpName(const Scope& scope) { return NodeBuilder(scope, "NoOp").Finish().name(); }

TEST_F(GraphTest, ANameThatIsTakenGetsASuffix) {
  EXPECT_EQ(Placeholder(DT_FLOAT).name(), "Placeholder:0");
  EXPECT_EQ(Placeholder(DT_FLOAT).name(), "Placeholder_1:0");
  EXPECT_EQ(NoOpName(root_.WithOpName("x")), "x");
  EXPECT_EQ(NoOpName(root_.WithOpName("x_2")), "x_2");
  EXPECT_EQ(NoOpName(root_.WithOpName("x")), "x_1");
  EXPECT_EQ(NoOpName(root_.WithOpName("x")), "x_3");
  EXPECT_EQ(NoOpName(root_.NewSubScope("input")), "input/NoOp");
  EXPECT_EQ(NoOpName(root_.NewSubScope("input").NewSubScope("input")), "input_1/input/NoOp");
}

TEST_F(GraphTest, AnExactNameThatIsTakenIsAnError) {
  EXPECT_EQ(NoOpName(root_.WithExactOpName("x")), "x");
  EXPECT_EQ(NoOpName(root_.WithExactOpName("x")), "");
  EXPECT_EQ(root_.status().message(), "Duplicate node name in graph: 'x'");
}

TEST_F(GraphTest, ALiteralInputDoesNotTakeItsNodesName) {
  const Operation node = AddTo(root_.NewSubScope("s").WithExactOpName("y"), "Identity", {1});
  EXPECT_EQ(node.name(), "s/y");
  EXPECT_EQ(node.input(0).name(), "s/Const:0");
}

TEST_F(GraphTest, ANodeThatIsRefusedLeavesTheGraphAsItWas) {
  const Output text = ops::Const(root_, {{"a"}}), wide = Placeholder(DT_FLOAT, {2, 3});
  const Scope elsewhere = Scope::NewRootScope();
  const Output foreign = ops::Const(elsewhere, 1);
  const auto refusal = [&](auto add) {
    const Scope scope(root_.graph());
    EXPECT_FALSE(add(scope).valid());
    EXPECT_EQ(root_.graph().num_operations(), 2);
    return scope.status();
  };
  using S = const Scope&;
  EXPECT_TRUE(FailsWith(refusal([&](S s) {
                          return AddTo(s, "MatMul", {text, text});
                        }),
                        "Value for attr 'T' of string is not in the list of allowed values: "));
  EXPECT_TRUE(FailsWith(refusal([&](S s) {
                          return AddTo(s, "MatMul", {wide, wide});
                        }),
                        "(a has shape [2,3], b has shape [2,3])"));
  EXPECT_TRUE(FailsWith(refusal([&](S s) { return AddTo(s, "MatMull"); }), "'MatMul'"));
  EXPECT_TRUE(FailsWith(refusal([&](S s) { return AddTo(s, "Identity", {foreign}); }),
                        "belongs to another graph"));
  EXPECT_TRUE(FailsWith(refusal([&](S s) { return AddTo(s, "Identity", {Output()}); }),
                        "input 0: the node is null"));
  EXPECT_TRUE(FailsWith(refusal([&](S s) { return AddTo(s, "Identity", {wide.op().output(1)}); }),
                        "its node has 1 output"));
  EXPECT_TRUE(FailsWith(refusal([&](S s) {
                          return AddTo(s, "SetCell", {wide, wide});
                        }),
                        "input 'cell' must be a variable"));
  EXPECT_TRUE(FailsWith(refusal([&](S s) { return AddTo(s.WithOpName("a:b"), "NoOp"); }),
                        "'a:b' cannot be a name"));
  EXPECT_TRUE(FailsWith(refusal([&](S s) { return AddTo(s.WithDevice("/cpu:x"), "NoOp"); }),
                        "cannot read 'cpu:x'"));
  EXPECT_TRUE(FailsWith(refusal([&](S s) {
                          return ops::Const(s, {{1, 2}, {3}});
                        }),
                        "both int32[2] and int32[1]"));
  EXPECT_TRUE(FailsWith(refusal([&](S s) {
                          return ops::Const(s, {1, 2.5});
                        }),
                        "both int32[] and double[]"));
  EXPECT_TRUE(FailsWith(refusal([&](S s) {
                          return ops::Const<uint8>(s, {1, 256});
                        }),
                        "256 does not fit in uint8"));
  EXPECT_TRUE(FailsWith(refusal([&](S s) { return ops::Const<int32>(s, 0.5); }),
                        "0.5 does not fit in int32"));
  EXPECT_EQ(AddTo(root_, "MatMul", {wide, wide}, {{"transpose_a", true}}).name(), "MatMul");
}

TEST_F(GraphTest, AScopeKeepsItsFirstFailureAndASessionReportsIt) {
  Add("Identity", {Add("Nonesuch")});
  EXPECT_TRUE(FailsWith(NewSession()->Create(root_), "Nonesuch"));
}

TEST(GraphDefBuilderTest, KeepsNamesAndTheLastValueOfAnAttr) {
  GraphDefBuilder b;
  EXPECT_EQ(ops::Const({3, 2}, b.opts().WithName("a"))->name(), "a");
  const AttrList attrs = b.opts().WithAttr("k", 1).WithAttr("k", 2).attrs();
  ASSERT_EQ(attrs.size(), 1);
  EXPECT_EQ(attrs[0].second.ints()[0], 2);
  EXPECT_EQ(ops::Const(1, b.opts().WithName("a")), nullptr);
  EXPECT_TRUE(FailsWith(b.scope().status(), "Duplicate node name in graph: 'a'"));
}

TEST_F(GraphTest, ANodeTellsItsTypesShapesAndAttrs) {
  const Output x = Placeholder(DT_DOUBLE, {-1, 3});
  const Output product =
      AddTo(root_.WithDevice("/cpu:0"), "MatMul", {x, x}, {{"transpose_a", true}})
          .output("product");
  bool transpose_b = true;
  EXPECT_EQ(product.op().GetAttr("transpose_b", &transpose_b), OkStatus());
  EXPECT_FALSE(transpose_b);
  EXPECT_EQ(product.type(), DT_DOUBLE);
  EXPECT_EQ(product.shape().DebugString(), "[3,3]");
  EXPECT_EQ(product.op().device(), "/device:CPU:0");
  EXPECT_EQ(product.op().input(1), x);
}

}  // namespace
}  // namespace opforge
