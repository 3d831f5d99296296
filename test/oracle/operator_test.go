//go:build oracle

package oracle

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// An operated release is the operator's: each step is a change of the resource.
type operated struct {
	*recorder
	operator *harness.Operator
	retries  int
}

func newOperated(r *recorder, chartDir string) *operated {
	r.T.Helper()
	watches := fmt.Sprintf("- {group: test.example.com, version: v1, kind: Widget, chart: %q}", chartDir)
	return &operated{recorder: r, operator: r.StartOperator(harness.Config{Watches: watches, User: r.config()})}
}

// take returns once the operator has done all that the step calls for.
func (o *operated) take(s step) {
	o.T.Helper()
	o.arrange(s.Failure)
	scale(o.Space, s.ScaleTo)
	latest, _ := o.latestRevision()
	switch {
	case s.Action == reapply:
		o.operator.Pass(resource)
		return
	case s.Retry:
		o.retries++
		o.Annotate(resource, annotation.RetryAt, strconv.Itoa(o.retries))
	case s.Action == uninstall:
		o.Delete(resource)
	default:
		o.setSpec(s.Values, nil)
	}

	switch {
	case s.Action == uninstall && s.Failure.Hook == "":
		o.AwaitGone(resource)
	case s.Action == uninstall:
		o.AwaitReason(resource, status.UninstallFailed)
	case s.Values.Refused:
		o.AwaitReason(resource, status.ReleaseFailed)
	case s.rollsBack() && s.Failure.Hook == "":
		o.await(latest+2, status.RolledBack)
	case s.rollsBack():
		o.await(latest+2, status.HookFailed)
	case s.fails():
		o.await(latest+1, status.HookFailed)
	default:
		o.await(latest+1, status.Healthy)
	}
}

// setSpec creates the resource or replaces its spec. Only a rollout that is meant to be stuck has a deadline, so a slow machine undoes no other.
func (o *operated) setSpec(v values, annotations map[string]string) {
	o.T.Helper()
	var spec map[string]any
	o.Must(json.Unmarshal([]byte(v.String()), &spec))
	if o.Get(resource) == nil {
		obj := o.Object(resource)
		obj.SetAnnotations(annotations)
		obj.Object["spec"] = spec
		o.Must(o.Client.Create(o.T.Context(), obj))
		return
	}
	deadline := "0"
	if v.Stuck {
		deadline = "1s"
	}
	o.Eventually(func() error {
		obj := o.Get(resource)
		obj.Object["spec"] = spec
		present := obj.GetAnnotations()
		if present == nil {
			present = map[string]string{}
		}
		present[annotation.ProgressDeadline] = deadline
		obj.SetAnnotations(present)
		return o.Client.Update(o.T.Context(), obj)
	})
}

// latestRevision returns 0 if there is no release.
func (o *operated) latestRevision() (number int, state string) {
	o.T.Helper()
	history := o.History(releaseName)
	digits, state, _ := strings.Cut(history[strings.LastIndex(history, " ")+1:], ":")
	number, _ = strconv.Atoi(digits)
	return number, state
}

// await waits until a revision has ended, status has the reason, and what is deployed is known to be healthy.
func (o *operated) await(revision int, reason status.Reason) {
	o.T.Helper()
	o.Eventually(func() error {
		latest, state := o.latestRevision()
		found, current := o.Status(resource)
		ready := found.Ready()
		got := status.Reason(ready.Reason)
		if current && slices.Contains([]status.Reason{status.ReleaseFailed, status.NameConflict}, got) {
			o.T.Fatalf("the resource is %s: %s", got, ready.Message)
		}
		isOver := latest >= revision && !strings.HasPrefix(state, "pending")
		if !isOver || !current || got != reason || state == "deployed" && found.LastHealthyRevision != latest {
			return fmt.Errorf("revision %d is %s, the last healthy one is %d, and the resource is %s: %q; want revision %d and %s",
				latest, state, found.LastHealthyRevision, got, ready.Message, revision, reason)
		}
		return nil
	})
	o.operator.AwaitIdle(0)
}

var workloadRef = harness.Ref{APIVersion: "apps/v1", Kind: "Deployment", Name: workloadName}

// scale sets the Deployment's count, unless that is zero.
func scale(s *harness.Space, count int) {
	s.T.Helper()
	if count != 0 {
		s.Patch(workloadRef, fmt.Sprintf(`{"spec":{"replicas":%d}}`, count))
	}
}
