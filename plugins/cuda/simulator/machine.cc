#include "plugins/cuda/simulator/machine.h"

#include <chrono>
#include <cstring>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>

namespace opforge::simulator {
namespace {

bool IsPinned(const void* memory) {
  const std::lock_guard lock(Machine::Get().mutex);
  return Machine::Get().pinned.count(const_cast<void*>(memory)) != 0;
}

}  // namespace

Machine& Machine::Get() {
  static auto* const machine = new Machine;
  return *machine;
}

CUcontext& Machine::CurrentContext() {
  thread_local CUcontext context = nullptr;
  return context;
}

int Machine::CurrentDevice() {
  return CurrentContext() == nullptr ? 0 : static_cast<int>(CurrentContext() - Get().contexts);
}

Stream::Stream(int device) : device_(device) {
  std::thread([this] { Run(); }).detach();
}

cudaError_t Stream::Queue(std::function<void()> work) {
  if (Machine::CurrentDevice() != device_) return cudaErrorInvalidResourceHandle;
  const std::lock_guard lock(mutex_);
  queue_.push_back(std::move(work));
  ++queued_;
  changed_.notify_all();
  return cudaSuccess;
}

cudaError_t Stream::Synchronize() {
  WaitUntil(End());
  const std::lock_guard lock(mutex_);
  return std::exchange(failure_, cudaSuccess);
}

// As in CUDA, only the side of a copy that is pinned or on the device is left for later.
cudaError_t Stream::Copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  if (kind == cudaMemcpyDeviceToDevice) {
    return Queue([=] { std::memcpy(Reach(to, bytes), Reach(from, bytes), bytes); });
  }
  if (kind == cudaMemcpyDeviceToHost) {
    ++Machine::Get().copies_to_host;
    const cudaError_t result = Queue([=] { std::memcpy(to, Reach(from, bytes), bytes); });
    return result != cudaSuccess || IsPinned(to) ? result : Synchronize();
  }
  ++Machine::Get().copies_to_device;
  if (IsPinned(from)) return Queue([=] { std::memcpy(Reach(to, bytes), from, bytes); });
  return Queue([=, staged = std::string(static_cast<const char*>(from), bytes)] {
    std::memcpy(Reach(to, bytes), staged.data(), bytes);
  });
}

void* Stream::Reach(const void* address, size_t bytes) {
  return Machine::Get().memory[device_].Reach(address, bytes);
}

uint64_t Stream::End() {
  const std::lock_guard lock(mutex_);
  return queued_;
}

bool Stream::HasReached(uint64_t point) {
  const std::lock_guard lock(mutex_);
  return done_ >= point;
}

void Stream::WaitUntil(uint64_t point) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return done_ >= point; });
}

void Stream::Run() {
  std::minstd_rand random(std::random_device{}());
  std::unique_lock lock(mutex_);
  for (;; ++done_, changed_.notify_all()) {
    changed_.wait(lock, [&] { return !queue_.empty(); });
    const std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    if (random() % 8 == 0) std::this_thread::sleep_for(std::chrono::microseconds(random() % 300));
    try {
      work();
      lock.lock();
    } catch (const std::out_of_range&) {
      lock.lock();
      failure_ = cudaErrorIllegalAddress;
    }
  }
}

}  // namespace opforge::simulator
