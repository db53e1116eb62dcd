// Failures by name: errors::InvalidArgument("k is ", k), and errors::IsInvalidArgument(status).

#ifndef OPFORGE_BASE_ERRORS_H_
#define OPFORGE_BASE_ERRORS_H_

#include "opforge/base/status.h"
#include "opforge/base/str_cat.h"

// Each code has two functions here. NotFound(args...) makes a failure whose message is the StrCat
// of its arguments, and IsNotFound(status) returns whether a status has that code.
namespace opforge::errors {

#define OPFORGE_DEFINE_ERROR(Name, CODE)                    \
  template <typename... Args>                               \
  OPFORGE_COLD Status Name(const Args&... args) {           \
    return Status(error::CODE, ::opforge::StrCat(args...)); \
  }                                                         \
  inline bool Is##Name(const Status& status) { return status.code() == error::CODE; }

// CANCELLED means that the caller stopped the work.
OPFORGE_DEFINE_ERROR(Cancelled, CANCELLED)
// UNKNOWN means that no other code fits.
OPFORGE_DEFINE_ERROR(Unknown, UNKNOWN)
// INVALID_ARGUMENT means that an input or an attr is wrong, whatever the state of the session.
OPFORGE_DEFINE_ERROR(InvalidArgument, INVALID_ARGUMENT)
// DEADLINE_EXCEEDED means that the work did not finish in the time allowed.
OPFORGE_DEFINE_ERROR(DeadlineExceeded, DEADLINE_EXCEEDED)
// NOT_FOUND means that something which was named, such as an op or a file, does not exist.
OPFORGE_DEFINE_ERROR(NotFound, NOT_FOUND)
// ALREADY_EXISTS means that the name of something new is taken.
OPFORGE_DEFINE_ERROR(AlreadyExists, ALREADY_EXISTS)
// PERMISSION_DENIED means that the caller is not allowed to do this.
OPFORGE_DEFINE_ERROR(PermissionDenied, PERMISSION_DENIED)
// RESOURCE_EXHAUSTED means that memory or another limited resource ran out.
OPFORGE_DEFINE_ERROR(ResourceExhausted, RESOURCE_EXHAUSTED)
// FAILED_PRECONDITION means that some state is not ready, such as a variable with no value.
OPFORGE_DEFINE_ERROR(FailedPrecondition, FAILED_PRECONDITION)
// ABORTED means that a conflict with other work ended this work.
OPFORGE_DEFINE_ERROR(Aborted, ABORTED)
// OUT_OF_RANGE means that the work went past the end of a range or of its input.
OPFORGE_DEFINE_ERROR(OutOfRange, OUT_OF_RANGE)
// UNIMPLEMENTED means that the request is valid but not supported.
OPFORGE_DEFINE_ERROR(Unimplemented, UNIMPLEMENTED)
// INTERNAL means that the code which reports it has a bug.
OPFORGE_DEFINE_ERROR(Internal, INTERNAL)
// UNAVAILABLE means that a service cannot be reached now, and that a retry may succeed.
OPFORGE_DEFINE_ERROR(Unavailable, UNAVAILABLE)
// DATA_LOSS means that data is corrupt or cut short.
OPFORGE_DEFINE_ERROR(DataLoss, DATA_LOSS)
// UNAUTHENTICATED means that the caller did not prove who it is.
OPFORGE_DEFINE_ERROR(Unauthenticated, UNAUTHENTICATED)

#undef OPFORGE_DEFINE_ERROR

// Returns the status with "<context>: " before its message. An OK status is returned unchanged, and
// that case cannot throw.
template <typename... Args>
OPFORGE_COLD Status InContext(const Status& status, const Args&... context) {
  if (status.ok()) return OkStatus();
  return Status(status.code(), ::opforge::StrCat(context..., ": ", status.message()));
}

}  // namespace opforge::errors

#endif  // OPFORGE_BASE_ERRORS_H_
