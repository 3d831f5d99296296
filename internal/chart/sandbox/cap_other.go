//go:build !linux || cgo

package sandbox

// capAddressSpace leaves the limit to the worker's own check. Only Linux enforces a cap, and with
// cgo each thread and the race detector take address space that is no fault of the render's.
func capAddressSpace(int64) (lift func()) { return func() {} }
