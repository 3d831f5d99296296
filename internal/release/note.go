package release

import (
	"encoding/json"
	"time"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// noteFormat changes only if a field changes its meaning. A note of another
// format reads as none, and its release is compared with the chart afresh.
const noteFormat = 1

// Action is the kind of attempt that made a revision.
type Action string

// The actions.
const (
	Install   Action = "install"
	Upgrade   Action = "upgrade"
	Rollback  Action = "rollback"
	Uninstall Action = "uninstall"
)

// Note is what the operator remembers of an attempt. It is an annotation of the
// release record: written in the same request, seen in a watch of metadata, and,
// unlike a label, never inherited by a revision that the helm CLI makes.
type Note struct {
	Format int    `json:"format"`
	Action Action `json:"action"`

	// What was asked for. A rollback keeps these from the attempt that it undoes,
	// which is how that attempt is not made again.
	Inputs       string        `json:"inputs"`
	Capabilities string        `json:"capabilities,omitempty"`
	Reads        []lookup.Read `json:"reads,omitempty"`
	RetryAt      string        `json:"retryAt,omitempty"`
	// Manifest and Hooks are digests of what that rendered to.
	Manifest string `json:"manifest"`
	Hooks    string `json:"hooks,omitempty"`

	// PodTemplates is a digest of those in this revision.
	PodTemplates string `json:"podTemplates"`

	// Attempt is shared by the revisions that resume one another.
	Attempt string `json:"attempt,omitempty"`
	// Hook is the Job or Pod being waited for.
	Hook *AwaitedHook `json:"hook,omitempty"`
	// DoneHooks have succeeded in this attempt.
	DoneHooks []string `json:"doneHooks,omitempty"`
	// Touched is whether the release's objects may have been written to.
	Touched bool `json:"touched,omitempty"`

	// Finished is when the last hook had ended and the revision was deployed.
	Finished time.Time `json:"finished,omitzero"`
	// Failure is why the inputs are not deployed. An interrupted attempt has none.
	Failure *status.Problem `json:"failure,omitempty"`
	// Undo is a revision that is still to be returned to.
	Undo int `json:"undo,omitempty"`
}

// AwaitedHook is a hook that has been, or is about to be, created.
type AwaitedHook struct {
	manifest.Ref
	// Key is what DoneHooks will list it as.
	Key string `json:"key"`
}

// HowToRetry ends the message of a failure that is held.
const HowToRetry = "To try again, change the spec or set the annotation " + annotation.RetryAt + " to any new value"

// Held reports whether the attempt is not to be made again without new inputs or a request.
func (n *Note) Held() bool { return n != nil && Holds(n.Failure) }

// Holds reports whether a failure, which may be nil, could do harm if it were repeated.
func Holds(failure *status.Problem) bool {
	return failure != nil && (failure.Reason == status.HookFailed || failure.Reason == status.RolledBack)
}

// RetryAsked reports whether retryAt is a request made since the attempt.
func (n *Note) RetryAsked(retryAt string) bool { return retryAt != "" && retryAt != n.RetryAt }

func parseNote(text string) *Note {
	var note Note
	if json.Unmarshal([]byte(text), &note) != nil || note.Format != noteFormat {
		return nil
	}
	return &note
}

func (n Note) encode() string {
	n.Format = noteFormat
	encoded, _ := json.Marshal(n) // Its types always encode.
	return string(encoded)
}
