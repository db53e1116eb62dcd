#include "framework/host/device_tensors.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "framework/host/accelerator.h"
#include "framework/host/parallel_for.h"
#include "framework/host/strides.h"
#include "framework/host/tensors.h"
#include "opforge/base/errors.h"
#include "opforge/base/text_tensor.h"

namespace opforge::host {
namespace {

// Queues the copy on the destination's stream. The source's stream then waits for the copy, as its
// next kernel may write to `from` in place, or be given that memory once it is freed.
Status CopyBetween(const Tensor& from, Queue source, const OF_Tensor& to, Queue destination) {
  OPFORGE_RETURN_IF_ERROR(destination.WaitFor(source));
  OPFORGE_RETURN_IF_ERROR(destination.device->Ask(&OF_DeviceDecl::copy_between, destination.stream,
                                                  to.data, source.device->handle(), from.data(),
                                                  from.TotalBytes()));
  return source.WaitFor(destination);
}

Status FillOnDevice(Queue queue, char* memory, uint64_t bytes) {
  const Accelerator& device = *queue.device;
  if (device.Offers(&OF_DeviceDecl::clear)) {
    Status status = device.Ask(&OF_DeviceDecl::clear, queue.stream, memory, bytes);
    if (!errors::IsUnimplemented(status)) return status;
  }
  const std::string zeros(std::min<uint64_t>(bytes, 1 << 20), '\0');
  for (uint64_t done = 0; done < bytes; done += zeros.size()) {
    OPFORGE_RETURN_IF_ERROR(device.Ask(&OF_DeviceDecl::copy_to_device, queue.stream, memory + done,
                                       zeros.data(), std::min(zeros.size(), bytes - done)));
  }
  return OkStatus();
}

}  // namespace

Status FillWithZeros(const OF_Tensor& tensor, Queue queue, const Threads& threads) {
  const auto bytes = static_cast<int64_t>(Tensor::FromAbi(tensor).TotalBytes());
  if (bytes == 0 || detail::IsText(tensor.dtype)) return OkStatus();
  auto* const memory = static_cast<char*>(tensor.data);
  if (Accelerator* device = DeviceOf(tensor)) {
    OPFORGE_RETURN_IF_ERROR(device->QueueFor(queue, &queue));
    return FillOnDevice(queue, memory, bytes);
  }
  // Below this size, waking a thread takes longer than the work.
  constexpr int64_t kLeastToShare = 1 << 20;
  const OF_RangeFn fill = [](void* start, int64_t begin, int64_t end, int32_t) -> OF_Status* {
    std::memset(static_cast<char*>(start) + begin, 0, end - begin);
    return nullptr;
  };
  return ParallelFor(bytes < kLeastToShare ? Threads() : threads, bytes, 1, fill, memory);
}

Status AllocateTensorOn(Accelerator* device, Queue queue, int32_t dtype, const OF_Shape& shape,
                        OF_Tensor* tensor) {
  if (device == nullptr || detail::IsText(dtype)) return AllocateTensor(dtype, shape, tensor);
  const int64_t bytes = TensorBytes(dtype, shape);
  if (bytes < 0) return AllocationFailure(dtype, shape);
  OPFORGE_RETURN_IF_ERROR(device->QueueFor(queue, &queue));
  Tensor made;
  made.abi().dtype = dtype;
  detail::CopyShape(shape, &made.abi().shape);
  const Status status =
      device->allocator().Allocate(bytes, queue.stream, &made.abi().buffer, &made.abi().data);
  if (!status.ok()) return errors::InContext(status, "cannot allocate ", made);
  *tensor = std::exchange(made.abi(), {});
  return OkStatus();
}

Status CopyElements(const Tensor& from, const OF_Tensor& to, Queue queue) {
  if (OPFORGE_UNLIKELY(!from.is_dense() || !Tensor::FromAbi(to).is_dense()))
    return CopyStrided(from, Tensor::FromAbi(to), queue);
  const size_t bytes = from.TotalBytes();
  Queue source = {DeviceOf(from.abi())}, destination = {DeviceOf(to)};
  if (bytes == 0 || (from.data() == to.data && source == destination)) return OkStatus();
  for (Queue* side : {&source, &destination}) {
    if (side->device != nullptr) OPFORGE_RETURN_IF_ERROR(side->device->QueueFor(queue, side));
  }

  if (source.device == nullptr && destination.device == nullptr) {
    std::memmove(to.data, from.data(), bytes);
    return OkStatus();
  }
  if (source.device == nullptr) {
    return destination.device->Ask(&OF_DeviceDecl::copy_to_device, destination.stream, to.data,
                                   from.data(), bytes);
  }
  if (destination.device == nullptr) {
    return source.device->Ask(&OF_DeviceDecl::copy_to_host, source.stream, to.data, from.data(),
                              bytes);
  }
  if (source.device->IsOfSamePlugin(*destination.device)) {
    return CopyBetween(from, source, to, destination);
  }
  Tensor staged;
  OPFORGE_RETURN_IF_ERROR(CopyTensorTo(nullptr, queue, from, &staged));
  return CopyElements(staged, to, queue);
}

Status CopyTensorTo(Accelerator* device, Queue queue, const Tensor& from, Tensor* to) {
  Tensor copy;
  if (detail::IsText(from.dtype())) {
    // This binary's heap is the host's, and the block is aligned like any other.
    copy = detail::PackStrings(from);
    copy.abi().buffer->flags = OF_BUFFER_HOST_MADE;
  } else {
    OPFORGE_RETURN_IF_ERROR(
        AllocateTensorOn(device, queue, from.dtype(), from.abi().shape, &copy.abi()));
    OPFORGE_RETURN_IF_ERROR(CopyElements(from, copy.abi(), queue));
  }
  *to = std::move(copy);
  return OkStatus();
}

}  // namespace opforge::host
