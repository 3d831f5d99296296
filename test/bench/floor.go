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

// floor times a process that makes only an install's writes. The resources
// exist and everything is rendered before its clock starts, which no operator is granted.
func (t *trial) floor(ctx context.Context) error {
	if err := t.createAll(ctx, benches, "Bench", t.releases, map[string]any{"version": "v1"}); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, "-as-floor", t.kubeconfig, "-releases", strconv.Itoa(t.releases))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return err
	}
	if t.figures[installTime], err = strconv.ParseFloat(string(out), 64); err != nil {
		return err
	}
	if t.figures[installRequests], _, err = t.spent(ctx, time.Second); err != nil {
		return err
	}
	return t.verify(ctx, "v1")
}

func writeFloor(ctx context.Context, kubeconfig string, count int) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	writer := floorWriter{dynamic.NewForConfigOrDie(config), kubernetes.NewForConfigOrDie(config)}
	loaded, err := chart.Load(chartDir())
	if err != nil {
		return err
	}
	resources, err := writer.dynamic.Resource(benches).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	resolver := desired.Resolver{Watch: &watches.Watch{GVK: benches.GroupVersion().WithKind("Bench"), Chart: loaded}}
	releases := make([]rendered, count)
	for i := range releases {
		if releases[i], err = render(ctx, resolver, &resources.Items[i]); err != nil {
			return err
		}
	}
	began := time.Now()
	if err := inParallel(count, func(i int) error { return writer.install(ctx, releases[i]) }); err != nil {
		return err
	}
	_, err = fmt.Print(time.Since(began).Seconds())
	return err
}

// rendered is a release that is ready to be written.
type rendered struct {
	owner    manifest.Owner
	manifest string
	children []*unstructured.Unstructured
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
	r := rendered{owner: resolved.Identity, manifest: preview.Output.Manifest}
	for _, obj := range preview.Objects {
		child, err := r.owner.Desired(obj, nil)
		if err != nil {
			return rendered{}, err
		}
		r.children = append(r.children, child)
	}
	return r, nil
}

type floorWriter struct {
	dynamic dynamic.Interface
	typed   kubernetes.Interface
}

func (w floorWriter) install(ctx context.Context, r rendered) error {
	resources, secrets := w.dynamic.Resource(benches).Namespace(namespace), w.typed.CoreV1().Secrets(namespace)
	finalizer := fmt.Appendf(nil, `{"metadata":{"finalizers":[%q]}}`, annotation.Finalizer)
	resource, err := resources.Patch(ctx, r.owner.Name, types.MergePatchType, finalizer, metav1.PatchOptions{})
	if err != nil {
		return err
	}
	// The manifest in base64 is about the size of a real record.
	record, err := secrets.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "record-" + r.owner.Name, OwnerReferences: r.owner.References(nil, true)},
		Data:       map[string][]byte{"release": base64.StdEncoding.AppendEncode(nil, []byte(r.manifest))},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	for _, child := range r.children {
		api := w.dynamic.Resource(child.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(child.GetKind()) + "s"))
		if _, err := api.Namespace(namespace).Create(ctx, child, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	record.Labels = map[string]string{"status": "deployed"}
	if _, err := secrets.Update(ctx, record, metav1.UpdateOptions{}); err != nil {
		return err
	}
	if err := unstructured.SetNestedField(resource.Object, r.manifest, "status", "deployedRelease", "manifest"); err != nil {
		return err
	}
	_, err = resources.UpdateStatus(ctx, resource, metav1.UpdateOptions{})
	return err
}
