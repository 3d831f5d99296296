package controller

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/health"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/plan"
	"example.com/webapp-operator/internal/resource/reference"
)

// lookupRetry is how soon to check again a lookup that could not be checked.
const lookupRetry = 15 * time.Second

// observer finds out where a resource stands. It reads the mirrors, and so makes no request unless something has changed.
type observer struct {
	watch    *watches.Watch
	apis     *discovery.Cache
	releases *release.Client
	// lookedUp mirrors the versions of the kinds that charts look up.
	lookedUp      *mirror.Set
	references    reference.Reader
	inFlight      *stepsInFlight
	children      *childObserver
	subscriptions *subscriptions
	// ownNames are those by which a note means this operator.
	ownNames []string
}

// observed is an observation, with what the steps and the status need beyond it.
type observed struct {
	plan.Observation
	history record.History
	isOurs  bool
	// live is the children that exist, in the order of the manifest.
	live   []*mirror.Object
	health health.Summary
	// lasting names what differs from the manifest and will stay so, and added what others have put into pod templates.
	lasting, added []string
	schedules      []status.Schedule
	// referenced lists the children that should lose their owner reference.
	referenced []manifest.Ref
	// amended is the latest note as it should be, if it has something to learn.
	amended     *record.Note
	lookupError error
	// question is what the condition Contested is to say.
	question plan.Question
	// isUnsure is whether a read has failed that may well work in a moment. Until then, the status stays as it is.
	isUnsure bool
	// isSyncDue is whether someone waits for a fresh look at what the chart looks up. It is reset if that look fails.
	isSyncDue bool

	timer plan.Timer
	// isPollDue is whether it is time to read again what cannot be watched, and nextPoll when it next will be.
	isPollDue bool
	nextPoll  time.Time
}

// observe also gives the subject's digests the salt of its release.
func (o *observer) observe(ctx context.Context, resolved *subject) (seen *observed, err error) {
	s := *resolved
	syncAt := s.desired.Controls.SyncAt
	seen = &observed{timer: plan.Timer{Now: s.now}, isSyncDue: syncAt != "" && syncAt != s.cache.written.LastSyncAt}
	if period := s.desired.Controls.Period; period > 0 {
		if seen.isPollDue = !s.now.Before(s.cache.polled.Add(period)); seen.isPollDue {
			s.cache.polled = s.now
		}
		seen.nextPoll = s.cache.polled.Add(period)
	}
	seen.timer.Await(s.cache.values.Trail.Expires)
	// Subscribe before reading, or a change between the two is lost.
	o.subscriptions.add(keyOf(s.resource), releaseTopic(s.desired.Identity.Release))
	if seen.history, err = o.releases.History(s.desired.Identity.Release); err != nil {
		return nil, err
	}
	s.desired.Values = s.desired.Values.Salted(s.desired.Chart, seen.history.Salt(s.desired.Identity))
	if s.isFrozen {
		s.desired.Values.Scale = "" // Its revisions have the scale that another chart made of the same values.
	}
	resolved.desired = s.desired
	seen.Resource = observeResource(s)
	seen.Release = observeHistory(s, seen.history, o.releases.HookTimeout)
	if seen.isOurs = seen.history.Ownership(s.desired.Identity) == record.Ours; seen.isOurs {
		seen.Resource.Orphan = seen.Resource.Orphan || seen.Resource.Deleting && seen.history.IsOrphaned(s.desired.Identity)
		if err := cmp.Or(o.children.observeHook(ctx, s, seen), o.observeDependents(ctx, s, seen)); err != nil {
			return nil, err
		}
	}
	if observeRival(s, seen, o.ownNames); s.cache.rival.name != "" && !s.cache.rival.isGone {
		return seen, nil
	}
	if err := o.loadDeployed(ctx, s, seen); err != nil {
		return nil, err
	}
	if !seen.Resource.Deleting {
		o.observeInputs(ctx, s, seen)
		o.observeDependencies(ctx, s, seen)
	}
	o.children.observe(ctx, s, seen)
	if err := cmp.Or(o.children.observeCanary(ctx, s, seen), observeOutputs(ctx, o.watch.Outputs, s, seen)); err != nil {
		return nil, err
	}
	if seen.isOurs && !seen.Resource.Deleting {
		o.observeUpkeep(s, seen)
	}
	o.observeProcess(s, seen)
	contest, _ := contestIn(s.cache.written.Status)
	seen.question = contest.Answer(&seen.timer)
	seen.Expires = seen.timer.Next
	return seen, nil
}

