#include "framework/compat/torch/ops/wire.h"

#include <cstring>

namespace opforge::aten {
namespace {

constexpr char kMalformed[] =
    "the request is malformed. This op is for OpForge's Python package alone";
constexpr int kMaxDepth = 64;

struct Reader {
  std::string_view Take(uint64_t count) {
    TORCH_CHECK(count <= rest.size(), kMalformed);
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }

  int64_t Number() {
    int64_t number = 0;
    std::memcpy(&number, Take(sizeof(number)).data(), sizeof(number));
    return number;
  }

  IValue Read(int depth) {
    const char letter = Take(1)[0];
    const int64_t number = Number();
    if (letter == 'N') return {};
    if (letter == 'B') return number != 0;
    if (letter == 'I') return number;
    if (letter == 'D') return detail::BitCast<double>(number);
    if (letter == 'S' || letter == 'Y')
      return {std::string(Take(number)), letter == 'S' ? IValue::kString : IValue::kBytes};
    const size_t kind = std::string_view("LUMT").find(letter);
    TORCH_CHECK(kind != std::string_view::npos && depth < kMaxDepth &&
                    static_cast<uint64_t>(number) <= rest.size(),
                kMalformed);
    if (letter == 'T') {
      Sizes numbers(number);
      for (int64_t& next : numbers) next = Number();
      return tensor_for(numbers);
    }
    IValues items;
    for (int64_t i = 0; i < number; ++i) items.push_back(Read(depth + 1));
    return {std::move(items), static_cast<IValue::Kind>(IValue::kList + kind)};
  }

  std::string_view rest;
  const std::function<at::Tensor(const Sizes&)>& tensor_for;
};

}  // namespace

IValue Decode(std::string_view bytes, const std::function<at::Tensor(const Sizes&)>& tensor_for) {
  Reader reader = {bytes, tensor_for};
  IValue value = reader.Read(0);
  TORCH_CHECK(reader.rest.empty(), kMalformed);
  return value;
}

void Encode(const IValue& value, const std::function<Sizes(In)>& describe, std::string* bytes) {
  const auto start = [&](char letter, auto number) {
    static_assert(sizeof(number) == sizeof(int64_t));
    bytes->push_back(letter);
    bytes->append(reinterpret_cast<const char*>(&number), sizeof(number));
  };
  if (value.isNone() || (value.isTensor() && !value.toTensor().defined()))
    return start('N', int64_t{0});
  if (value.isBool() || value.isInt()) return start(value.isBool() ? 'B' : 'I', value.toInt());
  if (value.isScalar()) {
    TORCH_CHECK(value.isDouble(), "a complex number cannot be returned. Return a tensor instead");
    return start('D', value.toDouble());
  }
  if (value.isTensor()) {
    const Sizes numbers = describe(value.toTensor());
    start('T', numbers.size());
    bytes->append(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(int64_t));
  } else if (value.kind() < IValue::kList) {
    start(value.isString() ? 'S' : 'Y', value.toStringRef().size());
    bytes->append(value.toStringRef());
  } else {
    start("LUM"[value.kind() - IValue::kList], value.toList().size());
    for (const IValue& item : value.toList()) Encode(item, describe, bytes);
  }
}

}  // namespace opforge::aten
