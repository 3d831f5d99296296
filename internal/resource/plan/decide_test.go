package plan

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release/health"
)

var (
	now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

	refused     = status.Failing(status.ReleaseFailed, "refused")
	errNoAnswer = status.Waiting(status.ReleaseFailed, "500")
	errBadHook  = status.Failing(status.HookFailed, "exit code 1")
	unready     = status.Waiting(status.DependencyNotReady, "db")
	conflict    = status.Failing(status.NameConflict, "theirs")
	crashing    = status.Failing(status.CrashLooping, "Container app keeps stopping. See: kubectl logs -n a app-1 -c app --previous")

	working = Hook{HookWorking, status.Waiting(status.HookRunning, "hook")}
	stuck   = Hook{HookStuck, status.Failing(status.ImagePullFailed, "hook")}
	helmCLI = Lock{Until: now.Add(time.Minute)}
	drifted = Children{Drift: []Drift{{Fields: []string{"data.a"}}}}

	deleted = Resource{Deleting: true, HasFinalizer: true}
)

// failed returns the retries after a first failure just now.
func failed(step Step, problem *status.Problem) map[Step]Retry {
	return map[Step]Retry{step: Retry{}.After(problem, now)}
}

// rolling returns children that have been unwell for a while, under a deadline of ten minutes.
func rolling(since time.Duration, fallback int, problem *status.Problem) Children {
	return Children{Problem: problem, Rollout: Rollout{Revision: 2, Started: now.Add(-since), Deadline: 10 * time.Minute, Fallback: fallback}}
}

// crashed returns children whose container has just stopped once more.
func crashed(count, fallback int, ready time.Time) Children {
	children := rolling(time.Minute, fallback, crashing)
	children.Rollout.Ready, children.Rollout.Crashes = ready, []health.Crash{{Count: count, Started: now, At: now}}
	return children
}

// outcome is what the cases compare of a decision.
type outcome struct {
	Step   Step
	Reason status.Reason
	Target int
	WakeIn time.Duration
}

