package hook

import (
	"context"
	"strings"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/record"
)

// handling is what becomes of an object that has a hook's name when the hook is to run.
type handling int

const (
	// pickUp is for one that an interrupted run of this very step made.
	pickUp handling = iota
	replace
	// update is for one that may not be deleted. Helm would fail on it for ever.
	update
	// takeBack is for one that an earlier install of this resource left, where the chart does not ask for its deletion.
	takeBack
)

func (r *Runner) stamp(s step) string { return r.Note.Attempt + "-" + s.phase }

func (r *Runner) handlingOf(s step, live *mirror.Object) handling {
	stamp, hasNoPolicy := live.Annotations[annotation.Attempt], s.hook.Delete == record.Policy{}
	switch {
	case stamp == r.stamp(s):
		return pickUp
	case s.Kind == "CustomResourceDefinition":
		return update
	case record.RunsToCompletion(s.Ref), s.hook.Delete.BeforeCreation, live.DeletionTimestamp != nil:
		return replace
	case hasNoPolicy && r.Note.Action == record.Install && r.Owner.Marks(live) && !strings.HasPrefix(stamp, r.Note.Attempt):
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

// remove deletes a step's object, if it is there. As with Helm, a CRD stays: its objects would go with it.
func (r *Runner) remove(ctx context.Context, s step) (err error) {
	if s.Kind == "CustomResourceDefinition" {
		return nil
	}
	live := r.made[s.key]
	if live == nil {
		if live, err = r.existing(ctx, s); err != nil || live == nil {
			return err
		}
	}
	return r.delete(ctx, s, live)
}

func (r *Runner) delete(ctx context.Context, s step, live *mirror.Object) error {
	if err := r.Client.Delete(ctx, s.Ref, live); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	return r.AwaitDeletion(ctx, s.Ref, live)
}
