package opforge

// #include "opforge/c_api.h"
import "C"

import "unsafe"

// Library is a loaded plugin. Its ops stay registered until [Library.Unload], even if the Library
// is garbage collected.
type Library struct {
	handle *handle[*C.OF_Library]
	ops    []string
}

// LoadOptions are for [LoadLibraryWithOptions].
type LoadOptions struct {
	Prefix string // Registers each op as "Prefix>Op".
	// LazyBinding lets a plugin load although it calls functions that nothing defines. Calling one
	// ends the process.
	LazyBinding bool
}

// LoadLibrary registers all of a plugin's ops, or none. Loading the same bytes again is harmless.
// A plugin is native code, with all the rights of the process.
func LoadLibrary(path string) (*Library, error) {
	return LoadLibraryWithOptions(path, LoadOptions{})
}

// LoadLibraryWithOptions is [LoadLibrary] with options.
func LoadLibraryWithOptions(path string, options LoadOptions) (*Library, error) {
	var a arena
	defer a.free()
	converted := C.OF_LoadOptions{struct_size: C.sizeof_OF_LoadOptions, prefix: a.text(options.Prefix)}
	if options.LazyBinding {
		converted.lazy_binding = 1
	}
	var c *C.OF_Library
	if err := check(C.OF_LoadLibrary(a.text(path), &converted, &c)); err != nil {
		return nil, err
	}
	var ops []string
	info := C.OF_DescribeLibrary(c)
	for _, op := range unsafe.Slice(info.ops, info.num_ops) {
		ops = append(ops, goString(op.name))
	}
	return &Library{newHandle(c, func(c *C.OF_Library) { C.OF_DeleteLibrary(c) }), ops}, nil
}

// Ops returns the sorted names of the ops that the plugin defines.
func (l *Library) Ops() []string {
	if l == nil {
		return nil
	}
	return append([]string{}, l.ops...)
}

// Unload unregisters the plugin's ops, so that another version can be loaded. Graphs and sessions
// that use them keep working.
func (l *Library) Unload() error {
	if l == nil {
		return errNil("Library")
	}
	return l.handle.use("Library", func(c *C.OF_Library) error { return check(C.OF_UnloadLibrary(c)) })
}
