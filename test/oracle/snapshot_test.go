//go:build oracle

package oracle

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/test/harness"
)

// A snapshot is what a step did and left, without what no two runs share: times, UIDs, addresses and the namespace.
type snapshot struct {
	Events  []event
	Objects []*unstructured.Unstructured
	Records []record
}

// A record is a revision's Secret. Its release has no type, so that a field that only one side writes is seen too.
type record struct {
	Secret  *unstructured.Unstructured
	Release map[string]any
}

func (r record) info(field string) string {
	text, _, _ := unstructured.NestedString(r.Release, "info", field)
	return text
}

// hooks returns the release's own maps, not copies.
func (r record) hooks() (hooks []map[string]any) {
	entries, _ := r.Release["hooks"].([]any)
	for _, entry := range entries {
		hook, _ := entry.(map[string]any)
		hooks = append(hooks, hook)
	}
	return hooks
}

func isRecord(name string) bool { return strings.HasPrefix(name, "sh.helm.release.v1.") }

func refOf(obj *unstructured.Unstructured) harness.Ref {
	return harness.Ref{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Name: obj.GetName()}
}

// liveObjects returns the objects and records of the namespace, once the garbage collector has nothing left to do.
func liveObjects(s *harness.Space) (objects []*unstructured.Unstructured) {
	s.T.Helper()
	s.Eventually(func() error {
		objects = listObjects(s)
		uid := s.Field(resource, "metadata.uid")
		for _, obj := range objects {
			isGarbage := slices.ContainsFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return string(owner.UID) != uid })
			if isGarbage || obj.GetDeletionTimestamp() != nil {
				return fmt.Errorf("%s %s is still to be deleted", obj.GetKind(), obj.GetName())
			}
		}
		return nil
	})
	return objects
}

func listObjects(s *harness.Space) (objects []*unstructured.Unstructured) {
	s.T.Helper()
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		var found unstructured.UnstructuredList
		found.SetAPIVersion(kinds[name].APIVersion)
		found.SetKind(kinds[name].Kind + "List")
		s.Must(s.Client.List(s.T.Context(), &found, client.InNamespace(s.Namespace)))
		for _, obj := range found.Items {
			isReplica := obj.GetKind() == "Pod" && obj.GetGenerateName() != ""
			if !isReplica && obj.GetName() != "default" && obj.GetName() != "kube-root-ca.crt" {
				objects = append(objects, &obj)
			}
		}
	}
	return objects
}

func (r *recorder) snapshot() snapshot {
	r.T.Helper()
	taken := snapshot{Events: r.takeEvents()}
	for _, obj := range liveObjects(r.Space) {
		if obj = r.normalized(obj); isRecord(obj.GetName()) {
			taken.Records = append(taken.Records, r.decode(obj))
		} else {
			taken.Objects = append(taken.Objects, obj)
		}
	}
	return taken
}

func (r *recorder) normalized(obj *unstructured.Unstructured) *unstructured.Unstructured {
	r.T.Helper()
	encoded, err := obj.MarshalJSON()
	r.Must(err)
	normal := &unstructured.Unstructured{}
	r.Must(normal.UnmarshalJSON([]byte(strings.NewReplacer(r.Namespace, "NAMESPACE", string(obj.GetUID()), "UID").Replace(string(encoded)))))
	for _, path := range [][]string{
		{"status"}, {"spec", "clusterIP"}, {"spec", "clusterIPs"},
		{"metadata", "resourceVersion"}, {"metadata", "generation"}, {"metadata", "creationTimestamp"}, {"metadata", "managedFields"},
		{"metadata", "annotations", "deployment.kubernetes.io/revision"},
		{"metadata", "labels", "createdAt"}, {"metadata", "labels", "modifiedAt"},
	} {
		unstructured.RemoveNestedField(normal.Object, path...)
	}
	return normal
}

// decode reads a record as Helm writes it: JSON, gzipped, in base64.
func (r *recorder) decode(obj *unstructured.Unstructured) record {
	r.T.Helper()
	var secret corev1.Secret
	r.Must(r.Client.Scheme().Convert(obj, &secret, nil))
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data["release"])))
	r.Must(err)
	plain, err := io.ReadAll(reader)
	r.Must(err)
	decoded := record{Secret: obj}
	r.Must(json.Unmarshal(bytes.ReplaceAll(plain, []byte(r.Namespace), []byte("NAMESPACE")), &decoded.Release))
	unstructured.RemoveNestedField(obj.Object, "data", "release")

	hideTimes(decoded.Release["info"], "first_deployed", "last_deployed", "deleted")
	for _, hook := range decoded.hooks() {
		hideTimes(hook["last_run"], "started_at", "completed_at")
	}
	return decoded
}

// hideTimes leaves only whether each field is set.
func hideTimes(table any, names ...string) {
	fields, _ := table.(map[string]any)
	for _, name := range names {
		if text, _ := fields[name].(string); text != "" {
			fields[name] = "TIME"
		}
	}
}

// timeline lists events in order. Those between two hooks are sorted, since Helm writes some of them at the same time.
func (c chart) timeline(events []event) string {
	var lines []string
	start := 0
	for _, e := range events {
		lines = append(lines, e.String()+"\n")
		if c.templateOf(e.Name).isHook() {
			start = len(lines)
		}
		slices.Sort(lines[start:])
	}
	return strings.Join(lines, "")
}

// texts returns the parts of a snapshot as text, by title.
func (s snapshot) texts(c chart) (map[string]string, error) {
	parts := map[string]any{}
	for _, obj := range s.Objects {
		parts[obj.GetKind()+" "+obj.GetName()] = obj.Object
	}
	for _, r := range s.Records {
		parts["the record "+r.Secret.GetName()] = r
	}
	texts := map[string]string{"the order of events": c.timeline(s.Events)}
	for title, part := range parts {
		text, err := yaml.Marshal(part)
		if err != nil {
			return nil, err
		}
		texts[title] = string(text)
	}
	return texts, nil
}

// diff returns a unified diff of each part in which the snapshots differ.
func diff(c chart, helm, ours snapshot) (string, error) {
	want, err := helm.texts(c)
	if err != nil {
		return "", err
	}
	got, err := ours.texts(c)
	if err != nil {
		return "", err
	}
	titles := maps.Clone(want)
	maps.Copy(titles, got)
	var text strings.Builder
	for _, title := range slices.Sorted(maps.Keys(titles)) {
		if err := difflib.WriteUnifiedDiff(&text, difflib.UnifiedDiff{
			FromFile: "helm: " + title, A: slices.Collect(strings.Lines(want[title])),
			ToFile: "operator: " + title, B: slices.Collect(strings.Lines(got[title])), Context: 4,
		}); err != nil {
			return "", err
		}
	}
	return text.String(), nil
}
