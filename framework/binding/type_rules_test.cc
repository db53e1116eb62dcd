#include "framework/binding/type_rules.h"

#include <gtest/gtest.h>

#include "framework/host/spec/op_parser.h"
#include "framework/host/spec/testing/statements.h"

namespace opforge::binding {
namespace {

using detail::ValueRange;
using host::Attr;
using host::Input;

Operand Int(long double value) { return {DT_INVALID, {ValueRange::kInt, value, value}}; }
Operand Float(long double value) { return {DT_INVALID, {ValueRange::kFloat, value, value}}; }
Operand Typed(DataType dtype) { return {dtype, {}}; }

// The type of each input, with the tensor that decided it in brackets.
std::string Choose(const std::vector<OF_Clause>& spec, const std::vector<Operand>& operands,
                   host::Signature signature = {}) {
  host::OpDef op;
  EXPECT_EQ(host::ParseOp(host::Declaration<OF_OpDecl>("Op", spec), &op), OkStatus());
  signature.argument_sizes.resize(op.inputs.size(), 1);
  std::vector<TypeChoice> choices;
  EXPECT_EQ(ChooseInputTypes(op, signature, operands, &choices), OkStatus());
  return StrJoin(choices, " ", [](const TypeChoice& choice) {
    return StrCat(choice.dtype, choice.decided_by < 0 ? "" : StrCat("(", choice.decided_by, ")"));
  });
}

TEST(TypeRules, ValuesThatShareATypeGetOneThatHoldsThemAll) {
  const std::vector<OF_Clause> spec = {Attr("T: type"), Input("a: T"), Input("b: T")};
  EXPECT_EQ(Choose(spec, {Int(1), Int(2)}), "int32 int32");
  EXPECT_EQ(Choose(spec, {Int(1), Int(0x1p40L)}), "int64 int64");
  EXPECT_EQ(Choose(spec, {Int(1), Float(0.5)}), "float float");
  EXPECT_EQ(Choose(spec, {Float(1e300), Int(1)}), "double double");
}

TEST(TypeRules, AGivenAttrComesBeforeATensorAndATensorBeforeTheDefault) {
  const std::vector<OF_Clause> spec = {Attr("T: type = DT_INT8"), Input("a: T"), Input("b: T")};
  EXPECT_EQ(Choose(spec, {Int(1), Int(2)}), "int8 int8");
  EXPECT_EQ(Choose(spec, {Int(1), Int(300)}), "int32 int32");
  EXPECT_EQ(Choose(spec, {Int(1), Typed(DT_HALF)}), "half(1) half(1)");
  EXPECT_EQ(Choose(spec, {Int(1), Typed(DT_HALF)}, {{}, {}, {{"T", DT_DOUBLE}}}), "double double");
}

TEST(TypeRules, AnIntegerThatIsTooLargeNeverBecomesAFloat) {
  EXPECT_EQ(Choose({Attr("T: {float, int8}"), Input("a: T")}, {Int(300)}), "int8");
}

TEST(TypeRules, ATypeThatTheOpDoesNotAllowIsMarked) {
  const std::vector<OF_Clause> spec = {Attr("T: {float}"), Input("a: T"), Input("b: int64")};
  EXPECT_EQ(Choose(spec, {Typed(DT_INT32), Typed(DT_INT32)}), "invalid int64");
}

TEST(TypeRules, ListsOfMixedTypesAgreePositionByPosition) {
  const std::vector<OF_Clause> spec = {Attr("L: list(type)"), Input("a: L"), Input("b: L")};
  EXPECT_EQ(Choose(spec, {Int(1), Int(1), Typed(DT_UINT8), Float(2)}, {{2, 2}, {}, {}}),
            "uint8(2) float uint8(2) float");
}

}  // namespace
}  // namespace opforge::binding
