//go:build oracle

package oracle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// This file has the allowances: what a comparison does about each intended difference. Where it
// can, an allowance brings Helm's side to what the operator promises, and hides nothing of the
// operator's. The promise is then tested too, and the two releases can go on together.

// allowInRequests stands between helm and the recorder.
func (c *comparison) allowInRequests(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		ref, isWrite := writtenBy(req)
		switch {
		case isWrite && req.Method == http.MethodDelete && c.spares(ref):
			return nil, errors.New("the object is spared") // Helm goes on when it cannot prune an object.
		case isWrite && req.Method == http.MethodPost && c.chart.templateOf(ref.Name).isHook():
			return c.allowExistingHook(ref, req, next)
		default:
			return next.RoundTrip(req)
		}
	})
}

// spares reports whether the operator would keep an object that helm is about to delete.
func (c *comparison) spares(ref harness.Ref) bool {
	c.mu.Lock()
	command := c.command
	c.mu.Unlock()
	switch t := c.chart.templateOf(ref.Name); {
	case t.Kept && t.IsList && command != "uninstall":
		c.allow(keptList)
	case ref.Kind == "PersistentVolumeClaim" && command == "rollback":
		c.allow(claimsStay)
	default:
		return false
	}
	return true
}

// allowExistingHook clears the way for a hook that helm would fail to create.
func (c *comparison) allowExistingHook(ref harness.Ref, req *http.Request, next http.RoundTripper) (*http.Response, error) {
	if err := c.helm.Client.Delete(context.Background(), c.helm.Object(ref), client.PropagationPolicy(metav1.DeletePropagationBackground)); err != nil {
		if err = client.IgnoreNotFound(err); err != nil {
			return nil, err
		}
		return next.RoundTrip(req)
	}
	c.allow(hookExists)
	if runsToCompletion(ref.Kind) {
		c.helm.note(deleted, ref)
	} else {
		defer c.helm.forgetLast() // An update in place is no event.
	}
	return next.RoundTrip(req)
}

// allowRefusal has helm fail at an upgrade, and returns the release as it was before.
func (c *comparison) allowRefusal(s step) snapshot {
	c.t.Helper()
	before := c.helm.snapshot()
	c.setCommand(string(upgrade))
	if err := c.helm.deploy(upgrade, c.chartDir, s.Values); err == nil {
		c.t.Fatal("helm changed an immutable field")
	}
	c.allow(dryRun)
	return before
}

// allowKustomization has helm fail at an index for kustomize, and from then on leave crds/ out.
func (c *comparison) allowKustomization(first step) {
	c.t.Helper()
	if err := c.helm.deploy(install, c.chartDir, first.Values); err == nil || !strings.Contains(err.Error(), "crds/kustomization.yaml") {
		c.t.Fatalf("helm should have failed at crds/kustomization.yaml, but its error is %v", err)
	}
	c.allow(kustomization)
	c.helm.skipsCRDs = true
}

// allowRepeatedKeys sets the lists that Helm's patch may have got wrong.
func (c *comparison) allowRepeatedKeys(v values) {
	c.t.Helper()
	if len(c.chart.setKeyedLists(c.helm.Space, v)) > 0 {
		c.allow(repeatedKeys)
	}
}

// allowFailedPatch ends a comparison in which Helm could not patch a list with a repeated key.
// The operator is held to the manifest instead. Any other error of helm's fails the test.
func (c *comparison) allowFailedPatch(s step, err error) {
	c.t.Helper()
	repeats := slices.ContainsFunc(c.chart, func(t template) bool { return t.RepeatedKeys != nil })
	if !repeats || !failedPatch.MatchString(err.Error()) {
		c.t.Fatal(err)
	}
	c.allow(repeatedKeys)
	c.t.Logf("the case ends early: %v", err)
	if s.rollsBack() {
		s.Values = c.deployed.values
	}
	if wrong := c.chart.setKeyedLists(c.ours.Space, s.Values); len(wrong) > 0 {
		c.t.Errorf("the operator's lists are not as the manifest says:\n%s", strings.Join(wrong, "\n"))
	}
}

