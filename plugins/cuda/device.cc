// The device type GPU, on the CUDA runtime.

#include "opforge/device.h"

#include <cuda.h>
#include <dlfcn.h>

#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/cuda/check.h"
#include "plugins/cuda/staging.h"

namespace opforge::cuda {
namespace {

// The plugin must load where there is no driver, so it is not linked against one.
#ifndef OPFORGE_DRIVER
#define OPFORGE_DRIVER(function) reinterpret_cast<decltype(&function)>(FindInDriver(#function))

void* FindInDriver(const char* function) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  void* found = library == nullptr ? nullptr : dlsym(library, function);
  if (found != nullptr) return found;
  throw Error(errors::FailedPrecondition("cannot use the NVIDIA driver: ", dlerror()));
}
#endif

Status CheckDriver(CUresult result, std::string_view what) {
  if (result == CUDA_SUCCESS) return OkStatus();
  return errors::Internal(what, " failed with the driver's error ", static_cast<int>(result));
}

// The calling thread's context is its owner's, so it is always put back. That is not done by
// cudaSetDevice, which for a thread that had none would make one on GPU 0, of hundreds of MiB.
thread_local std::vector<CUcontext> outer_contexts;

Status Enter(int device) {
  static const auto get_context = OPFORGE_DRIVER(cuCtxGetCurrent);
  CUcontext outer = nullptr;
  OPFORGE_RETURN_IF_ERROR(CheckDriver(get_context(&outer), "cuCtxGetCurrent"));
  outer_contexts.reserve(outer_contexts.size() + 1);
  // This binds the device's context to the thread, where the copies of the runtime that are linked
  // into other plugins find it.
  OPFORGE_CUDA_CALL(cudaSetDevice, device);
  outer_contexts.push_back(outer);
  return OkStatus();
}

Status Leave() {
  static const auto set_context = OPFORGE_DRIVER(cuCtxSetCurrent);
  const CUcontext outer = outer_contexts.back();
  outer_contexts.pop_back();
  return CheckDriver(set_context(outer), "cuCtxSetCurrent");
}

cudaStream_t AsStream(void* stream) { return static_cast<cudaStream_t>(stream); }
cudaEvent_t AsEvent(void* event) { return static_cast<cudaEvent_t>(event); }

class Gpu final : public Device {
 public:
  Gpu(int index, const cudaDeviceProp& properties)
      : index_(index),
        description_(StrCat(properties.name, ", compute capability ", properties.major, ".",
                            properties.minor, ", ", properties.totalGlobalMem >> 20, " MiB")) {}

  std::string_view description() const override { return description_; }

  Status Allocate(uint64_t bytes, void** memory) override {
    return Here([&] { OPFORGE_CUDA_CALL(cudaMalloc, memory, bytes); });
  }
  Status Deallocate(void* memory) override {
    return Here([&] { OPFORGE_CUDA_CALL(cudaFree, memory); });
  }

  // A blocking stream, which takes turns with the default one: many existing ops launch there.
  Status CreateStream(void** stream) override {
    return Here(
        [&] { OPFORGE_CUDA_CALL(cudaStreamCreate, reinterpret_cast<cudaStream_t*>(stream)); });
  }
  Status Synchronize(void* stream) override {
    return Here([&] {
      Require(Check(
          stream == nullptr ? cudaDeviceSynchronize() : cudaStreamSynchronize(AsStream(stream)),
          "work on the GPU"));
    });
  }

  Status CopyToDevice(void* stream, void* to, const void* from, uint64_t bytes) override {
    return Here([&] {
      staging_.CopyToDevice(AsStream(stream), static_cast<char*>(to),
                            static_cast<const char*>(from), bytes);
    });
  }
  Status CopyToHost(void* stream, void* to, const void* from, uint64_t bytes) override {
    return Here([&] {
      staging_.CopyToHost(AsStream(stream), static_cast<char*>(to), static_cast<const char*>(from),
                          bytes);
    });
  }
  Status CopyBetween(void* stream, void* to, Device* source, const void* from,
                     uint64_t bytes) override {
    const int peer = static_cast<Gpu*>(source)->index_;
    return Here([&] {
      if (peer == index_) {
        return OPFORGE_CUDA_CALL(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToDevice,
                                 AsStream(stream));
      }
      Befriend(peer);
      OPFORGE_CUDA_CALL(cudaMemcpyPeerAsync, to, index_, from, peer, bytes, AsStream(stream));
    });
  }

