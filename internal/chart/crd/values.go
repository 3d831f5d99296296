package crd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	helmchart "helm.sh/helm/v3/pkg/chart"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// References can multiply a small schema without end. No CRD this large fits into etcd.
const maxFields = 50_000

// SpecSchema translates the values.schema.json of a chart and of its subcharts into the
// structural schema of a spec. It edits the chart, so pass a copy.
//
// The result accepts whatever Helm accepts, and prunes nothing from it. That takes care, because
// Helm validates values after merging them with the chart's defaults, and the API server sees them
// before. What a CRD cannot check safely is left to Helm, and is named in a note.
//
// There are two exceptions, and a chart's author has to ask for each: rules under
// x-kubernetes-validations, and with storeDefaults the schema's `default` keywords.
func SpecSchema(chart *helmchart.Chart, storeDefaults bool) (spec apiextensionsv1.JSONSchemaProps, notes []string, err error) {
	t := &translator{storeDefaults: storeDefaults, documents: map[string]any{}, types: map[*jsonschema.Schema]typeSet{}}
	root, err := t.load(chart)
	if err != nil {
		return props{}, nil, err
	}
	spec = t.translate(rootPlace(root), root.schemas)
	if t.fields > maxFields {
		return props{}, nil, fmt.Errorf("with its references resolved, the schema has more than %d fields", maxFields)
	}
	if spec.Type != "object" {
		return props{}, nil, errors.New("the schema does not describe an object")
	}
	if t.defaultsLeft > 0 {
		t.note(place{path: "spec"}, "`default` is not copied (%d in all), since it would be stored in each resource and outlive the chart's", t.defaultsLeft)
	}
	return spec, t.notes, nil
}

// schemas all apply to the same value. They come from the compiler that Helm uses, so that
// drafts and references mean here what they mean there.
type schemas = []*jsonschema.Schema

type translator struct {
	storeDefaults bool
	// documents holds each schema file by its URL, for the keywords that the compiler drops.
	documents map[string]any
	// types caches typesOf.
	types                map[*jsonschema.Schema]typeSet
	notes                []string
	fields, defaultsLeft int
}

func (t *translator) note(at place, format string, args ...any) {
	if note := at.path + ": " + fmt.Sprintf(format, args...); !slices.Contains(t.notes, note) {
		t.notes = append(t.notes, note)
	}
}

func (t *translator) leave(at place, keyword string) {
	t.note(at, "`%s` cannot be expressed, and is left to Helm", keyword)
}

func (t *translator) translate(at place, demands schemas) props {
	if t.fields++; t.fields > maxFields {
		return props{}
	}
	parts := t.flatten(at, demands)
	if slices.ContainsFunc(parts, func(part *jsonschema.Schema) bool { return slices.Contains(at.enclosing, part) }) {
		t.note(at, "the schema contains itself, so any value is accepted here")
		return anything()
	}
	at.enclosing = slices.Concat(at.enclosing, slices.DeleteFunc(slices.Clone(parts), isLeaf))

	types := t.typesOfAll(demands)
	if chart := at.chart(); chart != nil && !chart.optional {
		types &= objectType // A chart's values are a table, whatever its schema says.
	}
	out := t.typed(at, types&^nullType)
	if types&objectType != 0 {
		t.setFields(at, parts, &out)
	}
	if types&arrayType != 0 {
		t.setItems(at, parts, &out)
	}
	if types&stringType != 0 {
		t.setStringLimits(at, parts, &out)
	}
	if types&numberTypes != 0 {
		t.setNumberLimits(at, parts, types&fractionType == 0, &out)
	}
	out.Nullable = types&nullType != 0
	t.setEnum(at, parts, out.Nullable || len(at.defaults) > 0, &out)
	t.annotate(at, parts, &out)
	return out
}

func anything() props { return props{XPreserveUnknownFields: new(true), Nullable: true} }

func (t *translator) typed(at place, types typeSet) props {
	names := types.names()
	if len(names) == 1 {
		return props{Type: names[0]}
	}
	out := props{XPreserveUnknownFields: new(true)}
	switch types {
	case integerType | stringType:
		return props{XIntOrString: true}
	case 0:
		out.Not = &props{}
	case anyType &^ nullType:
	default:
		t.note(at, "a choice of %s cannot be expressed, so any type is accepted", strings.Join(names, " or "))
	}
	return out
}