// failedPatch matches what becomes of such a patch: it is malformed, or it doubles a port or deletes them all.
var failedPatch = regexp.MustCompile(`doesn't match \$setElementOrder list|spec\.ports\S*: (Duplicate|Required) value`)

// setKeyedLists sets each list that can repeat a key to what the values render, and describes those that it changed.
func (c chart) setKeyedLists(s *harness.Space, v values) (changes []string) {
	s.T.Helper()
	for _, t := range c {
		variant, isChosen := v.Global.Variants[t.Name]
		if t.RepeatedKeys == nil || !isChosen {
			continue
		}
		list := t.RepeatedKeys
		before := s.Get(harness.Ref{APIVersion: list.APIVersion, Kind: list.Kind, Name: t.Name})
		after := before.DeepCopy()
		patch := fmt.Sprintf(`[{"op": "add", "path": %q, "value": %s}]`, list.Pointer, list.Variants[variant])
		s.Must(s.Client.Patch(s.T.Context(), after, client.RawPatch(types.JSONPatchType, []byte(patch))))
		if !reflect.DeepEqual(before.Object["spec"], after.Object["spec"]) {
			changes = append(changes, fmt.Sprintf("%s %s lacks %s: %v", list.Kind, t.Name, list.Variants[variant], before.Object["spec"]))
		}
	}
	return changes
}

// allowUnchangedBlank restores a count that Helm has reset by sending `replicas: null` again.
func (c *comparison) allowUnchangedBlank(s step) {
	c.t.Helper()
	if s.ScaleTo != 0 && c.helm.Field(workloadRef, "spec.replicas") != strconv.Itoa(s.ScaleTo) {
		c.allow(unchangedBlank)
		scale(c.helm.Space, s.ScaleTo)
	}
}

// allowFailedPostDelete lets the operator finish a deletion that Helm has finished regardless.
func (c *comparison) allowFailedPostDelete(s step) {
	c.t.Helper()
	if s.Failure.Event == "post-delete" {
		c.allow(failedDelete)
		c.ours.AwaitReason(resource, status.UninstallFailed, s.Failure.Hook)
		c.ours.Annotate(resource, annotation.UninstallDisableHooks, "true")
		c.ours.AwaitGone(resource)
	}
}

func (c *comparison) allowInSnapshots(s step, helm, ours *snapshot) {
	c.t.Helper()
	c.allowReturningHooks(s, helm)
	c.allowFailedPreDelete(s, helm)
	if s.Action == uninstall && !s.Failure.isBeforeApply() {
		c.allowDeletingMore(helm, ours)
	}
	for _, obj := range ours.Objects {
		c.allowMarks(obj)
	}
	for i, r := range ours.Records {
		c.allowMarks(r.Secret)
		if i < len(helm.Records) {
			c.allowFailureText(helm.Records[i], r)
			c.allowNoteFile(helm.Records[i], r)
		}
	}
}

// allowReturningHooks drops the events by which an install of Helm's replaces a hook that an earlier release left.
func (c *comparison) allowReturningHooks(s step, helm *snapshot) {
	for _, name := range slices.Sorted(maps.Keys(c.stayed)) {
		isOfHook := func(e event) bool { return e.Name == name }
		if !slices.ContainsFunc(helm.Events, isOfHook) {
			continue
		}
		if s.Action != install || len(c.chart.templateOf(name).Policies) > 0 {
			delete(c.stayed, name)
			continue
		}
		c.allow(hookReturns)
		helm.Events = slices.DeleteFunc(helm.Events, isOfHook)
	}
}

