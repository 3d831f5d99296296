// Package impact finds out what another chart would do to resources. It renders each with its
// present values, and puts that through the preflight of a real upgrade. Every write is a dry run.
package impact

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	fleetv1 "example.com/webapp-operator/api/v1"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/apply"
	"example.com/webapp-operator/internal/release/hook"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/desired"
	"example.com/webapp-operator/internal/resource/reference"
)

const (
	workers = 8
	// patience bounds the tries at one resource, so that a webhook which hangs in one namespace does not hold up the whole plan.
	patience = time.Minute
)

// retries is for requests that get no verdict.
var retries = wait.Backoff{Duration: time.Second, Factor: 3, Steps: 3}

// Outcome is what a chart would do to one resource.
type Outcome int

// The outcomes. Unknown is that of a resource which could not be tried.
const (
	Unknown Outcome = iota
	Unchanged
	Changed
	Refused
)

// Impact is the result for one resource. It holds no Secret data.
type Impact struct {
	Resource *mirror.Object
	Outcome  Outcome
	// Restarts is whether the pod template of a workload would change.
	Restarts bool
	// Cause is why it is Refused or Unknown.
	Cause string
	// Changes is set only if the trial describes them.
	Changes []Change
}

// Trial tries one chart.
type Trial struct {
	// Resolver has the watch, with that chart.
	Resolver desired.Resolver
	Records  record.Reader
	Objects  child.Client
	CRDs     *crd.Installer
	// KeepCRDs is whether the chart will replace no CRD.
	KeepCRDs bool
	Describe bool

	// checked holds a function for each CRD of the chart, which checks it once.
	checked sync.Map
}

// UseMirrors has the trial read records and children from streams until ctx ends. Where a controller has the same streams open, they cost nothing more.
func (t *Trial) UseMirrors(ctx context.Context, source mirror.Source, clusterWide bool) {
	ignore := func(schema.GroupResource, *mirror.Object, *mirror.Object) {}
	t.Records.Mirrors = source.NewSet(ctx, record.Query(), clusterWide, ignore)
	if watch := t.Resolver.Watch; watch.WatchChildren {
		t.Objects.Children = source.NewSet(ctx, child.Query(watch.Chart.Name()), clusterWide, ignore)
	}
}

// Run returns the impact on each resource, in their order.
func (t *Trial) Run(ctx context.Context, resources []*mirror.Object) []Impact {
	t.Resolver.References = reference.Cluster{Client: t.Objects}
	impacts := make([]Impact, len(resources))
	var group errgroup.Group
	group.SetLimit(workers)
	for i, resource := range resources {
		group.Go(func() error {
			impacts[i] = t.persist(ctx, resource)
			return nil
		})
	}
	_ = group.Wait() // Each failure is in its impact.
	return impacts
}

func (t *Trial) persist(ctx context.Context, resource *mirror.Object) Impact {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	found := Impact{Cause: "no answer in time"}
	_ = wait.ExponentialBackoffWithContext(ctx, retries, func(ctx context.Context) (isFinal bool, _ error) {
		err := release.Recovering(ctx, func() (err error) {
			found, err = t.try(ctx, resource)
			return err
		})
		if err == nil {
			return true, nil
		}
		problem := status.ProblemOf(err)
		if found = (Impact{Cause: status.Shorten(problem.Message)}); problem.Stalled && ctx.Err() == nil {
			found.Outcome = Refused
		}
		return problem.Stalled || problem.Reason == status.ValuesMissing, nil
	}) // When the tries run out, the last one stands.
	found.Resource = resource
	return found
}

