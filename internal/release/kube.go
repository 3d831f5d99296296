package release

import (
	"cmp"
	"io"
	"net/http"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// rediscoverAfter is how stale the list of APIs may be when a kind is found missing from it.
const rediscoverAfter = time.Second

// lookupConfig gives Helm the one thing that it asks of a RESTClientGetter once capabilities are set.
type lookupConfig struct {
	action.RESTClientGetter
	config *rest.Config
}

func (l lookupConfig) ToRESTConfig() (*rest.Config, error) { return l.config, nil }

// emptyCluster answers Helm's search for objects that are in the way. The gate makes
// its own, which is cheaper, and names the owner in an error that can be told from others.
var emptyCluster = sync.OnceValues(func() (*rest.RESTClient, error) {
	config := &rest.Config{Host: "http://empty.invalid", QPS: -1, ContentConfig: resource.UnstructuredPlusDefaultContentConfig()}
	return rest.UnversionedRESTClientForConfigAndClient(config, &http.Client{Transport: notFound{}})
})

type notFound struct{}

func (notFound) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
}

// kubeClient is the cluster as Helm sees it during one action.
type kubeClient struct {
	// Interface stands for the methods that only Helm's --wait calls.
	kube.Interface
	*run
	built map[*resource.Info]manifest.Object
}

var _ kube.InterfaceExt = (*kubeClient)(nil)

// IsReachable spares every action a ping. The first real request tells as much.
func (*kubeClient) IsReachable() error { return nil }

// Build parses a manifest. Helm asks for validation of what it is about to
// create. Anything else, and a delete hook, is old, and may be of a kind that is no longer served.
func (k *kubeClient) Build(reader io.Reader, validate bool) (list kube.ResourceList, err error) {
	err = k.guard(func() error {
		text, err := io.ReadAll(reader)
		if err != nil {
			return err
		}
		objects, err := k.parse(string(text))
		if err == nil && validate && k.note.Action != Uninstall {
			objects, err = k.requireKinds(string(text), objects)
		}
		for i := 0; i < len(objects) && err == nil; i++ {
			var info *resource.Info
			if info, err = k.info(objects[i]); info != nil {
				list, k.built[info] = append(list, info), objects[i]
			}
		}
		return err
	})
	return list, err
}

// requireKinds fails unless the cluster serves every kind, looking again for one that is new.
func (k *kubeClient) requireKinds(text string, objects []manifest.Object) ([]manifest.Object, error) {
	apis := k.client.Children.APIs
	missing := func() error {
		for _, obj := range objects {
			if _, err := apis.Snapshot().Resource(obj.GVK()); err != nil {
				return status.Failing(status.APIMissing, "the cluster does not serve %s %s, which %s needs; is its CRD installed?", obj.APIVersion, obj.Kind, obj.Name)
			}
		}
		return nil
	}
	if missing() == nil {
		return objects, nil
	}
	if err := cmp.Or(apis.Refresh(rediscoverAfter), missing()); err != nil {
		return nil, err
	}
	delete(k.parsed, text) // The new kind's scope was a guess.
	return k.parse(text)
}

// info returns nil for a kind that is not served.
func (k *kubeClient) info(obj manifest.Object) (*resource.Info, error) {
	served, err := k.client.Children.APIs.Snapshot().AnyVersion(obj.GVK())
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	mapping := &meta.RESTMapping{Resource: served.GroupVersionResource, GroupVersionKind: served.GroupVersion().WithKind(obj.Kind), Scope: meta.RESTScopeRoot}
	if served.Namespaced {
		mapping.Scope = meta.RESTScopeNamespace
	}
	client, err := emptyCluster()
	if err != nil {
		return nil, err
	}
	// Helm only labels the object; what is written comes from obj.
	shell := &unstructured.Unstructured{}
	shell.SetGroupVersionKind(mapping.GroupVersionKind)
	shell.SetName(obj.Name)
	return &resource.Info{Client: client, Mapping: mapping, Namespace: obj.Namespace, Name: obj.Name, Object: shell}, nil
}

func (k *kubeClient) Create(list kube.ResourceList) (*kube.Result, error) {
	if len(list) > 0 && k.built[list[0]].Hook {
		return &kube.Result{}, k.each(list, k.createHook)
	}
	return k.Update(nil, list, false)
}

// Update applies the revision that passed the gate. It needs neither list: it
// knows of every revision that was applied, where Helm knows of one.
func (k *kubeClient) Update(_, _ kube.ResourceList, _ bool) (*kube.Result, error) {
	return &kube.Result{}, k.guard(func() error {
		if k.applier.recheck {
			if err := k.applier.check(k.ctx, false); err != nil {
				return err
			}
		}
		if err := k.touch(); err != nil {
			return err
		}
		return k.applier.apply(k.ctx)
	})
}

func (k *kubeClient) Delete(list kube.ResourceList) (*kube.Result, []error) {
	err := k.each(list, func(obj manifest.Object) error {
		if obj.Hook {
			return k.deleteHook(obj)
		}
		k.hooks.after = true
		return k.deleteChild(obj)
	})
	if err != nil {
		return nil, []error{err}
	}
	return &kube.Result{}, nil
}

func (k *kubeClient) WatchUntilReady(list kube.ResourceList, _ time.Duration) error {
	return k.each(list, k.awaitHook)
}

func (k *kubeClient) WaitForDelete(list kube.ResourceList, _ time.Duration) error {
	return k.each(list, k.awaitDeletion)
}

func (k *kubeClient) each(list kube.ResourceList, visit func(manifest.Object) error) error {
	return k.guard(func() error {
		for _, info := range list {
			if err := visit(k.built[info]); err != nil {
				return err
			}
		}
		return nil
	})
}