// allowDeletingMore deletes what `helm uninstall` has left, but goes with a resource.
func (c *comparison) allowDeletingMore(helm, ours *snapshot) {
	c.t.Helper()
	helm.Objects = slices.DeleteFunc(helm.Objects, func(obj *unstructured.Unstructured) bool {
		ref := refOf(obj)
		switch t := c.chart.templateOf(ref.Name); {
		case t.Kept:
			return false
		case !t.isHook():
			c.allow(leftovers)
			ours.Events = slices.DeleteFunc(ours.Events, func(e event) bool { return e == event{deleted, ref} })
		case runsToCompletion(ref.Kind) || slices.Contains(t.Policies, onSuccess):
			c.allow(hooksGo)
		default:
			c.stayed[ref.Name] = true
			return false
		}
		c.helm.Delete(ref)
		c.helm.AwaitGone(ref)
		return true
	})
}

// allowMarks removes what says whose an object or a record is.
func (c *comparison) allowMarks(obj *unstructured.Unstructured) {
	before := obj.DeepCopy()
	labels := []string{annotation.ChartLabel, annotation.OwnerLabel}
	annotations := []string{annotation.PrimaryResource, annotation.PrimaryResourceType, annotation.Note}
	if c.chart.templateOf(obj.GetName()).isHook() {
		labels = append(labels, "app.kubernetes.io/managed-by")
		annotations = append(annotations, annotation.Attempt, "meta.helm.sh/release-name", "meta.helm.sh/release-namespace")
	}
	for field, keys := range map[string][]string{"labels": labels, "annotations": annotations} {
		for _, key := range keys {
			unstructured.RemoveNestedField(obj.Object, "metadata", field, key)
		}
	}
	if owners := obj.GetOwnerReferences(); len(owners) == 1 && owners[0].Kind == resource.Kind {
		obj.SetOwnerReferences(nil)
	}
	if !reflect.DeepEqual(before, obj) {
		c.allow(marks)
	}
	if len(obj.GetAnnotations()) == 0 {
		obj.SetAnnotations(nil)
	}
}

// hookFailure matches a description up to where it says why a hook failed.
var hookFailure = regexp.MustCompile(`^(Release "app" failed: failed \w+-install|Upgrade "app" failed: \w+-upgrade hooks failed): `)

// allowFailureText cuts the description of a failed revision short.
func (c *comparison) allowFailureText(helm, ours record) {
	c.t.Helper()
	want, got := helm.info("description"), ours.info("description")
	if start := hookFailure.FindString(want); start != "" && got != want && strings.HasPrefix(got, start) {
		c.allow(failureText)
		c.ours.Must(unstructured.SetNestedField(ours.Release, want, "info", "description"))
	}
}

// allowNoteFile removes the one file that the operator adds to the chart of a failed revision, a rollback or an uninstall.
func (c *comparison) allowNoteFile(helm, ours record) {
	c.t.Helper()
	if state := helm.info("status"); state != "failed" && state != "uninstalling" && !strings.HasPrefix(helm.info("description"), "Rollback to ") {
		return
	}
	files, _, _ := unstructured.NestedSlice(ours.Release, "chart", "files")
	if i := slices.IndexFunc(files, func(file any) bool {
		fields, _ := file.(map[string]any)
		return fields["name"] == annotation.Note+".json"
	}); i >= 0 {
		c.allow(noteFile)
		c.ours.Must(unstructured.SetNestedSlice(ours.Release, slices.Delete(files, i, i+1), "chart", "files"))
	}
}

// allowFailedPreDelete completes the run of a pre-delete hook, whose failure Helm does not write down.
func (c *comparison) allowFailedPreDelete(s step, helm *snapshot) {
	if s.Failure.Event != "pre-delete" {
		return
	}
	for _, hook := range helm.Records[len(helm.Records)-1].hooks() {
		if run, _ := hook["last_run"].(map[string]any); hook["name"] == s.Failure.Hook && run["phase"] == "Running" {
			c.allow(failedDelete)
			run["phase"], run["completed_at"] = "Failed", run["started_at"]
		}
	}
}
