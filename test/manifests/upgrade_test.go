package manifests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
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
			checkUpgrade(t, "myapp.example.com_webapps.yaml", test.refusal, func(text string) string {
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
	checkUpgrade(t, "webapp-operator.clusterserviceversion.yaml", "selector cannot change", func(text string) string {
		return strings.ReplaceAll(text, "app.kubernetes.io/name:", "control-plane:")
	})
}

// checkUpgrade compares the bundle with a copy in which one file is changed.
func checkUpgrade(t *testing.T, file, refusal string, change func(string) string) {
	t.Helper()
	next := t.TempDir()
	must(t, os.CopyFS(next, os.DirFS(inCheckout("bundle"))))
	file = filepath.Join(next, "manifests", file)
	must(t, os.WriteFile(file, []byte(change(readFile(t, file))), 0o600))
	report, err := exec.Command(inCheckout("hack/check-upgrade"), inCheckout("bundle"), next).CombinedOutput()
	if (err != nil) != (refusal != "") || !strings.Contains(string(report), refusal) {
		t.Errorf("want refusal %q, got %v:\n%s", refusal, err, report)
	}
}
