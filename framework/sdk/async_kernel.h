// AsyncOpKernel: a kernel that waits for something without holding a thread.

#ifndef OPFORGE_SDK_ASYNC_KERNEL_H_
#define OPFORGE_SDK_ASYNC_KERNEL_H_

#include "opforge/base/exception.h"
#include "opforge/sdk/launch_failure.h"
#include "opforge/sdk/op_kernel.h"

namespace opforge {
namespace detail {

// The code that AsyncOpKernel shares with its TensorFlow counterpart. This class does not derive
// from OpKernel, because each of the two derives from its own OpKernel class.
class AsyncKernelBase {
  class Call;

 public:
  // Ends the call. Call the callback, or one of its copies, once and from any thread. The context
  // is invalid afterwards. If the last copy is destroyed without being called, the call fails, so
  // that the host does not wait for ever.
  class DoneCallback {
   public:
    DoneCallback(const DoneCallback& other) : call_(other.call_) { Retain(call_); }
    DoneCallback& operator=(DoneCallback other) {
      std::swap(call_, other.call_);
      return *this;
    }
    ~DoneCallback() { Release(call_); }

    void operator()() const { call_->Finish(); }

   private:
    friend class AsyncKernelBase;
    explicit DoneCallback(Call* call) : call_(call) {}

    Call* call_;
  };

  // OF_KernelDecl.compute for a `Kernel` that derives from this class.
  template <typename Kernel>
  OPFORGE_HIDDEN static OF_Status* Start(void* opaque, OF_Frame* frame) noexcept {
    auto* kernel = static_cast<OpKernel*>(opaque);
    auto* call = new (std::nothrow) Call(kernel, frame);
    if (call == nullptr) return OutOfMemory();
    const DoneCallback done(call);
    try {
      call->Begin();
      static_cast<AsyncKernelBase*>(static_cast<Kernel*>(kernel))->StartCall(call, done);
    } catch (...) {
      // One of the kernel's threads may hold a copy of `done` by now, so the call does not end
      // until `done` is called or every copy is destroyed.
      call->Fail(CurrentException());
    }
    call->Fail(TakeLaunchFailure(frame->device));
    call->Finish(/*is_starter=*/true);
    return nullptr;
  }

 protected:
  ~AsyncKernelBase() = default;

 private:
  class Call : public OpKernelContext, public OF_Buffer {
   public:
    Call(OpKernel* kernel, OF_Frame* frame)
        : OpKernelContext(kernel, frame), OF_Buffer{sizeof(OF_Buffer), 0, 1, &Drop, nullptr} {}
    using OpKernelContext::Begin;

    // Tells the host that the call has ended, once StartCall has returned and `done` was called.
    void Finish(bool is_starter = false) {
      const int part = is_starter ? kStarted : kDone;
      if (__atomic_fetch_or(&parts_, part, __ATOMIC_ACQ_REL) == (part ^ (kStarted | kDone))) {
        host().finish(abi_frame(), End());
      }
    }

   private:
    enum { kStarted = 1, kDone = 2 };

    static void Drop(OF_Buffer* buffer) {
      auto* call = static_cast<Call*>(buffer);
      if ((call->parts_ & kDone) == 0) {
        call->Fail(Failure(OF_INTERNAL, "ComputeAsync dropped `done` without calling it"));
        call->Finish();
      }
      delete call;
    }

    int parts_ = 0;
  };

  virtual void StartCall(OpKernelContext* context, const DoneCallback& done) = 0;
};

}  // namespace detail

// Derive from this class, in place of OpKernel, to end a call after ComputeAsync has returned. Call
// the DoneCallback, or a copy of it, once and from any thread. If the last copy is dropped
// uncalled, the call fails.
class AsyncOpKernel : public OpKernel, public detail::AsyncKernelBase {
 public:
  using OpKernel::OpKernel;

  // Starts the work and returns. The context is valid until `done` is called. Fail with
  // OP_REQUIRES_ASYNC and OP_REQUIRES_OK_ASYNC.
  virtual void ComputeAsync(OpKernelContext* context, DoneCallback done) = 0;

 private:
  void StartCall(OpKernelContext* context, const DoneCallback& done) final {
    ComputeAsync(context, done);
  }
  void Compute(OpKernelContext* context) final {
    context->Fail(detail::Failure(OF_INTERNAL, "an asynchronous kernel has no Compute"));
  }
};

}  // namespace opforge

#endif  // OPFORGE_SDK_ASYNC_KERNEL_H_
