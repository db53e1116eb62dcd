#include "checker/invent.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "opforge/base/attr_kind.h"

namespace opforge::check {
namespace {

using detail::View;

constexpr int64_t kLargestHint = 1024;

// A value or a list of `length` values, as the attr has it.
template <typename Make>
AttrValue Repeat(const OF_AttrInfo& attr, size_t length, Make make) {
  if (!attr.is_list) return make();
  std::vector<decltype(make())> list;
  while (list.size() < length) list.push_back(make());
  return list;
}

}  // namespace

Hints::Hints(std::string_view text) {
  const auto is_word = [](unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; };
  // An example in quotes is one word, whatever characters it has.
  constexpr std::string_view kExample = "as in '";
  if (const size_t start = text.find(kExample); start != text.npos) {
    const std::string_view rest = text.substr(start + kExample.size());
    words.assign(4, std::string(rest.substr(0, rest.find('\''))));
  }
  bool in_shape = false;
  for (auto at = text.begin(); at != text.end();) {
    const auto end = std::find_if_not(at, text.end(), is_word);
    const std::string token(at, end);
    if (token.empty()) {
      if (*at == '[') shapes.emplace_back();
      in_shape = *at == '[' || (in_shape && *at != ']');
      ++at;
      continue;
    }
    at = end;
    if (token.find_first_not_of("0123456789") != token.npos) {
      words.push_back(token);
    } else if (int number = 0;
               token.size() <= 4 && absl::SimpleAtoi(token, &number) && number <= kLargestHint) {
      numbers.push_back(number);
      if (in_shape && shapes.back().size() < 8) shapes.back().push_back(numbers.back());
    }
  }
}

Inventor::Inventor(Random* random, Hints hints)
    : random_(random),
      hints_(std::move(hints)),
      size_(random->Pick({1, 2, 2, 2, 3, 3, 3, 4})),
      rank_(random->Pick({0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5})),
      uniformity_(random->Pick({100, 100, 80, 0, 0})) {}

Case Inventor::Outline(const Subject& subject, const Variant& variant) {
  Case call = {&subject, std::vector<AttrValue>(subject.attrs().size()), {}, {}, variant.label, {}};
  std::map<int, int64_t> lengths = {{-1, 1}};
  for (const OF_ArgInfo* input : subject.inputs()) {
    const int attr = LengthAttr(*input);
    const int64_t* least = attr < 0 ? nullptr : subject.attrs()[attr]->minimum;
    lengths.emplace(attr, std::max(random_->Between(1, 3), least ? *least : 0));
    const int64_t size = input->is_optional && random_->Percent(25) ? 0 : lengths[attr];
    call.argument_sizes.push_back(static_cast<int32_t>(size));
    call.inputs.insert(call.inputs.end(), size, Filled(variant.TypeOf(*input), {}, {1}));
  }
  for (const auto& [index, dtype] : variant.types) {
    const OF_AttrInfo& attr = *subject.attrs()[index];
    if (attr.is_list && attr.inferred) continue;
    const int64_t length = std::max(random_->Between(1, 2), attr.minimum ? *attr.minimum : 0);
    call.attrs[index] = Repeat(attr, length, [type = dtype] { return type; });
  }
  for (int i = 0; i < subject.info().num_attrs; ++i) {
    if (!subject.attrs()[i]->default_value || random_->Percent(25)) call.attrs[i] = Attr(call, i);
  }
  return call;
}

AttrValue Inventor::Attr(const Case& call, int index) {
  const OF_AttrInfo& attr = *call.subject->attrs()[index];
  if (attr.inferred || attr.kind == OF_ATTR_TYPE) return call.attrs[index];
  if (attr.default_value && random_->Percent(15)) return {};
  const int64_t least = attr.minimum ? *attr.minimum : INT64_MIN;
  const int64_t usual = attr.default_value && attr.default_value->count ? attr.default_value->count
                        : least > 1                                     ? least
                                                                        : rank_;
  const int64_t length =
      std::max(least, random_->Percent(60) ? usual : std::clamp<int64_t>(SmallInteger(), 0, 8));
  switch (detail::ToAttrKind(attr.kind)) {
    case OF_ATTR_INT:
      if (attr.is_list) return IntegerList(attr, length);
      return std::max(least, SmallInteger());
    case OF_ATTR_FLOAT:
      return Repeat(attr, length, [&] { return random_->Pick({0.f, .1f, .5f, .5f, 1.f, 2.f}); });
    case OF_ATTR_DOUBLE:
      return Repeat(attr, length, [&] { return random_->Pick({0., .1, .5, .5, 1., 2.}); });
    case OF_ATTR_BOOL:
      return Repeat(attr, length, [&] { return random_->Percent(50); });
    case OF_ATTR_STRING:
      return Repeat(attr, length, [&] { return Word(&attr); });
    case OF_ATTR_SHAPE:
      return Repeat(attr, length, [&] { return PartialTensorShape(Shape()); });
    case OF_ATTR_TYPE:
      throw Error(errors::Internal("a type attr comes from the variant, and is not invented"));
    case OF_ATTR_TENSOR:
      return Repeat(attr, length, [&] {
        std::vector<DataType> types;
        for (const auto& [which, dtype] : call.variant().types) types.push_back(dtype);
        if (types.empty() || random_->Percent(20)) types = {DT_FLOAT, DT_INT32, DT_INT64};
        const DataType dtype = random_->Pick(types);
        return Values(call, dtype, Shape());
      });
  }
  __builtin_unreachable();
}

int Inventor::Rank(DataType dtype) {
  if (DataTypeIsInteger(dtype) || dtype == DT_STRING) return random_->Pick({0, 1, 1, 2, rank_});
  return random_->Percent(75) ? rank_ : static_cast<int>(random_->Below(5));
}

int64_t Inventor::Size() { return random_->Percent(uniformity_) ? size_ : random_->Between(1, 5); }

Tensor Inventor::Values(const Case& call, DataType dtype, const Sizes& sizes) {
  const int64_t elements = TensorShape(sizes).num_elements();
  const int64_t count = elements > kManyElements ? kPeriod : std::max<int64_t>(elements, 1);
  if (dtype == DT_STRING) {
    Tensor words(DT_STRING, {count});
    for (std::string& word : words.flat<std::string>()) word = Word(nullptr);
    return Repeated(words, sizes);
  }
  if (!DataTypeIsDifferentiable(dtype)) return Filled(dtype, sizes, Integers(call, count));
  Tensor pattern(dtype, {count});
  const std::vector<Number> numbers = Floats(CountNumbers(pattern));
  for (size_t i = 0; i < numbers.size(); ++i) SetNumber(&pattern, i, numbers[i]);
  return Repeated(pattern, sizes);
}

Case Inventor::Retyped(Case call, const Variant& variant) {
  call.label = variant.label;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Tensor old = call.inputs[i];
    const DataType dtype = variant.TypeOf(call.ArgumentOf(i));
    if (dtype == old.dtype()) continue;
    call.inputs[i] = Values(call, dtype, SizesOf(old));
    // Integers may be sizes or indices, and floats may have to be in some range.
    if ((DataTypeIsInteger(dtype) && DataTypeIsInteger(old.dtype())) ||
        (DataTypeIsFloating(dtype) && DataTypeIsFloating(old.dtype()))) {
      for (int64_t at = 0; at < old.NumElements(); ++at)
        SetNumber(&call.inputs[i], at, NumberAt(old, at));
    }
  }
  for (const auto& [index, dtype] : variant.types) {
    const OF_AttrInfo& attr = *call.subject->attrs()[index];
    const int64_t length = std::max<int64_t>(call.attrs[index].size(), 1);
    call.attrs[index] = attr.is_list && attr.inferred
                            ? AttrValue()
                            : Repeat(attr, length, [type = dtype] { return type; });
  }
  for (size_t i = 0; i < call.attrs.size(); ++i) {
    if (call.attrs[i].kind() == OF_ATTR_TENSOR && random_->Percent(80))
      call.attrs[i] = Attr(call, static_cast<int>(i));
  }
  return call;
}

