package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/cluster/lookup"
)

func TestMain(m *testing.M) {
	ServeIfWorker()
	os.Exit(m.Run())
}

const (
	endless   = `{{ $n := until 100000 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}`
	configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: "%s"}}`
	looksUp   = `{{ $_ := lookup "v1" "Secret" "a" "b" }}`
)

// patient is for the cases that are not about time.
var patient = Limits{Time: time.Hour, Memory: 96 << 20, Output: 1 << 20}

type answers func(lookup.Question) ([]byte, error)

func (a answers) Answer(_ context.Context, question lookup.Question) ([]byte, error) {
	return a(question)
}

func inputOf(t *testing.T, template string) (*chart.Chart, chart.Input) {
	t.Helper()
	source, loadErr := chart.LoadFS(fstest.MapFS{
		"app/Chart.yaml":                  {Data: []byte("{apiVersion: v2, name: app, version: 1.0.0}")},
		"app/templates/a.yaml":            {Data: []byte("{{ tpl .Values.template . }}")},
		"app/charts/sub/Chart.yaml":       {Data: []byte("{apiVersion: v2, name: sub, version: 1.0.0}")},
		"app/charts/sub/templates/b.yaml": {Data: []byte("{apiVersion: v1, kind: Service, metadata: {name: b, annotations: {helm.sh/hook: pre-install}}}")},
	}, "app")
	values, valuesErr := chart.EncodeValues(map[string]any{"template": template})
	apis, apisErr := chart.OfflineAPIs("", nil)
	if err := errors.Join(loadErr, valuesErr, apisErr); err != nil {
		t.Fatal(err)
	}
	return source, chart.Input{Name: "app", Namespace: "team", Values: values, APIs: apis, Lookups: answers(func(q lookup.Question) ([]byte, error) {
		if q.Name == "forbidden" {
			return nil, errors.New("not for you")
		}
		if q.Kind == "Large" {
			return fmt.Appendf(nil, `{"data":%q}`, strings.Repeat("a", 1<<20)), nil
		}
		return fmt.Appendf(nil, `{"kind":%q,"number":10000000,"items":[]}`, q.Kind), nil
	})}
}

func TestWorkerRendersAsThisProcessWould(t *testing.T) {
	executor := Executor{NewPool(), patient}
	for _, template := range []string{
		fmt.Sprintf(configMap, `{{ .Release.Namespace }} {{ .Capabilities.APIVersions.Has "apps/v1" }} {{ .Capabilities.KubeVersion }}`),
		fmt.Sprintf(configMap, `{{ lookup "v1" "Secret" "a" "b" }} {{ lookup "v1" "Pod" "" "" }}`),
		`{{ lookup "v1" "Secret" "a" "forbidden" }}`,
		`{{ .Capabilities.APIVersions.Has "a/v1" }}{{ fail "no good" }}`,
	} {
		source, in := inputOf(t, template)
		want, wantErr := source.Execute(t.Context(), in)
		got, err := executor.Execute(t.Context(), source, in)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Errorf("%s: the error is %v, want %v\n%s", template, err, wantErr, diff)
		}
	}
}

func TestRenderPastALimitNamesItAndSparesTheNext(t *testing.T) {
	const memory, output = "memory limit of 96Mi (renderLimits.memory", "output limit of 1Mi (renderLimits.output"
	pool, hasty := NewPool(), patient
	hasty.Time = 100 * time.Millisecond
	for name, c := range map[string]struct {
		template string
		limits   Limits
		want     string
	}{
		"a long list":               {`{{ range until 100000000 }}{{ end }}`, patient, memory},
		"a huge string":             {`{{ repeat 2000000000 "ab" | len }}`, patient, memory},
		"one that no machine holds": {`{{ repeat 100000000000000 "a" | len }}`, patient, memory},
		"tpl within itself":         {`{{ tpl (index .Values "template") . }}`, patient, memory},
		"a table within itself":     {`{{ $a := dict }}{{ $_ := set $a "a" $a }}{{ print $a }}`, patient, memory},
		"loops":                     {endless, hasty, "time limit of 100ms (renderLimits.time"},
		"lookups":                   {`{{ range until 1000000 }}` + looksUp + `{{ end }}`, Limits{2 * time.Second, patient.Memory, patient.Output}, "time limit"},
		"a large object":            {fmt.Sprintf(configMap, `{{ repeat 2000000 "a" }}`), patient, output},
		"one that JSON makes large": {fmt.Sprintf(configMap, `{{ repeat 200000 "<" }}`), patient, output},
		"large lookups":             {`{{ range until 20 }}{{ $_ := lookup "v1" "Large" "a" (print .) }}{{ end }}`, patient, memory + " in watches.yaml). Lookups"},
		"a large error":             {`{{ repeat 2000000 "a" | fail }}`, patient, output},
		"aliases":                   {`{kind: A, a: &a {{ repeat 100000 "a" }}, b: [{{ repeat 20 "*a, " }}]}`, patient, output},
	} {
		source, in := inputOf(t, c.template)
		_, err := Executor{pool, c.limits}.Execute(t.Context(), source, in)
		if err == nil || status.ProblemOf(err).Reason != status.RenderLimitExceeded || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: the error is %.300v, want %q", name, err, c.want)
		}
	}
	source, in := inputOf(t, fmt.Sprintf(configMap, "fine"))
	if _, err := (Executor{pool, patient}).Execute(t.Context(), source, in); err != nil {
		t.Error(err)
	}
}

func TestLookupThatHangsIsNoVerdict(t *testing.T) {
	source, in := inputOf(t, looksUp)
	in.Lookups = hanging{}
	_, err := Executor{NewPool(), Limits{2 * time.Second, patient.Memory, patient.Output}}.Execute(t.Context(), source, in)
	if err == nil || status.ProblemOf(err).Stalled {
		t.Errorf("the error is %#v, want one that may pass", err)
	}
}

type hanging struct{}

func (hanging) Answer(ctx context.Context, _ lookup.Question) ([]byte, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

// runAway starts a render without end, and returns once that is under way. Stop returns its error.
func runAway(t *testing.T, executor Executor) (stop func() error) {
	source, in := inputOf(t, looksUp+endless)
	started, ended := make(chan struct{}), make(chan error)
	begin := sync.OnceFunc(func() { close(started) })
	in.Lookups = answers(func(lookup.Question) ([]byte, error) {
		begin()
		return []byte("{}"), nil
	})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, err := executor.Execute(ctx, source, in)
		ended <- err
	}()
	<-started
	return func() error {
		cancel()
		return <-ended
	}
}

func TestRunawaysLeaveRoomAndCanBeStopped(t *testing.T) {
	executor := Executor{NewPool(), patient}
	var stops []func() error
	for range smallSlots + 2 {
		stops = append(stops, runAway(t, executor))
	}
	source, in := inputOf(t, fmt.Sprintf(configMap, "fine"))
	if _, err := executor.Execute(t.Context(), source, in); err != nil {
		t.Error(err)
	}
	for _, stop := range stops {
		if err := stop(); !errors.Is(err, context.Canceled) {
			t.Errorf("a render that was stopped ended with %v", err)
		}
	}
}

func TestRenderThatOutgrowsTheSmallLaneGetsTheLargeOne(t *testing.T) {
	pool := NewPool()
	source, in := inputOf(t, looksUp+fmt.Sprintf(configMap, `{{ $a := repeat 60000000 "a" }}{{ sha256sum (trunc 1 $a) }}{{ range until 300000 }}{{ end }}{{ len $a }}`))
	pool.large.TryAcquire("another")
	starts := 0
	in.Lookups = answers(func(lookup.Question) ([]byte, error) {
		if starts++; starts == 1 {
			pool.large.Release("another")
		}
		return []byte("{}"), nil
	})
	text, err := Executor{pool, patient}.Execute(t.Context(), source, in)
	if err != nil || starts != 2 || !strings.Contains(text.Manifest, "60000000") {
		t.Errorf("after %d starts it gave %q and %v", starts, text.Manifest, err)
	}
}

func TestWorkerIsUsedAgainAndThenEnds(t *testing.T) {
	pool := NewPool()
	source, in := inputOf(t, fmt.Sprintf(configMap, "fine"))
	idle := func() int {
		pool.mu.Lock()
		defer pool.mu.Unlock()
		return len(pool.idle)
	}
	for range 3 {
		if _, err := (Executor{pool, patient}).Execute(t.Context(), source, in); err != nil || idle() > 1 {
			t.Fatalf("the error is %v, and %d workers are idle", err, idle())
		}
	}
	if err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return idle() == 0, nil }); err != nil {
		t.Errorf("the worker is still kept: %v", err)
	}
}
