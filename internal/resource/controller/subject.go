package controller

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/resource/desired"
	"example.com/webapp-operator/internal/resource/plan"
)

// subject is one resource, as one round of a pass has it.
type subject struct {
	resource   *mirror.Object
	stream     resourceStream
	prefix     annotation.Prefix
	assignment desired.Assignment
	desired    release.Desired
	// isFrozen is whether the release is of a chart that nobody kept, and has not been edited. It is then taken to be in sync, and never rendered.
	isFrozen bool
	// children makes requests as the resource's account, if it has one.
	children child.Client
	// refusal is why the operator will not work on it.
	refusal *status.Problem
	// fingerprint is a digest of the inputs, the controls, the next chart and whether the account is missing. What failed under another is tried again at once.
	fingerprint string
	cache       *cache
	now         time.Time
}

// respell has a message name the controls as the resource's author knows them.
func (s subject) respell(message string) string {
	return s.prefix.Respell(message, s.resource.Annotations)
}

// subjectOf resolves a resource. Its cache starts afresh for a new resource of the same name.
// The error says that its chart is not known. The subject is then good only for saying so.
func (r *Reconciler) subjectOf(ctx context.Context, resource *mirror.Object, stream resourceStream) (subject, error) {
	s := subject{resource: resource, stream: stream, prefix: r.watch.Prefix, assignment: (*r.assigner.Load())(resource), now: r.Clock.Now()}
	key := keyOf(resource)
	if s.cache = r.cacheOf(key); s.cache == nil || s.cache.uid != resource.UID {
		r.forget(key)
		s.cache = &cache{uid: resource.UID, lookups: lookup.Memo{}, retries: map[plan.Step]retry{}, polled: s.now}
		r.metrics.Seen(resource)
		r.caches.Store(key, s.cache)
	}
	r.resting.take(s.cache, resource)
	s.cache.readStatus(resource, s.now)

	resolver := r.resolver
	watch, unkept, unknownChart := r.watchFor(ctx, s)
	resolver.Watch = watch
	var err error
	switch s.desired, err = resolver.Resolve(ctx, resource, &s.cache.values, s.now); {
	case err != nil:
		s.refusal = status.ProblemOf(err)
	case s.assignment.PinError != "":
		s.refusal = status.Failing(status.InvalidAnnotation, "annotation %s %s", annotation.ChartVersion, s.assignment.PinError)
	case r.watch.ServiceAccount != "" && resource.Namespace == "":
		s.refusal = status.Failing(status.Forbidden, "serviceAccountName in watches.yaml needs a kind with namespaces, and %s has none", r.watch.GVK.Kind)
	case r.isProtected(resource.Namespace):
		s.refusal = status.Failing(status.ProtectedNamespace,
			"The operator runs in namespace %s, where a pod could use its ServiceAccount. Use another namespace", resource.Namespace)
	}
	s.isFrozen = unkept != nil && unkept.isUnedited(watch, s.desired.Values.JSON)
	s.desired.KeepCRDs = s.assignment.Governed && s.assignment.Definer != watch.Chart.Digest
	s.desired.Undoing, s.desired.Recalled = s.assignment.Undoing, resource.Annotations[annotation.RolledBack] == strconv.FormatInt(resource.Generation, 10)
	if s.assignment.Next != watch.Chart {
		s.desired.Next = s.assignment.Next
	}
	fingerprint := r.fingerprintOf(s)
	if fingerprint != s.cache.fingerprint {
		for _, cached := range s.cache.children {
			cached.retry, cached.unread = retry{}, plan.Retry{}
		}
	}
	s.fingerprint, s.cache.fingerprint, s.children = fingerprint, fingerprint, r.children.For(s.desired.Identity)
	return s, unknownChart
}

func (r *Reconciler) fingerprintOf(s subject) string {
	annotations := s.prefix.Translate(s.resource.Annotations)
	parts := []string{s.desired.Values.WithChart, s.desired.Values.Scale}
	if s.desired.Values.Err != nil {
		parts[0] = s.desired.Values.Err.Error()
	}
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		if annotation.IsControl(name) {
			parts = append(parts, name, annotations[name])
		}
	}
	if r.lacksAccount(s.desired.Identity) {
		parts = append(parts, "no account")
	}
	if s.desired.Next != nil {
		parts = append(parts, s.desired.Next.Digest)
	}
	return digest.Of(parts...)
}

// lacksAccount reports whether the mirror shows that the resource's account is missing, and has its coming wake the resource.
func (r *Reconciler) lacksAccount(owner manifest.Owner) bool {
	if owner.Account == "" || owner.Namespace == "" {
		return false
	}
	r.triggers.subscriptions.add(owner.NamespacedName, accountTopic(owner))
	accounts := r.children.AccountsIn(owner.Namespace)
	return accounts != nil && accounts.Get(owner.Namespace, owner.Account) == nil
}

func (r *Reconciler) isProtected(namespace string) bool {
	return r.watch.ProtectOwnNamespace && namespace != "" && namespace == r.OwnNamespace && !slices.Equal(r.Namespaces, []string{namespace})
}