int64_t Inventor::SmallInteger() {
  if (!hints_.numbers.empty() && random_->Percent(25)) return random_->Pick(hints_.numbers);
  return random_->Pick<int64_t>({-1, 0, 0, 1, 1, 1, 2, 2, 3, 4, size_, size_, size_});
}

std::string Inventor::Word(const OF_AttrInfo* attr) {
  if (attr != nullptr && attr->allowed != nullptr) {
    const auto* allowed = static_cast<const OF_String*>(attr->allowed->values);
    return std::string(View(allowed[random_->Below(attr->allowed->count)]));
  }
  const Hints documented(attr != nullptr ? View(attr->doc) : "");
  for (const Hints* source : {&std::as_const(hints_), &documented}) {
    if (!source->words.empty() && random_->Percent(attr ? 60 : 20))
      return random_->Pick(source->words);
  }
  return random_->Pick({"a", "b", "1", "2", "word", "two words", "café"});
}

Sizes Inventor::Shape() {
  Sizes sizes(std::min(Rank(DT_FLOAT), 3));
  for (int64_t& size : sizes) size = Size();
  return sizes;
}

std::vector<int64_t> Inventor::IntegerList(const OF_AttrInfo& attr, size_t length) {
  enum Style { kOnes, kWindow, kSame, kRising, kAny };
  const Style style = attr.default_value
                          ? random_->Pick({kWindow, kSame, kRising, kAny})
                          : random_->Pick({kOnes, kOnes, kWindow, kWindow, kSame, kRising, kAny});
  const int64_t same = SmallInteger();
  std::vector<int64_t> list(length, 1);
  for (size_t i = 0; i < length; ++i) {
    // As a stride for images is: 1 for the batch and for the channels.
    if (style == kWindow && i != 0 && i + 1 != length) list[i] = random_->Between(1, 3);
    if (style == kSame) list[i] = same;
    if (style == kRising) list[i] = static_cast<int64_t>(i);
    if (style == kAny) list[i] = SmallInteger();
  }
  return list;
}