func TestDecide(t *testing.T) {
	type o = Observation
	slow, overdue := status.Waiting(status.Progressing, "slow"), rolling(time.Hour, 1, crashing)
	loop := Streak{Fields: []string{"data.a"}, Count: loopAfter, At: now.Add(time.Minute)}
	for name, c := range map[string]struct {
		seen Observation
		want outcome
	}{
		"all is well":                     {o{Release: Release{State: InSync}}, outcome{}},
		"no release":                      {o{Release: Release{State: Absent}}, outcome{Step: Deploy, Reason: status.Progressing}},
		"new inputs come before repair":   {o{Release: Release{State: OutOfDate}, Children: drifted}, outcome{Step: Deploy, Reason: status.Progressing}},
		"repair goes on during a backoff": {o{Release: Release{State: OutOfDate}, Children: drifted, Retries: failed(Deploy, refused)}, outcome{Repair, status.ReleaseFailed, 0, 2 * time.Second}},
		"repair comes before the history": {o{Release: Release{State: InSync, HistoryOutdated: true}, Children: drifted}, outcome{Step: Repair}},
		"the finalizer comes before all":  {o{Resource: Resource{FinalizerOutdated: true}, Release: Release{State: InSync}, Children: drifted}, outcome{Step: UpdateFinalizer}},
		"a request that got no answer is retried quietly": {
			o{Release: Release{State: InSync, HistoryOutdated: true}, Children: Children{Drift: []Drift{{Fields: []string{"a"}, Retry: Retry{}.After(errNoAnswer, now)}}}, Retries: failed(Compact, errNoAnswer)},
			outcome{WakeIn: 2 * time.Second},
		},
		"but not for long": {
			o{Release: Release{State: OutOfDate}, Retries: map[Step]Retry{Deploy: {Problem: errNoAnswer, Failures: quietFailures + 1}}}, outcome{Step: Deploy, Reason: status.ReleaseFailed},
		},
		"a failure is retried":                             {o{Release: Release{State: Failed, Problem: refused}}, outcome{Step: Deploy, Reason: status.ReleaseFailed}},
		"a held one is not":                                {o{Release: Release{State: Held, Problem: errBadHook}}, outcome{Reason: status.HookFailed}},
		"but its serving version is tended":                {o{Release: Release{State: Held, Problem: errBadHook}, Children: drifted}, outcome{Step: Repair, Reason: status.HookFailed}},
		"a deploy waits for a dependency":                  {o{Release: Release{State: Absent, Awaited: unready}}, outcome{Reason: status.DependencyNotReady}},
		"so does a retry":                                  {o{Release: Release{State: Failed, Problem: refused, Awaited: unready}}, outcome{Reason: status.DependencyNotReady}},
		"scaling does not":                                 {o{Release: Release{State: OutOfDate, Awaited: unready, ScaleOutdated: true}}, outcome{Step: Scale, Reason: status.DependencyNotReady}},
		"nor repair":                                       {o{Release: Release{State: OutOfDate, Awaited: unready}, Children: drifted}, outcome{Step: Repair, Reason: status.DependencyNotReady}},
		"nor a rollback":                                   {o{Release: Release{State: OutOfDate, Awaited: unready, Undo: 3}}, outcome{Step: Rollback, Reason: status.DependencyNotReady, Target: 3}},
		"a dependent is deleted first":                     {o{Resource: Resource{Deleting: true, HasFinalizer: true, Dependent: "App/a"}, Release: Release{State: InSync}}, outcome{Reason: status.Uninstalling}},
		"but an orphan need not wait":                      {o{Resource: Resource{Deleting: true, HasFinalizer: true, Orphan: true, Dependent: "App/a"}, Release: Release{State: InSync}}, outcome{Step: Orphan, Reason: status.Uninstalling}},
		"deferred hooks run once all is healthy":           {o{Release: Release{State: InSync, Deferred: Due}}, outcome{Step: Finish, Reason: status.Progressing}},
		"and not before":                                   {o{Release: Release{State: InSync, Deferred: Due}, Children: Children{Problem: crashing}}, outcome{Reason: status.CrashLooping}},
		"nor while it is stopped":                          {o{Release: Release{State: InSync, Deferred: Due}, Children: Children{Stopped: "Deployment a"}}, outcome{Reason: status.Stopped}},
		"nor in a pause":                                   {o{Resource: Resource{Paused: true}, Release: Release{State: InSync, Deferred: Due}}, outcome{Reason: status.Paused}},
		"new inputs come before those that have not begun": {o{Release: Release{State: OutOfDate, Change: InputsChanged, Deferred: Due}}, outcome{Step: Deploy, Reason: status.Progressing}},
		"and after one that has":                           {o{Release: Release{State: OutOfDate, Change: InputsChanged, Deferred: Begun, Hook: working}}, outcome{Step: Conclude, Reason: status.HookRunning}},
		"one that has begun is resumed":                    {o{Release: Release{State: InSync, Deferred: Begun, Hook: working}}, outcome{Step: Finish, Reason: status.HookRunning}},
		"but after a stop it is the last":                  {o{Release: Release{State: InSync, Deferred: Begun, Hook: working}, Children: Children{Stopped: "Deployment a"}}, outcome{Step: Conclude, Reason: status.HookRunning}},
		"drift in a pause is no readiness":                 {o{Resource: Resource{Paused: true}, Release: Release{State: InSync, Deferred: Due}, Children: drifted}, outcome{Reason: status.Paused}},
		"a note comes back during an outage":               {o{Release: Release{State: OutOfDate, Awaited: unready, NoteMissing: true, ScaleOutdated: true}}, outcome{Step: RecoverNote, Reason: status.DependencyNotReady}},
		"scaling overtakes it":                             {o{Release: Release{State: InSync, Deferred: Begun, Hook: working, ScaleOutdated: true}, Running: Running{Step: Finish}}, outcome{Step: Cancel, Reason: status.HookRunning}},
		"one that is refused is told":                      {o{Release: Release{State: InSync, Deferred: Due}, Retries: failed(Finish, refused)}, outcome{Reason: status.ReleaseFailed, WakeIn: 2 * time.Second}},
		"half an upgrade is undone first":                  {o{Release: Release{State: Failed, Problem: refused, Undo: 3}}, outcome{Step: Rollback, Reason: status.ReleaseFailed, Target: 3}},
		"and told only afterwards":                         {o{Release: Release{State: Failed, Problem: refused, Undo: 3}, Running: Running{Step: Deploy}}, outcome{Reason: status.Progressing, Target: 3}},
		"a failed rollback leaves the way forward": {
			o{Release: Release{State: Failed, Problem: refused, Undo: 3}, Retries: failed(Rollback, refused)}, outcome{Deploy, status.ReleaseFailed, 3, 2 * time.Second},
		},
		"lookups that keep changing back off": {o{Release: Release{State: OutOfDate, Change: ClusterChanged, Churn: loop}}, outcome{Reason: status.Progressing, WakeIn: time.Minute}},
		"but not an edit":                     {o{Release: Release{State: OutOfDate, Change: InputsChanged, Churn: loop}}, outcome{Step: Deploy, Reason: status.Progressing}},

		"a rollout has its time":      {o{Release: Release{State: InSync}, Children: rolling(9*time.Minute, 1, slow)}, outcome{Reason: status.Progressing, WakeIn: time.Minute}},
		"and is undone when it is up": {o{Release: Release{State: InSync}, Children: rolling(10*time.Minute, 1, slow)}, outcome{Step: Rollback, Reason: status.ProgressDeadlineExceeded, Target: 1}},
		"a corrected spec goes first": {o{Release: Release{State: OutOfDate}, Children: overdue}, outcome{Step: Deploy, Reason: status.Progressing, Target: 1}},
		"but not one that is refused": {o{Release: Release{State: OutOfDate}, Children: overdue, Retries: failed(Deploy, refused)}, outcome{Rollback, status.ReleaseFailed, 1, 2 * time.Second}},
		"so is a wait for a Secret": {
			o{Release: Release{State: InSync}, Children: rolling(time.Hour, 1, status.Waiting(status.ConfigMissing, "db"))}, outcome{Step: Rollback, Reason: status.ConfigMissing, Target: 1},
		},
		"a few crashes at the start are borne": {o{Release: Release{State: InSync}, Children: crashed(3, 1, time.Time{})}, outcome{Reason: status.CrashLooping, WakeIn: 9 * time.Minute}},
		"a crash loop is not":                  {o{Release: Release{State: InSync}, Children: crashed(4, 1, time.Time{})}, outcome{Rollback, status.CrashLooping, 1, 9 * time.Minute}},
		"one crash once ready is borne":        {o{Release: Release{State: InSync}, Children: crashed(1, 1, now.Add(-time.Second))}, outcome{Reason: status.CrashLooping, WakeIn: 9 * time.Minute}},
		"two are not":                          {o{Release: Release{State: InSync}, Children: crashed(2, 1, now.Add(-time.Second))}, outcome{Rollback, status.CrashLooping, 1, 9 * time.Minute}},
		"unless the first came before":         {o{Release: Release{State: InSync}, Children: crashed(2, 1, now)}, outcome{Reason: status.CrashLooping, WakeIn: 9 * time.Minute}},
		"unless the version is trusted":        {o{Release: Release{State: InSync}, Children: crashed(9, 0, now.Add(-time.Second))}, outcome{Reason: status.CrashLooping, WakeIn: 9 * time.Minute}},
		"a lost node undoes no version on trial": {
			o{Resource: Resource{UnreadySince: now.Add(-time.Hour)}, Release: Release{State: InSync}, Children: Children{
				Problem: slow, Rollout: Rollout{Started: now.Add(-time.Hour), Deadline: time.Minute, Fallback: 1, Ready: now.Add(-time.Hour)},
			}}, outcome{Reason: status.ProgressDeadlineExceeded},
		},

		"scaled":                 {o{Release: Release{State: InSync, ScaleOutdated: true}, Children: drifted}, outcome{Step: Scale, Reason: status.Progressing}},
		"scaled while held":      {o{Release: Release{State: Held, Problem: errBadHook, ScaleOutdated: true}}, outcome{Step: Scale, Reason: status.HookFailed}},
		"scaled beside a hook":   {o{Release: Release{State: Locked, Hook: working, ScaleOutdated: true}}, outcome{Step: Scale, Reason: status.HookRunning}},
		"whose wait gives way":   {o{Release: Release{State: Locked, Hook: working, ScaleOutdated: true}, Running: Running{Step: Deploy}}, outcome{Step: Cancel, Reason: status.HookRunning}},
		"not scaled when paused": {o{Resource: Resource{Paused: true}, Release: Release{State: InSync, ScaleOutdated: true}}, outcome{Reason: status.Paused}},
		"a request comes first":  {o{Resource: Resource{Recall: true}, Release: Release{State: OutOfDate}}, outcome{Step: Recall, Reason: status.Progressing}},
		"but not before the CLI": {o{Resource: Resource{Restart: true}, Release: Release{State: Locked, Lock: helmCLI}}, outcome{Reason: status.ReleaseBusy, WakeIn: time.Minute}},

		"a later outage has its own time": {
			o{Resource: Resource{UnreadySince: now.Add(-time.Minute)}, Release: Release{State: InSync}, Children: rolling(time.Hour, 0, slow)}, outcome{Reason: status.Progressing, WakeIn: 9 * time.Minute},
		},
		"and is never undone": {
			o{Resource: Resource{UnreadySince: now.Add(-time.Hour)}, Release: Release{State: InSync}, Children: rolling(time.Hour, 0, slow)}, outcome{Reason: status.ProgressDeadlineExceeded},
		},
		"a child that cannot be read holds up no upgrade": {o{Release: Release{State: OutOfDate}, Children: Children{Unread: refused}}, outcome{Step: Deploy, Reason: status.Progressing}},
		"and undoes none": {
			o{Release: Release{State: InSync}, Children: Children{Unread: refused, Rollout: overdue.Rollout}}, outcome{Reason: status.ReleaseFailed},
		},
		"stopped":                 {o{Release: Release{State: InSync}, Children: Children{Stopped: "Deployment app"}}, outcome{Reason: status.Stopped}},
		"a fight backs off":       {o{Release: Release{State: InSync}, Children: Children{Drift: []Drift{{Fields: []string{"data.a"}, Repairs: loop}}}}, outcome{Reason: status.DriftContested, WakeIn: time.Minute}},
		"but not for other field": {o{Release: Release{State: InSync}, Children: Children{Drift: []Drift{{Fields: []string{"data.b"}, Repairs: loop}}}}, outcome{Repair, status.DriftContested, 0, time.Minute}},

		"paused":                        {o{Resource: Resource{Paused: true}, Release: Release{State: OutOfDate}, Children: drifted}, outcome{Reason: status.Paused}},
		"paused and held":               {o{Resource: Resource{Paused: true}, Release: Release{State: Held, Problem: errBadHook}}, outcome{Reason: status.HookFailed}},
		"paused and to be orphaned":     {o{Resource: Resource{Paused: true, Orphan: true}, Release: Release{State: InSync, Referenced: true}}, outcome{Step: Disown}},
		"to be orphaned after failing":  {o{Resource: Resource{Orphan: true}, Release: Release{State: Held, Problem: errBadHook, Referenced: true}}, outcome{Step: Disown, Reason: status.HookFailed}},
		"refused":                       {o{Resource: Resource{Refusal: status.Failing(status.InvalidAnnotation, "bad")}, Release: Release{State: Absent}}, outcome{Reason: status.InvalidAnnotation}},
		"someone else's release":        {o{Release: Release{State: Foreign, Problem: conflict}}, outcome{Reason: status.NameConflict}},
		"adopted":                       {o{Resource: Resource{Adopt: true}, Release: Release{State: Foreign, Problem: conflict}}, outcome{Step: Adopt, Reason: status.NameConflict}},
		"not while it is locked":        {o{Resource: Resource{Adopt: true}, Release: Release{State: Foreign, Lock: helmCLI}}, outcome{Reason: status.ReleaseBusy, WakeIn: time.Minute}},
		"a release of an old SDK":       {o{Resource: Resource{HasFinalizer: true}, Release: Release{State: Foreign, Problem: conflict}}, outcome{Step: Adopt, Reason: status.NameConflict}},
		"a predecessor's is never ours": {o{Resource: Resource{Adopt: true}, Release: Release{State: Predecessor}}, outcome{Reason: status.ReleaseBusy}},

		"restored":            {o{Release: Release{State: Restored}}, outcome{Step: Resume, Reason: status.Progressing}},
		"restored and paused": {o{Resource: Resource{Paused: true}, Release: Release{State: Restored}}, outcome{Step: Resume, Reason: status.Paused}},
		"an outage is no reason to abandon it": {
			o{Resource: deleted, Release: Release{State: Restored}, Retries: map[Step]Retry{Resume: {Problem: errNoAnswer, Failures: 9}}}, outcome{Step: Resume, Reason: status.UninstallFailed},
		},
		"restored and deleted": {o{Resource: deleted, Release: Release{State: Restored}}, outcome{Step: Resume, Reason: status.Uninstalling}},

		"too many in flight":   {o{Release: Release{State: OutOfDate}, Crowded: true}, outcome{Reason: status.Progressing, WakeIn: roomPoll}},
		"but not for a repair": {o{Release: Release{State: OutOfDate}, Children: drifted, Crowded: true}, outcome{Repair, status.Progressing, 0, roomPoll}},
		"nor for a rollback":   {o{Release: Release{State: InSync}, Children: overdue, Crowded: true}, outcome{Step: Rollback, Reason: status.CrashLooping, Target: 1}},
		"but for an uninstall": {o{Resource: deleted, Release: Release{State: InSync}, Crowded: true}, outcome{Reason: status.Uninstalling, WakeIn: roomPoll}},
		"a render past a limit is retried seldom": {
			o{Release: Release{State: Absent}, Retries: failed(Deploy, status.Failing(status.RenderLimitExceeded, "time"))}, outcome{Reason: status.RenderLimitExceeded, WakeIn: MaxBackoff},
		},
		"a render is left to end": {o{Release: Release{State: OutOfDate}, Running: Running{Step: Deploy, Rendering: true}}, outcome{Reason: status.Progressing}},
		"unless the spec has moved on": {
			o{Release: Release{State: OutOfDate}, Running: Running{Step: Deploy, Rendering: true, Outdated: true}}, outcome{Step: Cancel, Reason: status.Progressing},
		},

		"locked by a crash":             {o{Release: Release{State: Locked}}, outcome{Step: Unlock, Reason: status.Progressing}},
		"locked by the helm CLI":        {o{Release: Release{State: Locked, Lock: helmCLI}}, outcome{Reason: status.ReleaseBusy, WakeIn: time.Minute}},
		"whose lock has expired":        {o{Release: Release{State: Locked, Lock: Lock{Until: now}}}, outcome{Step: Unlock, Reason: status.Progressing}},
		"a hook at work is waited for":  {o{Release: Release{State: Locked, Hook: working, Change: InputsChanged}}, outcome{Reason: status.HookRunning}},
		"and so is a stuck one":         {o{Release: Release{State: Locked, Hook: stuck, Change: ClusterChanged}}, outcome{Reason: status.ImagePullFailed}},
		"which gives way to a new spec": {o{Release: Release{State: Locked, Hook: stuck, Change: InputsChanged}}, outcome{Step: Unlock, Reason: status.ImagePullFailed}},
		"running":                       {o{Release: Release{State: Locked}, Running: Running{Step: Deploy}}, outcome{Reason: status.Progressing}},
		"running, stuck and outdated":   {o{Release: Release{State: Locked, Hook: stuck, Change: InputsChanged}, Running: Running{Step: Deploy, Outdated: true}}, outcome{Step: Cancel, Reason: status.ImagePullFailed}},
		"running and paused":            {o{Resource: Resource{Paused: true}, Release: Release{State: Locked, Hook: working}, Running: Running{Step: Deploy, Outdated: true}}, outcome{Step: Cancel, Reason: status.HookRunning}},
		"running and to be orphaned": {
			o{Resource: Resource{Orphan: true}, Release: Release{State: Locked, Hook: working, Referenced: true}, Running: Running{Step: Deploy, Outdated: true}}, outcome{Step: Cancel, Reason: status.HookRunning},
		},

		"deleted with no finalizer":     {o{Resource: Resource{Deleting: true}, Release: Release{State: InSync}, Children: drifted}, outcome{Reason: status.Uninstalling}},
		"deleted while paused":          {o{Resource: Resource{Deleting: true, HasFinalizer: true, Paused: true}, Release: Release{State: InSync}}, outcome{Step: Uninstall, Reason: status.Uninstalling}},
		"deleted with no records left":  {o{Resource: deleted, Release: Release{State: Absent}}, outcome{Step: Uninstall, Reason: status.Uninstalling}},
		"deleted and uninstalled":       {o{Resource: deleted, Release: Release{State: Uninstalled}}, outcome{Step: RemoveFinalizer, Reason: status.Uninstalling}},
		"deleted with a foreign one":    {o{Resource: deleted, Release: Release{State: Foreign}}, outcome{Step: Adopt, Reason: status.Uninstalling}},
		"which proves to be theirs":     {o{Resource: deleted, Release: Release{State: Foreign}, Retries: failed(Adopt, conflict)}, outcome{Step: RemoveFinalizer, Reason: status.Uninstalling}},
		"deleted during an upgrade":     {o{Resource: deleted, Release: Release{State: Locked, Hook: working}, Running: Running{Step: Deploy}}, outcome{Step: Cancel, Reason: status.HookRunning}},
		"a delete hook has failed":      {o{Resource: deleted, Release: Release{State: Locked, DeleteFailure: errBadHook}}, outcome{Reason: status.UninstallFailed}},
		"an uninstall was refused":      {o{Resource: deleted, Release: Release{State: InSync}, Retries: failed(Uninstall, refused)}, outcome{Reason: status.UninstallFailed, WakeIn: 2 * time.Second}},
		"uninstalling, controls change": {o{Resource: deleted, Release: Release{State: Locked}, Running: Running{Step: Uninstall, Outdated: true}}, outcome{Step: Cancel, Reason: status.Uninstalling}},
		"orphaned":                      {o{Resource: Resource{Deleting: true, HasFinalizer: true, Orphan: true}, Release: Release{State: InSync}}, outcome{Step: Orphan, Reason: status.Uninstalling}},
		"orphaned after a crash":        {o{Resource: Resource{Deleting: true, HasFinalizer: true, Orphan: true}, Release: Release{State: Locked}}, outcome{Step: Unlock, Reason: status.Uninstalling}},
		"orphaned during a render": {
			o{Resource: Resource{Deleting: true, HasFinalizer: true, Orphan: true}, Release: Release{State: OutOfDate}, Running: Running{Step: Deploy, Rendering: true}}, outcome{Step: Cancel, Reason: status.Uninstalling},
		},
		"orphaned during a migration": {
			o{Resource: Resource{Deleting: true, HasFinalizer: true, Orphan: true}, Release: Release{State: Locked, Hook: working}, Running: Running{Step: Deploy}}, outcome{Reason: status.HookRunning},
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := Decide(c.seen, now)
			got := outcome{Step: d.Step, Target: d.Target}
			if d.Reason != nil {
				got.Reason = d.Reason.Reason
			}
			if !d.WakeAt.IsZero() {
				got.WakeIn = d.WakeAt.Sub(now)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestRollbackNamesItsCauseAndNoLog(t *testing.T) {
	cause := Decide(Observation{Release: Release{State: InSync}, Children: rolling(time.Hour, 1, crashing)}, now).Cause
	if want := "Revision 2 was not healthy within 10m0s and was rolled back to revision 1 (CrashLooping: Container app keeps stopping)"; cause.Message != want {
		t.Errorf("the cause is %q", cause.Message)
	}
}

func TestRepairLeavesOutWhatIsBackingOff(t *testing.T) {
	a, b := manifest.Ref{Name: "a"}, manifest.Ref{Name: "b"}
	d := Decide(Observation{Release: Release{State: InSync}, Children: Children{Drift: []Drift{
		{Ref: a, Fields: []string{"x"}, Retry: Retry{}.After(refused, now)}, {Ref: b, Fields: []string{"x"}},
	}}}, now)
	if diff := cmp.Diff([]manifest.Ref{b}, d.Drifted); diff != "" || d.Irreconcilable != refused.Message {
		t.Errorf("irreconcilable is %q, and the repairs differ:\n%s", d.Irreconcilable, diff)
	}
}
