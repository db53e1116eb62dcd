// Package opforge loads graphs and the plugins of their ops, and runs them. Package opforge/op
// builds graphs.
//
// It calls libopforge.so through cgo, which finds that with pkg-config: set PKG_CONFIG_PATH to
// lib/pkgconfig in OpForge's tree.
//
// Every failure is an [*Error], and no argument causes a panic: a nil or closed value gives an
// error, or a zero from a method that returns none. All is safe to use from many goroutines, as
// long as none writes to a tensor's elements while another uses the tensor.
package opforge
