// What holds for every reader on any bytes. tests/files has the formats' cases, on the product.

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "runtime/files/npy.h"
#include "runtime/files/protobuf/codec.h"
#include "runtime/files/safetensors.h"

namespace opforge::runtime {
namespace {

// Each damaged file is in a block of its own size, so that a sanitizer sees any read past its end.
void ExpectAnswersDamage(const std::string& whole,
                         const std::function<Status(std::string_view)>& read) {
  const auto succeeds = [&](std::string_view bytes) {
    const std::vector<char> block(bytes.begin(), bytes.end());
    const Status status = read({block.data(), block.size()});
    EXPECT_NE(status.code(), error::INTERNAL) << status;
    return status.ok();
  };
  EXPECT_TRUE(succeeds(whole));
  size_t refused = 0;
  for (size_t i = 0; i < whole.size(); ++i) {
    refused += !succeeds(whole.substr(0, i));
    for (const char byte : {'\0', '\x7f', '\xff', '9', '{', '-'})
      succeeds(std::string(whole).replace(i, 1, 1, byte));
  }
  // A protobuf may end after any field: ImportGraph notices that.
  EXPECT_GE(refused, whole.size() - 4);
}

Tensor Zeros(DataType dtype) {
  Tensor tensor(dtype, {2, 3});
  if (dtype != DT_STRING) std::memset(tensor.data(), 0, tensor.TotalBytes());
  return detail::ToAbiForm(tensor);
}

TEST(Readers, AnswerADamagedNpyFile) {
  for (const DataType dtype : {DT_COMPLEX64, DT_STRING}) {
    const Tensor tensor = Zeros(dtype);
    std::string head;
    std::string_view tail;
    ASSERT_TRUE(EncodeNpy(tensor, &head, &tail).ok());
    head.replace(head.find("False"), 5, "True ");
    ExpectAnswersDamage(StrCat(head, tail), [](std::string_view bytes) {
      Tensor read;
      return DecodeNpy(bytes, &read);
    });
  }
}

TEST(Readers, AnswerADamagedSafetensorsFile) {
  const StoredTensors tensors = {{"a", {DT_INT16, {2}, "abcd"}}, {"b", {DT_BOOL, {}, "e"}}};
  std::string head;
  std::vector<std::string_view> tail;
  ASSERT_TRUE(EncodeSafetensors(tensors, &head, &tail).ok());
  ExpectAnswersDamage(head + StrJoin(tail, ""), [](std::string_view bytes) {
    StoredTensors read;
    return DecodeSafetensors(bytes, &read);
  });
}

TEST(Readers, AnswerADamagedGraphFile) {
  const AttrList attrs = {{"t", std::vector<Tensor>{Zeros(DT_FLOAT), Zeros(DT_STRING)}},
                          {"h", Zeros(DT_HALF)},
                          {"shape", PartialTensorShape({-1, 2})}};
  const GraphFile file = {{{"a", "Op", "/cpu:0", {"b:1", "^c"}, attrs, {}}}, 22};
  for (const bool as_text : {false, true}) {
    std::string bytes;
    ASSERT_TRUE(EncodeGraph(file, as_text, &bytes).ok());
    ExpectAnswersDamage(bytes, [](std::string_view damaged) {
      GraphFile read;
      return DecodeGraph(damaged, &read);
    });
  }
}

TEST(Readers, NpyRefusesWhatNumpyWouldReadDifferently) {
  Tensor text(DT_STRING, {});
  *static_cast<std::string*>(text.data()) = std::string("a\0", 2);
  std::string head;
  std::string_view tail;
  EXPECT_EQ(EncodeNpy(detail::ToAbiForm(text), &head, &tail).message(),
            "a .npy file cannot hold a string that ends in a zero byte");
  EXPECT_EQ(EncodeNpy(Zeros(DT_BFLOAT16), &head, &tail).message(),
            "NumPy has no type bfloat16: cast the tensor first");
}

}  // namespace
}  // namespace opforge::runtime
