package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/resource/desired"
)

// These second floors show how much of the distance to the first ones no tuning of the operator could remove.
const (
	createdInstallTime = "The same, with the resources' creation (s)"
	checkedUpgradeTime = "The same, with the edits and the dry runs (s)"
)

// includedIn gives the row in which an operator's time has that work already.
var includedIn = map[string]string{createdInstallTime: installTime, checkedUpgradeTime: upgradeTime}

// The floor writes these versions in turn.
const (
	installed       = "v1"
	upgraded        = "v2"
	checkedUpgraded = "v3"
)

// floor times a process that makes only the writes of an install, and then of an upgrade. The resources
// have their spec and everything is rendered before its clock starts, which no operator is granted.
func (t *trial) floor(ctx context.Context) error {
	began := time.Now()
	if err := t.createAll(ctx); err != nil {
		return err
	}
	creation := time.Since(began)
	if err := t.runFloor(ctx, installed, installTime, installRequests); err != nil {
		return err
	}
	t.figures[createdInstallTime] = creation.Seconds() + t.figures[installTime]
	if err := t.editAll(ctx, upgraded); err != nil {
		return err
	}
	if err := t.runFloor(ctx, upgraded, upgradeTime, upgradeRequests); err != nil {
		return err
	}
	return t.runFloor(ctx, checkedUpgraded, checkedUpgradeTime, "")
}

func (t *trial) runFloor(ctx context.Context, version, timeRow, requestsRow string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, "-as-floor", t.kubeconfig, version)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return err
	}
	if t.figures[timeRow], err = strconv.ParseFloat(string(out), 64); err != nil {
		return err
	}
	if t.figures[requestsRow], _, err = t.spent(ctx, time.Second); err != nil {
		return err
	}
	return t.verify(ctx, version)
}

// writeFloor takes every resource to a version, and prints how many seconds that took.
func writeFloor(ctx context.Context, kubeconfig, version string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	writer := floorWriter{dynamic.NewForConfigOrDie(config), kubernetes.NewForConfigOrDie(config), version}
	releases, err := writer.renderAll(ctx)
	if err != nil {
		return err
	}
	write := writer.upgrade
	if version == installed {
		write = writer.install
	}
	began := time.Now()
	if err := inParallel(len(releases), func(i int) error { return write(ctx, releases[i]) }); err != nil {
		return err
	}
	_, err = fmt.Print(time.Since(began).Seconds())
	return err
}

// rendered is a release that is ready to be written.
type rendered struct {
	resource *unstructured.Unstructured
	owner    manifest.Owner
	manifest string
	children []*unstructured.Unstructured
}

type floorWriter struct {
	dynamic dynamic.Interface
	typed   kubernetes.Interface
	version string
}

func (w floorWriter) resources(plural string) dynamic.ResourceInterface {
	if plural == benches.Resource {
		return w.dynamic.Resource(benches).Namespace(namespace)
	}
	for resource := range children {
		if resource.Resource == plural {
			return w.dynamic.Resource(resource).Namespace(namespace)
		}
	}
	return nil
}

func (w floorWriter) renderAll(ctx context.Context) ([]rendered, error) {
	loaded, err := chart.Load(chartDir())
	if err != nil {
		return nil, err
	}
	resources, err := w.resources(benches.Resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	resolver := desired.Resolver{Watch: &watches.Watch{GVK: benches.GroupVersion().WithKind("Bench"), Chart: loaded}}
	releases := make([]rendered, len(resources.Items))
	for i := range releases {
		resources.Items[i].Object["spec"] = benchWorkload(false).spec(w.version)
		if releases[i], err = render(ctx, resolver, &resources.Items[i]); err != nil {
			return nil, err
		}
	}
	return releases, nil
}

func render(ctx context.Context, resolver desired.Resolver, resource *unstructured.Unstructured) (rendered, error) {
	resolved, err := resolver.ResolveObject(ctx, resource)
	if err != nil {
		return rendered{}, err
	}
	preview, err := release.Previewer{}.Render(ctx, resolved)
	if err != nil {
		return rendered{}, err
	}
	r := rendered{resource: resource, owner: resolved.Identity, manifest: preview.Output.Manifest}
	for _, obj := range preview.Objects {
		child, err := r.owner.Desired(obj, nil)
		if err != nil {
			return rendered{}, err
		}
		r.children = append(r.children, child)
	}
	return r, nil
}

func (w floorWriter) install(ctx context.Context, r rendered) (err error) {
	finalizer := fmt.Appendf(nil, `{"metadata":{"finalizers":[%q]}}`, annotation.Finalizer)
	if r.resource, err = w.resources(benches.Resource).Patch(ctx, r.owner.Name, types.MergePatchType, finalizer, metav1.PatchOptions{}); err != nil {
		return err
	}
	return w.revise(ctx, r, "", func() error {
		for _, child := range r.children {
			if _, err := w.resources(strings.ToLower(child.GetKind())+"s").Create(ctx, child, metav1.CreateOptions{}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w floorWriter) upgrade(ctx context.Context, r rendered) (err error) {
	before := installed
	if w.version == checkedUpgraded {
		before = upgraded
		edit := fmt.Appendf(nil, `{"spec":{"version":%q}}`, w.version)
		if r.resource, err = w.resources(benches.Resource).Patch(ctx, r.owner.Name, types.MergePatchType, edit, metav1.PatchOptions{}); err != nil {
			return err
		}
		if err := w.patchChildren(ctx, r, metav1.DryRunAll); err != nil {
			return err
		}
	}
	return w.revise(ctx, r, before, func() error { return w.patchChildren(ctx, r) })
}

func (w floorWriter) patchChildren(ctx context.Context, r rendered, dryRun ...string) error {
	options := metav1.PatchOptions{DryRun: dryRun}
	data := fmt.Appendf(nil, `{"data":{"version":%q}}`, w.version)
	if _, err := w.resources("configmaps").Patch(ctx, r.owner.Name, types.MergePatchType, data, options); err != nil {
		return err
	}
	image := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"app:%s"}]`, w.version)
	_, err := w.resources("deployments").Patch(ctx, r.owner.Name, types.JSONPatchType, image, options)
	return err
}

// revise writes what Helm's history and the status need around the objects. Before is the version that is superseded, if any.
func (w floorWriter) revise(ctx context.Context, r rendered, before string, writeObjects func() error) error {
	secrets := w.typed.CoreV1().Secrets(namespace)
	if _, err := secrets.Create(ctx, r.record(w.version, "pending"), metav1.CreateOptions{}); err != nil {
		return err
	}
	if err := writeObjects(); err != nil {
		return err
	}
	if _, err := secrets.Update(ctx, r.record(w.version, "deployed"), metav1.UpdateOptions{}); err != nil {
		return err
	}
	if before != "" {
		if _, err := secrets.Update(ctx, r.record(before, "superseded"), metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	if err := unstructured.SetNestedField(r.resource.Object, r.manifest, "status", "deployedRelease", "manifest"); err != nil {
		return err
	}
	_, err := w.resources(benches.Resource).UpdateStatus(ctx, r.resource, metav1.UpdateOptions{})
	return err
}

// record holds the manifest in base64, which is about the size of a real one.
func (r rendered) record(version, status string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "record-" + r.owner.Name + "-" + version, Labels: map[string]string{"status": status}, OwnerReferences: r.owner.References(nil, true)},
		Data:       map[string][]byte{"release": base64.StdEncoding.AppendEncode(nil, []byte(r.manifest))},
	}
}
