package lookup

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/manifest"
)

var paths = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// Recorder answers the lookups of one render. Helm's engine takes nothing but a
// REST config, so the recorder poses as that config's transport.
type Recorder struct {
	Client dynamic.Interface
	APIs   *discovery.Snapshot
	Owner  manifest.Owner
	// Secrets learns the data of every Secret that is read.
	Secrets *redact.Secrets

	reads   []Read
	failure error
	sawData bool
}

// Config returns the REST config for Helm's engine. Its requests end with ctx.
func (r *Recorder) Config(ctx context.Context) *rest.Config {
	return &rest.Config{Host: "http://lookup.invalid", QPS: -1, Transport: transport(func(req *http.Request) (*http.Response, error) {
		body, err := r.answer(ctx, req)
		if err != nil {
			r.failure = err
			return nil, err
		}
		return respond(body)
	})}
}

// Failure returns why a lookup failed, which Helm passes on only as text.
func (r *Recorder) Failure() error { return r.failure }

// SawData reports whether any lookup found something.
func (r *Recorder) SawData() bool { return r.sawData }

// Reads returns what was read, less the lookups of the given objects of the release.
func (r *Recorder) Reads(except ...manifest.Object) []Read {
	return slices.DeleteFunc(slices.Clone(r.reads), func(read Read) bool {
		return slices.ContainsFunc(except, func(obj manifest.Object) bool { return r.targetOf(obj.Ref) == read.Target })
	})
}

// Depend records live as if it had been looked up, so that a failure it causes is retried when it changes.
func (r *Recorder) Depend(ref manifest.Ref, live *unstructured.Unstructured) error {
	return r.record(r.targetOf(ref), []*unstructured.Unstructured{live})
}

func (r *Recorder) targetOf(ref manifest.Ref) Target {
	resource, _ := r.APIs.AnyVersion(ref.GVK()) // An unknown kind matches no read.
	return Target{resource.Group, resource.Version, resource.Resource, ref.Namespace, ref.Name}
}

// answer returns the body for a request, or nil for "not found".
func (r *Recorder) answer(ctx context.Context, req *http.Request) (any, error) {
	info, err := paths.NewRequestInfo(req)
	if err != nil {
		return nil, err
	}
	if !info.IsResourceRequest {
		return r.answerDiscovery(req.URL.Path)
	}
	target := Target{info.APIGroup, info.APIVersion, info.Resource, info.Namespace, info.Name}
	isNamespace := target.Group == "" && target.Resource == "namespaces"
	if isNamespace {
		target.Namespace = ""
	}
	objects, err := fetch(ctx, r.Client, target)
	if isNamespace && apierrors.IsForbidden(err) {
		return nil, nil // An operator confined to a namespace still has to render.
	}
	if err != nil {
		return nil, err
	}
	if err := r.record(target, objects); err != nil {
		return nil, err
	}
	return bodyOf(target, objects), nil
}

func (r *Recorder) answerDiscovery(path string) (any, error) {
	groupVersion := strings.TrimPrefix(strings.TrimPrefix(path, "/apis/"), "/api/")
	if list := r.APIs.List(groupVersion); list != nil {
		return list, nil
	}
	if !strings.HasPrefix(path, "/apis/") {
		return nil, nil // The engine's request for a kind that its group lacks.
	}
	return nil, status.Failing(status.APIMissing, "the chart looks up an object of %s, which the cluster does not serve", groupVersion)
}

func (r *Recorder) record(target Target, objects []*unstructured.Unstructured) error {
	for _, obj := range objects {
		r.sawData = true
		if obj.GetKind() == "Secret" {
			r.Secrets.AddSecret(obj.Object)
		}
	}
	known := slices.ContainsFunc(r.reads, func(read Read) bool { return read.Target == target })
	if known || target.Name != "" && len(objects) == 1 && !target.countsAsInput(objects[0], r.Owner) {
		return nil
	}
	read, err := summarise(target, objects, r.Owner)
	r.reads = append(r.reads, read)
	return err
}

type listBody struct {
	metav1.TypeMeta `json:",inline"`
	Items           []*unstructured.Unstructured `json:"items"`
}

func bodyOf(target Target, objects []*unstructured.Unstructured) any {
	switch {
	case target.Name == "":
		return listBody{metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, append([]*unstructured.Unstructured{}, objects...)}
	case len(objects) == 0:
		return nil
	}
	return objects[0]
}

func respond(body any) (*http.Response, error) {
	code := http.StatusOK
	if body == nil {
		code = http.StatusNotFound
		body = metav1.Status{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
			Status:   metav1.StatusFailure, Reason: metav1.StatusReasonNotFound, Code: http.StatusNotFound,
		}
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: code,
		Header:     http.Header{"Content-Type": {"application/json"}},
		Body:       io.NopCloser(bytes.NewReader(encoded)),
	}, nil
}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) { return t(req) }
