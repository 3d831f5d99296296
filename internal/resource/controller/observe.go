package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/health"
)

// lookupRetry is how soon to check again a lookup that could not be checked.
const lookupRetry = 15 * time.Second

// pass is one observation of a resource, and what is done about it.
type pass struct {
	*Reconciler
	resource *mirror.Object
	stream   resourceStream
	memory   *memory
	now      time.Time
	// wake is the earliest time at which something changes without an event.
	wake time.Time

	controls annotation.Controls
	owner    manifest.Owner
	history  release.History
	facts    facts
	// poll is whether it is time to read again what cannot be watched.
	poll          bool
	circumstances string
	// onlyLookups is whether nothing else calls for an upgrade, and churning whether they do so too often.
	onlyLookups, churning bool

	// What the report needs beyond the facts.
	refusal      *status.Problem
	hookProblem  *status.Problem
	driftProblem *status.Problem
	lookupError  error
	health       health.Summary
}

func (r *Reconciler) newPass(resource *mirror.Object, stream resourceStream) *pass {
	p := &pass{Reconciler: r, resource: resource, stream: stream, memory: r.memoryOf(resource), now: time.Now()}
	var err error
	p.controls, err = annotation.Parse(resource.Annotations, annotation.Controls{
		ProgressDeadline: r.watch.ProgressDeadline, Period: cmp.Or(r.watch.Period, r.Period),
	})
	if err != nil {
		p.refusal = status.Failing(status.InvalidAnnotation, "%s", err)
	} else if r.isProtected(resource.Namespace) {
		p.refusal = status.Failing(status.ProtectedNamespace,
			"The operator runs in namespace %s, where a pod could use its ServiceAccount. Use another namespace", resource.Namespace)
	}
	p.owner = release.OwnerOf(r.watch, resource, r.HomeNamespace())
	p.owner.Orphan = p.controls.Orphan
	p.recallStatus()
	return p
}

func (r *Reconciler) isProtected(namespace string) bool {
	return r.watch.ProtectOwnNamespace && namespace != "" && namespace == r.OwnNamespace && !slices.Equal(r.Namespaces, []string{namespace})
}

func (p *pass) wakeAt(t time.Time) {
	if t.After(p.now) && (p.wake.IsZero() || t.Before(p.wake)) {
		p.wake = t
	}
}

// passed reports whether t has come, and otherwise arranges to be woken then.
func (p *pass) passed(t time.Time) bool {
	p.wakeAt(t)
	return !t.After(p.now)
}

// pollLater arranges to read again, after the period, something that is not watched.
func (p *pass) pollLater() {
	if p.controls.Period > 0 {
		p.wakeAt(p.memory.polled.Add(p.controls.Period))
	}
}

func (p *pass) observe(ctx context.Context) error {
	if p.poll = p.controls.Period > 0 && !p.now.Before(p.memory.polled.Add(p.controls.Period)); p.poll {
		p.memory.polled = p.now
	}
	p.observeResource()
	if err := p.observeRelease(ctx); err != nil {
		return err
	}
	if !p.facts.deleting && (p.facts.ownership == release.Ours || p.facts.ownership == release.Vacant) {
		if err := p.observeDeployment(ctx); err != nil {
			return err
		}
	}
	p.observeSetbacks()
	return nil
}

func (p *pass) observeResource() {
	p.observeInputs()
	p.facts = facts{
		deleting:     p.resource.DeletionTimestamp != nil,
		hasFinalizer: hasFinalizer(p.resource),
		orphan:       p.controls.Orphan || slices.Contains(p.resource.Finalizers, metav1.FinalizerOrphanDependents),
		paused:       p.controls.Paused,
		adopt:        p.controls.Adopt,
		refused:      p.refusal != nil,
		cleanedUp:    p.memory.cleanedUp,
	}
	circumstances := []string{p.memory.inputs.Digest, p.memory.inputs.Capabilities}
	for _, name := range slices.Sorted(maps.Keys(p.resource.Annotations)) {
		if annotation.IsControl(name) {
			circumstances = append(circumstances, name, p.resource.Annotations[name])
		}
	}
	p.circumstances = digest.Of(circumstances...)
	if running := p.memory.running; running != nil {
		p.facts.running, p.facts.runningOutdated = running.step, running.circumstances != p.circumstances
	}
}

// observeInputs digests the values, once for each generation. Values that are
// refused get no digest, and so a deploy that reports why.
func (p *pass) observeInputs() {
	m, apis := p.memory, p.APIs.Snapshot()
	if m.inputsGeneration != p.resource.Generation || m.inputsAPIs != apis {
		m.inputs, _ = p.inputsOf(p.resource)
		m.inputs.Values, m.inputsGeneration, m.inputsAPIs = nil, p.resource.Generation, apis
	}
}

func (r *Reconciler) inputsOf(resource *mirror.Object) (release.Inputs, error) {
	decoded, err := resource.Unstructured()
	if err != nil {
		return release.Inputs{}, err
	}
	values, err := r.watch.Values(decoded)
	if err != nil {
		return release.Inputs{}, err
	}
	encoded, err := r.watch.Chart.EncodeValues(values)
	if err != nil {
		return release.Inputs{}, err
	}
	apis := r.APIs.Snapshot()
	return release.Inputs{
		Values: values,
		// The UID salts it: values can hold passwords, and a note is metadata.
		Digest:       digest.Of([]byte(resource.UID), []byte(r.watch.Chart.Digest), encoded),
		Capabilities: r.watch.Chart.CapabilitiesDigest(apis.Capabilities, encoded),
		CapabilitiesInDoubt: slices.ContainsFunc(apis.Unknown, func(group string) bool {
			return r.watch.Chart.MayTestFor(group, encoded)
		}),
	}, nil
}

