package diff

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/redact"
)

const contextLines = 3

func format(changes []change, secrets *redact.Secrets) (string, error) {
	for _, c := range changes {
		if c.ref.Is("", "Secret") {
			maskData(c, secrets)
		}
	}
	var out strings.Builder
	for _, c := range changes {
		before, err := lines(c.before, secrets)
		if err != nil {
			return "", err
		}
		after, err := lines(c.after, secrets)
		if err != nil {
			return "", err
		}
		name := path.Join(c.ref.Namespace, c.ref.Kind, c.ref.Name)
		fmt.Fprintf(&out, "--- live/%s\n+++ next/%[1]s\n", name)
		if slices.Equal(before, after) {
			out.WriteString("# Only masked text differs.\n")
		}
		if err := difflib.WriteUnifiedDiff(&out, difflib.UnifiedDiff{A: before, B: after, Context: contextLines}); err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

// maskData hides a Secret's data, and still shows which keys change.
func maskData(c change, secrets *redact.Secrets) {
	dataOf := func(secret *unstructured.Unstructured) map[string]any {
		if secret == nil {
			return nil
		}
		secrets.AddSecret(secret.Object)
		delete(secret.Object, "stringData")
		unstructured.RemoveNestedField(secret.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		data, _ := secret.Object["data"].(map[string]any)
		return data
	}
	before, after := dataOf(c.before), dataOf(c.after)
	var changed []string
	for key, old := range before {
		if next, kept := after[key]; kept && fmt.Sprint(next) != fmt.Sprint(old) {
			changed = append(changed, key)
		}
		before[key] = "***"
	}
	for key := range after {
		after[key] = "***"
	}
	for _, key := range changed {
		before[key], after[key] = "*** (before)", "*** (after)"
	}
}

// lines returns an object as YAML, with Secret data masked wherever the chart copied it to.
func lines(obj *unstructured.Unstructured, secrets *redact.Secrets) ([]string, error) {
	if obj == nil {
		return nil, nil
	}
	text, err := yaml.Marshal(secrets.Value(obj.Object, secrets.Text))
	return slices.Collect(strings.Lines(string(text))), err
}