func observeResource(s subject) plan.Resource {
	controls := s.desired.Controls
	resource := plan.Resource{
		Kind: s.desired.Identity.GVK.Kind, Deleting: s.resource.DeletionTimestamp != nil, Paused: controls.Paused, Refusal: s.refusal,
		Adopt: controls.Adopt, Orphan: controls.Orphan, HasFinalizer: hasFinalizer(s.resource),
		Restart: controls.RestartAt != "", Recall: controls.RollbackTo != "",
	}
	if resource.Deleting && slices.Contains(s.resource.Finalizers, metav1.FinalizerOrphanDependents) {
		resource.Orphan = true
	}
	if ready := s.cache.written.Ready(); ready.Status == metav1.ConditionFalse {
		resource.UnreadySince = ready.LastTransitionTime.Time
	}
	return resource
}

// observeHistory gives a release its state, as far as its records tell. A change in the cluster may still make it OutOfDate.
func observeHistory(s subject, history record.History, lockTimeout time.Duration) (found plan.Release) {
	owner, controls := s.desired.Identity, s.desired.Controls
	latest, note := history.Latest(), history.LatestNote()
	if latest != nil && latest.IsLockOfHelm(owner) {
		// Its label modifiedAt is copied from record to record, and says nothing.
		found.Lock = plan.Lock{Until: latest.Written.Add(lockTimeout), Revision: latest.Revision, Status: latest.Status.String()}
	}
	switch history.Ownership(owner) {
	case record.Vacant:
		return plan.Release{State: plan.Absent, Change: plan.InputsChanged}
	case record.Predecessor:
		return plan.Release{State: plan.Predecessor}
	case record.Foreign:
		if history.IsRestored(owner) {
			return plan.Release{State: plan.Restored}
		}
		found.State, found.Problem = plan.Foreign, release.ForeignRelease(owner, history)
		return found
	}
	found.Installed, found.ScaleOutdated = history.NextAction() == record.Upgrade, history.ScaleDiffers(s.desired.Values.Scale)
	isUnfinished := note != nil && (note.Failure != nil || !latest.IsDeployed())
	isRetry := isUnfinished && note.RetryAsked(controls.RetryAt)
	if isRetry || !s.isFrozen && (note == nil || note.Inputs != s.desired.Values.WithChart) || note == nil && !latest.IsDeployed() {
		found.Change = plan.InputsChanged
	}
	if note != nil {
		// A hold may well outlast a new chart, so its reason stands until a render has shown otherwise.
		if found.Undo = note.Undo; found.Change == plan.NoChange || note.Held() && !isRetry && note.Values == s.desired.Values.Digest {
			found.Problem = note.Failure
		}
		if !note.RetryAsked(controls.RetryAt) && !controls.Uninstall.DisableHooks {
			found.DeleteFailure = note.DeleteFailure
		}
	}
	found.Deferred, found.NoteMissing = deferredIn(latest), note == nil
	switch {
	case latest.IsLocked():
		found.State = plan.Locked
	case found.Change != plan.NoChange:
		found.State = plan.OutOfDate
	case note.Held():
		found.State = plan.Held
	case isUnfinished:
		found.State = plan.Failed
	default:
		found.State = plan.InSync
	}
	return found
}

func deferredIn(latest *record.Record) plan.Deferred {
	switch {
	case !latest.IsDeployed() || !latest.Note.IsUnfinished():
		return plan.NoneDeferred
	case latest.Note.Hook != nil:
		return plan.Begun
	}
	return plan.Due
}

