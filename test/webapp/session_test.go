package webapp

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const patience = 3 * time.Minute

var lastNamespace atomic.Int32

// session is a user at work in a namespace of their own.
type session struct {
	*testing.T
	namespace string
}

func newSession(t *testing.T) *session {
	t.Helper()
	s := &session{t, fmt.Sprint("team-", lastNamespace.Add(1))}
	s.kubectl("create", "namespace", s.namespace)
	return s
}

func (s *session) run(stdin, program string, args ...string) string {
	s.Helper()
	out, err := execute(stdin, program, append(args, "-n", s.namespace)...)
	if err != nil {
		s.Fatalf("%s %s: %v\n%.2000s", program, strings.Join(args, " "), err, out)
	}
	return out
}

func (s *session) kubectl(args ...string) string {
	s.Helper()
	return s.run("", "kubectl", args...)
}

func (s *session) apply(fields string, flags ...string) {
	s.Helper()
	s.run(document(fields), "kubectl", append([]string{"apply", "-f", "-"}, flags...)...)
}

// get returns a JSONPath of the object shop of a kind.
func (s *session) get(kind, jsonPath string) string {
	s.Helper()
	return s.kubectl("get", kind, "shop", "-o", "jsonpath="+jsonPath)
}

func (s *session) awaitReady(name string) {
	s.Helper()
	s.kubectl("wait", "wa/"+name, "--for=condition=Ready", "--timeout="+patience.String())
}

func (s *session) until(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting until %s:\n%s", what, s.kubectl("get", "wa", "-o", "jsonpath={..status}"))
		}
	}
}

// eventually repeats a kubectl command until its output matches.
func (s *session) eventually(pattern string, args ...string) {
	s.Helper()
	s.until(fmt.Sprint("kubectl ", args, " shows ", pattern), func() bool {
		out, _ := execute("", "kubectl", append(args, "-n", s.namespace)...)
		return regexp.MustCompile(pattern).MatchString(out)
	})
}

// awaitReason returns the Ready condition of shop's present generation, once its reason matches.
func (s *session) awaitReason(pattern string) (ready *metav1.Condition) {
	s.Helper()
	s.until("the reason is "+pattern, func() bool {
		obj, err := client.Resource(webApps).Namespace(s.namespace).Get(s.Context(), "shop", metav1.GetOptions{})
		must(s.T, err)
		var typed struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		must(s.T, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &typed))
		ready = meta.FindStatusCondition(typed.Status.Conditions, "Ready")
		return ready != nil && ready.ObservedGeneration == obj.GetGeneration() && regexp.MustCompile("^("+pattern+")$").MatchString(ready.Reason)
	})
	return ready
}
