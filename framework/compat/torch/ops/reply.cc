#include "framework/compat/torch/ops/reply.h"

#include <algorithm>

#include "framework/compat/torch/aten/tape.h"
#include "framework/compat/torch/ops/wire.h"

namespace opforge::aten {
namespace {

constexpr int64_t kAlignment = 64;

}  // namespace

Reply::Reply(CallScope* call, const Tensors& inputs) : call_(call), inputs_(inputs) {
  detail::ThrowIfFailed(
      call->context->OutputRange("cpu_results", &outputs_[0].begin, &outputs_[0].end).Release());
  detail::ThrowIfFailed(
      call->context->OutputRange("gpu_results", &outputs_[1].begin, &outputs_[1].end).Release());
}

void Reply::Send(const IValue& value) {
  const at::NoGradGuard unrecorded;
  std::string bytes;
  Encode(
      value, [this](In tensor) { return Describe(tensor); }, &bytes);
  Tensor* reply = nullptr;
  detail::ThrowIfFailed(
      call_->context->allocate_output(0, {static_cast<int64_t>(bytes.size())}, &reply).Release());
  bytes.copy(static_cast<char*>(reply->data()), bytes.size());
  Deliver(outputs_[0], at::kCPU);
  Deliver(outputs_[1], call_->device());
}

Sizes Reply::Describe(In tensor) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (tensor.is_same(inputs_[i])) return {kInput, static_cast<int64_t>(i)};
  }
  const std::shared_ptr<Storage>& storage = tensor.impl().storage;
  const bool is_viewed = storage->input >= 0 && tensor.impl().history == nullptr;
  const bool is_on_tape = call_->tape != nullptr && call_->tape->Has(tensor);
  const Origin origin = !is_on_tape ? kConstant : is_viewed ? kViewedInput : kTape;
  Sizes numbers = {tensor.is_meta() ? kMeta : kViewOfInput, std::max(storage->input, 0),
                   static_cast<int64_t>(tensor.scalar_type()),
                   tensor.storage_offset() * tensor.element_size(), origin};
  if (!tensor.is_meta() && storage->input < 0) {
    Outputs& outputs = outputs_[tensor.is_cpu() ? 0 : 1];
    const auto [place, is_new] = outputs.places.try_emplace(storage.get());
    if (is_new) {
      const int64_t index = static_cast<int64_t>(outputs.storages.size()),
                    last = outputs.end - outputs.begin - 1;
      TORCH_CHECK(last >= 0, "the call has no output for a tensor on ", tensor.device());
      place->second = {std::min(index, last), outputs.shared_bytes};
      if (index >= last)
        outputs.shared_bytes += at::ceil_div(storage->bytes, kAlignment) * kAlignment;
      outputs.storages.emplace_back(
          View{storage, {storage->bytes}, {1}, 0, 0, at::kByte, tensor.device()});
    }
    numbers[0] = tensor.is_cpu() ? kOnCpu : kOnGpu;
    numbers[1] = place->second.first;
    numbers[3] += place->second.second;
  }
  numbers.insert(numbers.end(), tensor.sizes().begin(), tensor.sizes().end());
  numbers.insert(numbers.end(), tensor.strides().begin(), tensor.strides().end());
  return numbers;
}

void Reply::Deliver(const Outputs& outputs, at::Device device) {
  const size_t count = outputs.end - outputs.begin;
  for (size_t i = 0; i < count; ++i) {
    const bool is_shared = i + 1 == count && outputs.storages.size() > count;
    at::Tensor bytes =
        i < outputs.storages.size() && !is_shared
            ? outputs.storages[i]
            : at::empty(is_shared ? outputs.shared_bytes : 0, at::dtype(at::kByte).device(device));
    for (size_t k = i; is_shared && k < outputs.storages.size(); ++k) {
      In part = outputs.storages[k];
      bytes.narrow(0, outputs.places.at(part.impl().storage.get()).second, part.numel())
          .copy_(part);
    }
    // The host passes the memory on without a copy if the host allocated it and nothing else holds
    // it. Any other memory is copied.
    at::Tensor dense;
    call_->context->set_output(outputs.begin + static_cast<int>(i), ToSdk(bytes, &dense));
  }
}

}  // namespace opforge::aten
