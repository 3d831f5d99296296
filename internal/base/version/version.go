// Package version says which build this is.
package version

import "runtime/debug"

// Version is set by the linker for a release.
var Version = "0.2.0-dev"

// Commit returns the revision that the Go toolchain stamped into the binary.
func Commit() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return "unknown"
}
