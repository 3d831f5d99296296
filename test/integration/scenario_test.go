package integration

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// scenario runs a subtest in its parent's namespace and with its parent's operator, since starting one
// costs more than most tests do. Scenarios run one after another, and each uses names of its own.
func (w world) scenario(name string, play func(w world)) {
	w.T.Helper()
	w.T.Run(name, func(t *testing.T) {
		space := *w.Space
		space.T = t
		play(world{Space: &space, operator: w.operator})
	})
}

// rawChartWith returns a copy of the raw chart with further files.
func (w world) rawChartWith(files map[string]string) string {
	w.T.Helper()
	all := map[string]string{}
	for _, name := range []string{"Chart.yaml", "templates/objects.yaml"} {
		all[name] = w.ReadFile("test/integration/testdata/charts/raw/" + name)
	}
	maps.Copy(all, files)
	return w.WriteFiles(all)
}

// definitionIn is a CRD with an open schema, in a group of the test's own.
func definitionIn(group, kind string) string {
	return strings.ReplaceAll(definition(kind, "Namespaced", openSchema), "test.example.com", group)
}

// namedConfigMap is configMapTemplate under another name, with the annotations given in YAML's flow style.
func namedConfigMap(name, annotations string) string {
	return strings.Replace(configMapTemplate, "{{ .Release.Name }}", name+", annotations: {"+annotations+"}", 1)
}

// annotatedHook is hookTemplate with further annotations.
func annotatedHook(events, annotations string) string {
	return strings.Replace(hookTemplate(events), "annotations: {", "annotations: {"+annotations+", ", 1)
}

// plainJob is hookTemplate as an ordinary object of the release.
func plainJob() string { return strings.Replace(hookTemplate(""), `helm.sh/hook: ""`, "", 1) }

// put creates one object without the cost of running kubectl. It tries again while the object's CRD is on its way.
func (w world) put(manifest string, options ...client.CreateOption) harness.Ref {
	w.T.Helper()
	obj := &unstructured.Unstructured{}
	w.Must(yaml.Unmarshal([]byte(manifest), obj))
	obj.SetNamespace(w.Namespace)
	w.Eventually(func() error {
		return w.Client.Create(w.T.Context(), obj, append(options, client.FieldOwner("a-person"))...)
	})
	return harness.Ref{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Name: obj.GetName()}
}

// patchSubresource applies a JSON merge patch to an object's status or scale, as its controller would.
func (w world) patchSubresource(ref harness.Ref, subresource, patch string) {
	w.T.Helper()
	w.Must(w.Client.SubResource(subresource).Patch(w.T.Context(), w.Object(ref), client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner("a-controller")))
}

// upgrade changes a spec and waits until the result is healthy.
func (w world) upgrade(ref harness.Ref, spec values, templates ...string) {
	w.T.Helper()
	w.change(ref, spec, templates...)
	w.AwaitReason(ref, status.Healthy)
}

func (w world) deleteInForeground(ref harness.Ref) {
	w.T.Helper()
	w.Must(w.Client.Delete(w.T.Context(), w.Object(ref), client.PropagationPolicy(metav1.DeletePropagationForeground)))
}

// messageOf returns the message of a condition, which is empty if there is no such condition.
func messageOf(found status.Status, conditionType string) string {
	if condition := meta.FindStatusCondition(found.Conditions, conditionType); condition != nil {
		return condition.Message
	}
	return ""
}

// expectOutlives checks that an object is still the same one, and that the garbage collector has no reason to come for it.
func (w world) expectOutlives(ref harness.Ref, uid string) {
	w.T.Helper()
	w.expectField(ref, "metadata.uid", uid)
	w.expectField(ref, "metadata.deletionTimestamp", "")
	w.expectField(ref, "metadata.ownerReferences", "")
}

// exitHook ends the manual hook of a release.
func (w world) exitHook(release string, exitCode int32) {
	w.T.Helper()
	phase := corev1.PodFailed
	if exitCode == 0 {
		phase = corev1.PodSucceeded
	}
	w.setPod(client.MatchingLabels{"hook": release}, phase, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: exitCode}})
}

// watchFromNow watches the namespace's objects of one kind, or all of them if the kind has no namespace.
func (w world) watchFromNow(list client.ObjectList) apiwatch.Interface {
	w.T.Helper()
	w.Must(w.Client.List(w.T.Context(), list, client.InNamespace(w.Namespace), client.Limit(1)))
	watcher, err := w.Client.Watch(w.T.Context(), list, &client.ListOptions{
		Namespace: w.Namespace, Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()},
	})
	w.Must(err)
	w.T.Cleanup(watcher.Stop)
	return watcher
}

// followJobs returns a function that names, in order, each Job of a release that has been created since this call.
// The names are without the release's, as in "up down up".
func (w world) followJobs(release string) (created func() string) {
	w.T.Helper()
	watcher := w.watchFromNow(&batchv1.JobList{})
	var names []string
	return func() string {
		w.T.Helper()
		// A watch keeps the order of writes, so once it shows this Job it has shown all earlier ones.
		marker := w.put(`{apiVersion: batch/v1, kind: Job, metadata: {generateName: marker-},
  spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: marker, image: marker}]}}}}`)
		for event := range watcher.ResultChan() {
			added, isJob := event.Object.(*batchv1.Job)
			if !isJob || event.Type != apiwatch.Added {
				continue
			}
			if added.Name == marker.Name {
				return strings.Join(names, " ")
			}
			if name, isOurs := strings.CutPrefix(added.Name, release+"-"); isOurs {
				names = append(names, name)
			}
		}
		w.T.Fatal("the watch of Jobs ended early")
		return ""
	}
}

// eventsAbout returns the operator's events about one resource that have this reason, once for each time they happened.
func (w world) eventsAbout(ref harness.Ref, reason string) []corev1.Event {
	w.T.Helper()
	var list corev1.EventList
	w.Must(w.Client.List(w.T.Context(), &list, client.InNamespace(w.Namespace),
		client.MatchingFields{"involvedObject.kind": ref.Kind, "involvedObject.name": ref.Name, "reason": reason}))
	var events []corev1.Event
	for _, event := range list.Items {
		events = append(events, slices.Repeat([]corev1.Event{event}, int(event.Count))...)
	}
	return events
}

// awaitEventAbout waits for an event about a resource that has this reason, and a message that holds the fragment.
func (w world) awaitEventAbout(ref harness.Ref, reason, fragment string) (found corev1.Event) {
	w.T.Helper()
	w.Eventually(func() error {
		var messages []string
		for _, found = range w.eventsAbout(ref, reason) {
			if strings.Contains(found.Message, fragment) {
				return nil
			}
			messages = append(messages, found.Message)
		}
		return fmt.Errorf("no %s event about %s holds %q: %q", reason, ref.Name, fragment, messages)
	})
	return found
}
