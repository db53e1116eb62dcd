#include "runtime/files/lite/own_graph.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "runtime/files/protobuf/codec.h"

namespace opforge::runtime {
namespace {

using ::testing::HasSubstr;

template <typename T>
Tensor Counting(const TensorShape& shape) {
  Tensor tensor(DataTypeToEnum<T>::value, shape);
  for (int64_t i = 0; i < shape.num_elements(); ++i) tensor.flat<T>()(i) = static_cast<T>(i - 1);
  return tensor;
}

// Protobuf writes it, with a value of each kind and each form of a tensor.
std::string Encoded(bool as_text = false) {
  Tensor words(DT_STRING, {2});
  words.flat<std::string>()(1) = "word";
  const AttrList attrs = {{"s", std::string("text")},
                          {"empty", std::string()},
                          {"i", int64_t{-3}},
                          {"zero", int64_t{0}},
                          {"f", 1.5f},
                          {"b", true},
                          {"type", DT_HALF},
                          {"shape", PartialTensorShape({-1, 0, 300})},
                          {"unknown", PartialTensorShape()},
                          {"strings", std::vector<std::string>{"a", ""}},
                          {"ints", std::vector<int64_t>{-1, 0, int64_t{1} << 40}},
                          {"none", std::vector<int64_t>{}},
                          {"floats", std::vector<float>{0.5f, -2}},
                          {"bools", std::vector<bool>{true, false}},
                          {"types", std::vector<DataType>{DT_FLOAT, DT_INT8}},
                          {"shapes", std::vector<TensorShape>{TensorShape(), TensorShape({2})}},
                          {"tensors", std::vector<Tensor>{Counting<float>({}), words}},
                          {"few_doubles", Counting<double>({3})},
                          {"few_ints", Counting<int32_t>({2, 2})},
                          {"few_longs", Counting<int64_t>({3})},
                          {"few_bools", Counting<bool>({3})},
                          {"bytes", Counting<int8_t>({3})},
                          {"many", Counting<float>({20})},
                          {"no_elements", Counting<float>({0, 2})}};
  GraphFile file = {{{"a", "A", "/cpu:0", {}, attrs, {}}, {"b", "B", "", {"a:1", "^a"}, {}, {}}},
                    22};
  std::string bytes;
  EXPECT_TRUE(EncodeGraph(file, as_text, &bytes).ok());
  return bytes;
}

TEST(OwnGraphTest, ReadsAllThatProtobufWrote) {
  GraphFile file;
  const Status status = DecodeOwnGraph(Encoded(), &file);
  ASSERT_TRUE(status.ok()) << status.message();
  std::string text;
  ASSERT_TRUE(EncodeGraph(file, /*as_text=*/true, &text).ok());
  EXPECT_EQ(text, Encoded(/*as_text=*/true));
}

TEST(OwnGraphTest, SaysHowToConvertText) {
  GraphFile file;
  EXPECT_THAT(std::string(DecodeOwnGraph(Encoded(/*as_text=*/true), &file).message()),
              HasSubstr("opforge graph GRAPH -o NEW.pb"));
}

TEST(OwnGraphTest, RefusesAFileThatIsCutAnywhere) {
  const std::string bytes = Encoded();
  GraphFile file;
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(DecodeOwnGraph(bytes.substr(0, size), &file).ok()) << size;
}

TEST(OwnGraphTest, ADamagedByteGivesAGraphOrAnInvalidArgument) {
  const std::string whole = Encoded();
  for (size_t at = 0; at < whole.size(); ++at) {
    for (const int bits : {0x01, 0x08, 0x40, 0x80, 0xff}) {
      std::string bytes = whole;
      bytes[at] = static_cast<char>(bytes[at] ^ bits);
      GraphFile file;
      const Status status = DecodeOwnGraph(bytes, &file);
      EXPECT_TRUE(status.ok() || errors::IsInvalidArgument(status)) << status.message();
    }
  }
}

}  // namespace
}  // namespace opforge::runtime
