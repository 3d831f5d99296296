package lookup

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// Topic is what a change to an object is announced under.
type Topic struct {
	schema.GroupResource
	Namespace, Name string
}

// Topic returns the topic under which changes to the target are announced.
func (t Target) Topic() Topic { return Topic{t.gvr().GroupResource(), t.Namespace, t.Name} }

// TopicsOf returns the topics of an object: its own, and those of the lists that hold it.
func TopicsOf(resource schema.GroupResource, obj *mirror.Object) []Topic {
	return []Topic{{resource, obj.Namespace, obj.Name}, {resource, obj.Namespace, ""}, {resource, "", ""}}
}

// Tracker tells whether recorded reads still hold.
type Tracker struct {
	Client dynamic.Interface
	// Versions mirrors the resource versions of looked-up kinds.
	Versions *mirror.Set
	// Afresh reads every target, since a mirror may be a moment behind.
	Afresh bool
}

// Memo is one resource's latest read of each target.
type Memo map[Target]Read

// Verdict is the result of a check.
type Verdict struct {
	Changed bool
	// Unwatched is whether some target has to be read again each period.
	Unwatched bool
}

// Check compares reads with the cluster. It reads a watched target only if its
// version moved, and an unwatched one only if it is not in the memo or poll is set.
func (t Tracker) Check(ctx context.Context, owner manifest.Owner, reads []Read, memo Memo, poll bool) (Verdict, error) {
	var verdict Verdict
	for _, read := range reads {
		// A watch that does not open, for whatever cause, is as good as none.
		stream, _ := t.Versions.Stream(read.gvr(), read.Namespace)
		latest, known := memo[read.Target]
		versions := ""
		if stream == nil {
			verdict.Unwatched = true
			known = known && !poll
		} else if versions = mirroredVersions(stream, read.Target); versions == read.Versions && (known || owner.Account == "") && !t.Afresh {
			// The mirror has the operator's rights, so an account has to have read the target once itself.
			continue
		} else {
			known = known && latest.Versions == versions
		}
		if !known || t.Afresh {
			var err error
			if latest, err = t.reread(ctx, owner, read.Target); err != nil {
				return verdict, err
			}
			latest.Versions = versions // The watch may be behind; it will say when it has caught up.
			memo[read.Target] = latest
		}
		verdict.Changed = verdict.Changed || latest.Content != read.Content
	}
	return verdict, nil
}

func (t Tracker) reread(ctx context.Context, owner manifest.Owner, target Target) (Read, error) {
	objects, err := fetch(ctx, t.Client, target)
	if status.IsTooLarge(err) {
		return Read{Target: target, Content: "too large"}, nil // That is a change, and the render tells of the limit.
	}
	if err != nil {
		return Read{}, fmt.Errorf("read what the chart looks up: %w", err)
	}
	return summarise(target, objects, owner)
}

func mirroredVersions(stream *mirror.Stream, target Target) string {
	if target.Name == "" {
		return versionsOf(stream.List(target.Namespace))
	}
	if obj := stream.Get(target.Namespace, target.Name); obj != nil {
		return versionsOf([]*mirror.Object{obj})
	}
	return ""
}
