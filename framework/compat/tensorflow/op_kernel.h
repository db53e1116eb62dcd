// OpKernel and AsyncOpKernel, whose methods take TensorFlow's contexts.

#ifndef OPFORGE_COMPAT_OP_KERNEL_H_
#define OPFORGE_COMPAT_OP_KERNEL_H_

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "opforge/compat/kernel_context.h"
#include "opforge/compat/node_def.h"
#include "opforge/compat/padding.h"

namespace tensorflow {

using ::opforge::KernelDefBuilder;
using ::opforge::OpDefBuilder;

class OpKernelConstruction
    : public opforge::compat::ContextSpellings<opforge::OpKernelConstruction> {
 public:
  using NodeInfo::GetAttr;
  Status GetAttr(std::string_view name, Padding* padding) const {
    return GetNodeAttr(def(), name, padding);
  }
  const NodeDef& def() const { return NodeDef::Of(*this); }
  template <typename Devices = std::map<const OF_Host*, DeviceBase>>
  DeviceBase* device() const {
    static auto* const devices = new Devices;
    static std::mutex mutex;
    const std::string_view type = ContextSpellings::device_type();
    const OF_Host* key = type == DEVICE_CPU || type == DEVICE_DEFAULT ? nullptr : &host();
    const std::lock_guard<std::mutex> lock(mutex);
    return &devices->try_emplace(key, nullptr, key).first->second;
  }
  DeviceType device_type() const { return DeviceType(ContextSpellings::device_type()); }

  // allocate_temp and allocate_persistent are templates so that only the plugins that use them
  // compile the allocator.
  template <typename Self = OpKernelConstruction>
  Status allocate_temp(DataType dtype, const TensorShape& shape, Tensor* tensor,
                       AllocatorAttributes attributes = {}) {
    return Status::Adopt(opforge::detail::Guard([&] {
      *tensor = Tensor(static_cast<Self*>(this)->device()->GetAllocator(attributes), dtype, shape);
      return OkStatus();
    }));
  }
  template <typename Self = OpKernelConstruction>
  Status allocate_persistent(DataType dtype, const TensorShape& shape, PersistentTensor* holder,
                             Tensor** tensor, AllocatorAttributes attributes = {}) {
    if (tensor != nullptr) *tensor = holder->AccessTensor(this);
    return allocate_temp<Self>(dtype, shape, holder->AccessTensor(this), attributes);
  }
};

class OpKernel : public opforge::OpKernel {
 public:
  using Construction = OpKernelConstruction;

  explicit OpKernel(OpKernelConstruction* construction) : opforge::OpKernel(construction) {}

  virtual void Compute(OpKernelContext* context) = 0;
  // OpForge never calls this method: the executor times a kernel instead.
  virtual bool IsExpensive() { return true; }

  const NodeDef& def() const { return NodeDef::Of(*this); }

  // From now on, each call of this kernel that succeeds must also pass `check`. TensorFlow has no
  // such method.
  void CheckAfterEachCall(Status (*check)(OpKernelContext*)) const { check_ = check; }
  virtual bool is_asynchronous() const { return false; }

 protected:
  void CheckCall(OpKernelContext* context) const {
    const auto check = check_.load(std::memory_order_relaxed);
    if (check == nullptr || !context->status().ok()) return;
    const Status status = Status::Adopt(opforge::detail::Guard([&] { return check(context); }));
    if (!status.ok()) context->SetStatus(status);
  }

 private:
  void Compute(opforge::OpKernelContext* context) final {
    DeviceBase device(context);
    OpKernelContext* call = OpKernelContext::Over(context, &device);
    Compute(call);
    CheckCall(call);
  }

  mutable std::atomic<Status (*)(OpKernelContext*)> check_{nullptr};
};

inline const OpKernel& OpKernelContext::op_kernel() const {
  return static_cast<const OpKernel&>(Base::op_kernel());
}

class AsyncOpKernel : public OpKernel, public opforge::detail::AsyncKernelBase {
 public:
  using DoneCallback = std::function<void()>;
  using OpKernel::OpKernel;

  virtual void ComputeAsync(OpKernelContext* context, DoneCallback done) = 0;
  bool is_asynchronous() const final { return true; }

 private:
  void StartCall(opforge::OpKernelContext* context,
                 const AsyncKernelBase::DoneCallback& done) final {
    // The device must outlast ComputeAsync and every copy of the callback.
    const auto device = std::make_shared<DeviceBase>(context);
    OpKernelContext* call = OpKernelContext::Over(context, device.get());
    ComputeAsync(call, [this, call, device, done] {
      CheckCall(call);
      done();
    });
  }
  void Compute(OpKernelContext* context) final {
    context->SetStatus(errors::Internal("an asynchronous kernel has no Compute"));
  }
};

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_OP_KERNEL_H_
