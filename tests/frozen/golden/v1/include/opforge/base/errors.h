// Failures by name: errors::InvalidArgument("k is ", k), and errors::IsInvalidArgument(status).

#ifndef OPFORGE_BASE_ERRORS_H_
#define OPFORGE_BASE_ERRORS_H_

#include "opforge/base/status.h"
#include "opforge/base/str_cat.h"

namespace opforge::errors {

#define OPFORGE_DEFINE_ERROR(Name, CODE)                    \
  template <typename... Args>                               \
  OPFORGE_COLD Status Name(const Args&... args) {           \
    return Status(error::CODE, ::opforge::StrCat(args...)); \
  }                                                         \
  inline bool Is##Name(const Status& status) { return status.code() == error::CODE; }

OPFORGE_DEFINE_ERROR(Cancelled, CANCELLED)
OPFORGE_DEFINE_ERROR(Unknown, UNKNOWN)
OPFORGE_DEFINE_ERROR(InvalidArgument, INVALID_ARGUMENT)
OPFORGE_DEFINE_ERROR(DeadlineExceeded, DEADLINE_EXCEEDED)
OPFORGE_DEFINE_ERROR(NotFound, NOT_FOUND)
OPFORGE_DEFINE_ERROR(AlreadyExists, ALREADY_EXISTS)
OPFORGE_DEFINE_ERROR(PermissionDenied, PERMISSION_DENIED)
OPFORGE_DEFINE_ERROR(ResourceExhausted, RESOURCE_EXHAUSTED)
OPFORGE_DEFINE_ERROR(FailedPrecondition, FAILED_PRECONDITION)
OPFORGE_DEFINE_ERROR(Aborted, ABORTED)
OPFORGE_DEFINE_ERROR(OutOfRange, OUT_OF_RANGE)
OPFORGE_DEFINE_ERROR(Unimplemented, UNIMPLEMENTED)
OPFORGE_DEFINE_ERROR(Internal, INTERNAL)
OPFORGE_DEFINE_ERROR(Unavailable, UNAVAILABLE)
OPFORGE_DEFINE_ERROR(DataLoss, DATA_LOSS)
OPFORGE_DEFINE_ERROR(Unauthenticated, UNAUTHENTICATED)

#undef OPFORGE_DEFINE_ERROR

// The same failure, with "<context>: " before its message. Success stays success, and cannot throw.
template <typename... Args>
OPFORGE_COLD Status InContext(const Status& status, const Args&... context) {
  if (status.ok()) return OkStatus();
  return Status(status.code(), ::opforge::StrCat(context..., ": ", status.message()));
}

}  // namespace opforge::errors

#endif  // OPFORGE_BASE_ERRORS_H_
