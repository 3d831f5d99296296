package main

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	fleetv1 "example.com/webapp-operator/api/v1"
	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/test/cluster"
)

var webApps = schema.GroupVersionResource{Group: "myapp.example.com", Version: "v1", Resource: "webapps"}

// measureFeatures takes our operator through the workload with each feature that could hide a cost.
func measureFeatures(ctx context.Context, o options) error {
	var results table
	for range o.fewRuns {
		for _, feature := range []struct {
			title   string
			cluster cluster.Options
			run     func(*trial, context.Context) error
		}{
			{"A source, a Fleet and references", cluster.Options{}, (*trial).withReferences},
			{"Impersonation", cluster.Options{}, (*trial).impersonating},
			{"WebApps, up to Running", cluster.Options{Pods: true}, (*trial).asWebApps},
		} {
			log.Print(feature.title)
			t := newTrial(o)
			if err := inArena(ctx, o.secrets, feature.cluster, func(a *arena) error {
				t.arena = a
				return feature.run(t, ctx)
			}); err != nil {
				return err
			}
			results.add(feature.title, t.figures)
		}
	}
	results.print(rows...)
	return nil
}

func (t *trial) throughLife(ctx context.Context) error {
	return t.through(ctx, t.installing, t.upgrading, t.idling, t.restarting, t.peaking)
}

// underFleet has the chart come from a repository, and a Fleet that waits for approval govern it.
func (t *trial) underFleet(ctx context.Context, use func(*repository) error) error {
	if err := t.define(ctx, "config/crd/bases/myapp.example.com_fleets.yaml", fleetv1.FleetResource); err != nil {
		return err
	}
	return t.withRepository(func(r *repository) error {
		// No controller would make a Deployment healthy. With so many in flight, the rollout goes as fast as the operator can.
		t.hasHome, t.watch = true, fmt.Sprintf(`source: {url: %q, name: bench, plainHTTP: true, interval: 1s}, valuesFrom: true,
  health: [{kind: Deployment, ready: "true"}], fleet: {approval: Manual, maxInFlight: 500}`, r.URL)
		return use(r)
	})
}

// withReferences gives every resource a value from a ConfigMap, and has it depend on that.
func (t *trial) withReferences(ctx context.Context) error {
	shared := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "shared"}, Data: map[string]string{"region": "north"}}
	if _, err := t.typed.CoreV1().ConfigMaps(namespace).Create(ctx, shared, metav1.CreateOptions{}); err != nil {
		return err
	}
	t.annotations = map[string]string{annotation.ValuesFrom: "[{configMap: shared, key: region, path: region}]", annotation.DependsOn: "ConfigMap/shared"}
	return t.underFleet(ctx, func(*repository) error { return t.throughLife(ctx) })
}

func (t *trial) impersonating(ctx context.Context) error {
	account := metav1.ObjectMeta{Name: "deployer"}
	if _, err := t.typed.CoreV1().ServiceAccounts(namespace).Create(ctx, &corev1.ServiceAccount{ObjectMeta: account}, metav1.CreateOptions{}); err != nil {
		return err
	}
	if _, err := t.typed.RbacV1().RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: account, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"}, Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account.Name}},
	}, metav1.CreateOptions{}); err != nil {
		return err
	}
	t.watch += ", serviceAccountName: " + account.Name
	return t.throughLife(ctx)
}

func (t *trial) asWebApps(ctx context.Context) error {
	if err := t.define(ctx, "config/crd/bases/myapp.example.com_webapps.yaml", webApps); err != nil {
		return err
	}
	t.watch, t.workload = "", workload{
		resource: webApps, kind: "WebApp",
		spec: func(version string) map[string]any { return map[string]any{"image": "app:" + version} },
		hasShipped: func(obj *unstructured.Unstructured, version string) bool {
			return textAt(obj, "status", "phase") == "Running" && textAt(obj, "status", "image") == "app:"+version
		},
	}
	return t.throughLife(ctx)
}
