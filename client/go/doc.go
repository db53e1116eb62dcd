// Package opforge loads graphs and the plugins of their ops, and runs them. Package opforge/op
// builds graphs.
//
// The package calls libopforge.so through cgo, which finds the library with pkg-config: set
// PKG_CONFIG_PATH to lib/pkgconfig in OpForge's tree.
//
// Every failure is an [*Error], and no argument causes a panic: a method of a nil or closed value
// returns an error, or a zero value if it has no error result. Everything is safe to use from many
// goroutines, as long as no goroutine writes to a tensor's elements while another uses the tensor.
package opforge
