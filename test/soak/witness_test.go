//go:build soak

package soak

import (
	"encoding/base64"
	"fmt"
	"maps"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/test/harness"
)

var (
	soaks        = schema.GroupVersionResource{Group: "test.example.com", Version: "v1", Resource: "soaks"}
	jobs         = schema.GroupVersionResource{Group: "batch", Version: "v1", Resource: "jobs"}
	deployments  = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
	clusterRoles = schema.GroupVersionResource{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterroles"}
	configMaps   = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}
	secrets      = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}
	events       = schema.GroupVersionResource{Version: "v1", Resource: "events"}
)

// witness watches the cluster, and fails the test when a promise is broken.
type witness struct {
	*harness.Space
	users  *users
	client dynamic.Interface

	mu sync.Mutex
	// hooks and shipped count, for each change, its Jobs and the times that it became a pod template.
	hooks, shipped map[string]int
	serving        map[string]string
	// holders maps each identity that the Lease has had to its replica, and writer is the replica that wrote last.
	holders map[string]int
	writer  int
	seen    map[string]int
}

func newWitness(u *users) *witness {
	w := &witness{
		Space: u.spaces[0], users: u, client: dynamic.NewForConfigOrDie(env.Config), writer: -1,
		hooks: map[string]int{}, shipped: map[string]int{}, serving: map[string]string{}, holders: map[string]int{}, seen: map[string]int{},
	}
	informers := dynamicinformer.NewDynamicSharedInformerFactory(w.client, 0)
	for resource, check := range map[schema.GroupVersionResource]func(old, next *unstructured.Unstructured){
		soaks: w.sawResource, events: w.sawEvent, jobs: w.sawJob, deployments: w.sawDeployment, configMaps: w.sawConfigMap,
	} {
		locked := func(old, next any) {
			w.mu.Lock()
			defer w.mu.Unlock()
			before, _ := old.(*unstructured.Unstructured)
			after, _ := next.(*unstructured.Unstructured)
			check(before, after)
		}
		_, err := informers.ForResource(resource).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: func(obj any) { locked(nil, obj) }, UpdateFunc: locked, DeleteFunc: func(obj any) { locked(obj, nil) },
		})
		w.Must(err)
	}
	informers.Start(w.T.Context().Done())
	informers.WaitForCacheSync(w.T.Context().Done())
	w.T.Cleanup(informers.Shutdown)
	return w
}

func (w *witness) expectNoSecretIn(where, text string) {
	if strings.Contains(text, password) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(password))) {
		w.T.Errorf("%s holds Secret data", where)
	}
}

func (w *witness) sawResource(_, next *unstructured.Unstructured) {
	if next != nil {
		w.seen["states of resources"]++
		w.expectNoSecretIn("the status of "+next.GetName(), fmt.Sprint(next.Object["status"]))
	}
}

func (w *witness) sawEvent(_, next *unstructured.Unstructured) {
	if next == nil {
		return
	}
	w.expectNoSecretIn("the event "+next.GetName(), fmt.Sprint(next.Object))
	if kind, _, _ := unstructured.NestedString(next.Object, "involvedObject", "kind"); kind == "Soak" {
		w.seen[fmt.Sprint(next.Object["reason"], " events")]++
	}
}

func (w *witness) sawJob(old, next *unstructured.Unstructured) {
	if next == nil || old != nil && old.GetUID() == next.GetUID() {
		return
	}
	c := w.users.changeNamed(next.GetLabels()["change"])
	w.seen["hooks"]++
	if w.hooks[c.name]++; w.hooks[c.name] > 1+c.repeats {
		w.T.Errorf("the hook %s has run %d times for %+v", next.GetName(), w.hooks[c.name], c)
	}
}

func (w *witness) sawDeployment(_, next *unstructured.Unstructured) {
	if next == nil {
		return
	}
	name, _, _ := unstructured.NestedString(next.Object, "spec", "template", "metadata", "labels", "change")
	if w.serving[next.GetName()] == name {
		return
	}
	c := w.users.changeNamed(name)
	w.serving[next.GetName()] = name
	w.shipped[name]++
	w.seen["rollouts"]++
	if c.fate == badHook || c.fate == conflict || c.fate == badImage && w.shipped[name] > 1+c.repeats {
		w.T.Errorf("%s has been given %+v, which is held, %d times", next.GetName(), c, w.shipped[name])
	}
}

func (w *witness) sawConfigMap(old, _ *unstructured.Unstructured) {
	if old != nil && old.GetName() == "stranger" {
		w.T.Errorf("the stranger's ConfigMap in %s was touched", old.GetNamespace())
	}
}

// sawWrite checks, whenever another replica begins to write, that the Lease has a holder which no other replica has written under.
func (w *witness) sawWrite(replica int, request harness.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen["writes"]++
	leases := schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}
	if replica == w.writer {
		return
	}
	lease, err := w.client.Resource(leases).Namespace(w.Namespace).Get(w.T.Context(), leaseName, metav1.GetOptions{})
	if err != nil {
		w.T.Errorf("replica %d made the request %s, and the Lease cannot be read: %v", replica, request, err)
		return
	}
	holder, _, _ := unstructured.NestedString(lease.Object, "spec", "holderIdentity")
	if owner, known := w.holders[holder]; known && owner != replica {
		w.T.Errorf("replica %d made the request %s under the Lease of replica %d", replica, request, owner)
	}
	w.holders[holder], w.writer = replica, replica
	w.seen["changes of writer"]++
}

func (w *witness) lastWriter() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return max(w.writer, 0)
}

func (w *witness) expectNothingLeft() {
	for resource, selector := range map[schema.GroupVersionResource]string{
		soaks: "", secrets: "owner=helm", jobs: "", deployments: "", configMaps: annotation.ChartLabel, clusterRoles: annotation.ChartLabel,
	} {
		w.Eventually(func() error {
			left, err := w.client.Resource(resource).List(w.T.Context(), metav1.ListOptions{LabelSelector: selector})
			if err == nil && len(left.Items) > 0 {
				err = fmt.Errorf("%d %s are left, such as %v", len(left.Items), resource.Resource, left.Items[0].Object["metadata"])
			}
			return err
		})
	}
}

func (w *witness) tally() map[string]int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.seen)
}
