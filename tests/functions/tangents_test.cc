// Forward rules, derived and written by hand, as OF_TraceTangents gives them to a framework.

#include <cmath>
#include <string>
#include <vector>

#include "opforge/function.h"
#include "opforge/testing.h"

namespace opforge {
namespace {

REGISTER_OP("Mix")
    .Input("a: double[...]")
    .Input("b: optional double[...]")
    .Output("y: double[...]");
template <class T>
T Mix(T a, Optional<T> b) {
  return a * a * a * b.value_or(1);
}
REGISTER_FUNCTION("Mix", Mix);

REGISTER_OP("Product").Input("a: double").Input("b: double").Output("y: double");
REGISTER_OP_TANGENT("Product", [](TangentContext* c) {
  const Value first = c->tangent(0) * c->input(1);
  return c->has_tangent(1) ? first + c->input(0) * c->tangent(1) : first;
});

REGISTER_OP("Ruleless").Input("x: double").Output("y: double");
REGISTER_OP("Flat").Input("x: double").Output("y: double");
REGISTER_OP_NO_GRADIENT("Flat");
REGISTER_OP("TooMany").Input("x: double").Output("y: double");
REGISTER_OP_TANGENT("TooMany", [](TangentContext* c) { return Tangents(2, c->tangent()); });
REGISTER_OP("WrongType").Input("x: double").Output("y: float");
REGISTER_OP_TANGENT("WrongType", [](TangentContext* c) { return c->tangent(); });

using Trace = detail::Owned<OF_GradientTrace, OF_DeleteGradientTrace>;

// An input of a call, and how it moves. NaN stands for one that is left out, or that is held fixed.
struct Moving {
  double value;
  double tangent = NAN;
};

Tensor Scalar(double number) { return Literal(number).tensor(); }

// Runs a step whose attrs all have their defaults, or follow from the number of its outputs.
std::vector<Tensor> RunStep(const OF_TraceStep& step, const std::vector<Tensor>& values) {
  const OF_Node& node = *step.node;
  std::vector<Argument> arguments;
  for (const OF_ArgInfo* input : Span(step.op->inputs, step.op->num_inputs)) {
    int32_t begin = 0, end = 0;
    detail::ThrowIfFailed(node.host->find_argument(&node, 0, input->name, &begin, &end));
    arguments.push_back(begin == end ? Argument() : Argument(values.at(step.inputs[begin])));
  }
  AttrList attrs;
  for (const OF_AttrInfo* attr : Span(step.op->attrs, step.op->num_attrs)) {
    const std::string name(detail::View(attr->name));
    int64 count = 0;
    if (NodeInfo(&node).GetAttr(name, &count).ok()) attrs.emplace_back(name, count);
  }
  std::vector<Tensor> outputs;
  detail::ThrowIfFailed(CallOp(detail::View(node.op), arguments, attrs, &outputs).Release());
  return outputs;
}

// Gives the tangent of each output, which is NaN where the rule gives none.
Status PushForward(const char* op, Span<Moving> inputs, std::vector<double>* tangents,
                   const AttrList& attrs = {}, int num_outputs = 1) {
  OPFORGE_RETURN_IF_ERROR(detail::RegisterLinkedOps());
  detail::Signature signature = {{}, {}, attrs};
  std::vector<Tensor> values, moves;
  std::vector<uint8_t> has_tangent;
  for (const Moving& input : inputs) {
    signature.AddArgument();
    if (std::isnan(input.value)) continue;
    signature.AddTensor(DT_DOUBLE);
    values.push_back(Scalar(input.value));
    moves.push_back(Scalar(input.tangent));
    has_tangent.push_back(!std::isnan(input.tangent));
  }
  values.resize(values.size() + num_outputs);  // No rule here reads an output.
  values.insert(values.end(), moves.begin(), moves.end());

  const OF_TangentQuery query = {sizeof(query), nullptr, nullptr, has_tangent.data()};
  OF_GradientTrace* made = nullptr;
  OPFORGE_RETURN_IF_ERROR(Status::Adopt(
      OF_TraceTangents(detail::FindOp(op).get(), detail::AbiSignature(signature), &query, &made)));
  const Trace trace(made);
  for (const OF_TraceStep* step : Span(trace->steps, trace->num_steps)) {
    for (const Tensor& output : RunStep(*step, values)) values.push_back(output);
  }
  tangents->clear();
  for (const int32_t number : Span(trace->gradients, num_outputs)) {
    tangents->push_back(number < 0 ? NAN : values.at(number).scalar<double>()());
  }
  return OkStatus();
}

double TangentOf(const char* op, Span<Moving> inputs, const AttrList& attrs = {}) {
  std::vector<double> tangents = {0};
  const Status status = PushForward(op, inputs, &tangents, attrs);
  EXPECT_TRUE(status.ok()) << status.message();
  return tangents[0];
}

Status FailureOf(const char* op) {
  std::vector<double> tangents;
  return PushForward(op, {{1, 1}}, &tangents);
}

TEST(TangentsTest, AFunctionMovesWithEachInputThatMoves) {
  EXPECT_EQ(TangentOf("Mix", {{2, 1}, {5, 10}}), 3 * 4 * 5 + 8 * 10);
  EXPECT_EQ(TangentOf("Mix", {{2}, {5, 10}}), 8 * 10);
  EXPECT_EQ(TangentOf("Mix", {{2, 1}, {NAN}}), 3 * 4);
  EXPECT_TRUE(std::isnan(TangentOf("Mix", {{2}, {5}})));
}

TEST(TangentsTest, ForwardModeOverTheGradientGivesTheHessian) {
  // The gradient is g * (3 a^2 b, a^3).
  std::vector<double> tangents;
  ASSERT_TRUE(
      PushForward("MixGrad", {{2, 1}, {5, 10}, {7, 100}}, &tangents, {{"wants_b", 1}}, 2).ok());
  EXPECT_EQ(tangents[0], 7 * (6 * 2 * 5 + 3 * 4 * 10) + 100 * (3 * 4 * 5));
  EXPECT_EQ(tangents[1], 7 * (3 * 4) + 100 * 8);
  EXPECT_EQ(TangentOf("MixGrad", {{2, 1}, {5}, {7}}, {{"wants_a", 0}, {"wants_b", 1}}), 7 * 3 * 4);
}

TEST(TangentsTest, ForwardModeOverItselfGivesTheSecondDerivative) {
  // The tangent in the direction (v, 0) is 3 a^2 b v.
  EXPECT_EQ(TangentOf("MixTangent", {{2, 1}, {5, 10}, {7, 100}, {NAN}}),
            7 * (6 * 2 * 5 + 3 * 4 * 10) + 100 * (3 * 4 * 5));
}

TEST(TangentsTest, AHandWrittenRuleGetsZerosForAnInputThatIsHeldFixed) {
  EXPECT_EQ(TangentOf("Product", {{2, 1}, {5, 10}}), 25);
  EXPECT_EQ(TangentOf("Product", {{2, 1}, {5}}), 5);
  EXPECT_EQ(TangentOf("Product", {{2}, {5, 10}}), 20);
}

TEST(TangentsTest, AHandWrittenRuleMayUseACompanionOp) {
  EXPECT_NEAR(TangentOf("SoftCap", {{0.5, 3}}), 3 / std::pow(std::cosh(0.5), 2), 1e-14);
}

TEST(TangentsTest, AMissingRuleIsAnErrorUnlessNoGradientFlows) {
  EXPECT_TRUE(errors::IsNotFound(FailureOf("Ruleless")));
  EXPECT_TRUE(FailsWith(FailureOf("Ruleless"), "no forward rule. Add a REGISTER_OP_TANGENT"));
  EXPECT_TRUE(std::isnan(TangentOf("Flat", {{1, 1}})));
}

TEST(TangentsTest, AWrongRuleIsNamedWithItsLine) {
  EXPECT_TRUE(
      FailsWith(FailureOf("TooMany"), "in its forward rule (tests/functions/tangents_test"));
  EXPECT_TRUE(FailsWith(FailureOf("TooMany"), "it returned 2 tangents for 1 output"));
  EXPECT_TRUE(
      FailsWith(FailureOf("WrongType"), "'y' has type float, but its tangent has type double"));
}

}  // namespace
}  // namespace opforge
