#include "checker/hostile.h"

#include <cmath>
#include <set>

#include "checker/sizes.h"

namespace opforge::check {
namespace {

const char* const kOddStrings[] = {"", " ", "-1", "%s%n", "\xff\xfe", "\xe2\x82"};

class Spoiler {
 public:
  Spoiler(const Case& call, Random* random) : call_(call), random_(*random) {}

  std::vector<Case> All() && {
    SpoilSizes();
    for (size_t i = 0; i < call_.inputs.size(); ++i) {
      if (call_.inputs[i].dtype() == DT_RESOURCE) continue;
      if (call_.ArgumentOf(i).is_optional) cases_.emplace_back(call_).LeaveOut(i);
      SpoilRank(i);
      if (call_.inputs[i].NumElements() != 0) SpoilValues(i);
    }
    SpoilDivision();
    for (size_t i = 0; i < call_.attrs.size(); ++i) SpoilAttr(static_cast<int>(i));
    return std::move(cases_);
  }

 private:
  void Add(size_t input, Tensor value) {
    cases_.emplace_back(call_).inputs[input] = std::move(value);
  }
  void AddAttr(int attr, AttrValue value) {
    cases_.emplace_back(call_).attrs[attr] = std::move(value);
  }

  void SpoilSizes() {
    for (const SizeGroup& group : SizeGroups(call_)) {
      for (const int64_t size : std::set<int64_t>{0, group.size - 1, group.size + 1}) {
        if (size >= 0) cases_.push_back(WithSize(call_, group, size));
      }
      cases_.push_back(WithSize(call_, group, 0, Resize::kWithValues));
      cases_.push_back(WithoutAxes(call_, group));
    }
  }

  void SpoilRank(size_t input) {
    const Sizes sizes = SizesOf(call_.inputs[input]);
    Sizes leading = sizes, trailing = sizes, deep = sizes;
    leading.insert(leading.begin(), 1);
    trailing.push_back(2);
    deep.resize(sizes.size() + OF_INLINE_RANK + 4, 1);
    for (const Sizes& shape : {Sizes(), Sizes{0}, Sizes{1}, leading, trailing, deep})
      cases_.push_back(WithShape(call_, input, shape));
  }

  // Those that are just out of range for some dimension, and those that overflow something.
  std::set<Number> OddIntegers(Number least, Number most) const {
    std::set<Number> odd = {least, -1000, -2, -1, 0, 1000, 0x1p16, 0x1p31, 0x1p32, 0x1p62, most};
    for (const Tensor& input : call_.inputs) {
      for (const int64_t size : input.shape().dim_sizes()) odd.insert({Number(size), -1.0L - size});
      odd.insert({Number(input.dims()), Number(input.NumElements())});
    }
    return {odd.lower_bound(least), odd.upper_bound(most)};
  }

  static std::vector<Number> OddFloats(DataType dtype) {
    return {NAN,  INFINITY, -INFINITY, Largest(dtype), -Largest(dtype), Tiniest(dtype), 0, -1,
            1000, -1000,    3e9};
  }

  void SpoilValues(size_t input) {
    const Tensor& value = call_.inputs[input];
    const DataType dtype = value.dtype();
    if (dtype == DT_STRING) {
      for (const std::string& text : OddStrings()) {
        Tensor odd(DT_STRING, {});
        odd.scalar<std::string>()() = text;
        Add(input, Resized(odd, SizesOf(value)));
      }
      return;
    }
    std::vector<Number> odd = {0, 1};
    if (DataTypeIsDifferentiable(dtype)) odd = OddFloats(dtype);
    if (DataTypeIsInteger(dtype)) {
      const auto all =
          OddIntegers(DataTypeIsSigned(dtype) ? -1 - Largest(dtype) : 0, Largest(dtype));
      odd.assign(all.begin(), all.end());
    }
    for (const Number number : odd) {
      Add(input, Filled(dtype, SizesOf(value), {number}));
      if (const int64_t count = CountNumbers(value); count > 1)
        Add(input, WithNumber(value, random_.Below(count), number));
    }
  }

  // The least integer divided by -1 traps, and takes two inputs to find.
  void SpoilDivision() {
    Case call = call_;
    int spoilt = 0;
    for (Tensor& input : call.inputs) {
      if (DataTypeIsSigned(input.dtype()))
        input = Filled(input.dtype(), SizesOf(input), {spoilt++ == 0 ? -0x1p63L : -1});
    }
    if (spoilt > 1) cases_.push_back(std::move(call));
  }

  static std::vector<std::string> OddStrings() {
    std::vector<std::string> strings(std::begin(kOddStrings), std::end(kOddStrings));
    strings.insert(strings.end(), {std::string("a\0b", 3), std::string(5000, 'x')});
    return strings;
  }

