// The functions of the CUDA runtime, on the simulated machine. They refuse what CUDA would.

#include <cstdint>
#include <cstring>

#include "plugins/cuda/simulator/machine.h"

using opforge::simulator::Machine;
using opforge::simulator::Memory;
using opforge::simulator::Report;
using opforge::simulator::Stream;

struct CUevent_st {
  int device;
  Stream* stream = nullptr;  // Until it is recorded, it counts as having happened.
  uint64_t point = 0;
};

namespace {

bool IsDevice(int device) { return device >= 0 && device < Machine::kDevices; }

// DLPack names the default stream, on which the simulator never has work, by this handle.
bool IsDefault(cudaStream_t stream) { return reinterpret_cast<uintptr_t>(stream) == 1; }

}  // namespace

CUresult cuCtxGetCurrent(CUcontext* context) {
  return *context = Machine::CurrentContext(), CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  return Machine::CurrentContext() = context, CUDA_SUCCESS;
}

cudaError_t cudaDriverGetVersion(int* version) { return *version = CUDART_VERSION, cudaSuccess; }
cudaError_t cudaGetDeviceCount(int* count) { return *count = Machine::kDevices, cudaSuccess; }
cudaError_t cudaGetDevice(int* device) { return *device = Machine::CurrentDevice(), cudaSuccess; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {"Simulated GPU", Memory::kBytes, 8, 0};
  return Report(IsDevice(device) ? cudaSuccess : cudaErrorInvalidDevice);
}

cudaError_t cudaSetDevice(int device) {
  if (!IsDevice(device)) return Report(cudaErrorInvalidDevice);
  Machine::CurrentContext() = &Machine::Get().contexts[device];
  Machine::CurrentContext()->is_made = true;
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  std::unique_lock lock(Machine::Get().mutex);
  const std::vector<Stream*> streams = Machine::Get().streams;
  lock.unlock();
  for (Stream* stream : streams) {
    if (stream->device() != Machine::CurrentDevice()) continue;
    if (const cudaError_t result = stream->Synchronize()) return Report(result);
  }
  return cudaSuccess;
}

// One way only, so that both kinds of pair are met.
cudaError_t cudaDeviceCanAccessPeer(int* is_possible, int device, int peer) {
  *is_possible = device > peer;
  return Report(IsDevice(device) && IsDevice(peer) ? cudaSuccess : cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  if (Machine::CurrentDevice() <= peer) return Report(cudaErrorInvalidDevice);
  const std::lock_guard lock(Machine::Get().mutex);
  const bool had = std::exchange(Machine::Get().has_peer_access[Machine::CurrentDevice()], true);
  return Report(had ? cudaErrorPeerAccessAlreadyEnabled : cudaSuccess);
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  if (bytes == 0) return Report(cudaErrorInvalidValue);
  ++Machine::Get().allocations;
  *memory = Machine::Get().memory[Machine::CurrentDevice()].Allocate(bytes);
  return Report(*memory != nullptr ? cudaSuccess : cudaErrorMemoryAllocation);
}

// Does not wait as CUDA's may, so work that still needs the memory fails.
cudaError_t cudaFree(void* memory) {
  const bool is_known = Machine::Get().memory[Machine::CurrentDevice()].Free(memory);
  return Report(is_known ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaMallocHost(void** memory, size_t bytes) {
  const std::lock_guard lock(Machine::Get().mutex);
  Machine::Get().pinned.insert(*memory = new char[bytes]);
  return cudaSuccess;
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  if (!IsDevice(to_device) || !IsDevice(from_device)) return Report(cudaErrorInvalidDevice);
  ++Machine::Get().copies_between_devices;
  return Report(stream->Queue([=] {
    Memory* memory = Machine::Get().memory;
    std::memcpy(memory[to_device].Reach(to, bytes), memory[from_device].Reach(from, bytes), bytes);
  }));
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  const std::lock_guard lock(Machine::Get().mutex);
  *stream = Machine::Get().streams.emplace_back(new Stream(Machine::CurrentDevice()));
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  if (IsDefault(stream)) return cudaEventSynchronize(event);
  return Report(stream->Queue([copy = *event]() mutable { cudaEventSynchronize(&copy); }));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st{Machine::CurrentDevice()};
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (IsDefault(stream)) return *event = {event->device}, cudaSuccess;
  auto* own = static_cast<Stream*>(stream);
  if (own->device() != event->device) return Report(cudaErrorInvalidResourceHandle);
  *event = {event->device, own, own->End()};
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  const bool has_happened = event->stream == nullptr || event->stream->HasReached(event->point);
  return Report(has_happened ? cudaSuccess : cudaErrorNotReady);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  if (event->stream != nullptr) event->stream->WaitUntil(event->point);
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}
