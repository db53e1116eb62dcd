package opforge

// #include "opforge/c_api.h"
import "C"

import "fmt"

// Code is the kind of a failure, numbered as in gRPC.
type Code int32

// The kinds of failure.
const (
	CodeCancelled          Code = C.OF_CANCELLED
	CodeUnknown            Code = C.OF_UNKNOWN
	CodeInvalidArgument    Code = C.OF_INVALID_ARGUMENT
	CodeDeadlineExceeded   Code = C.OF_DEADLINE_EXCEEDED
	CodeNotFound           Code = C.OF_NOT_FOUND
	CodeAlreadyExists      Code = C.OF_ALREADY_EXISTS
	CodePermissionDenied   Code = C.OF_PERMISSION_DENIED
	CodeResourceExhausted  Code = C.OF_RESOURCE_EXHAUSTED
	CodeFailedPrecondition Code = C.OF_FAILED_PRECONDITION
	CodeAborted            Code = C.OF_ABORTED
	CodeOutOfRange         Code = C.OF_OUT_OF_RANGE
	CodeUnimplemented      Code = C.OF_UNIMPLEMENTED
	CodeInternal           Code = C.OF_INTERNAL
	CodeUnavailable        Code = C.OF_UNAVAILABLE
	CodeDataLoss           Code = C.OF_DATA_LOSS
	CodeUnauthenticated    Code = C.OF_UNAUTHENTICATED
)

// Error is a failure of a kernel, of the runtime or of this package.
type Error struct {
	Code    Code
	Message string
	cause   error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the context's error, if a context ended the run.
func (e *Error) Unwrap() error { return e.cause }

func invalid(format string, args ...any) error {
	return &Error{Code: CodeInvalidArgument, Message: fmt.Sprintf(format, args...)}
}

// within adds to an error of this package the place where it happened.
func within(err error, format string, args ...any) error {
	failure := err.(*Error)
	failure.Message = fmt.Sprintf(format, args...) + ": " + failure.Message
	return failure
}

// check converts a C function's status to an error, and frees the status.
func check(status *C.OF_Status) error {
	if status == nil {
		return nil
	}
	defer C.OF_DeleteStatus(status)
	return &Error{Code: Code(status.code), Message: goString(status.message)}
}
