package desired

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/versions"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/record"
)

func TestASpecOfAnyVersionKeepsToTheRulesOfTheCharts(t *testing.T) {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	var spec apiextensionsv1.JSONSchemaProps
	must(yaml.Unmarshal([]byte(`{type: object, properties: {count: {type: integer, maximum: 5}, name: {type: string, maxLength: 3},
		zone: {type: string, default: a, x-kubernetes-validations: [{rule: self == oldSelf, message: it is fixed}]}}}`), &spec))
	validator, err := crd.NewValidator(crd.Define(crd.Kind{Version: "v2", Spec: spec}), "v2")
	must(err)
	source, err := chart.LoadFS(fstest.MapFS{"a/Chart.yaml": {Data: []byte("{apiVersion: v2, name: a, version: 1.0.0, annotations: {myapp.example.com/scale-values: count}}")}}, "a")
	must(err)
	gvk := schema.GroupVersionKind{Group: "example.com", Version: "v2", Kind: "Thing"}
	resolver := Resolver{
		Watch:   &watches.Watch{GVK: gvk, Chart: source, Versions: versions.Kind{Older: []versions.Older{{Name: "v1"}}}},
		Schemas: func(context.Context, schema.GroupVersionKind) (*crd.Validator, error) { return validator, nil },
	}
	for name, c := range map[string]struct {
		next, serving, version string
		scaleOnly              bool
		want                   string
	}{
		"an install":                         {next: `{"count":6}`, want: "spec.count"},
		"a fault that is serving already":    {next: `{"count":1,"name":"long"}`, serving: `{"name":"long"}`, version: "v2"},
		"a field that may not change":        {next: `{"zone":"b"}`, serving: `{"zone":"a"}`, version: "v2", want: "it is fixed"},
		"the same, when it has only moved":   {next: `{"zone":"b"}`, serving: `{"region":"b"}`, version: "v1"},
		"scaling past a limit":               {next: `{"count":6}`, serving: `{"count":1}`, version: "v2", scaleOnly: true, want: "spec.count"},
		"scaling beside a fault of the rest": {next: `{"count":2,"name":"long"}`, serving: `{"count":1}`, version: "v2", scaleOnly: true},
	} {
		serving := release.Serving{SpecVersion: c.version}
		if c.serving != "" {
			values, err := chart.DecodeValues([]byte(c.serving))
			must(err)
			serving.Body = record.NewBody(types.NamespacedName{}, chart.Output{Values: values})
		}
		err := admission{Resolver: resolver, owner: manifest.Owner{GVK: gvk}, merged: []byte(c.next)}.admit(t.Context(), serving, c.scaleOnly)
		if (err != nil) != (c.want != "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: the error is %v, want %q", name, err, c.want)
		}
	}
}
