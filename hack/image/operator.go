package image

import (
	"io/fs"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Operator is the operator's image around a binary. A test compares it with the Dockerfile's last stage.
func Operator(binary string) Spec {
	return Spec{
		Files: map[string]File{
			"usr/local/bin/helm-operator": {Source: binary, Mode: 0o755},
			"opt/helm":                    {Mode: fs.ModeDir | 0o755},
		},
		Config: v1.Config{
			User:       "1001",
			Env:        []string{"PATH=/usr/local/bin", "HOME=/opt/helm"},
			WorkingDir: "/opt/helm",
			Entrypoint: []string{"/usr/local/bin/helm-operator", "run"},
		},
	}
}
