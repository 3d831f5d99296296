package chart

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"

	"example.com/webapp-operator/internal/cluster/lookup"
)

// Lookups answers the template function lookup.
type Lookups interface {
	// Answer returns the JSON of what the function is to return.
	Answer(context.Context, lookup.Question) ([]byte, error)
}

// lookupClient gives Lookups the shape that Helm's engine asks for. It holds a context because the engine passes none.
type lookupClient struct {
	// The engine calls only the three methods below.
	dynamic.NamespaceableResourceInterface
	ctx      context.Context
	lookups  Lookups
	question lookup.Question
}

// GetClientFor says that every kind has namespaces, since whoever answers knows which do.
func (c lookupClient) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	c.question = lookup.Question{APIVersion: apiVersion, Kind: kind}
	return c, true, nil
}

func (c lookupClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.question.Namespace = namespace
	return c
}

func (c lookupClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	c.question.Name = name
	found := &unstructured.Unstructured{}
	answer, err := c.lookups.Answer(c.ctx, c.question)
	if err == nil {
		err = utiljson.Unmarshal(answer, &found.Object)
	}
	return found, err
}

func (c lookupClient) List(ctx context.Context, _ metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	found, err := c.Get(ctx, "", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return found.ToList()
}
