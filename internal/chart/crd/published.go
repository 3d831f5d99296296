package crd

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart/versions"
)

// Published has the schemas of custom kinds from the API server's OpenAPI, which takes no right to read. It is safe for concurrent use.
type Published struct {
	Client rest.Interface

	kinds sync.Map // of *publishedKind, by schema.GroupVersionKind
}

// publishedKind is the last schema of one version. Its lock lets one caller fetch for all.
type publishedKind struct {
	sync.Mutex
	validator *Validator
	digest    string
	fetched   time.Time
	// err is why the last fetch failed.
	err error
}

// freshFor is how long a schema is not asked for again. The API server takes about as long to publish one.
const freshFor = time.Second

// Validator returns that of a kind's version. While the schema cannot be read, it is the last one that could.
func (p *Published) Validator(ctx context.Context, gvk schema.GroupVersionKind) (*Validator, error) {
	stored, _ := p.kinds.LoadOrStore(gvk, &publishedKind{})
	last := stored.(*publishedKind)
	last.Lock()
	defer last.Unlock()
	if time.Since(last.fetched) >= freshFor {
		last.err = last.refresh(ctx, p.Client, gvk)
		// A caller that has given up says nothing to the next.
		if ctx.Err() == nil {
			last.fetched = time.Now()
		}
	}
	if last.validator != nil {
		return last.validator, nil
	}
	return nil, fmt.Errorf("%w: %w", status.Waiting(status.ReleaseFailed, "read the schema of %s %s", gvk.Kind, gvk.Version), last.err)
}

func (k *publishedKind) refresh(ctx context.Context, client rest.Interface, gvk schema.GroupVersionKind) error {
	raw, err := fetchSchema(ctx, client, gvk)
	sum := digest.Of([]byte(raw))
	if err != nil || sum == k.digest {
		return err
	}
	var root props
	if err := json.Unmarshal(raw, &root); err != nil {
		return err
	}
	validator, err := newValidator(new(withoutReferences(root)))
	if err == nil {
		k.validator, k.digest = validator, sum
	}
	return err
}

// fetchTimeout keeps a request that hangs from holding up those who could do with the last schema.
const fetchTimeout = 5 * time.Second

func fetchSchema(ctx context.Context, client rest.Interface, gvk schema.GroupVersionKind) (json.RawMessage, error) {
	data, err := client.Get().AbsPath("/openapi/v3/apis", gvk.Group, gvk.Version).Timeout(fetchTimeout).Do(ctx).Raw()
	if apierrors.IsNotFound(err) {
		return nil, versions.ErrUnpublished
	}
	if err != nil {
		return nil, err
	}
	var document struct {
		Components struct {
			Schemas map[string]json.RawMessage `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	// The schema of example.com/v1 Website is named com.example.v1.Website.
	parts := strings.Split(gvk.Group, ".")
	slices.Reverse(parts)
	raw, ok := document.Components.Schemas[strings.Join(append(parts, gvk.Version, gvk.Kind), ".")]
	if !ok {
		return nil, versions.ErrUnpublished
	}
	return raw, nil
}

// withoutReferences undoes what publishing does to the metadata of the object, and of those that it embeds.
func withoutReferences(schema props) props {
	if schema.Ref != nil || len(schema.AllOf) == 1 && schema.AllOf[0].Ref != nil {
		return props{Type: "object", Properties: properties{"name": {Type: "string"}, "generateName": {Type: "string"}}}
	}
	for name, field := range schema.Properties {
		schema.Properties[name] = withoutReferences(field)
	}
	if items := schema.Items; items != nil && items.Schema != nil {
		items.Schema = new(withoutReferences(*items.Schema))
	}
	if others := schema.AdditionalProperties; others != nil && others.Schema != nil {
		others.Schema = new(withoutReferences(*others.Schema))
	}
	return schema
}

// Schemas returns the validator of a kind's version, or nil if there is no CRD to be had.
type Schemas func(context.Context, schema.GroupVersionKind) (*Validator, error)

// ForConversion is a versions.Schemas. Without a CRD, a version is taken to have every field.
func (s Schemas) ForConversion(ctx context.Context, gvk schema.GroupVersionKind) (versions.Schema, error) {
	validator, err := s(ctx, gvk)
	if validator == nil {
		return versions.Open{}, err
	}
	return validator, nil
}
