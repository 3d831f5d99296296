package crd

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	definitionvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// unknownField is the detail of the error for a field that the schema lacks.
const unknownField = "unknown field"

// Validator checks resources against one version of a CRD, with the API server's own code.
type Validator struct {
	structural *schema.Structural
	openAPI    validation.SchemaValidator
	rules      *cel.Validator
}

// NewValidator compiles the schema and the CEL rules of a CRD's version.
func NewValidator(def *apiextensionsv1.CustomResourceDefinition, version string) (*Validator, error) {
	external := schemaOf(def, version)
	if external == nil {
		return nil, fmt.Errorf("CRD %s has no schema for version %s", def.Name, version)
	}
	validator, err := newValidator(external)
	if err != nil {
		return nil, fmt.Errorf("CRD %s: %w", def.Name, err)
	}
	return validator, nil
}

func newValidator(external *props) (*Validator, error) {
	internal := &apiextensions.JSONSchemaProps{}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(external, internal, nil); err != nil {
		return nil, err
	}
	structural, err := schema.NewStructural(internal)
	if err != nil {
		return nil, err
	}
	openAPI, _, err := validation.NewSchemaValidator(internal)
	if err != nil {
		return nil, err
	}
	return &Validator{structural, openAPI, cel.NewValidator(structural, true, celconfig.PerCallLimit)}, nil
}

// Default sets the schema's defaults, as the API server does before it calls a webhook.
func (v *Validator) Default(obj *unstructured.Unstructured) {
	defaulting.Default(obj.Object, v.structural)
}

// PruneSpec removes from a spec what the API server would.
func (v *Validator) PruneSpec(spec map[string]any) {
	obj := map[string]any{"spec": spec}
	pruning.Prune(obj, v.structural, true)
	defaulting.PruneNonNullableNullsWithoutDefaults(obj, v.structural)
}

// DefaultSpec sets in a spec the defaults that the API server would.
func (v *Validator) DefaultSpec(spec map[string]any) {
	defaulting.Default(map[string]any{"spec": spec}, v.structural)
}

// AdmitSpec returns what the API server would hold against a resource with this spec, in place of one with the old spec if that
// is not nil. It changes neither. A null that the server would drop is a fault too, since to a chart it means something.
func (v *Validator) AdmitSpec(ctx context.Context, gvk runtimeschema.GroupVersionKind, name string, spec, old map[string]any) field.ErrorList {
	resource := func(spec map[string]any) map[string]any {
		obj := unstructured.Unstructured{Object: map[string]any{"spec": runtime.DeepCopyJSON(spec)}}
		obj.SetGroupVersionKind(gvk)
		obj.SetName(name)
		return obj.Object
	}
	next := resource(spec)
	var before any
	if old != nil {
		before = resource(old)
		v.admit(ctx, before.(map[string]any), nil)
	}
	faults := v.admit(ctx, next, before)
	return append(faults, droppedNulls(field.NewPath("spec"), spec, next["spec"])...)
}

func droppedNulls(path *field.Path, given map[string]any, admitted any) (faults field.ErrorList) {
	kept, isTable := admitted.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if value, found := kept[key]; isTable && given[key] == nil && (!found || value != nil) {
			faults = append(faults, field.Forbidden(path.Child(key), "may not be null"))
		} else if table, isDeeper := given[key].(map[string]any); isDeeper {
			faults = append(faults, droppedNulls(path.Child(key), table, value)...)
		}
	}
	return faults
}

// Admit returns what the API server would hold against creating obj with strict field
// validation. Like the server, it edits obj: it drops nulls and unknown fields, and sets defaults.
func (v *Validator) Admit(ctx context.Context, obj *unstructured.Unstructured) field.ErrorList {
	return append(validateMetadata(obj), v.admit(ctx, obj.Object, nil)...)
}

// admit takes the old object, or nil, for the rules that compare with it.
func (v *Validator) admit(ctx context.Context, obj map[string]any, old any) field.ErrorList {
	tracked := schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	errs := unknownFields(pruning.PruneWithOptions(obj, v.structural, true, tracked))
	defaulting.PruneNonNullableNullsWithoutDefaults(obj, v.structural)
	defaulting.Default(obj, v.structural)

	invalid := validation.ValidateCustomResource(nil, obj, v.openAPI)
	invalid = append(invalid, listtype.ValidateListSetsAndMaps(nil, v.structural, obj)...)
	if v.rules != nil && !slices.ContainsFunc(invalid, blocksRules) {
		broken, _ := v.rules.Validate(ctx, nil, v.structural, obj, old, celconfig.RuntimeCELCostBudget)
		invalid = append(invalid, broken...)
	}
	return append(errs, invalid...)
}

func validateMetadata(obj *unstructured.Unstructured) field.ErrorList {
	path := field.NewPath("metadata")
	metadata, found, unknown, err := objectmeta.GetObjectMetaWithOptions(obj.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, err.Error())}
	}
	if !found {
		return field.ErrorList{field.Required(path.Child("name"), "")}
	}
	// The namespace may come from the client's context, so its absence is no fault.
	invalid := apivalidation.ValidateObjectMeta(metadata, metadata.Namespace != "", apivalidation.NameIsDNSSubdomain, path)
	return append(unknownFields(unknown), invalid...)
}

func unknownFields(paths []string) field.ErrorList {
	var errs field.ErrorList
	for _, path := range paths {
		errs = append(errs, field.Forbidden(field.NewPath(path), unknownField))
	}
	return errs
}

// blocksRules reports whether an error breaks what CEL rules take for granted: types, required fields and sizes.
func blocksRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, err.Type)
}

// Check returns what the API server would hold against creating a CRD.
func Check(ctx context.Context, def *apiextensionsv1.CustomResourceDefinition) error {
	def = def.DeepCopy()
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(def)
	internal := &apiextensions.CustomResourceDefinition{}
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(def, internal, nil); err != nil {
		return err
	}
	return definitionvalidation.ValidateCustomResourceDefinition(ctx, internal).ToAggregate()
}

// schemaOf returns nil if the CRD lacks the version or its schema.
func schemaOf(def *apiextensionsv1.CustomResourceDefinition, version string) *props {
	for _, v := range def.Spec.Versions {
		if v.Name == version && v.Schema != nil {
			return v.Schema.OpenAPIV3Schema
		}
	}
	return nil
}