  Status Clear(void* stream, void* memory, uint64_t bytes) override {
    return Here([&] { OPFORGE_CUDA_CALL(cudaMemsetAsync, memory, 0, bytes, AsStream(stream)); });
  }

  Status RecordEvent(void* stream, void** event) override {
    return Here([&] {
      cudaEvent_t made = nullptr;
      OPFORGE_CUDA_CALL(cudaEventCreateWithFlags, &made, cudaEventDisableTiming);
      const Status status = Check(cudaEventRecord(made, AsStream(stream)), "cudaEventRecord");
      if (!status.ok()) OPFORGE_CUDA_CALL(cudaEventDestroy, made);
      Require(status);
      *event = made;
    });
  }
  Status WaitForEvent(void* stream, void* event) override {
    return Here(
        [&] { OPFORGE_CUDA_CALL(cudaStreamWaitEvent, AsStream(stream), AsEvent(event), 0); });
  }
  Status QueryEvent(void* event, int32_t* has_happened) override {
    return Here([&] {
      const cudaError_t result = cudaEventQuery(AsEvent(event));
      *has_happened = result == cudaSuccess;
      const Status status = Check(result, "cudaEventQuery");
      if (result != cudaErrorNotReady) Require(status);
    });
  }
  Status DestroyEvent(void* event) override {
    return Here([&] { OPFORGE_CUDA_CALL(cudaEventDestroy, AsEvent(event)); });
  }

  Status BeginKernel() override { return Enter(index_); }
  Status EndKernel() override {
    Status status = Check(cudaGetLastError(), "a call to CUDA");
    status.Update(Leave());
    return status;
  }

 private:
  // Runs `body`, which may throw, with this as the current device.
  template <typename Body>
  Status Here(Body body) {
    OPFORGE_RETURN_IF_ERROR(Enter(index_));
    Status status = Status::Adopt(::opforge::detail::Guard([&] { return body(), OkStatus(); }));
    status.Update(Leave());
    return status;
  }

  // Without peer access, which not all pairs have, CUDA copies through the CPU's memory.
  void Befriend(int peer) {
    const std::lock_guard lock(peers_mutex_);
    if (!peers_.insert(peer).second) return;
    int is_possible = 0;
    OPFORGE_CUDA_CALL(cudaDeviceCanAccessPeer, &is_possible, index_, peer);
    if (is_possible == 0) return;
    const cudaError_t result = cudaDeviceEnablePeerAccess(peer, 0);
    const Status status = Check(result, "cudaDeviceEnablePeerAccess");
    if (result != cudaErrorPeerAccessAlreadyEnabled && result != cudaErrorTooManyPeers) {
      Require(status);
    }
  }

  const int index_;
  const std::string description_;
  Staging staging_;
  std::mutex peers_mutex_;
  std::set<int> peers_;
};

class GpuFactory final : public DeviceFactory {
 public:
  Status Count(int32_t* count) override {
    int driver = 0;
    OPFORGE_CUDA_CALL(cudaDriverGetVersion, &driver);
    if (driver == 0) return errors::FailedPrecondition("no NVIDIA driver is installed");
    const cudaError_t result = cudaGetDeviceCount(count);
    const Status status = Check(result, "cudaGetDeviceCount");
    if (result != cudaErrorInsufficientDriver) return status;
    return errors::FailedPrecondition("the NVIDIA driver is for CUDA ", driver / 1000,
                                      ", but the plugin was built with CUDA ",
                                      CUDART_VERSION / 1000, ". Upgrade the driver");
  }

  // Makes no context: that takes hundreds of MiB, and waits until the GPU is used.
  Status Open(int32_t index, std::unique_ptr<Device>* device) override {
    cudaDeviceProp properties = {};
    OPFORGE_CUDA_CALL(cudaGetDeviceProperties, &properties, index);
    *device = std::make_unique<Gpu>(index, properties);
    return OkStatus();
  }
};

REGISTER_DEVICE_FACTORY("GPU", GpuFactory);

}  // namespace
}  // namespace opforge::cuda
