package opforge

// #include <stdint.h>
import "C"

import (
	"context"
	"errors"
	"runtime/cgo"
)

// The runtime polls this function every few milliseconds, so a run needs no goroutine to watch its
// context.
//
//export opforgeContextIsDone
func opforgeContextIsDone(watched C.uintptr_t) C.int32_t {
	if cgo.Handle(watched).Value().(context.Context).Err() != nil {
		return 1
	}
	return 0
}

func errStopped(ctx context.Context) error {
	code, cause := CodeCancelled, ctx.Err()
	if errors.Is(cause, context.DeadlineExceeded) {
		code = CodeDeadlineExceeded
	}
	return &Error{code, "the run was stopped: " + cause.Error(), cause}
}
