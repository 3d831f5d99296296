// Package release installs, upgrades, rolls back and uninstalls one Helm release.
//
// The first three are one sequence with different targets, which sequence.go spells out, and uninstall.go
// has its short sibling. Each step is safe to repeat, and stores its progress in the revision's note.
// When an action's context ends, every request fails, so it stops without another write and leaves its
// record pending. That is just what a crash leaves, and Unlock takes both from there.
//
// The package does as it is told: whether and when to act is decided in package plan.
package release

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/extension"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/canary"
	"example.com/webapp-operator/internal/release/record"
)

// Client acts on the releases of one watch.
type Client struct {
	Children child.Client
	Core     corev1client.CoreV1Interface
	CRDs     *crd.Installer
	// Records mirrors the streams that record.Query describes.
	Records *mirror.Set
	Clock   clock.WithDelayedExecution
	// Operator goes into every note.
	Operator record.Operator

	CRDPolicy   watches.CRDPolicy
	HookTimeout time.Duration
	MaxHistory  int
	// Wait, Test, AutoRollback and Canaries are the watch's.
	Wait, Test, AutoRollback, Canaries bool
	Prometheus                         canary.Prometheus
	// Code is what an embedding program has added to the kind.
	Code extension.Code
}

// Desired is what one resource's release should be. It is made once for each pass, and handed down.
type Desired struct {
	Chart  *chart.Chart
	Values Values
	// Next is the chart that a rollout is bringing, or nil. Values that only it accepts wait for it.
	Next *chart.Chart
	// KeepCRDs is whether the chart's crds/ may only be created, whatever the watch's policy.
	KeepCRDs bool
	// Undoing is whether a Fleet is taking its chart back, and Recalled whether its spec is one that rollback-to wrote.
	Undoing, Recalled bool
	// Executor runs the chart's templates.
	Executor chart.Executor
	// Identity says whose the release is, and what it is called.
	Identity manifest.Owner
	Controls annotation.Controls
}

// Request is what every action needs to know.
type Request struct {
	Desired
	// Resource is what an embedding program's hooks are shown.
	Resource *mirror.Object
	History  record.History
	// Parsed is the objects of the revision that serves, if they are at hand. They only save time.
	Parsed []manifest.Object
	// LastHealthy is a revision that must not be pruned from the history.
	LastHealthy int
	// SpecWasHeld is whether status reports a hold for the present spec. It tells what a note of 0.1.0 may not.
	SpecWasHeld bool
	// Prepare is called before the first write, to make sure that what follows can be cleaned up.
	Prepare func(context.Context, *record.Revision) error
	// OnWait is called whenever the action is about to wait on the cluster.
	OnWait func()
	// Rendering is true while Deploy renders its target, and so can be cancelled at no cost.
	Rendering *atomic.Bool
}

// Result is how an action ended.
type Result struct {
	// Deployed is the revision that the action deployed, if it made one.
	Deployed *Loaded
	// Reloaded is the revision that was deployed already, if more has been learnt of it.
	Reloaded *Loaded
	// Reads and Asked are what a render depended on, whether or not it succeeded.
	Reads []lookup.Read
	Asked chart.Capabilities
	// Readings are a canary's newest, and CanaryEnded is the last state of one that has been removed.
	Readings    *canary.Readings
	CanaryEnded *canary.State
	// Notices are for the resource's events.
	Notices []Notice
	// Err is record.ErrStale, mirror.ErrBehind, the context's error, or a *status.Problem that holds no Secret data.
	Err error
}

// Notice is something that went through, but that the resource's author should know.
type Notice struct{ Reason, Message string }

// Loaded is a stored revision, with the text of its manifest.
type Loaded struct {
	*record.Revision
	// Manifest is not redacted. It is empty if it cannot be.
	Manifest string
	// Primary is the workload that stands for it, if it has one, and Image that one's.
	Primary manifest.Ref
	Image   string
	// Chart has no digest, which only a note knows.
	Chart status.Chart
	// ForUninstall stands in for the record, should the garbage collector take that first. It is nil without delete hooks.
	ForUninstall *record.Body
	// SawSecrets is whether what it masks was learnt from Secrets as they were then. Loading it again might mask less.
	SawSecrets bool
}

