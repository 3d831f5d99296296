package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Root returns the checkout's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// Program returns the path of a pinned program in ./bin. "stock-helm-operator" is the SDK's binary.
func Program(name string) (string, error) {
	path := filepath.Join(Root(), "bin", name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not installed, run `make bin/%[1]s`: %w", name, err)
	}
	return path, nil
}
