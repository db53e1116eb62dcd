#include "checker/propose.h"

#include "checker/execute.h"
#include "checker/invent.h"
#include "checker/sizes.h"

namespace opforge::check {
namespace {

using detail::View;

// In the inputs of a case that is not meant to be large.
constexpr int64_t kMostElements = 2048;

class Solver {
 public:
  Solver(const Subject& subject, bool asks_shapes, Random* random)
      : subject_(subject),
        asks_shapes_(asks_shapes && subject.info().has_shape_rule),
        inventor_(random, Hints(StrJoin(subject.inputs(), " ", [](const OF_ArgInfo* input) {
                    return View(input->dims);
                  }))) {}

  Case Solve(const Variant& variant) {
    for (int tries = 0; tries == 0 || (tries < 20 && !Fits()); ++tries) {
      call_ = inventor_.Outline(subject_, variant);
      shapes_.assign(call_.inputs.size(), PartialTensorShape());
      has_value_.assign(call_.inputs.size(), false);
    }
    for (size_t i = 0; i < shapes_.size(); ++i) ChooseRank(i);
    for (size_t i = 0; i < shapes_.size(); ++i) {
      for (int axis = 0; axis < shapes_[i].dims(); ++axis) ChooseSize(i, axis);
      ChooseValues(i);
    }
    return call_;
  }

 private:
  bool Fits() const {
    if (!asks_shapes_) return true;
    std::vector<OF_KnownInput> known;
    for (size_t i = 0; i < shapes_.size(); ++i)
      known.push_back({&shapes_[i].abi(), has_value_[i] ? &call_.inputs[i].abi() : nullptr});
    std::vector<PartialTensorShape> outputs;
    return InferShapes(call_, known, &outputs).ok();
  }

  // Takes the first of the choices that fits, or else the very first.
  template <typename Take>
  void Choose(const Sizes& choices, Take take) {
    for (const int64_t choice : choices) {
      take(choice);
      if (Fits()) return;
    }
    take(choices[0]);
  }

  void ChooseRank(size_t input) {
    const DataType dtype = call_.inputs[input].dtype();
    Sizes ranks = inventor_.random().Sample<int64_t>({0, 1, 2, 3, 4}, 5);
    ranks.insert(ranks.begin(), dtype == DT_RESOURCE ? 0 : inventor_.Rank(dtype));
    ranks.insert(ranks.end(), {5, 6, 7, 8});
    Choose(ranks, [&](int64_t rank) { shapes_[input] = TensorShape(Sizes(rank, -1)); });
  }

  void ChooseSize(size_t input, int axis) {
    Sizes sizes = {inventor_.Size()};
    // A vector of integers often has an element for each axis of another input.
    if (DataTypeIsInteger(call_.inputs[input].dtype()) && axis == 0 && shapes_[input].dims() <= 2) {
      const int rank = inventor_.random().Pick(shapes_).dims();
      if (rank > 0 && inventor_.random().Percent(60)) sizes = {rank};
    }
    const Sizes small = inventor_.random().Sample<int64_t>({2, 3, 4, 5}, 4);
    sizes.insert(sizes.end(), small.begin(), small.end());
    sizes.insert(sizes.end(), {1, 6, 7, 8, 9, 10, 12, 16});
    sizes.insert(sizes.end(), inventor_.hints().numbers.begin(), inventor_.hints().numbers.end());
    Choose(sizes, [&](int64_t size) { shapes_[input].set_dim(axis, size); });
  }

  void ChooseValues(size_t input) {
    const DataType dtype = call_.inputs[input].dtype();
    const Sizes sizes = SizesOf(shapes_[input]);
    has_value_[input] = DataTypeIsInteger(dtype) && !call_.ArgumentOf(input).is_ref;
    for (int tries = 0; tries == 0 || (tries < 12 && has_value_[input] && !Fits()); ++tries)
      call_.inputs[input] = inventor_.Values(call_, dtype, sizes);
  }

