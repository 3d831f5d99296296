//go:build oracle

package oracle

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/test/harness"
)

// kinds holds those that the charts render, by the name of their resource.
var kinds = map[string]harness.Ref{
	"configmaps":             {APIVersion: "v1", Kind: "ConfigMap"},
	"secrets":                {APIVersion: "v1", Kind: "Secret"},
	"serviceaccounts":        {APIVersion: "v1", Kind: "ServiceAccount"},
	"services":               {APIVersion: "v1", Kind: "Service"},
	"persistentvolumeclaims": {APIVersion: "v1", Kind: "PersistentVolumeClaim"},
	"pods":                   {APIVersion: "v1", Kind: "Pod"},
	"jobs":                   {APIVersion: "batch/v1", Kind: "Job"},
	"deployments":            {APIVersion: "apps/v1", Kind: "Deployment"},
	"gadgets":                {APIVersion: "test.example.com/v1", Kind: "Gadget"},
}

// What can happen to an object.
const (
	created   = "create"
	deleted   = "delete"
	changed   = "change"
	succeeded = "succeed"
	failed    = "fail"
)

// hookRunTime is long enough for a client that does not wait for a hook to be seen going ahead.
const hookRunTime = 30 * time.Millisecond

type event struct {
	Verb string
	harness.Ref
}

func (e event) String() string { return e.Verb + " " + e.Kind + " " + e.Name }

// A recorder sees the requests of one client in one namespace. It notes each object that is created or
// deleted, and each change of the stamp, which shows when an upgrade was applied. It also ends hooks.
type recorder struct {
	*harness.Space
	chart   chart
	running sync.WaitGroup

	mu     sync.Mutex
	events []event
	// failing is the hook that is to fail, after it has succeeded runsLeft more times.
	failing  string
	runsLeft int
}

func newRecorder(s *harness.Space, c chart) *recorder {
	r := &recorder{Space: s, chart: c}
	s.T.Cleanup(r.running.Wait)
	return r
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// config returns the administrator's configuration, with the recorder in its path.
func (r *recorder) config() *rest.Config {
	config := rest.CopyConfig(r.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			ref, isWrite := writtenBy(req)
			response, err := next.RoundTrip(req)
			if isWrite && err == nil && response.StatusCode < http.StatusMultipleChoices {
				r.sawWrite(ref, req.Method, response.StatusCode)
			}
			return response, err
		})
	})
	return config
}

// writtenBy returns the object of a chart that a request writes to, if there is one. The body can be read again.
func writtenBy(req *http.Request) (harness.Ref, bool) {
	_, inNamespace, _ := strings.Cut(req.URL.Path, "/namespaces/")
	path := strings.Split(inNamespace, "/")
	if req.Method == http.MethodGet || req.URL.Query().Has("dryRun") || len(path) < 2 {
		return harness.Ref{}, false
	}
	// The body of a create has the name, and that of a delete may ask for a dry run.
	var sent struct {
		Metadata metav1.ObjectMeta
		DryRun   []string
	}
	if req.Body != nil {
		body, _ := io.ReadAll(req.Body) // The API server refuses a body that is cut short.
		req.Body = io.NopCloser(bytes.NewReader(body))
		_ = json.Unmarshal(body, &sent) // Only records and patches come in another form.
	}
	ref, isKnown := kinds[path[1]]
	if ref.Name = sent.Metadata.Name; len(path) > 2 {
		ref.Name = path[2]
	}
	return ref, isKnown && ref.Name != "" && !isRecord(ref.Name) && len(sent.DryRun) == 0
}

func (r *recorder) sawWrite(ref harness.Ref, method string, code int) {
	switch {
	case code == http.StatusCreated:
		r.note(created, ref)
		if runsToCompletion(ref.Kind) {
			r.running.Go(func() { r.runHook(ref) })
		}
	case method == http.MethodDelete:
		r.note(deleted, ref)
	case ref.Name == stampName:
		r.note(changed, ref)
	}
}

func (r *recorder) note(verb string, ref harness.Ref) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, event{verb, ref})
}

// forgetLast drops the latest event.
func (r *recorder) forgetLast() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = r.events[:len(r.events)-1]
}

// takeEvents returns the events since the last call.
func (r *recorder) takeEvents() []event {
	r.running.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.events
	r.events = nil
	return taken
}

// arrange has one run of a hook fail in the coming step.
func (r *recorder) arrange(f failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failing, r.runsLeft = f.Hook, 0
	if action, isPost := strings.CutPrefix(f.Event, "post-"); isPost && slices.Contains(r.chart.templateOf(f.Hook).Events, "pre-"+action) {
		r.runsLeft = 1
	}
}

func (r *recorder) outcomeOf(hook string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if hook != r.failing {
		return succeeded
	}
	if r.runsLeft--; r.runsLeft == -1 {
		return failed
	}
	return succeeded
}

// runHook plays the kubelet or the Job controller.
func (r *recorder) runHook(ref harness.Ref) {
	time.Sleep(hookRunTime)
	outcome := r.outcomeOf(ref.Name)
	r.note(outcome, ref)
	patch := client.RawPatch(types.MergePatchType, []byte(`{"status":`+finalStatus(ref.Kind, outcome)+`}`))
	if err := r.Client.Status().Patch(context.Background(), r.Object(ref), patch); err != nil {
		r.T.Errorf("end %s %s: %v", ref.Kind, ref.Name, err)
	}
}

func finalStatus(kind, outcome string) string {
	now := time.Now().UTC().Format(time.RFC3339)
	switch {
	case kind == "Pod" && outcome == failed:
		return `{"phase":"Failed"}`
	case kind == "Pod":
		return `{"phase":"Succeeded"}`
	case outcome == failed:
		return fmt.Sprintf(`{"startTime":%q,"failed":1,"conditions":[
			{"type":"FailureTarget","status":"True","reason":"BackoffLimitExceeded"},
			{"type":"Failed","status":"True","reason":"BackoffLimitExceeded"}]}`, now)
	default:
		return fmt.Sprintf(`{"startTime":%[1]q,"completionTime":%[1]q,"succeeded":1,"conditions":[
			{"type":"SuccessCriteriaMet","status":"True"},{"type":"Complete","status":"True"}]}`, now)
	}
}
