#include "bridges/jax/description.h"

#include <cstring>
#include <vector>

#include "opforge/base/attr_kind.h"

namespace opforge::bridges::jax {
namespace {

class Reader {
 public:
  explicit Reader(Span<int64_t> words) : next_(words.begin()), end_(words.end()) {}

  Description Read() {
    Take(1);  // The hash.
    Description read;
    read.op = Text();
    for (const int64_t size : List(&Reader::Int)) {
      read.use.argument_sizes.push_back(static_cast<int32_t>(size));
    }
    read.use.input_types = List(&Reader::Type);
    read.use.output_types = List(&Reader::Type);
    read.use.attrs = List(&Reader::Attr);
    Expect(next_ == end_);
    return read;
  }

 private:
  static void Expect(bool is_well_formed) {
    if (!is_well_formed) Refuse("the attribute 'use' was not written by this version of OpForge");
  }

  const int64_t* Take(int64_t count) {
    Expect(count >= 0 && count <= end_ - next_);
    return std::exchange(next_, next_ + count);
  }

  template <typename T>
  std::vector<T> List(T (Reader::*read)()) {
    std::vector<T> items;
    for (int64_t count = Int(); count > 0; --count) items.push_back((this->*read)());
    return items;
  }

  int64_t Int() { return *Take(1); }
  bool Bool() { return Int() != 0; }

  double Double() {
    double number = 0;
    std::memcpy(&number, Take(1), sizeof(number));
    return number;
  }

  DataType Type() {
    const auto type = static_cast<DataType>(Int());
    Expect(detail::IsValidType(type));
    return type;
  }

  std::string_view Text() {
    const int64_t size = Int();
    Expect(size >= 0);
    const int64_t* words = Take(size / 8 + (size % 8 != 0 ? 1 : 0));
    return {reinterpret_cast<const char*>(words), static_cast<size_t>(size)};
  }

  PartialTensorShape Shape() {
    const int64_t rank = Int();
    return rank == -1 ? PartialTensorShape() : PartialTensorShape(Span<int64_t>(Take(rank), rank));
  }

  Tensor Elements() {
    const DataType type = Type();
    Tensor tensor(type, TensorShape::FromAbi(Shape().abi()));
    if (type == DT_STRING) {
      for (std::string& element : tensor.flat<std::string>()) element = Text();
    } else {
      const std::string_view bytes = Text();
      Expect(!detail::IsText(type) && bytes.size() == tensor.TotalBytes());
      bytes.copy(static_cast<char*>(tensor.abi().data), bytes.size());
    }
    return tensor;
  }

  template <typename T>
  AttrValue Value(T (Reader::*read)()) {
    const bool is_list = Bool();
    const std::vector<T> items = List(read);
    if (is_list) return items;
    Expect(items.size() == 1);
    return T(items[0]);
  }

  AttrList::value_type Attr() {
    const std::string name(Text());
    const auto kind = static_cast<int32_t>(Int());
    Expect(detail::IsAttrKind(kind));
    switch (detail::ToAttrKind(kind)) {
      case OF_ATTR_INT:
        return {name, Value(&Reader::Int)};
      case OF_ATTR_FLOAT:
      case OF_ATTR_DOUBLE:
        return {name, Value(&Reader::Double)};
      case OF_ATTR_BOOL:
        return {name, Value(&Reader::Bool)};
      case OF_ATTR_STRING:
        return {name, Value(&Reader::Text)};
      case OF_ATTR_TYPE:
        return {name, Value(&Reader::Type)};
      case OF_ATTR_SHAPE:
        return {name, Value(&Reader::Shape)};
      case OF_ATTR_TENSOR:
        return {name, Value(&Reader::Elements)};
    }
    __builtin_unreachable();
  }

  const int64_t* next_;
  const int64_t* const end_;
};

}  // namespace

Description ReadDescription(Span<int64_t> words) { return Reader(words).Read(); }

}  // namespace opforge::bridges::jax