func (p *pass) observeRelease(ctx context.Context) (err error) {
	// An interest comes before the look, or a change between the two would be lost.
	p.interests.add(keyOf(p.resource), releaseTopic(p.owner.Release))
	if p.history, err = p.releases.History(p.owner); err != nil {
		return err
	}
	f, latest, note := &p.facts, p.history.Latest(), p.history.LatestNote()
	f.ownership = p.history.Ownership(p.owner)
	if f.locked = latest != nil && latest.IsLocked(); f.locked && note == nil && !p.owner.IsReferencedBy(latest) {
		// Someone is running the helm CLI. Only a lock that is too old can have been left by a crash.
		f.lockedByOther = !p.passed(latest.Modified().Add(p.watch.HookTimeout))
	}
	if f.ownership != release.Ours {
		f.outdated, p.memory.lastHealthy = true, 0
		p.memory.setDeployed(nil)
		return nil
	}
	f.orphan = f.orphan || p.history.IsOrphaned(p.owner)
	// Writing a record while the resource goes must not give it its owner reference back.
	p.owner.Orphan = p.owner.Orphan || f.deleting && f.orphan
	f.untidy = p.history.NeedsTidying(p.owner, p.watch.MaxHistory, p.memory.lastHealthy)
	f.outdated = note == nil || note.Inputs != p.memory.inputs.Digest
	if note != nil {
		f.superseded = f.outdated || note.RetryAsked(p.controls.RetryAt)
		// An API that is down at the start must not cost a release the objects that depend on it.
		if !p.memory.inputs.CapabilitiesInDoubt {
			f.outdated = f.outdated || note.Capabilities != p.memory.inputs.Capabilities
		}
		f.unfinished, f.held, f.halfApplied = note.Failure != nil || !latest.IsDeployed(), note.Held(), note.Undo != 0
	}
	return p.observeHook(ctx)
}

// observeDeployment looks at what the release depends on, and at what it made.
func (p *pass) observeDeployment(ctx context.Context) error {
	if err := p.loadDeployed(ctx); err != nil {
		return err
	}
	var noted, attempted []lookup.Read
	if note := p.history.LatestNote(); note != nil && !p.facts.outdated {
		noted = note.Reads
	}
	if failed := p.memory.setbacks[stepDeploy]; failed != nil {
		attempted = failed.reads
	}
	p.declareInterests(slices.Concat(noted, attempted))
	if p.readsChanged(ctx, noted) {
		p.facts.outdated, p.onlyLookups = true, !p.facts.superseded
	}
	if p.onlyLookups && p.memory.churn.isOn() && !p.passed(p.memory.churn.until) {
		p.facts.backingOff, p.churning = append(p.facts.backingOff, stepDeploy), true
	}
	if p.readsChanged(ctx, attempted) {
		delete(p.memory.setbacks, stepDeploy)
	}
	if p.memory.deployed == nil {
		return nil
	}
	p.facts.marksStale = p.marksAreStale()
	return p.observeChildren(ctx)
}

func (p *pass) loadDeployed(ctx context.Context) error {
	record := p.history.Deployed()
	if record == nil {
		p.memory.setDeployed(nil)
		return nil
	}
	if p.memory.deployed != nil && p.memory.deployed.Record == record.UID {
		return nil
	}
	revision, err := p.releases.Load(ctx, p.owner, record)
	if err == nil {
		p.memory.setDeployed(revision)
	}
	return err
}

func (p *pass) declareInterests(reads []lookup.Read) {
	topics := []lookup.Topic{releaseTopic(p.owner.Release)}
	for _, read := range reads {
		topics = append(topics, read.Topic())
	}
	if p.memory.deployed != nil {
		for _, obj := range p.memory.deployed.Objects {
			if obj.PodTemplate != "" {
				topics = append(topics, autoscalerTopic(obj.Ref))
			}
		}
	}
	p.interests.set(keyOf(p.resource), topics)
}

func (p *pass) readsChanged(ctx context.Context, reads []lookup.Read) bool {
	verdict, err := p.lookups.Check(ctx, p.owner, reads, p.memory.lookups, p.poll)
	if err != nil {
		p.lookupError = err
		p.wakeAt(p.now.Add(lookupRetry))
	}
	if verdict.Unwatched {
		p.pollLater()
	}
	return verdict.Changed
}

// observeSetbacks drops the failures that no longer apply, and notes which steps have to wait.
func (p *pass) observeSetbacks() {
	wanted := wanted(p.facts)
	isBusy := p.facts.running != "" || p.facts.locked || p.facts.paused
	for s, failed := range p.memory.setbacks {
		switch {
		case failed.circumstances != p.circumstances || failed.isOvertakenBy(p.APIs.Snapshot()),
			!isBusy && !slices.Contains(wanted, s),
			s == stepUninstall && release.Holds(failed.problem) && len(p.history) == 0:
			delete(p.memory.setbacks, s)
		case s == stepUninstall && release.Holds(failed.problem), !p.passed(failed.until):
			p.facts.backingOff = append(p.facts.backingOff, s)
		}
	}
}
