// Package gatewayapi gives tests the Gateway API's own CRDs.
package gatewayapi

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	module   = "sigs.k8s.io/gateway-api@v1.4.0"
	checksum = "h1:ZwlNM6zOHq0h3WUX2gfByPs2yAEsy/EenYJB78jpQfQ="
)

// CRDs returns the folder with the standard channel's CRDs, which it downloads into Go's module cache.
func CRDs() (string, error) {
	cmd := exec.Command("go", "mod", "download", "-json", module)
	cmd.Dir = os.TempDir() // Outside the checkout, go.sum stays as it is.
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("download %s: %w\n%s", module, err, out)
	}
	var download struct{ Dir, Sum string }
	if err := json.Unmarshal(out, &download); err != nil {
		return "", fmt.Errorf("download %s: %w", module, err)
	}
	if download.Sum != checksum {
		return "", fmt.Errorf("%s has the checksum %s, want %s", module, download.Sum, checksum)
	}
	return filepath.Join(download.Dir, "config", "crd", "standard"), nil
}
