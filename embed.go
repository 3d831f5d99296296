// Package webappoperator holds the files that are built into the binary, so
// that it serves WebApps without a checkout.
package webappoperator

import "embed"

// Paths within Files.
const (
	WatchesFile = "watches.yaml"
	CRDFile     = "config/crd/bases/myapp.example.com_webapps.yaml"
)

// Files holds the watches file, the WebApp chart and the WebApp CRD.
//
//go:embed watches.yaml all:helm-charts/webapp config/crd/bases/myapp.example.com_webapps.yaml
var Files embed.FS
