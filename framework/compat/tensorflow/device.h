// What `context->device()` gives: the threads or the stream of one call, and Eigen's devices.

#ifndef OPFORGE_COMPAT_DEVICE_H_
#define OPFORGE_COMPAT_DEVICE_H_

#include <memory>
#include <mutex>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>

#include "opforge/compat/allocator.h"
#include "opforge/compat/env.h"
#include "opforge/compat/gpu_device.h"
#include "opforge/compat/thread_pool.h"
#include "opforge/compat/types.h"

namespace tensorflow {

class DeviceType {
 public:
  DeviceType(const char* type) : type_(type) {}
  explicit DeviceType(std::string_view type) : type_(type) {}

  const char* type() const { return type_.c_str(); }
  const std::string& type_string() const { return type_; }

  friend bool operator==(const DeviceType& a, const DeviceType& b) { return a.type_ == b.type_; }
  friend bool operator!=(const DeviceType& a, const DeviceType& b) { return !(a == b); }
  friend std::ostream& operator<<(std::ostream& out, const DeviceType& d) { return out << d.type_; }

 private:
  std::string type_;
};

// A call's device is valid until the call ends. The device that a kernel's constructor sees stays
// valid, and has one thread.
class DeviceBase {
 public:
  struct CpuWorkerThreads {
    int num_threads = 0;
    thread::ThreadPool* workers = nullptr;
  };

  explicit DeviceBase(const opforge::OpKernelContext* context)
      : DeviceBase(context, context->stream() == nullptr ? nullptr : context->abi_node()->host) {}
  // `device_host` is null for a kernel on the CPU.
  DeviceBase(const opforge::OpKernelContext* context, const OF_Host* device_host)
      : context_(context),
        device_host_(device_host),
        pool_(context),
        threads_{pool_.NumThreads(), &pool_} {}

  const CpuWorkerThreads* tensorflow_cpu_worker_threads() const { return &threads_; }
  Env* env() const { return Env::Default(); }
  template <typename OnDevice = opforge::compat::DeviceAllocator<>>
  Allocator* GetAllocator(AllocatorAttributes attributes) const {
    if (device_host_ == nullptr || attributes.on_host()) return cpu_allocator();
    return OnDevice::Of(device_host_);
  }
  std::string name() const {
    return std::string(opforge::detail::View(context().abi_frame()->device));
  }

  // A template, so that only a plugin that asks for the device compiles it.
  template <typename Holder = opforge::EigenDevice>
  const Eigen::ThreadPoolDevice* eigen_cpu_device() const {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (eigen_ == nullptr) eigen_ = &**new (eigen_storage_) Holder(&context());
    return eigen_;
  }

  template <typename Holder = opforge::compat::GpuDeviceHolder>
  const Eigen::GpuDevice& eigen_gpu_device() const {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (gpu_ == nullptr) {
      gpu_ = {new Holder(const_cast<opforge::OpKernelContext*>(&context())),
              [](void* holder) { delete static_cast<Holder*>(holder); }};
    }
    return **static_cast<Holder*>(gpu_.get());
  }

 private:
  const opforge::OpKernelContext& context() const {
    if (context_ != nullptr) return *context_;
    throw opforge::Error(errors::Unimplemented("a kernel has no device until Compute is called"));
  }

  const opforge::OpKernelContext* context_;
  const OF_Host* device_host_;
  thread::ThreadPool pool_;
  CpuWorkerThreads threads_;
  mutable std::mutex mutex_;
  mutable const Eigen::ThreadPoolDevice* eigen_ = nullptr;
  mutable std::unique_ptr<void, void (*)(void*)> gpu_{nullptr, nullptr};
  // An EigenDevice owns nothing, so it is never destroyed.
  alignas(opforge::EigenDevice) mutable char eigen_storage_[sizeof(opforge::EigenDevice)];
};

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_DEVICE_H_
