// Package reference follows the annotations depends-on and values-from to the objects that they name.
package reference

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// Reader finds the objects that a resource refers to.
type Reader interface {
	// Read notes in trail what its answer rests on.
	Read(ctx context.Context, from manifest.Owner, target annotation.Target, trail *Trail) (Found, error)
}

// Found is what a target leads to.
type Found struct {
	Kind schema.GroupVersionKind
	// Live is nil if there is no such object, and Absence then says so.
	Live    *mirror.Object
	Absence string
	// HasStatus is whether objects of its kind get a status.
	HasStatus bool
}

// Trail is what some reads rested on. It tells, with no request, whether they would give the same again.
type Trail struct {
	// Topics are those under which a change is announced.
	Topics []lookup.Topic
	// IsUnwatched is whether some change would go unnoticed, and HasFailed whether a read or a watch met trouble that may pass.
	IsUnwatched, HasFailed bool
	// Expires is when to read again although no watch has shown a change. It is zero for never.
	Expires time.Time

	checks []func() bool
}

// Holds reports whether the trail has not expired, and all that is watched is as it was.
func (t *Trail) Holds(now time.Time) bool {
	if !t.Expires.IsZero() && !now.Before(t.Expires) {
		return false
	}
	return !slices.ContainsFunc(t.checks, func(holds func() bool) bool { return !holds() })
}

// retryAfter is how soon a read that failed is made again.
const retryAfter = 10 * time.Second

// SetExpiry sets Expires once the reads are done, given the resource's period.
func (t *Trail) SetExpiry(now time.Time, period time.Duration) {
	switch {
	case t.HasFailed:
		t.Expires = now.Add(retryAfter)
	case t.IsUnwatched && period > 0:
		t.Expires = now.Add(period)
	}
}

// Cluster reads from the API server, as the resource's account if it has one.
type Cluster struct {
	Client child.Client
	// Versions, if set, mirrors the resource versions of whatever is read, and Subscribe has a change wake a resource.
	Versions  *mirror.Set
	Subscribe func(types.NamespacedName, lookup.Topic)
}

// Read always asks the API server, since the mirror was filled with the operator's rights and holds no content.
func (c Cluster) Read(ctx context.Context, from manifest.Owner, target annotation.Target, trail *Trail) (Found, error) {
	apis := c.Client.APIs.Snapshot()
	kind, err := choose(apis.KindsNamed(target.Kind), from, target)
	// Without a watch of CRDs, nothing else would find a kind that is new.
	if err == nil && kind.Empty() && c.Client.APIs.IsUnwatched() && c.Client.APIs.Refresh(retryAfter) == nil {
		apis = c.Client.APIs.Snapshot()
		kind, err = choose(apis.KindsNamed(target.Kind), from, target)
	}
	resource, _ := apis.Resource(kind) // An empty kind has none.
	trail.checks = append(trail.checks, func() bool { return c.Client.APIs.Snapshot() == apis })
	switch {
	case err != nil:
		return Found{}, err
	case kind.Empty():
		trail.IsUnwatched = trail.IsUnwatched || c.Client.APIs.IsUnwatched()
		return Found{Absence: fmt.Sprintf("%s does not exist: the cluster has no such kind. Write it as in the object's field kind, and not as a plural", target)}, nil
	case resource.Namespaced != (from.Namespace != ""):
		return Found{}, status.Failing(status.InvalidAnnotation, "%s cannot be referred to, since just one of it and this resource has a namespace", target)
	}
	c.follow(from, resource, target.Name, trail)
	found := Found{Kind: kind, HasStatus: apis.HasStatus(resource)}
	found.Live, err = mirror.Fetch(ctx, c.Client.For(from).Request(http.MethodGet, resource.GroupVersionResource, from.Namespace).Name(target.Name))
	if apierrors.IsNotFound(err) {
		return Found{Kind: kind, Absence: target.String() + " does not exist"}, nil
	}
	if err != nil {
		// No watch shows that a right has been given.
		trail.HasFailed, trail.IsUnwatched = trail.HasFailed || status.IsPassing(err), true
		return found, fmt.Errorf("read %s: %w", target, err)
	}
	return found, nil
}

// follow comes before the read, or a change between the two would be lost.
func (c Cluster) follow(from manifest.Owner, resource discovery.Resource, name string, trail *Trail) {
	if c.Versions == nil {
		return
	}
	topic := lookup.Topic{GroupResource: resource.GroupResource(), Namespace: from.Namespace, Name: name}
	c.Subscribe(from.NamespacedName, topic)
	mirrored := func() (version string, isWatched bool) {
		stream, err := c.Versions.Stream(resource.GroupVersionResource, from.Namespace)
		if trail.HasFailed = trail.HasFailed || err != nil; stream == nil {
			return "", false
		}
		if obj := stream.Get(from.Namespace, name); obj != nil {
			version = obj.ResourceVersion
		}
		return version, true
	}
	version, wasWatched := mirrored()
	trail.Topics, trail.IsUnwatched = append(trail.Topics, topic), trail.IsUnwatched || !wasWatched
	trail.checks = append(trail.checks, func() bool {
		// Opening a watch that has failed takes a request, so that waits until the trail expires.
		if !wasWatched {
			return true
		}
		now, isWatched := mirrored()
		return isWatched && now == version
	})
}

// choose picks among kinds of one name, or returns an empty one. A target that names no group means the core group, the resource's own, or the only one.
func choose(kinds []schema.GroupVersionKind, from manifest.Owner, target annotation.Target) (schema.GroupVersionKind, error) {
	inGroup := func(group string) int {
		return slices.IndexFunc(kinds, func(kind schema.GroupVersionKind) bool { return kind.Group == group })
	}
	switch named, own := inGroup(target.Group), inGroup(from.GVK.Group); {
	case named >= 0:
		return kinds[named], nil
	case target.Group != "" || len(kinds) == 0:
		return schema.GroupVersionKind{}, nil
	case own >= 0:
		return kinds[own], nil
	case len(kinds) == 1:
		return kinds[0], nil
	}
	var choices []string
	for _, kind := range kinds {
		choices = append(choices, kind.GroupKind().String()+"/"+target.Name)
	}
	return schema.GroupVersionKind{}, status.Failing(status.InvalidAnnotation, "%s can mean several kinds: write %s", target, strings.Join(choices, " or "))
}

// Files reads from objects that are at hand. One that names no namespace is taken to be in the resource's.
type Files []*unstructured.Unstructured

// Read takes the last of several objects of one name, as applying them would leave it.
func (f Files) Read(_ context.Context, from manifest.Owner, target annotation.Target, _ *Trail) (Found, error) {
	var kinds []schema.GroupVersionKind
	byGroup := map[string]*unstructured.Unstructured{}
	for _, obj := range f {
		kind, namespace := obj.GroupVersionKind(), obj.GetNamespace()
		if !strings.EqualFold(kind.Kind, target.Kind) || obj.GetName() != target.Name || namespace != "" && namespace != from.Namespace {
			continue
		}
		if byGroup[kind.Group] == nil {
			kinds = append(kinds, kind)
		}
		byGroup[kind.Group] = obj
	}
	kind, err := choose(kinds, from, target)
	if err != nil || kind.Empty() {
		return Found{Absence: fmt.Sprintf("%s of namespace %s is not in the files", target, from.Namespace)}, err
	}
	live, err := mirror.Trim(byGroup[kind.Group], mirror.Whole)
	return Found{Kind: kind, Live: live}, err
}
