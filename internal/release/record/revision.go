package record

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// Revision is the objects and hooks of a body.
type Revision struct {
	// Record is the UID of the Secret that it is stored in, once it is.
	Record types.UID
	// Scale is that of its note. It is the one thing in a record's objects that can change.
	Scale   string
	Number  int
	Objects []manifest.Object
	// Hooks leaves out those that are only tests, until Body.AddTestsTo adds them.
	Hooks []Hook
	// Ambiguity is set if the chart rendered one object twice, differently. Objects then holds the first.
	Ambiguity error
	// copies is the secret text that its objects may hold outside its own Secrets.
	copies []string
	// sourced is its values that came from Secrets.
	sourced Sources
}

// Event is when a hook runs.
type Event = helmrelease.HookEvent

// Test is the event of the hooks that helm test runs.
const Test = helmrelease.HookTest

// Before returns the event that precedes an action.
func (a Action) Before() Event { return Event("pre-" + a.eventName()) }

// After returns the event that follows an action.
func (a Action) After() Event { return Event("post-" + a.eventName()) }

func (a Action) eventName() string {
	if a == Uninstall {
		return "delete"
	}
	return string(a)
}

// Hook is one document of the chart with the annotation helm.sh/hook. A List has several objects.
type Hook struct {
	Name     string
	Template string
	Weight   int
	Events   []Event
	Objects  []manifest.Object
	// Delete and Log say when the objects are deleted, and when their pods' logs are shown.
	Delete, Log Policy

	index int
}

// Policy is a set of occasions in the life of a hook.
type Policy struct{ BeforeCreation, OnSuccess, OnFailure bool }

func policyOf[T ~string](names []T) Policy {
	return Policy{
		BeforeCreation: slices.Contains(names, T(helmrelease.HookBeforeHookCreation)),
		OnSuccess:      slices.Contains(names, T(helmrelease.HookSucceeded)),
		OnFailure:      slices.Contains(names, T(helmrelease.HookFailed)),
	}
}

// RunsToCompletion reports whether a hook of this kind is waited for.
func RunsToCompletion(ref manifest.Ref) bool { return ref.Is("batch", "Job") || ref.Is("", "Pod") }

// outlivesRelease reports whether a hook's object stays when the release goes. With Helm they all do, and charts count
// on that for claims and keys. Only what holds nothing is collected: Jobs, Pods, and what the chart deletes after use.
func outlivesRelease(ref manifest.Ref, deleteOnSuccess bool) bool {
	return ref.Kind == "CustomResourceDefinition" || !RunsToCompletion(ref) && !deleteOnSuccess
}

// IsLastingHook reports whether a live object with these annotations is a hook that stays when the release goes.
func IsLastingHook(ref manifest.Ref, annotations map[string]string) bool {
	events, isHook := annotations[manifest.HookAnnotation]
	isTest := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(events)), "-success") == string(Test)
	return isHook && !isTest && outlivesRelease(ref, strings.Contains(annotations[helmrelease.HookDeleteAnnotation], string(helmrelease.HookSucceeded)))
}

// Parse returns the body's objects and hooks. Earlier objects only make it faster. An error may quote Secret data.
func (b *Body) Parse(scope manifest.Scope, earlier ...manifest.Object) (*Revision, error) {
	objects, err := manifest.Parse(b.release.Manifest, b.release.Namespace, scope, earlier...)
	if err != nil {
		return nil, err
	}
	revision := &Revision{Number: b.release.Version, copies: b.copies(), sourced: Sources{Secrets: b.Sources.Secrets}}
	revision.Objects, revision.Ambiguity = manifest.Distinct(objects)
	return revision, b.addHooksTo(revision, scope, false)
}

// HasTests reports whether any hook is a test.
func (b *Body) HasTests() bool {
	return slices.ContainsFunc(b.release.Hooks, func(hook *helmrelease.Hook) bool { return slices.Contains(hook.Events, Test) })
}

// AddTestsTo adds the tests to what Parse returned. They come apart, since a test that does not parse is nothing to a watch that runs none.
func (b *Body) AddTestsTo(revision *Revision, scope manifest.Scope) error {
	return b.addHooksTo(revision, scope, true)
}

