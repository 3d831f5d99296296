package record

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// The labels of Helm's release records.
const (
	NameLabel     = "name"
	ownerLabel    = "owner"
	statusLabel   = "status"
	versionLabel  = "version"
	modifiedLabel = "modifiedAt"
	createdLabel  = "createdAt"
)

// Query describes the stream of release records: everyone's, by metadata alone.
func Query() mirror.Query {
	return mirror.Query{Selector: labels.Set{ownerLabel: "helm"}.AsSelector(), Detail: mirror.Metadata, Packed: true, GroupBy: NameLabel, AlsoUnder: furtherGroupsOf}
}

// furtherGroupsOf lets a record be found by what its resource depends on, and by that resource's UID.
func furtherGroupsOf(obj *mirror.Object) []string {
	groups, uid := DependenciesOf(obj), ownerOf(obj)
	// The SDK's records have only a reference.
	if uid == "" && len(obj.OwnerReferences) > 0 {
		uid = obj.OwnerReferences[0].UID
	}
	if uid != "" {
		groups = append(groups, ownerGroup(uid))
	}
	return groups
}

// ownerGroup has a character that is in no release's name.
func ownerGroup(uid types.UID) string { return "@" + string(uid) }

// NameOwnedBy returns the name of the release that the resource with this UID has, or "". It takes a stream of Query.
func NameOwnedBy(stream *mirror.Stream, namespace string, uid types.UID) (name string) {
	for _, obj := range stream.Group(namespace, ownerGroup(uid)) {
		// Every pass asks, so the notes are left unparsed.
		if record := fromLabels(obj); record.Name == recordName(obj.Labels[NameLabel], record.Revision) && record.Status != Uninstalled {
			name = max(name, obj.Labels[NameLabel])
		}
	}
	return name
}

// Record is one revision, as far as the metadata of its Secret tells.
type Record struct {
	*mirror.Object
	Revision int
	Status   Status
	// Note is nil unless this operator wrote the record.
	Note *Note
}

func newRecord(obj *mirror.Object) *Record {
	record := fromLabels(obj)
	record.Note = parseNote(obj.Annotations[annotation.Note])
	return &record
}

// fromLabels returns a record without its note.
func fromLabels(obj *mirror.Object) Record {
	revision, _ := strconv.Atoi(obj.Labels[versionLabel])
	return Record{Object: obj, Revision: revision, Status: Status(obj.Labels[statusLabel])}
}

// IsDeployed reports whether the revision is the one in force.
func (r *Record) IsDeployed() bool { return r.Status == Deployed }

// Deploy returns the deploy that the revision is of. One whose note does not say is its own.
func (r *Record) Deploy() Deploy {
	if r.Note != nil && r.Note.Deploy.Revision != 0 {
		return r.Note.Deploy
	}
	return Deploy{Revision: r.Revision, Started: r.CreationTimestamp.Time}
}

// Scale returns that of the note, or "".
func (r *Record) Scale() string {
	if r.Note == nil {
		return ""
	}
	return r.Note.Scale
}

// SpecVersion returns that of the note, or "".
func (r *Record) SpecVersion() string {
	if r.Note == nil {
		return ""
	}
	return r.Note.SpecVersion
}

// IsLocked reports whether an action is under way, or was when its process died.
func (r *Record) IsLocked() bool {
	return r.Status.IsPending() || r.Status == Uninstalling
}

// IsLockOfHelm reports whether someone is running the helm CLI on the release. If helm test
// has only rewritten a revision that the operator began, that has no note or owner either.
func (r *Record) IsLockOfHelm(owner manifest.Owner) bool {
	isOurAttempt := r.Status.IsPending() && slices.Contains(r.Managers, child.FieldManager)
	return r.IsLocked() && r.Note == nil && !owner.IsReferencedBy(r) && !isOurAttempt
}

func (r *Record) isClaimedBy(owner manifest.Owner) bool {
	return ownerOf(r) == owner.UID &&
		reflect.DeepEqual(r.OwnerReferences, owner.References(r.OwnerReferences, !owner.Orphan))
}

// History is a release's records, oldest first.
type History []*Record

// HistoryOf returns the records of a release, from a stream of Query.
func HistoryOf(stream *mirror.Stream, release types.NamespacedName) History {
	var history History
	for _, obj := range stream.Group(release.Namespace, release.Name) {
		if record := newRecord(obj); record.Name == recordName(release.Name, record.Revision) {
			history = append(history, record)
		}
	}
	slices.SortFunc(history, func(a, b *Record) int { return a.Revision - b.Revision })
	return history
}

