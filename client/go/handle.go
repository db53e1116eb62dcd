package opforge

// #include "opforge/c_api.h"
import "C"

import (
	"runtime"
	"sync"
)

// A handle owns a C object, and keeps it from being freed while it is in use. A handle refers to no
// other Go object, since a finalizer never runs on an object in a reference cycle.
type handle[P any] struct {
	mutex   sync.RWMutex
	pointer P
	free    func(P) // nil once it is closed.
}

func newHandle[P any](pointer P, free func(P)) *handle[P] {
	h := &handle[P]{pointer: pointer, free: free}
	runtime.SetFinalizer(h, func(h *handle[P]) { _ = h.close("") })
	return h
}

// use calls f with the object. Calls on one handle must not nest.
func (h *handle[P]) use(kind string, f func(P) error) error {
	if h == nil {
		return errNil(kind)
	}
	h.mutex.RLock()
	defer h.mutex.RUnlock()
	if h.free == nil {
		return errClosed(kind)
	}
	return f(h.pointer)
}

// call wraps h.use for a C function that takes the object and one string.
func (h *handle[P]) call(kind, text string, f func(P, C.OF_String) *C.OF_Status) error {
	return h.use(kind, func(pointer P) error {
		return withText(text, func(text C.OF_String) *C.OF_Status { return f(pointer, text) })
	})
}

// close waits for the uses in progress, and frees the object.
func (h *handle[P]) close(kind string) error {
	if h == nil {
		return errNil(kind)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.free == nil {
		return errClosed(kind)
	}
	h.free(h.pointer)
	h.free = nil
	return nil
}

func errNil(kind string) error {
	return invalid("the %s is nil or a zero value: check the error of the call that made it", kind)
}

func errClosed(kind string) error {
	return &Error{Code: CodeFailedPrecondition, Message: "the " + kind + " is closed"}
}