std::vector<Number> Inventor::Integers(const Case& call, int64_t count) {
  enum Style { kSame, kIndices, kSizes, kShape, kRising, kShuffled, kOffsets, kSigned };
  const Style style = random_->Pick({kSame, kSame, kSame, kIndices, kIndices, kSizes, kShape,
                                     kShape, kRising, kShuffled, kOffsets, kSigned});
  const Sizes model = call.inputs.empty() ? Sizes() : SizesOf(random_->Pick(call.inputs));
  const int64_t bound = std::max<int64_t>(model.empty() ? size_ : random_->Pick(model), 1);
  const int64_t same = SmallInteger();
  std::vector<Number> values(count);
  for (int64_t i = 0; i < count; ++i) {
    values[i] = style == kSame      ? same
                : style == kIndices ? random_->Below(bound)
                : style == kSizes   ? Size()
                : style == kShape   ? (model.empty() ? size_ : model[i % model.size()])
                : style == kOffsets ? i * bound / std::max<int64_t>(count - 1, 1)
                : style == kSigned  ? random_->Between(-9, 9)
                                    : i;
  }
  return style == kShuffled ? random_->Sample(values, count) : values;
}

std::vector<Number> Inventor::Floats(int64_t count) {
  enum Style { kFractions, kSigned, kAboveOne, kRising, kWhole };
  const Style style = random_->Pick(
      {kFractions, kFractions, kFractions, kSigned, kSigned, kSigned, kAboveOne, kRising, kWhole});
  std::vector<Number> values(count);
  for (Number& value : values) {
    const int64_t hundredths = style == kSigned     ? random_->Between(5, 200)
                               : style == kAboveOne ? random_->Between(105, 300)
                               : style == kWhole    ? 100 * random_->Below(size_ + 1)
                                                    : random_->Between(5, 95);
    value = hundredths / (style == kSigned && random_->Percent(50) ? -100.0 : 100.0);
  }
  if (style == kRising) std::sort(values.begin(), values.end());
  return values;
}

}  // namespace opforge::check
