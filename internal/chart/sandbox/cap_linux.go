//go:build !cgo

package sandbox

import (
	"fmt"
	"os"
	"syscall"
)

// arena is the step in which Go's heap takes address space.
const arena = 64 << 20

// capAddressSpace has the kernel refuse an allocation far past limit, until lift is called.
//
// The worker's own check is exact, but it pauses whenever the garbage collector stops the world, and a
// template that fills one huge string can draw that pause out for seconds. RLIMIT_DATA would not do: Go
// maps its heap over space that it has reserved, which the kernel does not count as growth.
func capAddressSpace(limit int64) (lift func()) {
	var before syscall.Rlimit
	var pages uint64
	statm, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(statm), &pages); err != nil || syscall.Getrlimit(syscall.RLIMIT_AS, &before) != nil {
		return func() {} // The worker's own check remains.
	}
	capped := before
	capped.Cur = min(before.Cur, pages*uint64(os.Getpagesize())+uint64(limit)+arena)
	// Any process may move its soft limit below the hard one.
	_ = syscall.Setrlimit(syscall.RLIMIT_AS, &capped)
	return func() { _ = syscall.Setrlimit(syscall.RLIMIT_AS, &before) }
}
