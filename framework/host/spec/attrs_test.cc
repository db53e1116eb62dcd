#include "framework/host/spec/attrs.h"

#include <limits>
#include <vector>

#include "framework/host/spec/suggest.h"
#include "framework/host/spec/testing/matchers.h"

namespace opforge::host {
namespace {

AttrDef AttrOf(int32_t kind, bool is_list = false) {
  AttrDef attr;
  attr.name = "T";
  attr.kind = kind;
  attr.is_list = is_list;
  return attr;
}

// The value as the attr holds it, or the reason why it cannot.
std::string Conformed(const AttrDef& attr, AttrValue value) {
  const Status status = ConformAttr(attr, &value);
  if (!status.ok()) return std::string(status.message());
  return StrCat(AttrKindName(value.kind(), value.is_list()), " ", AttrToString(value));
}

TEST(ConformAttr, ConvertsWhereNothingIsLost) {
  EXPECT_EQ(Conformed(AttrOf(OF_ATTR_FLOAT), 3), "float 3");
  EXPECT_EQ(Conformed(AttrOf(OF_ATTR_FLOAT, true), {1, 2}), "list(float) [1, 2]");
  EXPECT_EQ(Conformed(AttrOf(OF_ATTR_SHAPE), {-1, 2}), "shape [?,2]");
  EXPECT_EQ(Conformed(AttrOf(OF_ATTR_SHAPE), std::vector<int>()), "shape []");
  EXPECT_EQ(Conformed(AttrOf(OF_ATTR_STRING, true), std::vector<int>()), "list(string) []");
}

TEST(ConformAttr, RefusesAnotherKind) {
  EXPECT_EQ(Conformed(AttrOf(OF_ATTR_INT), "3"),
            "Value for attr 'T' must be of kind int, but got string '3'");
  for (AttrValue value : {AttrValue(16777217), AttrValue(std::numeric_limits<int64_t>::max()),
                          AttrValue(true), AttrValue(std::vector<int>()), AttrValue()}) {
    EXPECT_TRUE(FailsWith(ConformAttr(AttrOf(OF_ATTR_FLOAT), &value), {"of kind float"}));
  }
}

TEST(ConformAttr, RefusesWhatIsNoValueOfItsKind) {
  AttrValue type = DT_INVALID, shape = {2, -3}, tensor = Tensor();
  EXPECT_TRUE(FailsWith(ConformAttr(AttrOf(OF_ATTR_TYPE), &type), {"not an element type"}));
  EXPECT_TRUE(FailsWith(ConformAttr(AttrOf(OF_ATTR_SHAPE), &shape), {"negative size"}));
  EXPECT_TRUE(FailsWith(ConformAttr(AttrOf(OF_ATTR_TENSOR), &tensor), {"no value"}));
}

TEST(ConformAttr, ListsTheAllowedValues) {
  AttrDef attr = AttrOf(OF_ATTR_TYPE);
  attr.allowed = {DT_FLOAT, DT_INT32};
  EXPECT_EQ(Conformed(attr, DT_INT32), "type int32");
  EXPECT_EQ(Conformed(attr, DT_STRING),
            "Value for attr 'T' of string is not in the list of allowed values: float, int32");
}

TEST(SameAttr, ComparesFloatsByBitsAndTensorsByElements) {
  const auto text = [](const char* element) {
    Tensor tensor(DT_STRING, {});
    tensor.scalar<std::string>()() = element;
    return tensor;
  };
  const float nan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_TRUE(SameAttr(nan, nan));
  EXPECT_FALSE(SameAttr(0.0f, -0.0f));
  EXPECT_FALSE(SameAttr(1, std::vector<int>{1}));
  EXPECT_TRUE(SameAttr(text("a"), text("a")));
  EXPECT_FALSE(SameAttr(text("a"), text("b")));
}

TEST(Suggest, OffersOnlyTheNearestNames) {
  const std::vector<std::string_view> names = {"ZeroOut", "v2>ZeroOut", "MatMul", "Min", "Max"};
  EXPECT_EQ(Suggest("zero_out", names), " Did you mean 'ZeroOut' or 'v2>ZeroOut'?");
  EXPECT_EQ(Suggest("MtaMul", names), " Did you mean 'MatMul'?");
  EXPECT_EQ(Suggest("Softplus", names), "");
  EXPECT_EQ(Suggest("", names), "");
}

}  // namespace
}  // namespace opforge::host
