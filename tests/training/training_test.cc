// Gradients and nets from C++. The Python tests cover the rest of the code that both share.

#include <gtest/gtest.h>

#include <memory>
#include <stdexcept>
#include <vector>

#include "opforge/nn.h"
#include "opforge/ops.h"
#include "opforge/testing.h"

namespace opforge {
namespace {

#define ASSERT_OK(call)                 \
  do {                                  \
    const Status result = (call);       \
    ASSERT_TRUE(result.ok()) << result; \
  } while (false)

class GradientsTest : public ::testing::Test {
 protected:
  Tensor ValueOf(Output tensor) const {
    Session session;
    std::vector<Tensor> values;
    Status status = session.Create(s);
    if (status.ok()) status = session.Run({}, {tensor}, {}, &values);
    if (!status.ok()) throw Error(status);
    return values[0];
  }

  const Scope s = Scope::NewRootScope();
  const Output x = ops::Const(s, {1.0, -2.0});
};

TEST_F(GradientsTest, AGradientHasAGradient) {
  const Output y = ops::Mul(s, ops::Square(s, x), x);
  const Output first = AddGradients(s, {y}, {x})[0];
  const Output second = AddGradients(s, {first}, {x})[0];
  EXPECT_TRUE(TensorIs(ValueOf(first), {3.0, 12.0}));
  EXPECT_TRUE(TensorIs(ValueOf(second), {6.0, -12.0}));
}

TEST_F(GradientsTest, OptionsWeightStopAndFillIn) {
  const Output twice = ops::AddV2(s, x, x), other = ops::Const(s, 5.0);
  const Output y = ops::Mul(s, x, twice);
  EXPECT_FALSE(AddGradients(s, {y}, {other})[0].valid());
  const OutputList gradients =
      AddGradients(s, {y}, {x, other}, {{ops::Const(s, {10.0, 100.0})}, {twice}, true});
  EXPECT_TRUE(TensorIs(ValueOf(gradients[0]), {20.0, -400.0}));
  EXPECT_TRUE(TensorIs(ValueOf(gradients[1]), 0.0));
}

TEST_F(GradientsTest, AMissingGradientIsTheScopesFailure) {
  const Output y = NodeBuilder(s, "SoftCap").Input(x).Attr("cap", 1e30f).Finish().output(0);
  const OutputList first = AddGradients(s, {y}, {x});
  EXPECT_TRUE(TensorIs(ValueOf(first[0]), {1.0, 1.0}));
  EXPECT_FALSE(AddGradients(s, first, {x})[0].valid());
  EXPECT_TRUE(FailsWith(s.status(), "SoftCapGrad"));
}

class Scale : public nn::Layer {
  OutputList Forward(const Scope& s, const OutputList& bottoms) override {
    return {ops::Mul(s, bottoms[0], AddParam(s, "factor", ops::Const(s, 3.f)))};
  }
};

class ReverseGradient : public nn::LayerWithBackward {
  OutputList Forward(const Scope& /*scope*/, const OutputList& bottoms) override { return bottoms; }
  OutputList Backward(const Scope& s, const OutputList& /*inputs*/, const OutputList& /*tops*/,
                      const OutputList& top_gradients) override {
    return {ops::Neg(s, top_gradients[0])};
  }
};

class Throwing : public nn::Layer {
  OutputList Forward(const Scope& /*scope*/, const OutputList& /*bottoms*/) override {
    throw std::runtime_error("no luck");
  }
};

// Lacks the layers from "x" to "fit".
class NetTest : public ::testing::Test {
 protected:
  NetTest() {
    net.AddLayer(std::make_shared<nn::SquaredError>(), {"fit", "y"}, {"loss"});
    net.AddInput("x", DT_FLOAT, {-1, 1});
    net.AddInput("y", DT_FLOAT, {-1, 1});
  }

  Tensor ValueOf(Output tensor) {
    std::vector<Tensor> values;
    const Status status = net.Run(feeds, {tensor}, &values);
    if (!status.ok()) throw Error(status);
    return values[0];
  }

