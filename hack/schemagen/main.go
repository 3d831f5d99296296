// Command schemagen generates the WebApp CRD, the chart's values.schema.json, the API
// reference and the words for each pattern from webapp.yaml. Run it from the root of the checkout.
package main

import (
	"fmt"
	"log"
	"os"
)

const notice = "Generated from hack/schemagen/webapp.yaml by `go run ./hack/schemagen`. Do not edit."

var outputs = map[string]func(*source) ([]byte, error){
	"config/crd/bases/myapp.example.com_webapps.yaml": definitionYAML,
	"helm-charts/webapp/values.schema.json":           valuesSchema,
	"internal/cli/refusal/patterns.json":              patterns,
	"docs/api.md":                                     reference,
}

func main() {
	log.SetFlags(0)
	if err := generate(); err != nil {
		log.Fatal("schemagen: ", err)
	}
}

func generate() error {
	src, err := loadSource()
	if err != nil {
		return fmt.Errorf("webapp.yaml: %w", err)
	}
	for path, content := range outputs {
		data, err := content(src)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile("config/crd/kustomization.yaml", []byte(kustomization), 0o644)
}
