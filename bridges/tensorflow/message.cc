#include "bridges/tensorflow/message.h"

#include <cstring>

#include "bridges/common/ops.h"

namespace opforge::bridges::tf {
namespace {

enum WireType { kVarint = 0, kFixed64 = 1, kLengthDelimited = 2, kFixed32 = 5 };

std::string_view Take(uint64_t size, std::string_view* rest) {
  if (size > rest->size()) Refuse("TensorFlow's description of the node is cut short");
  const std::string_view taken = rest->substr(0, size);
  rest->remove_prefix(size);
  return taken;
}

uint64_t TakeVarint(std::string_view* rest) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(Take(1, rest)[0]);
    value |= uint64_t{byte & 0x7fu} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

// The bytes of one value, without its tag or its length.
std::string_view TakeValue(uint64_t type, std::string_view* rest) {
  if (type == kLengthDelimited) return Take(TakeVarint(rest), rest);
  if (type == kFixed32 || type == kFixed64) return Take(type == kFixed32 ? 4 : 8, rest);
  if (type != kVarint) Refuse("TensorFlow's description of the node has wire type ", type);
  const std::string_view before = *rest;
  TakeVarint(rest);
  return before.substr(0, before.size() - rest->size());
}

}  // namespace

std::vector<std::string_view> Message::Strings(int field) const {
  std::vector<std::string_view> values;
  for (std::string_view rest = bytes_; !rest.empty();) {
    const uint64_t tag = TakeVarint(&rest);
    const std::string_view value = TakeValue(tag & 7, &rest);
    if (tag >> 3 == static_cast<uint64_t>(field)) values.push_back(value);
  }
  return values;
}

std::vector<int64_t> Message::Ints(int field) const {
  std::vector<int64_t> values;
  for (std::string_view run : Strings(field)) {
    while (!run.empty()) values.push_back(static_cast<int64_t>(TakeVarint(&run)));
  }
  return values;
}

std::vector<float> Message::Floats(int field) const {
  std::vector<float> values;
  for (std::string_view run : Strings(field)) {
    while (!run.empty())
      std::memcpy(&values.emplace_back(), Take(sizeof(float), &run).data(), sizeof(float));
  }
  return values;
}

int64_t Message::Int(int field) const {
  const std::vector<int64_t> values = Ints(field);
  return values.empty() ? 0 : values.back();
}

std::string_view Message::String(int field) const {
  const std::vector<std::string_view> values = Strings(field);
  return values.empty() ? "" : values.back();
}

}  // namespace opforge::bridges::tf