  // Puts each of `odd` in the attr's place; for a list, in one element's and in all.
  template <typename Stored, typename T>
  void SpoilElements(int index, const OF_AttrValue& value, const std::vector<T>& odd) {
    std::vector<T> list;
    for (const Stored& item : Span<Stored>(static_cast<const Stored*>(value.values), value.count)) {
      if constexpr (std::is_same_v<Stored, OF_String>) {
        list.emplace_back(detail::View(item));
      } else {
        list.push_back(item);
      }
    }
    for (const T& item : odd) {
      if (!value.is_list) {
        AddAttr(index, item);
        continue;
      }
      std::vector<T> changed(std::max<size_t>(list.size(), 1), item);
      AddAttr(index, changed);
      if (list.size() < 2) continue;
      changed = list;
      changed[random_.Below(list.size())] = item;
      AddAttr(index, changed);
    }
    if (!value.is_list || list.empty()) return;
    for (const size_t length : std::set{size_t{0}, list.size() - 1, list.size() + 1, size_t{20}}) {
      std::vector<T> changed = list;
      changed.resize(length, list.back());
      AddAttr(index, changed);
    }
  }

  // Gives the lists of a list(type) attr two tensors, of which the second has another type.
  void MixTypes(int attr) {
    const Variant own = call_.variant();
    const Subject& subject = *call_.subject;
    Case pair = call_;
    pair.SetListLength(attr, 2);
    for (const DataType dtype : TypesOf(*subject.attrs()[attr], nullptr)) {
      Variant other = own;
      other.types[attr] = dtype;
      if (other == own || subject.DevicesFor(other) != subject.DevicesFor(own)) continue;
      Case& mixed = cases_.emplace_back(pair);
      for (size_t i = 1; i < mixed.inputs.size(); ++i) {
        const OF_ArgInfo& argument = mixed.ArgumentOf(i);
        if (argument.type_list_attr == attr && &argument == &mixed.ArgumentOf(i - 1))
          mixed.inputs[i] = Filled(dtype, SizesOf(mixed.inputs[i]), {1});
      }
    }
  }

  void SpoilAttr(int index) {
    const OF_AttrInfo& attr = *call_.subject->attrs()[index];
    if (attr.inferred) {
      if (attr.kind == OF_ATTR_TYPE && !attr.is_list) return;
      for (const int32_t length : {0, 1, 2, 5})
        cases_.emplace_back(call_).SetListLength(index, length);
      if (attr.kind == OF_ATTR_TYPE) MixTypes(index);
      return;
    }
    const bool is_given = call_.attrs[index].kind() != 0;
    if (!is_given && attr.default_value == nullptr) return;
    const OF_AttrValue& value = is_given ? call_.attrs[index].abi() : *attr.default_value;
    if (value.kind == OF_ATTR_INT) {
      const Span<const OF_ArgInfo*> outputs = call_.subject->outputs();
      const bool counts_outputs = std::any_of(outputs.begin(), outputs.end(), [&](auto* output) {
        return output->length_attr == index;
      });
      std::set<Number> odd = OddIntegers(attr.minimum && !attr.is_list ? *attr.minimum : INT64_MIN,
                                         counts_outputs ? 100 : INT64_MAX);
      if (!counts_outputs) odd.insert({INT32_MIN, INT32_MAX});
      SpoilElements<int64_t>(index, value, std::vector<int64_t>(odd.begin(), odd.end()));
    } else if (value.kind == OF_ATTR_FLOAT) {
      const std::vector<Number> odd = OddFloats(DT_FLOAT);
      SpoilElements<float>(index, value, std::vector<float>(odd.begin(), odd.end()));
    } else if (value.kind == OF_ATTR_DOUBLE) {
      const std::vector<Number> odd = OddFloats(DT_DOUBLE);
      SpoilElements<double>(index, value, std::vector<double>(odd.begin(), odd.end()));
    } else if (value.kind == OF_ATTR_BOOL) {
      SpoilElements<uint8_t>(index, value, std::vector{false, true});
    } else if (value.kind == OF_ATTR_STRING) {
      std::vector<std::string> odd = attr.allowed ? std::vector<std::string>() : OddStrings();
      for (int64_t i = 0; attr.allowed && i < attr.allowed->count; ++i)
        odd.emplace_back(detail::View(static_cast<const OF_String*>(attr.allowed->values)[i]));
      SpoilElements<OF_String>(index, value, odd);
    } else if (value.kind == OF_ATTR_SHAPE) {
      const int64_t huge = int64_t{1} << 31;
      SpoilElements<PartialTensorShape>(
          index, value,
          std::vector<PartialTensorShape>{PartialTensorShape(), TensorShape(), TensorShape({0}),
                                          TensorShape({-1, 2}), TensorShape({huge, huge})});
    } else if (value.kind == OF_ATTR_TENSOR && value.count != 0) {
      const DataType dtype = static_cast<const Tensor*>(value.values)->dtype();
      SpoilElements<Tensor>(index, value,
                            std::vector{Filled(dtype, {0}, {0}), Filled(dtype, {}, {-1}),
                                        Filled(dtype, {2, 1, 2}, {0x1p31})});
    }
  }

  const Case& call_;
  Random& random_;
  std::vector<Case> cases_;
};

}  // namespace

std::vector<Case> Hostile(const Case& call, Random* random) { return Spoiler(call, random).All(); }

}  // namespace opforge::check