func (b *Body) addHooksTo(revision *Revision, scope manifest.Scope, tests bool) (err error) {
	for i, stored := range b.release.Hooks {
		if isTest := !slices.ContainsFunc(stored.Events, func(event Event) bool { return event != Test }); isTest != tests {
			continue
		}
		hook := Hook{
			Name: stored.Name, Template: stored.Path, Weight: stored.Weight, Events: stored.Events,
			Delete: policyOf(stored.DeletePolicies), Log: policyOf(stored.OutputLogPolicies), index: i,
		}
		if hook.Objects, err = manifest.Parse(chart.Document(stored.Path, stored.Manifest), b.release.Namespace, scope); err != nil {
			return err
		}
		for j, obj := range hook.Objects {
			hook.Objects[j].Keep = obj.Keep || !tests && outlivesRelease(obj.Ref, hook.Delete.OnSuccess)
		}
		revision.Hooks = append(revision.Hooks, hook)
	}
	return nil
}

// JobsIn returns how many hooks of a template are Jobs or Pods.
func (r *Revision) JobsIn(template string) (count int) {
	for _, hook := range r.Hooks {
		for i := range hook.Objects {
			if obj := &hook.Objects[i]; obj.Template == template && RunsToCompletion(obj.Ref) {
				count++
			}
		}
	}
	return count
}

// HooksFor returns the hooks of an event in Helm's order: by weight, then by name, then by kind.
func (r *Revision) HooksFor(event Event) []Hook {
	hooks := slices.DeleteFunc(slices.Clone(r.Hooks), func(hook Hook) bool { return !slices.Contains(hook.Events, event) })
	slices.SortStableFunc(hooks, func(a, b Hook) int { return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name)) })
	return hooks
}

// HasHooksFor reports whether any hook runs before or after an action.
func (r *Revision) HasHooksFor(action Action) bool {
	return slices.ContainsFunc(r.Hooks, func(hook Hook) bool {
		return slices.Contains(hook.Events, action.Before()) || slices.Contains(hook.Events, action.After())
	})
}

// HookObjects returns the objects of every hook.
func (r *Revision) HookObjects() []manifest.Object {
	var objects []manifest.Object
	for _, hook := range r.Hooks {
		objects = append(objects, hook.Objects...)
	}
	return objects
}

// InUninstallOrder returns the objects in the order in which Helm deletes them. Kinds that it does not know go last.
func (r *Revision) InUninstallOrder() []manifest.Object {
	rank := func(obj manifest.Object) int {
		if i := slices.Index(releaseutil.UninstallOrder, obj.Kind); i >= 0 {
			return i
		}
		return math.MaxInt
	}
	return slices.SortedStableFunc(slices.Values(r.Objects), func(a, b manifest.Object) int { return cmp.Compare(rank(a), rank(b)) })
}

// Unreachable returns the objects that have to be deleted by name, because no owner reference can link them to the resource.
func (r *Revision) Unreachable(owner manifest.Owner) []manifest.Ref {
	var refs []manifest.Ref
	for _, obj := range slices.Concat(r.Objects, r.HookObjects()) {
		if !obj.Keep && obj.Name != "" && !owner.Reaches(obj.Ref) {
			refs = append(refs, obj.Ref)
		}
	}
	return refs
}

// Retained returns the objects that are to stay for as long as the revision is in the history.
func (r *Revision) Retained() (refs []manifest.Ref) {
	for _, obj := range r.Objects {
		if obj.Retained {
			refs = append(refs, obj.Ref)
		}
	}
	return refs
}

// Image returns that of the primary workload's first container, or "".
func (r *Revision) Image(release string) string {
	secrets := &redact.Secrets{}
	r.sourced.AddSecretsTo(secrets)
	for _, text := range r.copies {
		secrets.Add(text)
	}
	return secrets.LongText(gjson.GetBytes(manifest.Primary(r.Objects, release).JSON, "spec.template.spec.containers.0.image").Str)
}

// AddSecretsTo marks as secret the data of the revision's Secrets, what it copied from others, and the credentials among its values.
func (r *Revision) AddSecretsTo(secrets *redact.Secrets) {
	r.sourced.AddSecretsTo(secrets)
	for _, text := range r.copies {
		secrets.Add(text)
	}
	for _, obj := range slices.Concat(r.Objects, r.HookObjects()) {
		if !obj.Is("", "Secret") {
			continue
		}
		if secret, err := obj.Unstructured(); err == nil {
			secrets.AddSecret(secret.Object)
		}
	}
}