func recordName(release string, revision int) string {
	return "sh.helm.release.v1." + release + ".v" + strconv.Itoa(revision)
}

func (h History) last(match func(*Record) bool) *Record {
	for _, record := range slices.Backward(h) {
		if match(record) {
			return record
		}
	}
	return nil
}

// Latest returns the newest record, or nil.
func (h History) Latest() *Record { return h.last(func(*Record) bool { return true }) }

// Deployed returns the newest deployed record, or nil.
func (h History) Deployed() *Record { return h.last((*Record).IsDeployed) }

// Revision returns the record of a revision, or nil.
func (h History) Revision(number int) *Record {
	return h.last(func(r *Record) bool { return r.Revision == number })
}

// LatestNote returns the note of the newest record, or nil.
func (h History) LatestNote() *Note {
	if latest := h.Latest(); latest != nil {
		return latest.Note
	}
	return nil
}

// WithCanary returns the record whose note tells of a canary, or nil. The helm CLI may have made later ones.
func (h History) WithCanary() *Record {
	if noted := h.last(func(r *Record) bool { return r.Note != nil }); noted != nil && noted.Note.Canary != nil {
		return noted
	}
	return nil
}

// NextAction returns whether deploying is an install or an upgrade.
func (h History) NextAction() Action {
	settled := h.last(func(r *Record) bool { return r.Status != Failed && !r.IsLocked() })
	if settled == nil || settled.Status == Uninstalled {
		return Install
	}
	return Upgrade
}

// Applied returns the records whose objects may be in the cluster: the deployed
// one, and those after it that got as far as writing.
func (h History) Applied() History {
	var applied History
	for _, record := range slices.Backward(h) {
		if record.Status == Uninstalled {
			break
		}
		if record.IsDeployed() || record.Note == nil || record.Note.Touched {
			applied = append(applied, record)
		}
		if record.IsDeployed() {
			break
		}
	}
	slices.Reverse(applied)
	return applied
}

// IsClean reports whether a revision is deployed and no later one has touched its objects.
func (h History) IsClean() bool {
	applied := h.Applied()
	return len(applied) == 1 && applied[0].IsDeployed()
}

// Ownership says whose a release is.
type Ownership int

const (
	// Vacant means that there is no release.
	Vacant Ownership = iota
	// Ours is this resource's release.
	Ours
	// Predecessor is the release of an earlier resource of this name, which the garbage collector will remove.
	Predecessor
	// Foreign is anyone else's.
	Foreign
)

// Ownership says whose release this is.
func (h History) Ownership(owner manifest.Owner) Ownership {
	isOurs := func(r *Record) bool {
		return ownerOf(r) == owner.UID || owner.IsReferencedBy(r)
	}
	switch latest := h.Latest(); {
	case slices.ContainsFunc(h, isOurs):
		return Ours
	case latest == nil || latest.Status == Uninstalled:
		return Vacant
	case slices.ContainsFunc(h, func(r *Record) bool { return owner.Marks(r) }):
		return Predecessor
	}
	return Foreign
}

// IsOrphaned reports whether the owner's own last record has lost its reference,
// as it does in a deletion with --cascade=orphan.
func (h History) IsOrphaned(owner manifest.Owner) bool {
	note := h.LatestNote()
	return note != nil && note.Action != Uninstall && !owner.IsReferencedBy(h.Latest())
}

// IsReferenced reports whether any record has an owner reference to the resource.
func (h History) IsReferenced(owner manifest.Owner) bool {
	return slices.ContainsFunc(h, func(r *Record) bool { return owner.IsReferencedBy(r) })
}

// LastAttempt returns the record that the latest note is about, which for a rollback is an earlier one. It may have been pruned.
func (h History) LastAttempt() *Record {
	latest := h.LatestNote()
	attempt := h.last(func(r *Record) bool { return r.Note == nil || r.Note.Action != Rollback })
	if latest == nil || attempt == nil || attempt.Note == nil {
		return nil
	}
	if attempt.Note.Inputs != latest.Inputs && attempt.Revision != latest.Tried {
		return nil
	}
	return attempt
}

// SinceInstall returns the records after the last uninstall that kept its history.
func (h History) SinceInstall() History {
	return h[slices.Index(h, h.last(func(r *Record) bool { return r.Status == Uninstalled }))+1:]
}

