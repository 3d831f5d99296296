package output

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/expression"
	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/chart/watches"
)

func TestEvaluate(t *testing.T) {
	object := func(text string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), obj); err != nil {
			t.Fatal(err)
		}
		return obj
	}
	secrets := &redact.Secrets{}
	for _, text := range []string{"hunter22", "4711", "2"} {
		secrets.AddValue(text)
	}
	for _, c := range []struct {
		text     string
		declared expression.Type
		want     string
	}{
		{text: "resource.status.url", want: `{"out":"a"}`},
		{text: "resource.status.outputs.out + 1", want: "null"},
		{text: "resource.metadata.resourceVersion", want: "null"},
		{text: "dyn(null)", declared: expression.String, want: "null"},
		{text: "children[0]", want: `{"out":{"apiVersion":"v1","kind":"Secret","metadata":{"annotations":{}}}}`},
		{text: "{'url': ['db://app:hunter22@host', 'pin=4711', '47110']}", want: `{"out":{"url":["db://app:[redacted]@host","pin=[redacted]","47110"]}}`},
		{text: "[4711, 2]", want: `{"out":["[redacted]",2]}`},
		{text: "4711", declared: expression.Integer, want: "null outputs.out of watches.yaml: it is Secret data"},
		{text: "{'hunter22': 1}", want: "null outputs.out of watches.yaml: it is Secret data"},
		{text: "quantity('hunter' + '22')", want: "null outputs.out of watches.yaml: quantities must match"},
		{text: "resource.spec.large", want: "null outputs.out of watches.yaml: it takes 65538 bytes, and all outputs together may take 65536"},
	} {
		compiled, err := expression.Compile(c.text, c.declared, watches.ResourceVariable, watches.ChildrenVariable)
		if err != nil {
			t.Fatal(err)
		}
		result := Evaluate(t.Context(), []watches.Output{{Name: "out", Expression: compiled, Type: c.declared}},
			object("{kind: A, metadata: {resourceVersion: '1'}, spec: {large: "+strings.Repeat("a", maxBytes)+"}, status: {url: a, outputs: {out: 1}}}"),
			[]*unstructured.Unstructured{object("{apiVersion: v1, kind: Secret, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: data}}, data: {a: YQ==}}")}, secrets)
		encoded, _ := json.Marshal(result.Values)
		if got := strings.TrimSpace(string(encoded) + " " + result.Failure); !strings.HasPrefix(got, c.want) || c.want == "null" && got != c.want {
			t.Errorf("%s gives %s, want %s", c.text, got, c.want)
		}
	}
}
