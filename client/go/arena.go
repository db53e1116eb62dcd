package opforge

// #cgo pkg-config: opforge
// #include <stdlib.h>
// #include "opforge/c_api.h"
import "C"

import "unsafe"

// An arena holds the arguments of a C call in C's memory, as cgo lets no Go pointer cross inside a
// struct.
type arena struct {
	blocks  []unsafe.Pointer
	tensors [][]C.OF_Tensor
}

func (a *arena) free() {
	for _, tensors := range a.tensors {
		releaseTensors(tensors)
	}
	for _, block := range a.blocks {
		C.free(block)
	}
}

// place copies items, which must hold no Go pointer, into the arena. It returns nil if items is
// empty.
func place[T any](a *arena, items []T) *T {
	if len(items) == 0 {
		return nil
	}
	size := len(items) * int(unsafe.Sizeof(items[0]))
	block := C.CBytes(unsafe.Slice((*byte)(unsafe.Pointer(&items[0])), size))
	a.blocks = append(a.blocks, block)
	return (*T)(block)
}

func (a *arena) text(s string) C.OF_String {
	data := C.CString(s)
	a.blocks = append(a.blocks, unsafe.Pointer(data))
	return C.OF_String{data: data, size: C.uint64_t(len(s))}
}

func (a *arena) texts(strings []string) *C.OF_String {
	texts := make([]C.OF_String, len(strings))
	for i, s := range strings {
		texts[i] = a.text(s)
	}
	return place(a, texts)
}

// withText calls a C function that takes one string.
func withText(s string, call func(C.OF_String) *C.OF_Status) error {
	var a arena
	defer a.free()
	return check(call(a.text(s)))
}

func goString(s C.OF_String) string {
	return string(unsafe.Slice((*byte)(unsafe.Pointer(s.data)), s.size))
}
