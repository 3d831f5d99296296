package record

import (
	"slices"
	"strconv"
	"time"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// This file tells from a history where it has come from: which operator wrote it, for which resource, and whether it is a copy.

// clockSkew is how far the operator's clock may be behind the API server's.
const clockSkew = time.Minute

// lastNote returns the newest note, or an empty one. A revision of the helm CLI's has none.
func (h History) lastNote() *Note {
	if noted := h.last(func(r *Record) bool { return r.Note != nil }); noted != nil {
		return noted.Note
	}
	return &Note{}
}

// Operator returns the operator that last wrote to the release. It is zero if that is not known.
func (h History) Operator() Operator { return h.lastNote().Operator }

// Reads returns what the release last looked up.
func (h History) Reads() []lookup.Read { return h.lastNote().Reads }

// Salt returns that of the release's digests: the UID of the first resource that it was made for.
// A resource that takes the release over goes on with it, or every hold would be lost.
func (h History) Salt(owner manifest.Owner) string {
	if salted := h.last(func(r *Record) bool { return r.Note != nil && r.Note.Salt != "" }); salted != nil {
		return salted.Note.Salt
	}
	if labelled := h.last(func(r *Record) bool { return ownerOf(r) != "" }); labelled != nil {
		return string(ownerOf(labelled))
	}
	return string(owner.UID)
}

// IsRestored reports whether a release that belongs to no resource is a copy, as from a backup, of one that a
// resource of this kind and name had. An orphan is no copy, and the copy of an orphan says that it is one.
func (h History) IsRestored(owner manifest.Owner) bool {
	last := h.lastNote()
	return (last.Kind == "" || last.Kind == owner.GVK.GroupKind().String()) && last.Resource == owner.OtherName() &&
		slices.ContainsFunc(h, (*Record).isCopy) &&
		!slices.ContainsFunc(h, func(r *Record) bool { return r.IsMarkedOrphan() || len(r.OwnerReferences) > 0 })
}

// IsMarkedOrphan reports whether the operator saw the record's resource go, and the release stay.
func (r *Record) IsMarkedOrphan() bool { return r.Annotations[annotation.Orphaned] != "" }

func (r *Record) isCopy() bool {
	switch {
	case r.Note == nil:
		return false
	case r.Note.Record != "":
		return r.Note.Record != r.UID
	}
	// A record of 0.1.0 is a copy if it was last written before it was made.
	created, _ := strconv.ParseInt(r.Labels[createdLabel], 10, 64)
	modified, _ := strconv.ParseInt(r.Labels[modifiedLabel], 10, 64)
	return r.CreationTimestamp.After(time.Unix(max(created, modified), 0).Add(clockSkew))
}