func (t *Trial) try(ctx context.Context, resource *mirror.Object) (Impact, error) {
	resolved, _ := t.Resolver.Resolve(ctx, resource, &desired.Memo{}, time.Time{}) // A bad annotation is no fault of the chart's.
	objects := t.Objects.For(resolved.Identity).DryRun()
	objects.AutoscalersIn = func(namespace string) ([]*mirror.Object, error) {
		return t.Objects.List(ctx, child.Autoscalers, namespace)
	}
	crds, err := t.changingCRDs(ctx, resolved)
	if err != nil {
		return Impact{}, err
	}
	apis := crds.addedTo(objects.APIs.Snapshot())
	deployed, preview, err := release.PreviewUpgrade(ctx, t.Records, release.Previewer{APIs: apis, Lookups: objects.Dynamic}, resolved)
	if err != nil {
		return Impact{}, err
	}
	u := upgrade{Desired: resolved, before: cmp.Or(deployed, &record.Revision{}), preview: preview, crds: crds, shipped: release.Shipped(resolved, apis)}
	if err := cmp.Or(preview.Body.CheckSize(), u.preflight(ctx, objects)); err != nil {
		problem := status.ProblemOf(err)
		problem.Message = preview.Secrets.Text(problem.Message)
		return Impact{}, problem
	}
	found := Impact{Outcome: Unchanged, Restarts: u.restarts()}
	if len(manifest.Differences(u.before.Objects, preview.Objects))+len(u.changedHooks())+len(crds) > 0 {
		found.Outcome = Changed
	}
	if t.Describe {
		found.Changes, err = u.describe(ctx, objects)
	}
	return found, err
}

// upgrade is that of one resource, rendered.
type upgrade struct {
	release.Desired
	// before is empty if nothing is deployed.
	before  *record.Revision
	preview release.Preview
	crds    definitions
	shipped manifest.Set
}

func (u upgrade) restarts() bool {
	old := manifest.SetOf(u.before.Objects)
	return slices.ContainsFunc(u.preview.Objects, func(obj manifest.Object) bool {
		return obj.IsWorkload() && old.Has(obj.Ref) && old[obj.ID()].PodTemplate != obj.PodTemplate
	})
}

// changedHooks returns the objects of the hooks that the upgrade would run, and that the deployed revision did not have just so.
func (u upgrade) changedHooks() (changed []manifest.Object) {
	if u.Controls.Upgrade.DisableHooks {
		return nil
	}
	old := manifest.SetOf(u.before.HookObjects())
	for _, each := range slices.Concat(u.preview.HooksFor(record.Upgrade.Before()), u.preview.HooksFor(record.Upgrade.After())) {
		for _, obj := range each.Objects {
			isDone := hook.RunsOnce(obj) && old.Has(obj.Ref)
			if !isDone && !bytes.Equal(old[obj.ID()].JSON, obj.JSON) {
				changed, old[obj.ID()] = append(changed, obj), obj
			}
		}
	}
	return changed
}

func (u upgrade) preflight(ctx context.Context, objects child.Client) error {
	// The API server would judge the objects of a CRD that is to change by one that they will never meet.
	judged := func(revision *record.Revision) *record.Revision {
		revision = new(*revision)
		revision.Objects = slices.DeleteFunc(slices.Clone(revision.Objects), func(obj manifest.Object) bool { return u.crds.has(obj.GVK().GroupKind()) })
		return revision
	}
	// Changing owner references takes rights that a user may lack.
	applier := apply.New(objects, u.Identity, apply.Change{
		Deployed: judged(u.before), Target: judged(u.preview.Revision), LeaveOwners: true, Shipped: func() manifest.Set { return u.shipped },
	})
	if err := applier.FindConflict(ctx); err != nil || u.Controls.UpgradeForce {
		return err
	}
	_, err := applier.DryRun(ctx, !u.Controls.Upgrade.DisableHooks && hook.AnyMayChangeCluster(u.preview.HooksFor(record.Upgrade.Before())))
	return err
}

// Count sums impacts up.
func Count(impacts []Impact) (plan fleetv1.Plan) {
	counts := map[Outcome]*int32{Unknown: &plan.Unknown, Unchanged: &plan.Unchanged, Changed: &plan.Changed, Refused: &plan.Refused}
	for _, each := range impacts {
		if *counts[each.Outcome]++; each.Restarts {
			plan.Restarts++
		}
	}
	return plan
}