func (c content) loaded() *Loaded {
	loaded := &Loaded{Revision: c.Revision, Chart: status.Chart{Name: c.body.ChartName(), Version: c.body.ChartVersion()}}
	// A template can turn a value into anything, so no mask would be sure to find one from a Secret.
	if len(c.body.Sources.Secrets) == 0 {
		loaded.Manifest = c.body.Manifest()
	}
	loaded.Primary, loaded.Image = manifest.Primary(c.Objects, c.body.Name()).Ref, c.Image(c.body.Name())
	if c.HasHooksFor(record.Uninstall) {
		loaded.ForUninstall = c.body.WithoutChart()
	}
	return loaded
}

// Name returns the name of a resource's release: its own, if Helm allows one that long.
func Name(resourceName string) string {
	if len(resourceName) <= annotation.MaxReleaseName {
		return resourceName
	}
	suffix := "-" + digest.Of(resourceName)[:8]
	return strings.TrimRight(resourceName[:annotation.MaxReleaseName-len(suffix)], "-.") + suffix
}

// NameOwnedBy returns the name of the release that the resource with this UID has, or "" if it has none or the records cannot be seen.
func (c *Client) NameOwnedBy(namespace string, uid types.UID) string {
	stream, err := c.records(namespace)
	if err != nil {
		return "" // History tells of it.
	}
	return record.NameOwnedBy(stream, namespace, uid)
}

// History returns the mirrored records of a release.
func (c *Client) History(name types.NamespacedName) (record.History, error) {
	stream, err := c.records(name.Namespace)
	if err != nil {
		return nil, err
	}
	return record.HistoryOf(stream, name), nil
}

// Dependents returns a function that lists the releases of a namespace which depend on an object.
func (c *Client) Dependents(namespace string) (func(annotation.Target) []record.Dependent, error) {
	stream, err := c.records(namespace)
	return func(target annotation.Target) []record.Dependent {
		return record.DependentsOf(stream, namespace, target)
	}, err
}

func (c *Client) records(namespace string) (*mirror.Stream, error) {
	stream, err := c.Records.Stream(record.Secrets, namespace)
	if stream == nil && err == nil {
		err = status.Failing(status.Forbidden, "the operator may not list and watch secrets in namespace %s, where Helm keeps releases", namespace)
	}
	return stream, err
}

// Read returns the body of a record.
func (c *Client) Read(ctx context.Context, desired Desired, history record.History, stored *record.Record) (*record.Body, error) {
	stream, err := c.records(desired.Identity.Release.Namespace)
	if err != nil {
		return nil, err
	}
	store := record.NewStore(c.Core, stream, c.Operator, desired.Identity, history, c.Clock)
	store.UseKept()
	return store.Load(ctx, stored)
}

// Load reads one revision of a history from its record.
func (c *Client) Load(ctx context.Context, desired Desired, history record.History, stored *record.Record) (*Loaded, error) {
	result := c.do(ctx, Request{Desired: desired, History: history}, func(a *action) error {
		a.store.UseKept()
		body, err := findCopies(ctx, a, stored)
		if err != nil {
			return err
		}
		revision, err := a.load(ctx, stored)
		if err != nil {
			return err
		}
		// Only a render of our own tells what someone else's revision may have looked up.
		if a.result.Deployed = revision.loaded(); stored.Note == nil && body.NoteCopy() == nil && desired.Chart.UsesLookup() {
			a.result.Deployed.Manifest = ""
		}
		a.result.Deployed.SawSecrets = len(unnotedReads(history, stored)) > 0
		return nil
	})
	return result.Deployed, result.Err
}

// findCopies returns the body of a record. A revision of 0.1.0 or of the helm CLI's did not note what it
// copied from the Secrets that it looked up, so for those this goes by the present data of the ones that are known.
func findCopies(ctx context.Context, a *action, stored *record.Record) (*record.Body, error) {
	body, err := a.store.Load(ctx, stored)
	if err != nil {
		return nil, err
	}
	for _, read := range unnotedReads(a.History, stored) {
		if err := read.AddSecretsTo(ctx, a.client.Children.Dynamic, a.renderer.lookedUp); status.IsPassing(err) {
			return nil, err
		}
	}
	body.NoteCopies(a.renderer.lookedUp)
	return body, nil
}

// unnotedReads returns the lookups that a revision may have copied from without noting it.
func unnotedReads(history record.History, stored *record.Record) []lookup.Read {
	reads := history.Reads()
	if stored.Note != nil {
		reads = stored.Note.Reads
	}
	return slices.DeleteFunc(slices.Clone(reads), func(read lookup.Read) bool { return read.Content == "" || read.Data != "" && stored.Note != nil })
}
