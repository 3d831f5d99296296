package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/cluster"
)

// patience is generous, because it is only ever used up by a test that fails.
const patience = 2 * time.Minute

// Space is one test's namespace. Its methods fail the test rather than return an error.
type Space struct {
	*Env
	T         *testing.T
	Namespace string
}

// Ref names an object in the space, or one that has no namespace.
type Ref struct{ APIVersion, Kind, Name string }

// NewSpace creates a namespace.
func (e *Env) NewSpace(t *testing.T) *Space {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	s := &Space{Env: e, T: t}
	s.Must(e.Client.Create(t.Context(), namespace))
	s.Namespace = namespace.Name
	return s
}

// Must stops the test on an error.
func (s *Space) Must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// Eventually waits until check returns nil.
func (s *Space) Eventually(check func() error) {
	s.T.Helper()
	deadline := time.Now().Add(patience)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 300*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			s.T.Fatalf("gave up waiting: %v", err)
		}
		time.Sleep(pause)
	}
}

// Try runs a pinned program in the namespace, and returns its output.
func (s *Space) Try(stdin, program string, args ...string) (string, error) {
	s.T.Helper()
	path, err := cluster.Program(program)
	s.Must(err)
	home := s.Path("home")
	cmd := exec.CommandContext(s.T.Context(), path, append([]string{"--namespace", s.Namespace}, args...)...)
	cmd.Env, cmd.Stdin = []string{"KUBECONFIG=" + s.Kubeconfig, "HOME=" + home}, strings.NewReader(stdin)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, stderr.String())
	}
	return string(out), err
}

// Run is Try for a command that has to succeed.
func (s *Space) Run(program string, args ...string) string {
	s.T.Helper()
	out, err := s.Try("", program, args...)
	s.Must(err)
	return out
}

// Apply applies manifests. It tries again while their CRD is on its way.
func (s *Space) Apply(manifests string) {
	s.T.Helper()
	s.Eventually(func() error {
		_, err := s.Try(manifests, "kubectl", "apply", "-f", "-")
		if err != nil && !strings.Contains(err.Error(), "no matches for kind") && !strings.Contains(err.Error(), "AlreadyExists") {
			s.T.Fatal(err)
		}
		return err
	})
}

// ReadFile returns a file of the checkout.
func (s *Space) ReadFile(path string) string {
	s.T.Helper()
	data, err := os.ReadFile(filepath.Join(cluster.Root(), path))
	s.Must(err)
	return string(data)
}

// WriteFiles writes a new folder of files, and returns its path.
func (s *Space) WriteFiles(files map[string]string) string {
	s.T.Helper()
	dir := s.T.TempDir()
	for name, text := range files {
		s.Must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		s.Must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// Object returns an empty object for ref.
func (s *Space) Object(ref Ref) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	obj.SetNamespace(s.Namespace)
	obj.SetName(ref.Name)
	return obj
}

// Get returns an object, or nil.
func (s *Space) Get(ref Ref) *unstructured.Unstructured {
	s.T.Helper()
	obj := s.Object(ref)
	err := s.Client.Get(s.T.Context(), client.ObjectKeyFromObject(obj), obj)
	if apierrors.IsNotFound(err) {
		return nil
	}
	s.Must(err)
	return obj
}

// Field returns a field as text, given a path such as spec.ports.0.port. It is empty if the field or the object is missing.
func (s *Space) Field(ref Ref, path string) string {
	s.T.Helper()
	var value any
	if obj := s.Get(ref); obj != nil {
		value = obj.Object
	}
	for step := range strings.SplitSeq(path, ".") {
		table, _ := value.(map[string]any)
		list, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		} else {
			value = table[step]
		}
	}
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// Patch applies a JSON merge patch.
func (s *Space) Patch(ref Ref, patch string) {
	s.T.Helper()
	s.Must(s.Client.Patch(s.T.Context(), s.Object(ref), client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner("a-person")))
}

// Annotate sets an annotation, or removes it if value is empty.
func (s *Space) Annotate(ref Ref, name, value string) {
	s.T.Helper()
	encoded := "null"
	if value != "" {
		encoded = strconv.Quote(value)
	}
	s.Patch(ref, fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, name, encoded))
}

