// The numbers of the fields are those of ../protobuf/graph_def.proto.

#include "runtime/files/lite/own_graph.h"

#include <cstring>
#include <string>
#include <vector>

#include "opforge/base/exception.h"
#include "runtime/files/elements.h"

namespace opforge::runtime {
namespace {

[[noreturn]] void Fail() {
  throw Error(errors::InvalidArgument(
      "it is damaged, or is not a binary graph that OpForge wrote, which is all that the static "
      "library reads. Convert a graph with: opforge graph GRAPH -o NEW.pb"));
}

void Require(bool holds) {
  if (!holds) Fail();
}

uint64_t TakeNumber(std::string_view* bytes) {
  uint64_t number = 0;
  Require(TakeVarint(bytes, &number));
  return number;
}

struct Field {
  uint64_t number;
  std::string_view content;  // Of any field: a varint's is its own bytes.

  int64_t integer() const {
    std::string_view rest = content;
    return static_cast<int64_t>(TakeNumber(&rest));
  }
};

Field TakeField(std::string_view* bytes) {
  constexpr uint64_t kVarint = 0, kLengthAndBytes = 2, kFourBytes = 5;  // A tag's low three bits.
  const uint64_t tag = TakeNumber(bytes);
  uint64_t size = 4;
  if (tag % 8 == kVarint) {
    std::string_view rest = *bytes;
    TakeNumber(&rest);
    size = bytes->size() - rest.size();
  } else if (tag % 8 == kLengthAndBytes) {
    size = TakeNumber(bytes);
  } else {
    Require(tag % 8 == kFourBytes);
  }
  Require(size <= bytes->size());
  const Field field = {tag >> 3, bytes->substr(0, size)};
  bytes->remove_prefix(size);
  return field;
}

DataType ToType(int64_t number) {
  Require(number == static_cast<int32_t>(number) &&
          detail::IsValidType(static_cast<int32_t>(number)));
  return static_cast<DataType>(number);
}

std::vector<int64_t> ReadIntegers(std::string_view packed) {
  std::vector<int64_t> numbers;
  while (!packed.empty()) numbers.push_back(static_cast<int64_t>(TakeNumber(&packed)));
  return numbers;
}

std::vector<float> ReadFloats(std::string_view packed) {
  Require(packed.size() % sizeof(float) == 0);
  std::vector<float> numbers(packed.size() / sizeof(float));
  std::copy(packed.begin(), packed.end(), reinterpret_cast<char*>(numbers.data()));
  return numbers;
}

PartialTensorShape ReadShape(std::string_view bytes) {
  TensorShape shape;
  while (!bytes.empty()) {
    Field field = TakeField(&bytes);
    if (field.number == 3 && field.integer() != 0) return PartialTensorShape();
    Require(field.number == 2);
    const Field size = field.content.empty() ? Field{1, {"\0", 1}} : TakeField(&field.content);
    Require(size.number == 1);
    shape.AddDim(size.integer());
  }
  return shape;
}

Tensor ReadTensor(std::string_view bytes) {
  DataType dtype = DT_INVALID;
  TensorShape shape;
  std::string_view content;
  std::string unpacked;
  std::vector<std::string_view> strings;
  while (!bytes.empty()) {
    const Field field = TakeField(&bytes);
    const auto is = [&](uint64_t number, DataType type) {
      return field.number == number && dtype == type;
    };
    if (field.number == 1) {
      dtype = ToType(field.integer());
    } else if (field.number == 2) {
      shape = ReadShape(field.content);
    } else if (field.number == 4 || is(5, DT_FLOAT) || is(6, DT_DOUBLE)) {
      content = field.content;
    } else if (is(7, DT_INT32) || is(10, DT_INT64) || is(11, DT_BOOL)) {
      for (const int64_t number : ReadIntegers(field.content))
        unpacked += WriteLittleEndian(number, DataTypeSize(dtype));
      content = unpacked;
    } else {
      Require(field.number == 8);
      strings.push_back(field.content);
    }
  }
  Require(dtype != DT_INVALID);
  const int64_t size = detail::ByteSize(shape.abi(), detail::RowOf(dtype).size);
  Require(size >= 0 &&
          (detail::IsText(dtype) ? static_cast<int64_t>(strings.size()) == shape.num_elements()
                                 : static_cast<int64_t>(content.size()) == size));
  Tensor tensor(dtype, shape);
  if (detail::IsText(dtype)) {
    std::copy(strings.begin(), strings.end(), static_cast<std::string*>(tensor.data()));
  } else {
    CopyElements(content, &tensor);
  }
  return tensor;
}

// A list has values of one kind. Numbers are packed into one field, and others have a field each.
AttrValue ReadList(std::string_view bytes) {
  std::vector<std::string_view> items;
  uint64_t kind = 3;  // An empty list passes for any kind.
  while (!bytes.empty()) {
    const Field field = TakeField(&bytes);
    Require(items.empty() || (field.number == kind && (kind == 2 || kind >= 7)));
    kind = field.number;
    items.push_back(field.content);
  }
  const auto each = [](const auto& all, auto read) {
    std::vector<decltype(read(all[0]))> values;
    values.reserve(all.size());
    for (const auto& item : all) values.push_back(read(item));
    return AttrValue(values);
  };
  const std::string_view packed = items.empty() ? "" : items[0];
  switch (kind) {
    case 2:
      return each(items, [](std::string_view text) { return std::string(text); });
    case 3:
      return ReadIntegers(packed);
    case 4:
      return ReadFloats(packed);
    case 5:
      return each(ReadIntegers(packed), [](int64_t flag) { return flag != 0; });
    case 6:
      return each(ReadIntegers(packed), ToType);
    case 7:
      return each(items, ReadShape);
    case 8:
      return each(items, ReadTensor);
    default:
      Fail();
  }
}

AttrValue ReadValue(std::string_view bytes) {
  const Field field = TakeField(&bytes);
  switch (field.number) {
    case 1:
      return ReadList(field.content);
    case 2:
      return std::string(field.content);
    case 3:
      return field.integer();
    case 4:
      Require(field.content.size() == sizeof(float));
      return ReadFloats(field.content)[0];
    case 5:
      return field.integer() != 0;
    case 6:
      return ToType(field.integer());
    case 7:
      return ReadShape(field.content);
    case 8:
      return AsHostMade(ReadTensor(field.content));
    default:
      Fail();
  }
}

GraphFile::Node ReadNode(std::string_view bytes) {
  GraphFile::Node node;
  while (!bytes.empty()) {
    Field field = TakeField(&bytes);
    if (field.number == 1) {
      node.name = field.content;
    } else if (field.number == 2) {
      node.op = field.content;
    } else if (field.number == 3) {
      node.inputs.emplace_back(field.content);
    } else if (field.number == 4) {
      node.device = field.content;
    } else {
      const Field key = TakeField(&field.content), value = TakeField(&field.content);
      Require(field.number == 5 && key.number == 1 && value.number == 2);
      node.attrs.emplace_back(key.content, ReadValue(value.content));
    }
  }
  Require(!node.name.empty() && !node.op.empty());
  return node;
}

}  // namespace

Status DecodeOwnGraph(std::string_view bytes, GraphFile* file) {
  *file = {};
  return Status::Adopt(detail::Guard([&] {
    while (!bytes.empty()) {
      Field field = TakeField(&bytes);
      if (field.number == 1) {
        OPFORGE_RETURN_IF_ERROR(CheckNodeCount(file->nodes.size() + 1));
        file->nodes.push_back(ReadNode(field.content));
      } else {
        const Field producer = TakeField(&field.content);
        Require(field.number == 4 && producer.number == 1);
        file->producer = static_cast<int32_t>(producer.integer());
      }
    }
    Require(file->producer.has_value());
    return OkStatus();
  }));
}

}  // namespace opforge::runtime