// loadDeployed brings the revision that serves into the cache. During a deletion the last one
// stays there, since its objects may outlast its record, and trouble in reading it blocks nothing.
func (o *observer) loadDeployed(ctx context.Context, s subject, seen *observed) error {
	stored := seen.history.Deployed()
	// A restore of etcd has taken the history back, and the status with it.
	if seen.isOurs && s.cache.lastHealthy > seen.history.Latest().Revision {
		s.cache.lastHealthy = s.cache.written.LastHealthyRevision
	}
	if latest := seen.history.Latest(); stored == nil && latest != nil && latest.Status == record.Uninstalling {
		stored = latest
	}
	switch {
	case (stored == nil || !seen.isOurs) && !seen.Resource.Deleting:
		s.cache.setDeployed(nil, false)
		if !seen.isOurs {
			s.cache.lastHealthy = 0
		}
	case stored == nil || !seen.isOurs, s.cache.deployed != nil && s.cache.deployed.Record == stored.UID && s.cache.deployed.Scale == stored.Scale():
	case isStepEnding(s, stored):
		return record.ErrStale
	default:
		loaded, err := o.releases.Load(ctx, s.desired, seen.history, stored)
		if err == nil {
			s.cache.setDeployed(loaded, o.watch.StatusManifest)
		} else if !seen.Resource.Deleting {
			return err
		}
	}
	return nil
}

// isStepEnding reports whether the step that has deployed a revision is only tidying up. It hands the revision over at its end, which saves parsing it again.
func isStepEnding(s subject, stored *record.Record) bool {
	run := s.cache.running
	return run != nil && run.step == plan.Deploy && s.resource.DeletionTimestamp == nil &&
		stored.Note != nil && stored.Note.Finished.After(run.started) && s.now.Sub(stored.Note.Finished) < time.Second
}

// observeInputs looks at what the latest render, and one that failed since, read from the cluster.
func (o *observer) observeInputs(ctx context.Context, s subject, seen *observed) {
	var note record.Note
	if latest := seen.history.LatestNote(); seen.isOurs && seen.Release.Change == plan.NoChange && latest != nil {
		note = *latest
	}
	attempted := s.cache.retries[plan.Deploy].reads
	o.subscribe(s, slices.Concat(note.Reads, note.Awaits, attempted))
	if o.readsChanged(ctx, s, seen, slices.Concat(note.Reads, note.Awaits)) || !s.isFrozen && o.capabilitiesChanged(s, seen, &note) {
		if seen.Release.Change = plan.ClusterChanged; seen.Release.State != plan.Locked {
			seen.Release.State = plan.OutOfDate
		}
	}
	// A change may be the cure for a failure, but not if one comes after every try.
	if churn := s.cache.churn; o.readsChanged(ctx, s, seen, attempted) && (!churn.IsLoop() || seen.timer.Passed(churn.At)) {
		delete(s.cache.retries, plan.Deploy)
		s.cache.retriedEarly = true
	}
	seen.Release.Churn = s.cache.churn
}

func (o *observer) subscribe(s subject, reads []lookup.Read) {
	topics := slices.Concat([]lookup.Topic{releaseTopic(s.desired.Identity.Release)}, s.cache.values.Trail.Topics, s.cache.dependencies.trail.Topics)
	if owner := s.desired.Identity; owner.Account != "" {
		topics = append(topics, accountTopic(owner))
	}
	for _, read := range reads {
		topics = append(topics, read.Topic())
	}
	if s.cache.deployed != nil {
		for _, obj := range s.cache.deployed.Objects {
			if obj.PodTemplate != "" {
				topics = append(topics, autoscalerTopic(obj.Ref))
			}
		}
	}
	o.subscriptions.set(keyOf(s.resource), topics)
}