// OwedPostInstall reports whether the deployed revision has deferred the release's post-install hooks, and returns those of them that have succeeded.
func (h History) OwedPostInstall() (done []string, isOwed bool) {
	deployed, event := h.Deployed(), Install.After()
	if deployed == nil || deployed.Note == nil || !slices.Contains(deployed.Note.Deferred, event) {
		return nil, false
	}
	return slices.DeleteFunc(slices.Clone(deployed.Note.DoneHooks), func(key string) bool { return !strings.HasPrefix(key, string(event)+"/") }), true
}

// surplus returns the records beyond limit, less those that are still needed. First
// to go are those that a later one repeats at another scale, and then the oldest.
func (h History) surplus(limit, lastHealthy int) History {
	if len(h) <= limit {
		return nil
	}
	var surplus History
	applied := h.Applied()
	isRepeated := func(r *Record) bool {
		return slices.ContainsFunc(h, func(later *Record) bool { return later.Revision > r.Revision && later.isScalingOf(r) })
	}
	repeated := slices.DeleteFunc(slices.Clone(h), func(r *Record) bool { return !isRepeated(r) })
	for _, record := range slices.Concat(repeated, slices.DeleteFunc(slices.Clone(h), isRepeated)) {
		// Only its record knows what an unfinished revision has made, unless a later one tried the same.
		i := slices.Index(applied, record)
		isOnlyWitness := i >= 0 && !slices.ContainsFunc(applied[i+1:], record.isRepeatedBy)
		needed := record == h.Latest() || record == h.Deployed() || record.Revision == lastHealthy || isOnlyWitness
		// A hold is judged at the scale that its attempt had, which only that record knows.
		needed = needed || h.LatestNote().Held() && h.LatestNote().Scale != "" && record == h.LastAttempt()
		if needed && isRepeated(record) {
			limit++ // It is no further deploy, and so takes the place of none.
		} else if !needed && len(h)-len(surplus) > limit {
			surplus = append(surplus, record)
		}
	}
	return surplus
}

func (r *Record) isScalingOf(earlier *Record) bool {
	return r.Note != nil && r.Note.Action != Rollback && r.Deploy().Revision == earlier.Deploy().Revision
}

// Unretained returns the objects that only the records beyond limit retain. With no limit, that is all which any does.
func (h History) Unretained(limit, lastHealthy int) (refs []manifest.Ref) {
	surplus := h
	if limit > 0 {
		surplus = h.surplus(limit, lastHealthy)
	}
	for _, record := range surplus {
		if record.Note == nil {
			continue
		}
		for _, ref := range record.Note.Retained {
			retains := func(r *Record) bool {
				return r.Note != nil && slices.Contains(r.Note.Retained, ref) && !slices.Contains(surplus, r)
			}
			if !slices.ContainsFunc(h, retains) && !slices.Contains(refs, ref) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// ScaleDiffers reports whether the deployed revision has another scale than this, and is in a state to be given it.
func (h History) ScaleDiffers(scale string) bool {
	note := h.LatestNote()
	isStarting := note != nil && note.Starts && note.Failure == nil && !h.Latest().IsDeployed()
	if scale == "" && !h.IsScaling() || !h.IsClean() || isStarting {
		return false
	}
	return h.Deployed().Scale() != scale || h.IsScaling()
}

// IsScaling reports whether the deployed revision's objects are between two scales.
func (h History) IsScaling() bool {
	deployed := h.Deployed()
	return deployed != nil && deployed.Note != nil && len(deployed.Note.Scaling) > 0
}

func (r *Record) isRepeatedBy(later *Record) bool {
	return r.Note != nil && later.Note != nil && r.Note.Inputs == later.Note.Inputs && r.Note.Action == later.Note.Action
}

// NeedsCompaction reports whether Store.Compact has anything to do.
func (h History) NeedsCompaction(owner manifest.Owner, limit, lastHealthy int) bool {
	return len(h.surplus(limit, lastHealthy)) > 0 || slices.ContainsFunc(h, func(r *Record) bool {
		return !r.isClaimedBy(owner) || h.settledStatus(r) != r.Status
	})
}

// settledStatus returns the status that a record should have, given the later ones. The helm CLI's rollback heeds no lock, and so can overtake an attempt.
func (h History) settledStatus(r *Record) Status {
	switch {
	case r.IsDeployed() && r != h.Deployed():
		return Superseded
	case r.Status.IsPending() && r != h.Latest():
		return Failed
	}
	return r.Status
}
