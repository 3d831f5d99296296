package release

import (
	"reflect"
	"slices"
	"strconv"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/webapp-operator/internal/base/annotation"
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

// RecordsQuery describes the stream of release records: everyone's, by metadata alone.
func RecordsQuery() mirror.Query {
	return mirror.Query{Selector: labels.Set{ownerLabel: "helm"}.AsSelector(), Detail: mirror.Metadata, GroupBy: NameLabel}
}

// Record is one revision, as far as the metadata of its Secret tells.
type Record struct {
	*mirror.Object
	Revision int
	Status   helmrelease.Status
	// Note is nil unless this operator wrote the record.
	Note *Note
}

func newRecord(obj *mirror.Object) *Record {
	revision, _ := strconv.Atoi(obj.Labels[versionLabel])
	return &Record{
		Object: obj, Revision: revision,
		Status: helmrelease.Status(obj.Labels[statusLabel]),
		Note:   parseNote(obj.Annotations[annotation.Note]),
	}
}

// IsDeployed reports whether the revision is the one in force.
func (r *Record) IsDeployed() bool { return r.Status == helmrelease.StatusDeployed }

// IsLocked reports whether an action is under way, or was when its process died.
func (r *Record) IsLocked() bool {
	return r.Status.IsPending() || r.Status == helmrelease.StatusUninstalling
}

// Modified returns when the record was last written.
func (r *Record) Modified() time.Time {
	if seconds, err := strconv.ParseInt(r.Labels[modifiedLabel], 10, 64); err == nil {
		return time.Unix(seconds, 0)
	}
	return r.CreationTimestamp.Time
}

func (r *Record) isClaimedBy(owner manifest.Owner) bool {
	return r.Labels[annotation.OwnerLabel] == string(owner.UID) &&
		reflect.DeepEqual(r.OwnerReferences, owner.References(r.OwnerReferences, !owner.Orphan))
}

// History is a release's records, oldest first.
type History []*Record

// History returns the mirrored records of the owner's release.
func (c *Client) History(owner manifest.Owner) (History, error) {
	stream, err := c.records(owner.Release.Namespace)
	if err != nil {
		return nil, err
	}
	var history History
	for _, obj := range stream.Group(owner.Release.Namespace, owner.Release.Name) {
		if record := newRecord(obj); record.Name == recordName(owner.Release.Name, record.Revision) {
			history = append(history, record)
		}
	}
	slices.SortFunc(history, func(a, b *Record) int { return a.Revision - b.Revision })
	return history, nil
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

// NextAction returns whether deploying is an install or an upgrade.
func (h History) NextAction() Action {
	settled := h.last(func(r *Record) bool { return r.Status != helmrelease.StatusFailed && !r.IsLocked() })
	if settled == nil || settled.Status == helmrelease.StatusUninstalled {
		return Install
	}
	return Upgrade
}

// applied returns the records whose objects may be in the cluster: the deployed
// one, and those after it that got as far as writing.
func (h History) applied() History {
	var applied History
	for _, record := range slices.Backward(h) {
		if record.Status == helmrelease.StatusUninstalled {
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
	applied := h.applied()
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
		return r.Labels[annotation.OwnerLabel] == string(owner.UID) || owner.IsReferencedBy(r)
	}
	switch latest := h.Latest(); {
	case slices.ContainsFunc(h, isOurs):
		return Ours
	case latest == nil || latest.Status == helmrelease.StatusUninstalled:
		return Vacant
	case slices.ContainsFunc(h, func(r *Record) bool { return owner.Marks(r) }):
		return Predecessor
	}
	return Foreign
}

// IsOrphaned reports whether the owner's own last record has lost its reference,
// as it does in a deletion with --cascade=orphan.
func (h History) IsOrphaned(owner manifest.Owner) bool {
	return h.LatestNote() != nil && !owner.IsReferencedBy(h.Latest())
}

// surplus returns the oldest records beyond limit, less those that are still needed.
func (h History) surplus(limit, lastHealthy int) History {
	var surplus History
	for _, record := range h {
		needed := record == h.Latest() || record == h.Deployed() || record.Revision == lastHealthy
		if !needed && len(h)-len(surplus) > limit {
			surplus = append(surplus, record)
		}
	}
	return surplus
}

// NeedsTidying reports whether Tidy has anything to do.
func (h History) NeedsTidying(owner manifest.Owner, limit, lastHealthy int) bool {
	return len(h.surplus(limit, lastHealthy)) > 0 || slices.ContainsFunc(h, func(r *Record) bool {
		return !r.isClaimedBy(owner) || r.IsDeployed() && r != h.Deployed()
	})
}
