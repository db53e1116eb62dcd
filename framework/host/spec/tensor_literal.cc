#include "framework/host/spec/tensor_literal.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "framework/host/spec/suggest.h"
#include "framework/host/spec/type_names.h"
#include "opforge/base/foreign_types.h"

namespace opforge::host {
namespace {

// This limit is needed because a short spec can ask for a tensor of any size.
constexpr int64_t kMaxDefaultBytes = 1 << 18;

// Reads "{ name: value ... }". `read_value` is called with the name of each field, once for each
// value if they are listed as "name: [a, b]".
template <typename ReadValue>
void ReadMessage(Scanner& scanner, const std::vector<std::string_view>& fields,
                 ReadValue read_value) {
  const std::string_view close = scanner.Accept("<") ? ">" : "}";
  if (close == "}") scanner.Expect("{");
  while (!scanner.Accept(close)) {
    const size_t position = scanner.Position();
    const std::string_view field = scanner.Name(StrCat("a field or '", close, "'"));
    if (std::find(fields.begin(), fields.end(), field) == fields.end()) {
      scanner.Fail(position, "'", field, "' is not one of the fields ", StrJoin(fields, ", "), ".",
                   Suggest(field, fields));
    }
    if (std::string_view("{<[").find(scanner.Peek()) == std::string_view::npos) scanner.Expect(":");
    if (scanner.Accept("[")) {
      scanner.List("]", [&] { read_value(field); });
    } else {
      read_value(field);
    }
    if (!scanner.Accept(",")) scanner.Accept(";");
  }
}

int64_t ReadDim(Scanner& scanner) {
  int64_t size = 0;
  ReadMessage(scanner, {"size", "name"}, [&](std::string_view field) {
    const size_t position = scanner.Position();
    if (field == "name") {
      scanner.String();
    } else if (size = scanner.Integer(); size < -1) {
      scanner.Fail(position, "a size cannot be negative, except for -1, which means unknown.");
    }
  });
  return size;
}

// The field that holds the elements of this type.
std::string_view ValueField(DataType dtype) { return detail::ForeignNamesOf(dtype).proto_field; }

template <typename T>
std::string BytesOf(T value) {
  return std::string(reinterpret_cast<const char*>(&value), sizeof(value));
}

// Returns the bytes of one element. An integer is cut to the low bytes of its 64 bits.
std::string ReadElement(Scanner& scanner, DataType dtype) {
  if (dtype == DT_STRING) return scanner.String();
  if (dtype == DT_BOOL) return BytesOf(scanner.Bool());
  if (dtype == DT_FLOAT || dtype == DT_COMPLEX64) return BytesOf(scanner.Float());
  if (dtype == DT_DOUBLE || dtype == DT_COMPLEX128) return BytesOf(scanner.Double());
  if (dtype == DT_UINT64) return BytesOf(scanner.Unsigned());
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  const size_t position = scanner.Position();
  const int64_t value = scanner.Integer();
  const bool is_signed = DataTypeIsSigned(dtype);
  const int64_t excess = value >> (8 * DataTypeSize(dtype) - is_signed);
  if (excess != 0 && !(is_signed && excess == -1)) {
    scanner.Fail(position, value, " does not fit in ", dtype, ".");
  }
  return BytesOf(value).substr(0, DataTypeSize(dtype));
}

// What a tensor's fields say, which may come in any order.
struct TensorFields {
  DataType dtype = DT_INVALID;
  PartialTensorShape shape = TensorShape();
  std::string content;
  // Values are read again once the type is known. Each entry has a value's position and its field.
  std::vector<std::pair<Scanner, std::string_view>> values;
};

TensorFields ReadTensorFields(Scanner& scanner) {
  TensorFields tensor;
  ReadMessage(scanner,
              {"dtype", "tensor_shape", "version_number", "tensor_content", "float_val",
               "double_val", "half_val", "scomplex_val", "dcomplex_val", "int_val", "int64_val",
               "uint32_val", "uint64_val", "bool_val", "string_val"},
              [&](std::string_view field) {
                if (field == "dtype") {
                  tensor.dtype = ReadTypeConstant(scanner);
                } else if (field == "tensor_shape") {
                  tensor.shape = ReadShape(scanner);
                } else if (field == "version_number") {
                  scanner.Integer();
                } else if (field == "tensor_content") {
                  tensor.content = scanner.String();
                } else {
                  tensor.values.emplace_back(scanner, field);
                  ReadElement(scanner, field == "string_val" ? DT_STRING
                                       : field == "bool_val" ? DT_BOOL
                                                             : DT_DOUBLE);
                }
              });
  return tensor;
}

std::vector<std::string> ReadElements(TensorFields& tensor) {
  std::vector<std::string> elements;
  for (auto& [scanner, field] : tensor.values) {
    if (field != ValueField(tensor.dtype)) {
      scanner.Fail(scanner.Position(), "the values of a ", tensor.dtype, " tensor belong in ",
                   ValueField(tensor.dtype), ", not in ", field, ".");
    }
    const bool is_imaginary_part =
        DataTypeIsComplex(tensor.dtype) && !elements.empty() &&
        static_cast<int>(elements.back().size()) < DataTypeSize(tensor.dtype);
    if (!is_imaginary_part) elements.emplace_back();
    elements.back() += ReadElement(scanner, tensor.dtype);
  }
  return elements;
}

}  // namespace

PartialTensorShape ReadShape(Scanner& scanner) {
  const size_t start = scanner.Position();
  std::vector<int64_t> sizes;
  bool unknown_rank = false;
  ReadMessage(scanner, {"dim", "unknown_rank"}, [&](std::string_view field) {
    if (field == "dim") {
      sizes.push_back(ReadDim(scanner));
    } else {
      unknown_rank = scanner.Bool();
    }
  });
  if (sizes.size() > OF_MAX_RANK) {
    scanner.Fail(start, "a shape may have at most ", OF_MAX_RANK, " dimensions.");
  }
  if (unknown_rank && !sizes.empty()) scanner.Fail(start, "a shape of unknown rank has no dims.");
  return unknown_rank ? PartialTensorShape() : PartialTensorShape(sizes);
}

Tensor ReadTensor(Scanner& scanner) {
  const size_t start = scanner.Position();
  TensorFields fields = ReadTensorFields(scanner);
  if (fields.dtype == DT_INVALID || fields.dtype == DT_RESOURCE) {
    scanner.Fail(start, "a tensor needs a type of data, as in 'dtype: DT_FLOAT'.");
  }
  if (!fields.shape.IsFullyDefined()) {
    scanner.Fail(start, "a tensor cannot have the shape ", fields.shape, ".");
  }
  std::vector<std::string> elements = ReadElements(fields);
  const size_t count = fields.shape.num_elements();
  if (elements.size() > count) {
    scanner.Fail(start, elements.size(), " values are too many for the shape ", fields.shape, ".");
  }
  const size_t size = DataTypeSize(fields.dtype);
  if (elements.empty()) elements.emplace_back(size, '\0');
  if (elements.back().size() < size) scanner.Fail(start, "a complex value needs two numbers.");
  if (count > kMaxDefaultBytes / std::max<size_t>(elements.back().size(), 4)) {
    scanner.Fail(start, "a tensor of shape ", fields.shape, " is too large for a default.");
  }

  Tensor tensor(fields.dtype, fields.shape);
  if (!fields.content.empty()) {
    const bool is_valid = fields.dtype != DT_BOOL ||
                          fields.content.find_first_not_of("\0\1", 0, 2) == std::string::npos;
    if (fields.content.size() != count * size || !fields.values.empty() || !is_valid) {
      scanner.Fail(start, "tensor_content must hold the ", count * size, " bytes of ", tensor,
                   ", with no other values beside it.");
    }
    std::memcpy(tensor.data(), fields.content.data(), fields.content.size());
    return tensor;
  }
  for (size_t i = 0; i < count; ++i) {
    const std::string& element = elements[std::min(i, elements.size() - 1)];
    if (fields.dtype == DT_STRING) {
      static_cast<std::string*>(tensor.data())[i] = element;
    } else {
      std::memcpy(static_cast<char*>(tensor.data()) + i * size, element.data(), size);
    }
  }
  return tensor;
}

}  // namespace opforge::host
