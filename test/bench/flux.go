package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

var (
	helmReleases = schema.GroupVersionResource{Group: "helm.toolkit.fluxcd.io", Version: "v2", Resource: "helmreleases"}
	helmCharts   = schema.GroupVersionResource{Group: "source.toolkit.fluxcd.io", Version: "v1", Resource: "helmcharts"}
)

// fluxKinds are those that helm-controller watches. Like Bench they get no schema, so that neither side pays for validation.
var fluxKinds = map[string]schema.GroupVersionResource{
	"HelmRelease": helmReleases, "HelmChart": helmCharts, "OCIRepository": helmCharts.GroupVersion().WithResource("ocirepositories"),
}

const openDefinition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.%[2]s}, spec: {
  group: %[2]s, scope: Namespaced, names: {kind: %[4]s, plural: %[1]s},
  versions: [{name: %[3]s, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

// asFlux takes helm-controller through the workload. The benchmark stands in for source-controller, whose cost is not counted.
// Flux looks for drift once in each interval, so the time of a repair is not measured.
func (t *trial) asFlux(ctx context.Context) (err error) {
	if t.program, err = filepath.Abs(t.flux); err != nil {
		return err
	}
	t.workload = workload{resource: helmReleases, kind: "HelmRelease", spec: helmReleaseSpec, hasShipped: isReleased}
	for kind, resource := range fluxKinds {
		if _, err := t.create(ctx, definitions, fmt.Sprintf(openDefinition, resource.Resource, resource.Group, resource.Version, kind)); err != nil {
			return err
		}
	}
	if err := t.awaitKind(ctx, helmCharts); err != nil {
		return err
	}
	return t.withRepository(func(r *repository) error {
		if err := t.offerArtifact(ctx, r); err != nil {
			return err
		}
		return t.through(ctx, t.installing, t.upgrading, t.idling, t.restarting, t.peaking)
	})
}

// helmReleaseSpec asks for what the others do: no wait for pods, and repair of drift.
func helmReleaseSpec(version string) map[string]any {
	noWait := map[string]any{"disableWait": true}
	return map[string]any{
		"chartRef": map[string]any{"kind": "HelmChart", "name": "bench"}, "interval": "1m", "driftDetection": map[string]any{"mode": "enabled"},
		"install": noWait, "upgrade": noWait, "values": map[string]any{"version": version},
	}
}

func isReleased(obj *unstructured.Unstructured, version string) bool {
	history, _, _ := unstructured.NestedSlice(obj.Object, "status", "history")
	if len(history) == 0 {
		return false
	}
	latest, _ := history[0].(map[string]any)
	return latest["status"] == "deployed" && fmt.Sprint(latest["version"]) == strings.TrimPrefix(version, "v")
}

func (t *trial) offerArtifact(ctx context.Context, r *repository) error {
	offered, err := t.create(ctx, helmCharts, fmt.Sprintf("{apiVersion: %s, kind: HelmChart, metadata: {name: bench, namespace: %s}}", helmCharts.GroupVersion(), namespace))
	if err != nil {
		return err
	}
	latest := r.latest.Load()
	status := fmt.Sprintf("status: {observedGeneration: 1, artifact: {url: %q, revision: %s, digest: %q}}", r.URL+archivePath, latest.version, latest.digest())
	if err := yaml.Unmarshal([]byte(status), &offered.Object); err != nil {
		return err
	}
	_, err = t.dynamic.Resource(helmCharts).Namespace(namespace).UpdateStatus(ctx, offered, metav1.UpdateOptions{})
	return err
}
