package controller

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/merge"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/apply"
	"example.com/webapp-operator/internal/release/drift"
	"example.com/webapp-operator/internal/release/health"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/plan"
)

// childObserver judges the health and the drift of the deployed revision's objects.
type childObserver struct {
	ignore []watches.DriftIgnore
	rules  watches.HealthRules
	// autoRollback, defersHooks and canaries follow from the watch.
	autoRollback, defersHooks, canaries bool
	hookTimeout                         time.Duration
	storageClasses                      *mirror.Set
	gateways                            *mirror.Set
	pods                                *podObserver
	// surroundings counts the changes of autoscalers and storage classes, by which a verdict can change while its child does not.
	surroundings *atomic.Int64
}

// childCache is what is known of one object of the deployed revision.
type childCache struct {
	verdict
	accepted drift.Accepted
	// runRead is the version of a CronJob for which its last run was read.
	runRead string
	run     *status.Run
	// read is the last answer for a child that is not mirrored.
	read    *mirror.Object
	hasRead bool
	unread  plan.Retry

	pods    podCache
	retry   retry
	repairs plan.Streak
	// manager last made a repair necessary.
	manager string
}

// verdict is what a look at one version of a child has found.
type verdict struct {
	// judged is what the rest was judged from.
	judged  judgedFrom
	health  health.Child
	finding drift.Finding
	added   []string
	// hasTTL and isReferenced are whether the live object is a Job that will expire, and has an owner reference that it should not.
	hasTTL, isReferenced bool
}

// verdictHoldsFor reports whether a child was found in order, and would be again under another revision. A replica count
// is judged anew, since the revision may have added or dropped an autoscaler. A child that is not mirrored is read afresh after a deploy.
func (c *childCache) verdictHoldsFor(before, after manifest.Object) bool {
	isInOrder := len(c.finding.Drift) == 0 && len(c.accepted) == 0 && !c.hasRead && !c.hasTTL
	return isInOrder && before.Keep == after.Keep && bytes.Equal(before.JSON, after.JSON) && !gjson.GetBytes(after.JSON, "spec.replicas").Exists()
}

type judgedFrom struct {
	known           bool
	version         string
	orphan, expires bool
	// ignored counts the rules for drift, of which a canary adds some.
	ignored      int
	surroundings int64
}

func (o *childObserver) releaseOf(s subject, history record.History) drift.Release {
	deployed := drift.Release{Client: s.children, Owner: s.desired.Identity, Objects: s.cache.deployed.Objects, Ignore: slices.Concat(o.ignore, canaryRules(history))}
	for _, stored := range history {
		if stored.Note != nil && stored.Revision >= s.cache.deployed.Number {
			deployed.Expiring = append(deployed.Expiring, stored.Note.Expiring...)
		}
	}
	return deployed
}

func (o *childObserver) observe(ctx context.Context, s subject, seen *observed) {
	if s.cache.deployed == nil {
		return
	}
	deployed := o.releaseOf(s, seen.history)
	// After a revision that failed halfway, the deployed manifest is not what the objects were last told.
	isDefended := seen.history.IsClean() && !seen.history.IsScaling() && !seen.Resource.Deleting
	var verdicts []health.Child
	runsAsRendered := isDefended
	for _, obj := range deployed.Objects {
		cached := s.cache.children[obj.ID()]
		o.refresh(ctx, deployed, obj, cached, seen)
		judged := cached.health
		if !seen.Resource.Deleting {
			judged = o.pods.diagnose(ctx, s, cached, &seen.timer)
			observeSchedule(ctx, s, cached, seen)
		}
		if len(cached.added) > 0 && isDefended {
			seen.added = append(seen.added, obj.String()+": "+plan.ListFields(cached.added))
		}
		verdicts = append(verdicts, judged)
		if cached.isReferenced {
			seen.referenced = append(seen.referenced, obj.Ref)
		}
		if isDefended {
			o.observeDrift(deployed, obj, cached, seen)
			runsAsRendered = runsAsRendered && !cached.runsOtherPods()
		}
	}
	if !seen.Resource.Deleting {
		seen.referenced = append(seen.referenced, o.referencedHooks(s)...)
	}

	seen.health = health.Summarise(s.cache.primary, verdicts)
	seen.Children.Problem, seen.Children.Serving = seen.health.Problem, seen.health.Serving
	if seen.health.Primary.Stopped {
		seen.Children.Stopped = seen.health.Primary.Ref.String()
	}
	o.observeScheme(s, seen)
	o.observeRollout(s, seen, runsAsRendered && seen.health.Problem == nil && seen.Children.Unread == nil && seen.Children.Stopped == "")
}

// referencedHooks returns the hooks that are to outlive the resource, but have an owner reference to it.
func (o *childObserver) referencedHooks(s subject) (refs []manifest.Ref) {
	for _, obj := range s.cache.deployed.HookObjects() {
		// Where the manifest has an object of the same name, the manifest decides.
		if !obj.Keep || s.cache.children[obj.ID()] != nil {
			continue
		}
		if live, _ := s.children.Mirrored(obj.Ref); live != nil && s.desired.Identity.IsReferencedBy(live) {
			refs = append(refs, obj.Ref)
		}
	}
	return refs
}

// runsOtherPods reports whether a workload's health is, for the moment, not that of the revision. Drift that will not go away does not count.
func (c *childCache) runsOtherPods() bool {
	runsNone := c.health.Workload == nil || !c.health.Workload.Serving
	return c.retry.Problem == nil && !c.repairs.IsLoop() && slices.ContainsFunc(c.finding.Drift, func(difference merge.Difference) bool {
		return strings.HasPrefix(difference.Field, "spec.template.") || difference.Field == "spec.replicas" && runsNone
	})
}

