#include "framework/host/device_allocator.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "framework/host/accelerator.h"
#include "opforge/base/exception.h"

namespace opforge::host {
namespace {

// Rounds up to one of eight steps between powers of two, so that similar sizes share blocks.
size_t Capacity(size_t bytes) {
  if (bytes == 0) return 0;
  const size_t step = std::max<size_t>(512, (size_t{1} << (63 - __builtin_clzll(bytes))) / 8);
  return (bytes + step - 1) / step * step;
}

}  // namespace

struct DeviceAllocator::Block : OF_Buffer {
  struct Reader {
    Queue queue;
    Event end;  // Recorded when the block is freed.
  };

  void PushOnto(Block*& list) { next = std::exchange(list, this); }

  void* memory = nullptr;
  size_t capacity = 0;
  void* stream = nullptr;
  Block** free_list = nullptr;
  Block* next = nullptr;
  std::vector<Reader> readers;
};

Status DeviceAllocator::Allocate(size_t bytes, void* stream, OF_Buffer** buffer, void** data) {
  const size_t capacity = Capacity(bytes);
  const std::lock_guard lock(mutex_);
  Block*& list = free_[{stream, capacity}];
  if (list == nullptr) CollectFinished();
  if (list == nullptr) {
    auto block = std::make_unique<Block>();
    block->capacity = capacity;
    block->stream = stream;
    block->free_list = &list;
    if (capacity != 0) OPFORGE_RETURN_IF_ERROR(AllocateAfresh(block.get()));
    block.release()->PushOnto(list);
  }
  Block* block = std::exchange(list, list->next);
  *buffer = &(static_cast<OF_Buffer&>(*block) =
                  OF_Buffer{sizeof(OF_Buffer), OF_BUFFER_HOST_MADE, 1, &Release, device_});
  *data = block->memory;
  return OkStatus();
}

bool DeviceAllocator::AddReader(OF_Buffer* buffer, Queue reader) {
  if (buffer->release != &Release) return false;
  auto* block = static_cast<Block*>(buffer);
  auto* device = static_cast<Accelerator*>(buffer->device);
  const std::lock_guard lock(device->allocator().mutex_);
  const auto is_known = [&](const Block::Reader& known) { return known.queue == reader; };
  if (!(reader == Queue{device, block->stream}) &&
      std::none_of(block->readers.begin(), block->readers.end(), is_known)) {
    block->readers.push_back({reader, {}});
  }
  return true;
}

void DeviceAllocator::Release(OF_Buffer* buffer) noexcept {
  auto* block = static_cast<Block*>(buffer);
  for (Block::Reader& reader : block->readers) {
    // If synchronising fails too, the device is lost, so reusing the block can do no more harm.
    Status::Adopt(detail::Guard([&] {
      return reader.end.Record(reader.queue).ok() ? OkStatus() : reader.queue.Synchronize();
    }));
  }
  DeviceAllocator& self = static_cast<Accelerator*>(buffer->device)->allocator();
  const std::lock_guard lock(self.mutex_);
  block->PushOnto(block->readers.empty() ? *block->free_list : self.waiting_);
}

void DeviceAllocator::CollectFinished() {
  const auto has_finished = [](const Block::Reader& reader) { return reader.end.HasHappened(); };
  for (Block** link = &waiting_; *link != nullptr;) {
    Block* block = *link;
    if (std::all_of(block->readers.begin(), block->readers.end(), has_finished)) {
      *link = block->next;
      block->readers.clear();
      block->PushOnto(*block->free_list);
    } else {
      link = &block->next;
    }
  }
}

Status DeviceAllocator::AllocateAfresh(Block* block) {
  const Status status = device_->Ask(&OF_DeviceDecl::allocate, block->capacity, &block->memory);
  if (status.code() != error::RESOURCE_EXHAUSTED) return status;
  OPFORGE_RETURN_IF_ERROR(ReturnAll());
  return device_->Ask(&OF_DeviceDecl::allocate, block->capacity, &block->memory);
}

Status DeviceAllocator::ReturnAll() {
  for (const Block* block = waiting_; block != nullptr; block = block->next) {
    for (const auto& reader : block->readers) OPFORGE_RETURN_IF_ERROR(reader.queue.Synchronize());
  }
  CollectFinished();
  OPFORGE_RETURN_IF_ERROR(device_->Ask(&OF_DeviceDecl::synchronize, nullptr));
  for (auto& [key, list] : free_) {
    while (list != nullptr) {
      const std::unique_ptr<Block> block(std::exchange(list, list->next));
      if (block->memory == nullptr) continue;
      OPFORGE_RETURN_IF_ERROR(device_->Ask(&OF_DeviceDecl::deallocate, block->memory));
    }
  }
  return OkStatus();
}

}  // namespace opforge::host
