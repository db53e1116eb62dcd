#include "bridges/torch/library/boxed_kernel.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "bridges/common/kernel.h"
#include "bridges/torch/shim/cpu_call.h"
#include "bridges/torch/shim/schema.h"
#include "opforge/base/attr_kind.h"

namespace opforge::bridges::torch {
namespace {

constexpr int32_t kMostIdleKernels = 256;
constexpr OF_ArgInfo kPlainInput = {};
constexpr OF_ArgInfo kSeed = [] {
  OF_ArgInfo seed = {};
  seed.type_list_attr = seed.length_attr = -1;
  seed.is_optional = 1;
  return seed;
}();

// Unbox and the Take functions take ownership of the boxed value.

template <typename T>
T Unbox(Boxed value) {
  return detail::BitCast<T>(value);
}

std::optional<Boxed> TakeOptional(Boxed value) {
  const std::unique_ptr<Boxed> inner(Unbox<Boxed*>(value));
  return inner == nullptr ? std::nullopt : std::optional(*inner);
}

std::vector<Boxed> TakeList(Boxed value) {
  auto* const list = Unbox<TorchList*>(value);
  size_t size = 0;
  shim.list_size(list, &size);
  std::vector<Boxed> items(size);
  for (size_t i = 0; i < size; ++i) shim.list_get_item(list, i, &items[i]);
  shim.delete_list(list);
  return items;
}

std::string TakeString(Boxed value) {
  auto* const string = Unbox<TorchString*>(value);
  const char* data = nullptr;
  size_t size = 0;
  shim.string_c_str(string, &data);
  shim.string_length(string, &size);
  std::string text(data, size);
  shim.delete_string(string);
  return text;
}

PartialTensorShape TakeShape(Boxed value) {
  const std::vector<Boxed> sizes = TakeList(value);
  return PartialTensorShape(std::vector<int64_t>(sizes.begin(), sizes.end()));
}

Tensor TakeTensor(Boxed value) {
  return CopyOf(Borrow(OwnedTensor(Unbox<TorchTensor*>(value)).get(), kPlainInput));
}

template <typename Take>
AttrValue TakeEach(const OF_AttrInfo& attr, Boxed value, Take take) {
  if (attr.is_list == 0) return take(value);
  std::vector<decltype(take(value))> list;
  for (const Boxed item : TakeList(value)) list.push_back(take(item));
  return list;
}

// Returns an empty value if the attr is to have its default.
AttrValue TakeAttr(const OF_AttrInfo& attr, Boxed value) {
  if (TakesNone(attr)) {
    const std::optional<Boxed> given = TakeOptional(value);
    if (!given) return attr.default_value != nullptr ? AttrValue() : PartialTensorShape();
    value = *given;
  }
  switch (detail::ToAttrKind(attr.kind)) {
    case OF_ATTR_INT:
      return TakeEach(attr, value, Unbox<int64_t>);
    case OF_ATTR_FLOAT:
    case OF_ATTR_DOUBLE:
      return TakeEach(attr, value, Unbox<double>);
    case OF_ATTR_BOOL:
      return TakeEach(attr, value, [](Boxed item) { return (item & 0xff) != 0; });
    case OF_ATTR_STRING:
      return TakeEach(attr, value, TakeString);
    case OF_ATTR_TYPE:
      return TakeEach(attr, value,
                      [](Boxed item) { return FromTorchType(static_cast<int32_t>(item)); });
    case OF_ATTR_SHAPE:
      return TakeEach(attr, value, TakeShape);
    case OF_ATTR_TENSOR:
      return TakeEach(attr, value, TakeTensor);
  }
  __builtin_unreachable();
}

std::vector<OwnedTensor> TakeTensors(const OF_ArgInfo& input, Boxed value) {
  std::vector<Boxed> items = {value};
  if (ListAttr(input) >= 0) items = TakeList(value);
  if (input.is_optional != 0) {
    const std::optional<Boxed> given = TakeOptional(value);
    items.assign(given ? 1 : 0, given.value_or(0));
  }
  std::vector<OwnedTensor> tensors;
  for (const Boxed item : items) tensors.emplace_back(Unbox<TorchTensor*>(item));
  return tensors;
}

Boxed BoxOutput(const OF_Node& node, const OF_ArgInfo& output, std::vector<OwnedTensor>* made) {
  int32_t begin = 0, end = 0;
  ThrowIfFailed(node.host->find_argument(&node, /*is_output=*/1, output.name, &begin, &end));
  const auto release = [&](int32_t i) { return detail::BitCast<Boxed>((*made)[i].release()); };
  if (ListAttr(output) < 0) return release(begin);
  TorchList* list = nullptr;
  Check(shim.new_list_reserve_size(end - begin, &list));
  for (int32_t i = begin; i < end; ++i) Check(shim.list_push_back(list, release(i)));
  return detail::BitCast<Boxed>(list);
}

}  // namespace

BoxedOp::BoxedOp(Op op)
    : op_(std::move(op)),
      inputs_(op_.inputs().begin(), op_.inputs().end()),
      attrs_(SettableAttrs(op_.info())) {
  if (op_.info().is_random != 0) inputs_.push_back(&kSeed);
  OF_KernelCache* cache = nullptr;
  ThrowIfFailed(OF_NewKernelCache(kMostIdleKernels, &cache));
  kernels_.reset(cache);
}

void BoxedOp::Run(Boxed* stack) const {
  // Take ownership of every argument before any check, so that a failure leaks nothing.
  const Boxed* next = stack;
  std::vector<std::vector<OwnedTensor>> arguments;
  for (const OF_ArgInfo* input : inputs_) arguments.push_back(TakeTensors(*input, *next++));
  detail::Signature use;
  for (const OF_AttrInfo* attr : attrs_) {
    AttrValue value = TakeAttr(*attr, *next++);
    if (value.kind() != 0) use.attrs.emplace_back(View(attr->name), std::move(value));
  }

  std::vector<Tensor> inputs;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    use.AddArgument();
    for (const OwnedTensor& tensor : arguments[i])
      use.AddTensor(inputs.emplace_back(Borrow(tensor.get(), *inputs_[i])).dtype());
  }
  OF_Kernel* found = nullptr;
  ThrowIfFailed(
      OF_FindKernel(kernels_.get(), op_.handle(), detail::AbiSignature(use), /*create=*/1, &found));
  const detail::KernelHandle kernel(found);
  const OF_Node& node = *OF_KernelNode(found);
  if (std::any_of(node.output_types, node.output_types + node.num_outputs, detail::IsText))
    Refuse(op_.name(), " cannot run in PyTorch: an output has strings, which it lacks");

  std::vector<OwnedTensor> made(node.num_outputs);
  std::vector<Tensor> outputs(node.num_outputs);
  OF_CallOptions options = CallOptions();
  options.user = made.data();
  options.allocate_output = [](void* user, int32_t index, OF_Tensor* tensor) {
    return Guard(
        [&] { return static_cast<OwnedTensor*>(user)[index] = Allocate(tensor), OkStatus(); });
  };
  ThrowIfFailed(OF_CallKernel(found, reinterpret_cast<OF_Tensor*>(inputs.data()),
                              reinterpret_cast<OF_Tensor*>(outputs.data()), &options));
  for (const OF_ArgInfo* output : op_.outputs()) {
    if (output->is_mutable == 0) *stack++ = BoxOutput(node, *output, &made);
  }
}

}  // namespace opforge::bridges::torch
