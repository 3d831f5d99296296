package manifests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const (
	crdFile = "myapp.example.com_webapps.yaml"
	csvFile = "webapp-operator.clusterserviceversion.yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

func TestUpgradeCheckJudgesTheSchema(t *testing.T) {
	field := func(name string, change func(*schema)) func(*schema) {
		return func(spec *schema) {
			property := spec.Properties[name]
			change(&property)
			spec.Properties[name] = property
		}
	}
	tests := map[string]struct {
		change  func(spec *schema)
		refusal string
	}{
		"new field":       {change: field("alias", func(s *schema) { s.Type = "string" })},
		"new description": {change: field("port", func(s *schema) { s.Description = "A port." })},
		"looser limit":    {change: field("replicas", func(s *schema) { s.Minimum = new(0.0) })},
		"tighter limit":   {change: field("replicas", func(s *schema) { s.Minimum = new(2.0) }), refusal: "replicas"},
		"new pattern":     {change: field("image", func(s *schema) { s.Pattern = "@sha256:" }), refusal: "image"},
		"removed field":   {change: func(s *schema) { delete(s.Properties, "stopped") }, refusal: "stopped"},
		"required field":  {change: func(s *schema) { s.Required = append(s.Required, "port") }, refusal: "port"},
		"new CEL rule": {refusal: "self.replicas < 9", change: func(s *schema) {
			s.XValidations = append(s.XValidations, apiextensionsv1.ValidationRule{Rule: "self.replicas < 9"})
		}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			checkUpgrade(t, crdFile, test.refusal, func(text string) string {
				var crd apiextensionsv1.CustomResourceDefinition
				must(t, yaml.Unmarshal([]byte(text), &crd))
				field("spec", test.change)(crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
				changed, err := yaml.Marshal(crd)
				must(t, err)
				return string(changed)
			})
		})
	}
}

func TestUpgradeCheckRefusesANewSelector(t *testing.T) {
	checkUpgrade(t, csvFile, "selector cannot change", func(text string) string {
		return strings.ReplaceAll(text, "app.kubernetes.io/name:", "control-plane:")
	})
}

func TestUpgradeCheckWantsAChangedCRDsVersionToRise(t *testing.T) {
	const refusal = "Raise schemaVersion"
	tests := map[string]struct{ from, to, newShortName, refusal string }{
		"same CRD":            {from: "0.9.0", to: "0.9.0"},
		"same version":        {from: "0.9.0", to: "0.9.0", newShortName: "wapp", refusal: refusal},
		"lower version":       {from: "0.9.0", to: "0.8.0", newShortName: "wapp", refusal: refusal},
		"higher version":      {from: "0.9.0", to: "0.10.0", newShortName: "wapp"},
		"after a pre-release": {from: "0.9.0-rc.1", to: "0.9.0", newShortName: "wapp"},
	}
	release := func(t *testing.T, version, crdVersion, newShortName string) string {
		bundle := copyBundle(t)
		edit(t, bundle, csvFile, func(text string) string {
			return regexp.MustCompile(`(?m)^  version: .*`).ReplaceAllString(text, "  version: "+version)
		})
		edit(t, bundle, crdFile, func(text string) string {
			if newShortName != "" {
				text = strings.Replace(text, "    - wa\n", "    - wa\n    - "+newShortName+"\n", 1)
			}
			return regexp.MustCompile(`crd-version: .*`).ReplaceAllString(text, "crd-version: "+crdVersion)
		})
		return bundle
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			expectVerdict(t, release(t, "1.0.0", test.from, ""), release(t, "1.1.0", test.to, test.newShortName), test.refusal)
		})
	}
}

// checkUpgrade compares the bundle with a copy in which one file is changed.
func checkUpgrade(t *testing.T, file, refusal string, change func(string) string) {
	t.Helper()
	next := copyBundle(t)
	edit(t, next, file, change)
	expectVerdict(t, inCheckout("bundle"), next, refusal)
}

func copyBundle(t *testing.T) string {
	t.Helper()
	bundle := t.TempDir()
	must(t, os.CopyFS(bundle, os.DirFS(inCheckout("bundle"))))
	return bundle
}

func edit(t *testing.T, bundle, file string, change func(string) string) {
	t.Helper()
	file = filepath.Join(bundle, "manifests", file)
	must(t, os.WriteFile(file, []byte(change(readFile(t, file))), 0o600))
}

func expectVerdict(t *testing.T, old, next, refusal string) {
	t.Helper()
	report, err := exec.Command(inCheckout("hack/check-upgrade"), old, next).CombinedOutput()
	if (err != nil) != (refusal != "") || !strings.Contains(string(report), refusal) {
		t.Errorf("want refusal %q, got %v:\n%s", refusal, err, report)
	}
}
