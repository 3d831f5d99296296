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
	"example.com/webapp-operator/internal/release"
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
	previews, desired := make([]release.Preview, count), make([][]*unstructured.Unstructured, count)
	for i := range previews {
		watch := &watches.Watch{GVK: benches.GroupVersion().WithKind("Bench"), Chart: loaded}
		if previews[i], err = (release.Previewer{}).Render(ctx, watch, &resources.Items[i]); err != nil {
			return err
		}
		for _, obj := range previews[i].Objects {
			child, err := previews[i].Owner.Desired(obj, nil)
			if err != nil {
				return err
			}
			desired[i] = append(desired[i], child)
		}
	}
	began := time.Now()
	if err := inParallel(count, func(i int) error { return writer.install(ctx, previews[i], desired[i]) }); err != nil {
		return err
	}
	_, err = fmt.Print(time.Since(began).Seconds())
	return err
}

type floorWriter struct {
	dynamic dynamic.Interface
	typed   kubernetes.Interface
}

func (w floorWriter) install(ctx context.Context, preview release.Preview, desired []*unstructured.Unstructured) error {
	resources, secrets := w.dynamic.Resource(benches).Namespace(namespace), w.typed.CoreV1().Secrets(namespace)
	finalizer := fmt.Appendf(nil, `{"metadata":{"finalizers":[%q]}}`, annotation.Finalizer)
	resource, err := resources.Patch(ctx, preview.Owner.Name, types.MergePatchType, finalizer, metav1.PatchOptions{})
	if err != nil {
		return err
	}
	// The manifest in base64 is about the size of a real record.
	record, err := secrets.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "record-" + preview.Owner.Name, OwnerReferences: preview.Owner.References(nil, true)},
		Data:       map[string][]byte{"release": base64.StdEncoding.AppendEncode(nil, []byte(preview.Manifest))},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	for _, child := range desired {
		api := w.dynamic.Resource(child.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(child.GetKind()) + "s"))
		if _, err := api.Namespace(namespace).Create(ctx, child, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	record.Labels = map[string]string{"status": "deployed"}
	if _, err := secrets.Update(ctx, record, metav1.UpdateOptions{}); err != nil {
		return err
	}
	if err := unstructured.SetNestedField(resource.Object, preview.Manifest, "status", "deployedRelease", "manifest"); err != nil {
		return err
	}
	_, err = resources.UpdateStatus(ctx, resource, metav1.UpdateOptions{})
	return err
}