  nn::Net net;
  const std::vector<Feed> feeds = {{"x", MakeTensor<float>({{1}, {-1}})},
                                   {"y", MakeTensor<float>({{5}, {-1}})}};
  double loss = 0;
};

TEST_F(NetTest, ExecuteKeepsTheGradientsForOneUpdate) {
  const auto scale = std::make_shared<Scale>();
  net.AddLayer(scale, {"x"}, {"fit"});
  ASSERT_OK(net.Compile(nn::SGD(0.25f)));
  ASSERT_OK(net.SetParam("fit/factor", 1.f));
  ASSERT_OK(net.Execute(feeds, &loss));
  EXPECT_EQ(loss, 8);
  const nn::Blob factor = scale->param().at(0);
  EXPECT_TRUE(TensorIs(ValueOf(factor.gradient), -4.f));
  ASSERT_OK(net.Update());
  EXPECT_TRUE(TensorIs(ValueOf(factor.value), 2.f));
  EXPECT_TRUE(FailsWith(net.Update(), "call Execute first"));
}

TEST_F(NetTest, StepsFitALine) {
  net.AddLayer(std::make_shared<nn::Linear>(1, 1), {"x"}, {"fit"});
  ASSERT_OK(net.Compile(nn::SGD(0.1f, 0.5f)));
  for (int step = 0; step < 100; ++step) ASSERT_OK(net.Step(feeds, &loss));
  ASSERT_EQ(net.param().size(), 2u);
  EXPECT_TRUE(TensorIs(ValueOf(net.blob("fit/weight").value), MakeTensor<float>({{3}}), 1e-5));
  EXPECT_TRUE(TensorIs(ValueOf(net.blob("fit/bias").value), MakeTensor<float>({2}), 1e-5));
}

TEST_F(NetTest, BackwardReplacesTheGradientAndAllFollowsTheLayersDevice) {
  const Scope cpu = net.scope().WithDevice("/device:CPU:0");
  net.AddLayer(cpu, std::make_shared<Scale>(), {"x"}, {"scaled"});
  net.AddLayer(cpu, std::make_shared<ReverseGradient>(), {"scaled"}, {"fit"});
  ASSERT_OK(net.Compile(nn::Adam()));
  ASSERT_OK(net.SetParam("scaled/factor", 1.f));
  EXPECT_TRUE(TensorIs(ValueOf(net.blob("scaled/factor").gradient), 4.f));
  for (const char* name : {"scaled/Mul", "scaled/factor", "scaled/factor/update",
                           "gradients/scaled/Mul/Mul", "gradients/fit/backward/Neg"}) {
    Output found;
    ASSERT_OK(net.graph().Find(name, &found));
    EXPECT_EQ(found.op().device(), "/device:CPU:0") << name;
  }
  EXPECT_EQ(net.blob("loss").value.op().device(), "");
}

TEST_F(NetTest, CompileReportsTheFirstMistake) {
  net.AddLayer(std::make_shared<nn::Linear>(0, 1), {"x"}, {"fit"});
  net.AddLayer(nullptr, {"x"}, {"other"});
  EXPECT_TRUE(FailsWith(net.Compile(), "in_features"));
  EXPECT_TRUE(FailsWith(net.Step(feeds, &loss), "call Compile first"));
}

TEST_F(NetTest, CompileTakesSessionOptionsAndABadOneDoesNotSpendTheNet) {
  net.AddLayer(net.scope().WithDevice("NPU:0"), std::make_shared<nn::Linear>(1, 1), {"x"}, {"fit"});
  SessionOptions options;
  options.executor = "nonesuch";
  EXPECT_TRUE(FailsWith(net.Compile({}, "", options), "nonesuch"));
  options.executor = "inline";
  options.soft_placement = true;
  ASSERT_OK(net.Compile({}, "", options));
}

TEST_F(NetTest, AnExceptionInForwardNamesTheLayer) {
  net.AddLayer(std::make_shared<Throwing>(), {"x"}, {"fit"});
  const Status status = net.Compile();
  EXPECT_TRUE(FailsWith(status, "layer \"fit\""));
  EXPECT_TRUE(FailsWith(status, "no luck"));
}

}  // namespace
}  // namespace opforge
