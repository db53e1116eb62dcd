#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <vector>

#include "opforge/base/attr_value.h"
#include "opforge/base/errors.h"
#include "opforge/base/tensor.h"
#include "opforge/base/text_tensor.h"
#include "opforge/base/utf8.h"

namespace opforge {
namespace {

using detail::BitCast;

TEST(StatusTest, KeepsItsFirstFailureThroughCopies) {
  Status status;
  status.Update(OkStatus());
  EXPECT_EQ(status.ToString(), "OK");
  status.Update(errors::NotFound("no ", 3, ' ', 0.5, " ", DT_HALF, TensorShape{2, 3}));
  status.Update(errors::Internal("later"));
  const Status copy = status;
  status = OkStatus();
  EXPECT_EQ(errors::InContext(copy, "here").ToString(), "NOT_FOUND: here: no 3 0.5 half[2,3]");
}

// The value of a binary16, by the standard's formula.
double HalfValue(int bits) {
  const int exponent = bits >> 10, fraction = bits & 1023;
  return exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
}

TEST(HalfTest, HoldsEveryFiniteValueAndRoundsTiesToEven) {
  for (int bits = 0; bits < 0x7c00; ++bits) {
    const auto value = static_cast<float>(HalfValue(bits));
    const auto tie = static_cast<float>((HalfValue(bits) + HalfValue(bits + 1)) / 2);
    ASSERT_EQ(static_cast<float>(half(-value)), -value);
    ASSERT_EQ(BitCast<uint16_t>(half(value)), bits);
    ASSERT_EQ(BitCast<uint16_t>(half(std::nextafter(tie, 0.f))), bits);
    ASSERT_EQ(BitCast<uint16_t>(half(tie)), bits + bits % 2);
  }
  EXPECT_EQ(static_cast<float>(half(1e9f)), INFINITY);
  EXPECT_TRUE(std::isnan(static_cast<float>(half(NAN))));
}

TEST(Bfloat16Test, RoundsTiesToEvenAndKeepsNaN) {
  EXPECT_EQ(static_cast<float>(bfloat16(257.f)), 256.f);
  EXPECT_EQ(static_cast<float>(bfloat16(259.f)), 260.f);
  EXPECT_EQ(static_cast<float>(bfloat16(std::numeric_limits<float>::max())), INFINITY);
  EXPECT_TRUE(std::isnan(static_cast<float>(bfloat16(BitCast<float>(0x7f800001u)))));
}

TEST(TensorShapeTest, ChangesAsAVectorDoesAcrossTheInlineRank) {
  TensorShape shape;
  std::vector<int64_t> sizes;
  for (int d = 0; d < 9; ++d) {
    shape.InsertDim(d / 2, d + 1);
    sizes.insert(sizes.begin() + d / 2, d + 1);
    TensorShape copy = shape;
    copy.set_dim(0, 99);
    ASSERT_EQ(shape, TensorShape(sizes));
  }
  EXPECT_EQ(shape.num_elements(), 362880);
  shape.AppendShape(shape);
  shape.RemoveDimRange(2, -2);
  EXPECT_EQ(shape.DebugString(), "[2,4,1]");
  EXPECT_THROW(shape.RemoveDim(3), Error);
  EXPECT_THROW(TensorShape(std::vector<int>(OF_MAX_RANK + 1, 1)), Error);
}

TEST(TensorShapeTest, HasNoElementCountIfASizeIsNegativeOrTheyOverflow) {
  EXPECT_EQ(TensorShape({0, 1L << 40}).num_elements(), 0);
  EXPECT_EQ(TensorShape({0, 1L << 40, 1L << 40}).num_elements(), -1);
  EXPECT_EQ(TensorShape({-2, -2}).num_elements(), -1);
  TensorShape shape;
  EXPECT_FALSE(TensorShapeUtils::MakeShape(std::vector<int>{2, -1}, &shape).ok());
}

TEST(TensorTest, CopiesAndSlicesShareOneAlignedBuffer) {
  Tensor tensor(DT_INT32, {3, 2, 2});
  int32 next = 0;
  for (int32& element : tensor.flat<int32>()) element = next++;
  Tensor row = tensor.SubSlice(1);
  row.matrix<int32>()(1, 0) = -6;
  EXPECT_EQ(reinterpret_cast<uintptr_t>(tensor.data()) % 64, 0);
  EXPECT_EQ((tensor.tensor<int32, 3>()(1, 1, 0)), -6);
  EXPECT_EQ(tensor.flat_inner_dims<int32>()(5, 1), 11);
  EXPECT_EQ(tensor.flat_outer_dims<int32>()(2, 1), 9);
  EXPECT_EQ((tensor.flat_inner_dims<int32, 4>()(0, 2, 1, 1)), 11);
  EXPECT_FALSE(row.CopyFrom(tensor, {5}));
  ASSERT_TRUE(row.CopyFrom(tensor, {1, 1, 1, 1, 1, 12}));
  tensor = Tensor();
  EXPECT_EQ(row.flat<int32>()(11), 11);
  EXPECT_THROW(tensor.flat<int32>(), Error);
}

TEST(TensorTest, StringsKeepEveryByteThroughTheAbisForm) {
  Tensor strings(DT_STRING, {3});
  strings.vec<string>()(1) = string("a\0b", 3);
  strings.vec<string>()(2) = string(1000, 'x');
  const Tensor packed = detail::ToAbiForm(strings.Slice(1, 3));
  EXPECT_EQ(detail::View(detail::AbiStrings(packed)[0]), string("a\0b", 3));
  EXPECT_THROW(packed.flat<string>(), Error);
  EXPECT_EQ(detail::ToCppForm(packed).vec<string>()(1), string(1000, 'x'));
}

TEST(AttrValueTest, TakesItsKindFromTheCppType) {
  EXPECT_EQ(AttrValue(3u).ints()[0], 3);
  EXPECT_EQ(AttrValue(0.1f).floats()[0], 0.1f);
  EXPECT_EQ(AttrValue(0.1).doubles()[0], 0.1);
  EXPECT_EQ(AttrValue(DT_BOOL).types()[0], DT_BOOL);
  EXPECT_EQ(detail::View(AttrValue("text").strings()[0]), "text");
  EXPECT_TRUE(AttrValue(PartialTensorShape()).shapes()[0].unknown_rank());
  EXPECT_TRUE(AttrValue({true}).is_list());
  EXPECT_TRUE(AttrValue(true).ints().empty());
}

// The ranges are those of RFC 3629, section 4.
TEST(Utf8Test, AcceptsOnlyTheShortestFormOfAScalarValue) {
  for (const char* text :
       {"", "\x7f", "\xc2\x80", "\xed\x9f\xbf", "\xef\xbb\xbf", "\xf4\x8f\xbf\xbf"})
    EXPECT_TRUE(detail::IsUtf8(text)) << text;
  for (const char* text :
       {"\x80", "\xc0\x80", "\xe0\x9f\xbf", "\xe2\x82", "\xed\xa0\x80", "\xf4\x90\x80\x80"})
    EXPECT_FALSE(detail::IsUtf8(text)) << text;
}

TEST(Utf8Test, EscapesStrayBytesAndUnwantedCharacters) {
  const auto is_kept = [](char32_t code) { return code != 0x20ac; };
  EXPECT_EQ(detail::EscapeBytes("\xff\xc3\xa9\xe2\x82\xac\xc3", is_kept),
            "\\xff\xc3\xa9\\xe2\\x82\\xac\\xc3");
}

}  // namespace
}  // namespace opforge
