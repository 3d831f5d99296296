package webapp

import (
	"encoding/json"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/cli/refusal"
)

type props = apiextensionsv1.JSONSchemaProps

// walk visits a schema and all below it. isField is false for a list's items and a map's values.
func walk(path string, p props, isField bool, visit func(path string, p props, isField bool)) {
	visit(path, p, isField)
	for name, field := range p.Properties {
		walk(path+"."+name, field, true, visit)
	}
	if p.Items != nil {
		walk(path+"[]", *p.Items.Schema, false, visit)
	}
	if p.AdditionalProperties != nil {
		walk(path+"[]", *p.AdditionalProperties.Schema, false, visit)
	}
}

func TestCRDLeavesRoomInClientSideApply(t *testing.T) {
	const limit = 256 << 10 * 3 / 4
	data, err := json.Marshal(definition)
	must(t, err)
	t.Logf("the CRD takes %d bytes as JSON", len(data))
	if len(data) > limit {
		t.Errorf("that is more than %d, three quarters of what kubectl apply can record", limit)
	}
}

// The cluster of these tests is older than the libraries, whose estimate of a rule's cost may differ.
func TestCRDIsValidForNewerServers(t *testing.T) {
	must(t, crd.Check(t.Context(), definition))
}

func TestEveryFieldIsDescribedAndBounded(t *testing.T) {
	walk("spec", specSchema(), true, func(path string, p props, isField bool) {
		if isField && p.Description == "" {
			t.Errorf("%s has no description", path)
		}
		bounded := p.Type == "boolean" || p.Properties != nil || p.Enum != nil ||
			p.MaxLength != nil || p.MaxItems != nil || p.MaxProperties != nil || p.Maximum != nil
		if !bounded {
			t.Errorf("%s has no limit", path)
		}
		if p.Pattern != "" && !strings.HasPrefix(refusal.Explain(path+" in body should match '"+p.Pattern+"'"), "must be ") {
			t.Errorf("the pattern of %s is not put into words", path)
		}
		if p.Default != nil && path != "spec.replicas" {
			t.Errorf("%s has a default, which would be stored in every object", path)
		}
	})
}
