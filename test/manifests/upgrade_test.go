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

// field returns a change to an object's schema that changes one of its fields.
func field(name string, change func(*schema)) func(*schema) {
	return func(object *schema) {
		property := object.Properties[name]
		change(&property)
		object.Properties[name] = property
	}
}

// changeSchema returns an edit of a CRD's text that changes its root schema.
func changeSchema(t *testing.T, changes ...func(root *schema)) func(string) string {
	return func(text string) string {
		var crd apiextensionsv1.CustomResourceDefinition
		must(t, yaml.Unmarshal([]byte(text), &crd))
		for _, change := range changes {
			change(crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
		}
		changed, err := yaml.Marshal(crd)
		must(t, err)
		return string(changed)
	}
}

func TestUpgradeCheckJudgesTheSchema(t *testing.T) {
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
			checkUpgrade(t, crdFile, test.refusal, changeSchema(t, field("spec", test.change)))
		})
	}
}

func TestUpgradeCheckAllowsOnlyTheReviewedDefault(t *testing.T) {
	defaults := func(value string) func(*schema) {
		return func(s *schema) { s.Default = &apiextensionsv1.JSON{Raw: []byte(value)} }
	}
	noDefault := func(s *schema) { s.Default = nil }
	inStatus := func(name string, change func(*schema)) func(*schema) { return field("status", field(name, change)) }
	reviewed := []func(*schema){field("status", defaults("{}")), inStatus("observedGeneration", defaults("-1"))}
	before := copyBundle(t)
	edit(t, before, crdFile, changeSchema(t, field("status", noDefault), inStatus("observedGeneration", noDefault)))

	tests := map[string]struct {
		further func(root *schema)
		refusal string
	}{
		"the reviewed default": {further: func(*schema) {}},
		"another value":        {inStatus("observedGeneration", defaults("0")), "observedGeneration"},
		"more in status":       {field("status", defaults(`{"phase":"Running"}`)), "Running"},
		"another status field": {inStatus("phase", defaults(`"Pending"`)), "phase"},
		"a spec field":         {field("spec", field("image", defaults(`"nginx"`))), "image"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			next := copyBundle(t)
			edit(t, next, crdFile, changeSchema(t, append(reviewed, test.further)...))
			expectVerdict(t, before, next, test.refusal)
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
