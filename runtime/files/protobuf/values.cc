#include "runtime/files/protobuf/values.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "opforge/base/errors.h"
#include "opforge/base/visit_type.h"
#include "runtime/files/elements.h"

namespace opforge::runtime {
namespace {

template <typename... Args>
[[noreturn]] void Fail(const Args&... message) {
  throw Error(errors::InvalidArgument(message...));
}

[[noreturn]] void FailUnsupported(std::string_view what) {
  throw Error(errors::Unimplemented("OpForge does not support ", what));
}

DataType ReadType(int type) {
  if (detail::IsValidType(type)) return static_cast<DataType>(type);
  const std::string& name = graph_def::Type_Name(static_cast<graph_def::Type>(type));
  FailUnsupported(name.empty() ? StrCat("the type numbered ", type) : "the type " + name);
}

PartialTensorShape ReadShape(const graph_def::Shape& message) {
  if (message.unknown_rank()) return PartialTensorShape();
  TensorShape shape;
  for (const graph_def::Shape::Dim& dim : message.dim()) shape.AddDim(dim.size());
  return shape;
}

template <typename Items, typename Read>
AttrValue ReadEach(const Items& items, Read read) {
  std::vector<decltype(read(items[0]))> values;
  values.reserve(items.size());
  for (const auto& item : items) values.push_back(read(item));
  return values;
}

std::vector<std::string_view> SplitContent(std::string_view content, int64_t count) {
  google::protobuf::io::CodedInputStream lengths(reinterpret_cast<const uint8_t*>(content.data()),
                                                 static_cast<int>(content.size()));
  std::vector<uint32_t> sizes;
  uint64_t total = 0;
  for (uint32_t size = 0; count > 0 && lengths.ReadVarint32(&size); --count)
    total += sizes.emplace_back(size);
  content.remove_prefix(lengths.CurrentPosition());
  if (count != 0 || total != content.size()) Fail("its strings do not fit their tensor's shape");
  std::vector<std::string_view> strings;
  for (const uint32_t size : sizes) {
    strings.push_back(content.substr(0, size));
    content.remove_prefix(size);
  }
  return strings;
}

void WriteShape(const TensorShape& shape, graph_def::Shape* message) {
  message->set_unknown_rank(shape.dims() < 0);
  for (const int64_t size : shape.dim_sizes()) message->add_dim()->set_size(size);
}

// A few numbers are listed, for those who read the text, unless that would lose the bits of a NaN.
template <typename T>
bool WriteIfFew(const Tensor& tensor, google::protobuf::RepeatedField<T>* values) {
  const Span<T> all(static_cast<const T*>(tensor.data()), tensor.NumElements());
  const auto is_nan = [](T value) { return std::isnan(value); };
  if (all.size() > 16 || std::any_of(all.begin(), all.end(), is_nan)) return false;
  values->Add(all.begin(), all.end());
  return true;
}

void WriteTensor(const Tensor& tensor, graph_def::Tensor* message) {
  const DataType dtype = tensor.dtype();
  message->set_dtype(static_cast<graph_def::Type>(dtype));
  WriteShape(tensor.shape(), message->mutable_tensor_shape());
  if (detail::IsText(dtype)) {
    for (const OF_String text : detail::AbiStrings(tensor))
      message->add_string_val(text.data, text.size);
    return;
  }
  if (dtype == DT_FLOAT && WriteIfFew(tensor, message->mutable_float_val())) return;
  if (dtype == DT_DOUBLE && WriteIfFew(tensor, message->mutable_double_val())) return;
  if (dtype == DT_INT32 && WriteIfFew(tensor, message->mutable_int_val())) return;
  if (dtype == DT_INT64 && WriteIfFew(tensor, message->mutable_int64_val())) return;
  if (dtype == DT_BOOL && WriteIfFew(tensor, message->mutable_bool_val())) return;
  message->set_tensor_content(std::string(tensor.tensor_data()));
}

void WriteList(const AttrValue& value, graph_def::Value::List* list) {
  for (const OF_String text : value.strings()) list->add_s(text.data, text.size);
  for (const int64_t number : value.ints()) list->add_i(number);
  for (const float number : value.floats()) list->add_f(number);
  for (const uint8_t flag : value.bools()) list->add_b(flag != 0);
  for (const DataType type : value.types()) list->add_type(static_cast<graph_def::Type>(type));
  for (const TensorShape& shape : value.shapes()) WriteShape(shape, list->add_shape());
  for (const Tensor& tensor : value.tensors()) WriteTensor(tensor, list->add_tensor());
}

}  // namespace

AttrValue ValueReader::Read(const graph_def::Value& value) {
  switch (value.value_case()) {
    case graph_def::Value::kList:
      return ReadList(value.list());
    case graph_def::Value::kS:
      return value.s();
    case graph_def::Value::kI:
      return value.i();
    case graph_def::Value::kF:
      return value.f();
    case graph_def::Value::kB:
      return value.b();
    case graph_def::Value::kType:
      return ReadType(value.type());
    case graph_def::Value::kShape:
      return ReadShape(value.shape());
    case graph_def::Value::kTensor:
      return AsHostMade(ReadTensor(value.tensor()));
    case graph_def::Value::VALUE_NOT_SET:
      FailUnsupported("an attr with no value");
    default:
      FailUnsupported("functions as attrs");
  }
}

AttrValue ValueReader::ReadList(const graph_def::Value::List& list) {
  if (list.func_size() != 0) FailUnsupported("functions as attrs");
  const int sizes[] = {list.s_size(),    list.i_size(),     list.f_size(),     list.b_size(),
                       list.type_size(), list.shape_size(), list.tensor_size()};
  if (std::count_if(std::begin(sizes), std::end(sizes), [](int size) { return size != 0; }) > 1)
    Fail("its list holds values of several kinds");
  const auto same = [](auto item) { return item; };
  if (list.s_size() != 0) return ReadEach(list.s(), same);
  if (list.f_size() != 0) return ReadEach(list.f(), same);
  if (list.b_size() != 0) return ReadEach(list.b(), same);
  if (list.type_size() != 0) return ReadEach(list.type(), ReadType);
  if (list.shape_size() != 0) return ReadEach(list.shape(), ReadShape);
  if (list.tensor_size() != 0)
    return ReadEach(list.tensor(), [this](const auto& tensor) { return ReadTensor(tensor); });
  return ReadEach(list.i(), same);  // An empty list passes for any kind.
}

Tensor ValueReader::ReadTensor(const graph_def::Tensor& tensor) {
  const DataType dtype = ReadType(tensor.dtype());
  if (tensor.resource_handle_val_size() != 0) FailUnsupported("TensorFlow's resource handles");
  const TensorShape shape = ReadShape(tensor.tensor_shape());
  const int64_t bytes = detail::ByteSize(shape.abi(), detail::RowOf(dtype).size);
  if (bytes < 0) Fail("no tensor can have the shape ", shape);
  if (detail::IsText(dtype)) return ReadStrings(tensor, dtype, shape);

  if (const std::string& content = tensor.tensor_content(); !content.empty()) {
    if (content.size() != static_cast<size_t>(bytes))
      Fail("the tensor ", dtype, shape, " takes ", bytes, " bytes, but has ", content.size());
    Tensor result(dtype, shape);
    CopyElements(content, &result);
    return result;
  }
  return detail::VisitNumberType(dtype, [&](auto zero) {
    using Part = decltype(zero);
    const auto read = [&](const auto& values) { return ReadElements<Part>(values, dtype, shape); };
    const bool is_complex = DataTypeIsComplex(dtype);
    if constexpr (std::is_same_v<Part, float>) {
      return read(is_complex ? tensor.scomplex_val() : tensor.float_val());
    } else if constexpr (std::is_same_v<Part, double>) {
      return read(is_complex ? tensor.dcomplex_val() : tensor.double_val());
    } else if constexpr (std::is_same_v<Part, bool>) {
      return read(tensor.bool_val());
    } else if constexpr (std::is_same_v<Part, uint32_t>) {
      return read(tensor.uint32_val());
    } else if constexpr (std::is_same_v<Part, int64_t>) {
      return read(tensor.int64_val());
    } else if constexpr (std::is_same_v<Part, uint64_t>) {
      return read(tensor.uint64_val());
    } else if constexpr (std::is_integral_v<Part>) {
      return read(tensor.int_val());
    } else if constexpr (sizeof(Part) == 1) {
      return ReadElements<uint8_t>(tensor.float8_val(), dtype, shape);
    } else {
      static_assert(sizeof(Part) == 2, "Say which field holds this type's bits.");
      return ReadElements<uint16_t>(tensor.half_val(), dtype, shape);
    }
  });
}

// An element is one Part, or two if it is complex.
template <typename Part, typename Values>
Tensor ValueReader::ReadElements(const Values& values, DataType dtype, const TensorShape& shape) {
  const int parts = DataTypeIsComplex(dtype) ? 2 : 1, given = static_cast<int>(values.size());
  if (given % parts != 0) Fail("its last complex number has no imaginary part");
  AllowRepeats(given / parts, shape, DataTypeSize(dtype));
  Tensor result(dtype, shape);
  Part* out = static_cast<Part*>(result.data());
  for (int i = 0; i < given; ++i) out[i] = static_cast<Part>(values[i]);
  for (int64_t i = given, end = shape.num_elements() * parts; i < end; ++i)
    out[i] = given == 0 ? Part() : out[i - parts];
  return result;
}

Tensor ValueReader::ReadStrings(const graph_def::Tensor& tensor, DataType dtype,
                                const TensorShape& shape) {
  std::vector<std::string_view> strings(tensor.string_val().begin(), tensor.string_val().end());
  if (!tensor.tensor_content().empty())
    strings = SplitContent(tensor.tensor_content(), shape.num_elements());
  const std::string_view last = strings.empty() ? "" : strings.back();
  AllowRepeats(static_cast<int64_t>(strings.size()), shape,
               static_cast<int64_t>(sizeof(std::string) + last.size()));
  Tensor result(dtype, shape);
  auto* out = static_cast<std::string*>(result.data());
  std::fill(std::copy(strings.begin(), strings.end(), out), out + shape.num_elements(), last);
  return result;
}

void ValueReader::AllowRepeats(int64_t given, const TensorShape& shape, int64_t bytes_each) {
  const int64_t repeats = shape.num_elements() - given;
  if (repeats < 0) Fail("its tensor has ", given, " elements, too many for the shape ", shape);
  if (repeats > repeatable_bytes_ / bytes_each) {
    throw Error(errors::ResourceExhausted("its tensor of shape ", shape, " repeats one element ",
                                          repeats, " times, which passes the limit of ",
                                          GraphFile::kMaxRepeatedBytes >> 20,
                                          " MiB of repeats in a file. Make it with a Fill node"));
  }
  repeatable_bytes_ -= repeats * bytes_each;
}

void WriteValue(const AttrValue& value, graph_def::Value* message) {
  if (value.kind() == OF_ATTR_DOUBLE) {
    Tensor doubles(DT_DOUBLE, value.is_list() ? TensorShape({value.size()}) : TensorShape());
    std::copy(value.doubles().begin(), value.doubles().end(), doubles.flat<double>().data());
    return WriteTensor(doubles, message->mutable_tensor());
  }
  if (value.is_list()) return WriteList(value, message->mutable_list());
  for (const OF_String text : value.strings()) message->set_s(text.data, text.size);
  for (const int64_t number : value.ints()) message->set_i(number);
  for (const float number : value.floats()) message->set_f(number);
  for (const uint8_t flag : value.bools()) message->set_b(flag != 0);
  for (const DataType type : value.types()) message->set_type(static_cast<graph_def::Type>(type));
  for (const TensorShape& shape : value.shapes()) WriteShape(shape, message->mutable_shape());
  for (const Tensor& tensor : value.tensors()) WriteTensor(tensor, message->mutable_tensor());
}

}  // namespace opforge::runtime