// Delete deletes an object in the background, as kubectl does, and does not wait.
func (s *Space) Delete(ref Ref) {
	s.T.Helper()
	s.Must(s.Client.Delete(s.T.Context(), s.Object(ref), client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

// AwaitField waits until a field has a value.
func (s *Space) AwaitField(ref Ref, path, want string) {
	s.T.Helper()
	s.Eventually(func() error { return Expect(ref.Kind+" "+ref.Name+" "+path, s.Field(ref, path), want) })
}

// AwaitGone waits until none of the objects exists.
func (s *Space) AwaitGone(refs ...Ref) {
	s.T.Helper()
	for _, ref := range refs {
		s.AwaitField(ref, "metadata.name", "")
	}
}

// Status returns a resource's status, and whether it is for the present generation.
func (s *Space) Status(ref Ref) (found status.Status, current bool) {
	s.T.Helper()
	obj := s.Get(ref)
	if obj == nil {
		return found, false
	}
	encoded, err := json.Marshal(obj.Object["status"])
	s.Must(err)
	s.Must(json.Unmarshal(encoded, &found))
	return found, found.ObservedGeneration == obj.GetGeneration()
}

// AwaitReason waits until Ready has this reason for the present generation, with a message that holds each fragment.
func (s *Space) AwaitReason(ref Ref, reason status.Reason, fragments ...string) (found status.Status) {
	s.T.Helper()
	s.Eventually(func() error {
		var current bool
		found, current = s.Status(ref)
		ready := found.Ready()
		lacking := slices.ContainsFunc(fragments, func(fragment string) bool { return !strings.Contains(ready.Message, fragment) })
		if !current || ready.Reason != string(reason) || lacking {
			return fmt.Errorf("%s is %s: %q (current: %t), want %s with %q", ref.Name, ready.Reason, ready.Message, current, reason, fragments)
		}
		return nil
	})
	return found
}

// History returns the status of each revision of a release, as "1:superseded 2:deployed".
func (s *Space) History(release string) string {
	s.T.Helper()
	var records corev1.SecretList
	s.Must(s.Client.List(s.T.Context(), &records, client.InNamespace(s.Namespace), client.MatchingLabels{"owner": "helm", "name": release}))
	var entries []string
	for _, record := range records.Items {
		entries = append(entries, record.Labels["version"]+":"+record.Labels["status"])
	}
	slices.SortFunc(entries, func(a, b string) int {
		return cmp.Or(strings.Index(a, ":")-strings.Index(b, ":"), strings.Compare(a, b))
	})
	return strings.Join(entries, " ")
}

// AwaitHistory waits until History returns want.
func (s *Space) AwaitHistory(release, want string) {
	s.T.Helper()
	s.Eventually(func() error { return Expect("the history of "+release, s.History(release), want) })
}

// Events returns the message of each event with this reason, or of all, once for each time it happened.
func (s *Space) Events(reason string) []string {
	s.T.Helper()
	var events corev1.EventList
	s.Must(s.Client.List(s.T.Context(), &events, client.InNamespace(s.Namespace)))
	var messages []string
	for _, event := range events.Items {
		if event.Source.Component == "helm-operator" && (reason == "" || event.Reason == reason) {
			messages = append(messages, slices.Repeat([]string{event.Message}, int(event.Count))...)
		}
	}
	return messages
}

// AwaitEvents waits until there have been just so many events with this reason, and returns their messages.
func (s *Space) AwaitEvents(reason string, count int) (messages []string) {
	s.T.Helper()
	s.Eventually(func() error {
		messages = s.Events(reason)
		return Expect(fmt.Sprintf("the number of %s events %q", reason, messages), len(messages), count)
	})
	return messages
}

// Expect returns an error unless got is want.
func Expect[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s is %#v, want %#v", what, got, want)
	}
	return nil
}