  const Subject& subject_;
  const bool asks_shapes_;
  Inventor inventor_;
  Case call_;
  std::vector<PartialTensorShape> shapes_;
  std::vector<bool> has_value_;
};

// One of `count` things, and most often one that the hints name.
template <typename Name>
size_t PickNamed(Inventor& inventor, size_t count, Name name) {
  std::vector<size_t> named;
  for (size_t i = 0; i < count; ++i) {
    if (Contains(inventor.hints().words, View(name(i)))) named.push_back(i);
  }
  Random& random = inventor.random();
  return !named.empty() && random.Percent(70) ? random.Pick(named) : random.Below(count);
}

int64_t HintedSize(Inventor& inventor) {
  const std::vector<int64_t>& numbers = inventor.hints().numbers;
  return !numbers.empty() && inventor.random().Percent(50)
             ? std::max<int64_t>(inventor.random().Pick(numbers), 1)
             : inventor.random().Between(1, 6);
}

void ChangeSizes(Inventor& inventor, Case* call) {
  Random& random = inventor.random();
  const std::vector<SizeGroup> groups = SizeGroups(*call);
  if (groups.empty()) return;
  SizeGroup group = random.Pick(groups);
  if (random.Percent(25))
    group.places = random.Sample(group.places, random.Between(1, group.places.size()));
  const int64_t size = HintedSize(inventor);
  if (ElementsWithSize(*call, group, size) > kMostElements) return;
  const Case old = *call;
  *call = WithSize(old, group, size, random.Percent(40) ? Resize::kWithValues : Resize::kKeepFirst);
  for (size_t i = 0; i < old.inputs.size(); ++i) {
    Tensor& input = call->inputs[i];
    if (DataTypeIsDifferentiable(input.dtype()) && !input.IsSameSize(old.inputs[i]))
      input = inventor.Values(*call, input.dtype(), SizesOf(input));
  }
}

Sizes OtherShape(Inventor& inventor, const Case& call, Sizes sizes) {
  Random& random = inventor.random();
  const std::vector<Sizes>& hinted = inventor.hints().shapes;
  const int64_t way = random.Below(6);
  if (way == 0 && !hinted.empty()) return random.Pick(hinted);
  if (way == 1) return SizesOf(random.Pick(call.inputs));
  if (way <= 3 && !sizes.empty()) {
    const int64_t axis = random.Percent(40) ? sizes.size() - 1 : random.Below(sizes.size());
    sizes[axis] = HintedSize(inventor);
    return sizes;
  }
  const int64_t rank = random.Percent(20) ? 0 : HintedSize(inventor) % 6;
  const Sizes model = SizesOf(random.Pick(call.inputs));
  sizes.resize(rank, model.empty() ? inventor.Size() : model[0]);
  return sizes;
}

void ChangeInput(Inventor& inventor, Case* call) {
  Random& random = inventor.random();
  const size_t chosen =
      PickNamed(inventor, call->inputs.size(), [&](size_t i) { return call->ArgumentOf(i).name; });
  const Tensor old = call->inputs[chosen];
  if (old.dtype() == DT_RESOURCE) return;
  if (DataTypeIsInteger(old.dtype()) && old.NumElements() != 0 && random.Percent(20)) {
    const int64_t at = random.Below(old.NumElements());
    call->inputs[chosen] = WithNumber(old, at, HintedSize(inventor) - random.Below(2));
    return;
  }
  const Sizes sizes = random.Percent(35) ? SizesOf(old) : OtherShape(inventor, *call, SizesOf(old));
  if (CountOf(sizes) > kMostElements) return;
  const bool all_alike = !sizes.empty() && sizes != SizesOf(old) && random.Percent(25);
  for (size_t i = 0; i < call->inputs.size(); ++i) {
    Tensor& input = call->inputs[i];
    if (i == chosen || (all_alike && input.IsSameSize(old) && input.dtype() != DT_RESOURCE))
      input = inventor.Values(*call, input.dtype(), sizes);
  }
}

void ChangeAttr(Inventor& inventor, Case* call) {
  const Span<const OF_AttrInfo*> attrs = call->subject->attrs();
  const auto index =
      static_cast<int>(PickNamed(inventor, attrs.size(), [&](size_t i) { return attrs[i]->name; }));
  if (attrs[index]->inferred && (attrs[index]->kind == OF_ATTR_INT || attrs[index]->is_list)) {
    call->SetListLength(index, static_cast<int32_t>(inventor.random().Between(1, 4)));
  } else {
    call->attrs[index] = inventor.Attr(*call, index);
  }
}

}  // namespace

Case Propose(const Subject& subject, const Variant& variant, bool asks_shapes, Random* random) {
  return Solver(subject, asks_shapes, random).Solve(variant);
}

Case Neighbour(Case call, std::string_view refusal, Random* random) {
  Inventor inventor(random, Hints(refusal));
  const Span<const OF_AttrInfo*> attrs = call.subject->attrs();
  const bool has_attrs = std::any_of(attrs.begin(), attrs.end(), [](const OF_AttrInfo* attr) {
    return attr->kind != OF_ATTR_TYPE || attr->is_list;
  });
  for (int changes = random->Pick({1, 1, 1, 2, 2, 3}); changes > 0; --changes) {
    if (has_attrs && (call.inputs.empty() || random->Percent(30))) {
      ChangeAttr(inventor, &call);
    } else if (random->Percent(35)) {
      ChangeSizes(inventor, &call);
    } else if (!call.inputs.empty()) {
      ChangeInput(inventor, &call);
    }
  }
  return call;
}

std::vector<Case> Enlarged(const Case& call, int64_t elements, Random* random) {
  Inventor inventor(random, Hints());
  std::vector<Case> cases;
  for (const SizeGroup& group : random->Sample(SizeGroups(call), 6)) {
    // Sizes that no vector's or tile's width divides, up to the largest that fits.
    int64_t size = group.size;
    for (int64_t next = 7; next <= elements && ElementsWithSize(call, group, next) <= elements;
         next = (next * 3 / 2) | 1) {
      size = next;
    }
    if (size <= group.size) continue;
    Case& large = cases.emplace_back(WithSize(
        call, group, size, random->Percent(30) ? Resize::kWithValues : Resize::kKeepFirst));
    for (Tensor& input : large.inputs) {
      if (DataTypeIsDifferentiable(input.dtype()) && random->Percent(70))
        input = inventor.Values(large, input.dtype(), SizesOf(input));
    }
  }
  return cases;
}

}  // namespace opforge::check
