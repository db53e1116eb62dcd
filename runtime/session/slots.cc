#include "runtime/session/slots.h"

#include <new>
#include <utility>

#include "framework/host/device_tensors.h"
#include "framework/host/resources.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::runtime {
namespace {

Status CheckValue(Output target, const Tensor& value, bool may_be_on_device) {
  OPFORGE_RETURN_IF_ERROR(host::ValidateTensor(value.abi()));
  if (!may_be_on_device && host::DeviceOf(value.abi()) != nullptr) {
    return errors::InvalidArgument(
        "it is on a device whose plugin was loaded after the session was made");
  }
  if (value.dtype() != target.dtype()) {
    return errors::InvalidArgument("it must have type ", target.dtype(), ", but has type ",
                                   value.dtype());
  }
  if (!target.shape().IsCompatibleWith(value.shape())) {
    return errors::InvalidArgument("it must have shape ", target.shape(), ", but has shape ",
                                   value.shape());
  }
  return OkStatus();
}

}  // namespace

Status CheckFeed(Output target, const Tensor& value, bool may_be_on_device) {
  const Status status = CheckValue(target, value, may_be_on_device);
  return status.ok() ? OkStatus() : errors::InContext(status, "the value fed to '", target, "'");
}

Slots::Slots(const Program& program) : program_(program), tensors_(program.readers.size()) {
  inputs_.reserve(program.inputs.size());
  for (const Program::Input& input : program.inputs) inputs_.push_back(&tensors_[input.slot]);
}

Status Slots::Feed(const OF_Tensor* feeds, const RunOptions& options) {
  if (feeds == nullptr && !program_.feeds.empty())
    return errors::InvalidArgument("the feeds are null");
  for (size_t i = 0; i < program_.feeds.size(); ++i) {
    OPFORGE_RETURN_IF_ERROR(
        CheckFeed(program_.feeds[i], Tensor::FromAbi(feeds[i]), program_.takes_device_feeds));
    tensors_[i] = feeds[i];
    host::MarkReadOnly(&tensors_[i]);
  }
  for (const uint32_t i : program_.feeds_to_copy) {
    if (options.gives_up_feeds || host::IsUnchanging(feeds[i].buffer)) continue;
    Tensor& copy = copied_feeds_.emplace_back();
    OPFORGE_RETURN_IF_ERROR(
        host::CopyTensorTo(host::DeviceOf(feeds[i]), {}, Tensor::FromAbi(feeds[i]), &copy));
    tensors_[i] = copy.abi();
    host::MarkReadOnly(&tensors_[i]);
  }
  return OkStatus();
}

Status Slots::Finish(Status status, OF_Tensor* fetches) noexcept {
  if (status.ok() && fetches == nullptr && !program_.fetches.empty()) {
    status = Status(error::INVALID_ARGUMENT, "there is nowhere to write the fetches");
  }
  // A run is over when its devices are done, so what failed there is this run's failure.
  for (const host::Queue& queue : program_.queues) {
    status.Update(Status::Adopt(detail::Guard([&] { return queue.Synchronize(); })));
  }
  size_t written = 0;
  for (; status.ok() && written < program_.fetches.size(); ++written) {
    auto* result = new (&fetches[written]) Tensor;
    status = Status::Adopt(detail::Guard([&] { return Fetch(program_.fetches[written], result); }));
  }
  copied_feeds_.clear();
  if (status.ok()) return status;
  while (written > 0) host::ClearTensor(&fetches[--written]);
  for (size_t slot = program_.feeds.size(); slot < tensors_.size(); ++slot)
    host::ClearTensor(&tensors_[slot]);
  return status;
}

Status Slots::Fetch(const Program::Input& fetch, Tensor* result) {
  OF_Tensor& slot = tensors_[fetch.slot];
  if (slot.maker_bits == host::kStandsForVariable) {
    OPFORGE_RETURN_IF_ERROR(static_cast<host::Variable*>(slot.data)->Read(result));
    if (fetch.is_last) host::ClearTensor(&slot);
  } else if (fetch.is_last) {
    std::swap(result->abi(), slot);
  } else {
    *result = Tensor::FromAbi(slot);
  }
  return host::MakeExclusiveOn(nullptr, {}, result);
}

void Slots::ClearUnusedOutputs(const Program::Step& step) {
  for (int i = 0; i < step.kernel->node().num_outputs; ++i) {
    if (program_.readers[step.first_output + i] == 0) host::ClearTensor(OutputsOf(step) + i);
  }
}

}  // namespace opforge::runtime
