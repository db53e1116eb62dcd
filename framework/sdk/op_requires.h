// How a kernel fails: OP_REQUIRES and the related macros record a Status in the context, and
// return.

#ifndef OPFORGE_SDK_OP_REQUIRES_H_
#define OPFORGE_SDK_OP_REQUIRES_H_

#include "opforge/base/macros.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::detail {

// The first failure of a constructor or a call. Several threads may report at once.
class FirstFailure {
 public:
  FirstFailure() = default;
  FirstFailure(const FirstFailure&) = delete;
  FirstFailure& operator=(const FirstFailure&) = delete;

  void SetStatus(Status status) { Fail(status.Release()); }
  void CtxFailure(Status status) { Fail(status.Release()); }
  Status status() const {
    const OF_Status* failure = __atomic_load_n(&failure_, __ATOMIC_ACQUIRE);
    if (failure == nullptr) return OkStatus();
    return Status(static_cast<error::Code>(failure->code), View(failure->message));
  }

  // Fail and TakeFailure are for the SDK's own use. Fail takes ownership of `failure`. The code
  // that creates the context must call TakeFailure at the end.
  OPFORGE_RARE void Fail(OF_Status* failure) noexcept {
    OF_Status* none = nullptr;
    if (!__atomic_compare_exchange_n(&failure_, &none, failure, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
      Status::Adopt(failure);
    }
  }
  OF_Status* TakeFailure() const { return failure_; }

 private:
  OF_Status* failure_ = nullptr;
};

}  // namespace opforge::detail

// Unless the condition holds, records `status` and returns. `status` is evaluated only on failure.
#define OP_REQUIRES(context, condition, status) OP_REQUIRES_ASYNC(context, condition, status, void)

// If the expression gives a failed Status, records that Status and returns.
#define OP_REQUIRES_OK(context, ...) OP_REQUIRES_OK_ASYNC(context, (__VA_ARGS__), void)

// Does what OP_REQUIRES does, in ComputeAsync: on failure it calls `done` before it returns.
#define OP_REQUIRES_ASYNC(context, condition, status, done) \
  do {                                                      \
    if (OPFORGE_UNLIKELY(!(condition))) {                   \
      (context)->SetStatus(status);                         \
      done();                                               \
      return;                                               \
    }                                                       \
  } while (false)

// Does what OP_REQUIRES_OK does, in ComputeAsync: on failure it calls `done` before it returns.
#define OP_REQUIRES_OK_ASYNC(context, expression, done) \
  do {                                                  \
    ::opforge::Status opforge_status = (expression);    \
    if (OPFORGE_UNLIKELY(!opforge_status.ok())) {       \
      (context)->Fail(opforge_status.Release());        \
      done();                                           \
      return;                                           \
    }                                                   \
  } while (false)

#endif  // OPFORGE_SDK_OP_REQUIRES_H_