func (o *observer) readsChanged(ctx context.Context, s subject, seen *observed, reads []lookup.Read) bool {
	tracker := lookup.Tracker{Client: s.children.Dynamic, Versions: o.lookedUp, Afresh: seen.isSyncDue}
	verdict, err := tracker.Check(ctx, s.desired.Identity, reads, s.cache.lookups, seen.isPollDue)
	if err != nil {
		if status.IsPassing(err) {
			seen.isSyncDue = false
		} else {
			seen.lookupError = err
		}
		seen.timer.Await(s.now.Add(lookupRetry))
	}
	if verdict.Unwatched {
		seen.timer.Await(seen.nextPoll)
	}
	return verdict.Changed
}

// apiListMemo is the last answer of Chart.ListDiffers, which searches the whole chart.
type apiListMemo struct {
	apis           *discovery.Snapshot
	inputs, listed string
	differs        bool
}

func (o *observer) capabilitiesChanged(s subject, seen *observed, note *record.Note) bool {
	if note.AwaitsAPI() && o.apis.IsUnwatched() {
		if seen.timer.Await(seen.nextPoll); seen.isPollDue {
			_ = o.apis.Refresh(s.desired.Controls.Period / 2) // If this fails, the next period looks again.
		}
	}
	apis, memo := o.apis.Snapshot(), &s.cache.apiList
	if memo.apis != apis || memo.inputs != note.Inputs || memo.listed != note.Listed {
		*memo = apiListMemo{apis, note.Inputs, note.Listed, s.desired.Chart.ListDiffers(note.Capabilities, apis, s.desired.Values.JSON)}
	}
	return memo.differs || note.AnswersDiffer(apis)
}

// observeUpkeep looks at what keeps the release in order, and a later deletion right.
func (o *observer) observeUpkeep(s subject, seen *observed) {
	owner := s.desired.Identity
	seen.Resource.FinalizerOutdated = !wantedProtection(o.watch.Finalizer, s, seen.history, inventoryOf(s.resource)).isOn(s.resource) || hasFormerEntries(s, seen.history)
	seen.Release.Referenced = len(seen.referenced) > 0 || owner.Orphan && seen.history.IsReferenced(owner)
	seen.Release.HistoryOutdated = seen.history.NeedsCompaction(owner, o.watch.MaxHistory, s.cache.lastHealthy)
	// A hold of 0.1.0 learns its digests while they are known, and gets the copy that survives helm test.
	if note := seen.history.LatestNote(); note.Held() && note.Values == "" && note.Inputs == s.desired.Values.WithChart {
		seen.amend(func(note *record.Note) { note.Chart, note.Values = s.desired.Chart.Digest, s.desired.Values.Digest })
	}
	if note, keys := seen.history.LatestNote(), s.desired.Controls.DependencyKeys(); note != nil && !slices.Equal(note.DependsOn, keys) {
		seen.amend(func(note *record.Note) { note.DependsOn = keys })
	}
	seen.Release.NoteOutdated = seen.amended != nil
}

// amend asks for a change to the latest note, if there is one.
func (seen *observed) amend(change func(*record.Note)) {
	if note := seen.history.LatestNote(); seen.amended == nil && note != nil {
		seen.amended = new(*note)
	}
	if seen.amended != nil {
		change(seen.amended)
	}
}

// observeProcess adds what this process is doing, and the failures that still apply.
func (o *observer) observeProcess(s subject, seen *observed) {
	if running := s.cache.running; running != nil {
		seen.Running = plan.Running{Step: running.step, Outdated: running.fingerprint != s.fingerprint, Rendering: running.rendering.Load()}
	}
	seen.Crowded = o.inFlight.of(seen.Resource.Deleting).isFull(s.resource.Namespace)
	if s.cache.uninstalled {
		seen.Release.State = plan.Uninstalled
	}
	seen.Retries = map[plan.Step]plan.Retry{}
	for step, failed := range s.cache.retries {
		// The note holds the failure of a delete hook, for as long as there is a record.
		if failed.fingerprint != s.fingerprint || failed.isOvertakenBy(o.apis.Snapshot()) || step == plan.Uninstall && failed.Problem.Reason == status.HookFailed {
			delete(s.cache.retries, step)
		} else {
			seen.Retries[step] = failed.Retry
		}
	}
}