func (o *childObserver) observeDrift(deployed drift.Release, obj manifest.Object, cached *childCache, seen *observed) {
	if len(cached.finding.Drift) == 0 || cached.retry.isOvertakenBy(deployed.Client.APIs.Snapshot()) {
		cached.retry = retry{}
	}
	if len(cached.finding.Drift) > 0 || cached.repairs.IsLoop() {
		seen.Children.Drift = append(seen.Children.Drift, plan.Drift{
			Ref: obj.Ref, Fields: merge.Fields(cached.finding.Drift), Retry: cached.retry.Retry, Repairs: cached.repairs, Manager: cached.manager,
		})
	}
	if len(cached.finding.Lasting) > 0 {
		seen.lasting = append(seen.lasting, obj.String()+": "+plan.ListFields(cached.finding.Lasting))
	}
	if cached.hasTTL && !deployed.Expires(obj) {
		seen.amend(func(note *record.Note) { note.Expiring = append(slices.Clip(note.Expiring), obj.Name) })
	}
}

// refresh judges a child. One that cannot be read keeps its last verdict and is tried again later, so that it holds up no step.
func (o *childObserver) refresh(ctx context.Context, deployed drift.Release, obj manifest.Object, cached *childCache, seen *observed) {
	if seen.timer.Passed(cached.unread.At) {
		err := o.judge(ctx, deployed, obj, cached, seen)
		if err == nil {
			cached.unread = plan.Retry{}
			return
		}
		if errors.Is(err, mirror.ErrBehind) {
			cached.judged, cached.finding, cached.health.Problem = judgedFrom{}, drift.Finding{}, nil
			seen.isUnsure, seen.Children.Unread = true, status.Waiting(status.Progressing, "%s: %s", obj, err)
			seen.timer.Await(seen.timer.Now.Add(relistPoll))
			return
		}
		cached.unread = cached.unread.After(status.ProblemOf(err), seen.timer.Now)
		cached.judged, cached.finding, cached.health.Problem = judgedFrom{}, drift.Finding{}, nil
		seen.timer.Await(cached.unread.At)
	}
	seen.Children.Unread = health.Worse(seen.Children.Unread, cached.unread.Problem)
	seen.isUnsure = seen.isUnsure || cached.unread.IsQuiet()
}

// judge brings a child's health and drift up to date, if it has changed.
func (o *childObserver) judge(ctx context.Context, deployed drift.Release, obj manifest.Object, cached *childCache, seen *observed) error {
	live, err := o.liveChild(ctx, deployed, obj.Ref, cached, seen)
	if err != nil {
		return err
	}
	if live != nil {
		seen.live = append(seen.live, live)
	}
	from := judgedFrom{known: true, orphan: deployed.Owner.Orphan, expires: cached.hasTTL || deployed.Expires(obj), ignored: len(deployed.Ignore)}
	if obj.PodTemplate != "" || obj.Kind == "PersistentVolumeClaim" {
		from.surroundings = o.surroundings.Load()
	}
	if live != nil {
		from.version = live.ResourceVersion
	}
	if from == cached.judged {
		return nil
	}
	if live == nil && from.expires {
		cached.judged, cached.finding, cached.health, cached.isReferenced = from, drift.Finding{}, health.Child{}, false
		return nil
	}
	if cached.finding, err = deployed.Inspect(obj, live, cached.accepted); err != nil {
		return err
	}
	cached.judged, cached.health = from, health.Assess(obj.Ref, live, o.bindsLate)
	cached.health.ApplyRule(ctx, o.rules, obj.Ref, live)
	cached.added = drift.Additions(obj, live)
	cached.hasTTL = live != nil && apply.HasTTL(obj.Ref, live.JSON)
	cached.isReferenced = live != nil && deployed.Owner.IsReferencedBy(live) && !deployed.Owner.Collects(obj, live)
	return nil
}

// bindsLate reports whether a storage class waits for a claim's first pod. Most do, so that is the guess if classes cannot be read.
func (o *childObserver) bindsLate(name string) bool {
	stream, _ := o.storageClasses.Stream(storagev1.SchemeGroupVersion.WithResource("storageclasses"), "")
	if stream == nil {
		return true
	}
	class := stream.Get("", name)
	return class != nil && gjson.GetBytes(class.JSON, "volumeBindingMode").Str == string(storagev1.VolumeBindingWaitForFirstConsumer)
}

// liveChild returns a child from the mirror or, if it is not there to be had, as it was last read.
func (o *childObserver) liveChild(ctx context.Context, deployed drift.Release, ref manifest.Ref, cached *childCache, seen *observed) (*mirror.Object, error) {
	stream, err := deployed.Client.Stream(ref)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if stream != nil {
		// Without our label a child is not mirrored, and repair has not or may not put it back.
		unlabelled := cached.read != nil && cached.read.Labels[annotation.ChartLabel] != deployed.Owner.Chart || deployed.Ignores(ref)
		if live := stream.Get(ref.Namespace, ref.Name); (live != nil || !unlabelled) && deployed.Client.MayBelieve(live) {
			cached.read, cached.hasRead = nil, false
			return live, nil
		}
	}
	seen.timer.Await(seen.nextPoll)
	if seen.isPollDue || !cached.hasRead {
		if cached.read, err = deployed.Client.Get(ctx, ref); err != nil {
			return nil, err
		}
		cached.hasRead = true
	}
	return cached.read, nil
}
