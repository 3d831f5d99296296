package hook

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/record"
)

// An earlier object may have brought the CRD of a hook, which then takes a moment to be served.
const (
	kindPoll     = 250 * time.Millisecond
	kindPatience = 5 * time.Second
)

// locate finds out whether a step's kind has namespaces, which was a guess if it was not served when the chart was rendered.
func (r *Runner) locate(ctx context.Context, s *step) (err error) {
	apis := r.Client.APIs
	_ = wait.PollUntilContextTimeout(ctx, kindPoll, kindPatience, true, func(context.Context) (bool, error) { // Err says more than a timeout.
		if _, err = apis.Snapshot().AnyVersion(s.GVK()); err != nil && apis.Refresh(kindPoll) == nil {
			_, err = apis.Snapshot().AnyVersion(s.GVK())
		}
		return err == nil, nil
	})
	if apis.Snapshot().IsClusterScoped(s.GVK()) {
		s.Namespace = ""
	}
	return err
}

// handling is what becomes of an object that has a hook's name when the hook is to run.
type handling int

const (
	// pickUp is for one that an interrupted run of this very step made.
	pickUp handling = iota
	replace
	// update is for one that may not be deleted. Helm would fail on it for ever.
	update
	// takeBack is for one that an earlier resource of this name left, where the chart does not ask for its deletion.
	takeBack
)

func (r *Runner) stamp(s step) string { return r.Note.Attempt + "-" + s.phase }

func (r *Runner) isOwnAttempt(stamp string) bool {
	attempt, _, _ := strings.Cut(stamp, "-")
	return attempt == r.Note.Attempt || slices.ContainsFunc(r.History, func(old *record.Record) bool { return old.Note != nil && old.Note.Attempt == attempt })
}

func (r *Runner) handlingOf(s step, live *mirror.Object) handling {
	stamp, hasNoPolicy := live.Annotations[annotation.Attempt], s.hook.Delete == record.Policy{}
	switch {
	case stamp == r.stamp(s):
		return pickUp
	case s.Kind == "CustomResourceDefinition":
		return update
	case record.RunsToCompletion(s.Ref), s.hook.Delete.BeforeCreation, live.DeletionTimestamp != nil:
		return replace
	case hasNoPolicy && r.Note.Action == record.Install && r.Owner.Marks(live) && !r.isOwnAttempt(stamp):
		return takeBack
	case hasNoPolicy:
		return replace
	}
	return update
}

// place brings a step's object into the cluster, and returns it.
func (r *Runner) place(ctx context.Context, s step) (*mirror.Object, error) {
	live, err := r.existing(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := r.noteAwaited(ctx, s, s.Name); err != nil {
		return nil, err
	}
	if live != nil {
		switch how := r.handlingOf(s, live); {
		case how == pickUp, how == takeBack && r.IsRandom != nil && r.IsRandom(s.Object):
			return live, nil // A new random key would not fit the data that stayed with the old one.
		case how != replace:
			return r.Objects.Write(ctx, s.Object)
		}
		if err := r.delete(ctx, s, live); err != nil {
			return nil, err
		}
	}
	desired, err := r.Owner.Desired(s.Object, nil)
	if err != nil {
		return nil, err
	}
	manifest.Annotate(desired, annotation.Attempt, r.stamp(s))
	return r.Client.Create(ctx, s.Ref, desired)
}

// existing returns the object that has a step's name, or nil. One of someone else's is an error.
func (r *Runner) existing(ctx context.Context, s step) (*mirror.Object, error) {
	ref := s.Ref
	if awaited := r.Note.Hook; ref.Name == "" && awaited != nil && awaited.Key == s.key {
		ref = awaited.Ref // Only the note knows a generated name.
	}
	if ref.Name == "" {
		return nil, nil
	}
	live, err := r.Client.Get(ctx, ref)
	if err != nil || live == nil {
		return nil, err
	}
	return live, r.Objects.RequireOwn(s.Object, live)
}

// discard deletes a step's object and returns it, or nil if there is none. As with Helm, a CRD stays: its objects would go with it.
func (r *Runner) discard(ctx context.Context, s step) (live *mirror.Object, err error) {
	if s.Kind == "CustomResourceDefinition" {
		return nil, nil
	}
	if live = r.made[s.key]; live == nil {
		if live, err = r.existing(ctx, s); err != nil || live == nil {
			return nil, err
		}
	}
	s.Namespace = live.Namespace
	return live, r.Client.Delete(ctx, s.Ref, live)
}

// delete deletes a step's object and waits until its name is free.
func (r *Runner) delete(ctx context.Context, s step, live *mirror.Object) error {
	if err := r.Client.Delete(ctx, s.Ref, live); err != nil {
		return err
	}
	return r.awaitGone(ctx, s, live)
}

// awaitGone waits for the end of a step's object that was deleted, if any was.
func (r *Runner) awaitGone(ctx context.Context, s step, deleted *mirror.Object) error {
	if deleted == nil {
		return nil
	}
	s.Namespace = deleted.Namespace
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	return r.AwaitDeletion(ctx, s.Ref, deleted)
}

// RemoveGenerated deletes the objects with generated names that this runner made, and that are not to outlive the release.
func (r *Runner) RemoveGenerated(ctx context.Context) error {
	for _, s := range r.generated {
		if err := r.Client.Delete(ctx, s.Ref, r.made[s.key]); err != nil {
			return err
		}
	}
	return nil
}

// clearList deletes every item of a List that its policy replaces before any is made again, as Helm does.
func (r *Runner) clearList(ctx context.Context, steps []step) error {
	if len(steps) < 2 || !steps[0].hook.Delete.BeforeCreation && steps[0].hook.Delete != (record.Policy{}) {
		return nil
	}
	for _, s := range steps {
		live, err := r.existing(ctx, s)
		if err == nil && live != nil && r.handlingOf(s, live) == replace {
			err = r.delete(ctx, s, live)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
