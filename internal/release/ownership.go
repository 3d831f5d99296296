package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release/apply"
	"example.com/webapp-operator/internal/release/record"
)

// ForeignRelease says why a release that is not the resource's stands in its way.
func ForeignRelease(owner manifest.Owner, history record.History) *status.Problem {
	if other := manifest.DescribeOwner(history.Latest()); other != "" {
		return status.Failing(status.NameConflict, "Helm release %s already exists and belongs to %s", owner.Release.Name, other)
	}
	return status.Failing(status.NameConflict, `Helm release %s already exists and belongs to no resource. To take it over, set the annotation %s to "true"`,
		owner.Release.Name, annotation.Adopt)
}

// Resume makes a release that was restored from a backup the resource's again. What it had looked up
// has been restored too, with new UIDs, and that alone must neither make a revision nor lift a hold.
func (c *Client) Resume(ctx context.Context, req Request) Result {
	return c.do(ctx, req, func(a *action) error {
		stored, err := loadOfSameChart(ctx, a)
		if err == nil {
			_, err = findCopies(ctx, a, a.History.Latest())
		}
		if err == nil {
			err = reclaimChildren(ctx, a)
		}
		if err != nil {
			return err
		}
		if note := cmp.Or(a.History.LatestNote(), stored.body.NoteCopy()); note != nil {
			note = new(*note)
			note.Reads = slices.Clone(note.Reads)
			for i, read := range note.Reads {
				if note.Reads[i], err = read.Rebase(ctx, a.client.Children.Dynamic, a.Identity, a.History.Salt(a.Identity)); err != nil {
					return err
				}
			}
			if err := a.store.Save(ctx, stored.body, note); err != nil {
				return err
			}
		}
		return a.store.Claim(ctx)
	})
}

// reclaimChildren puts the owner references back. Repair would too, but not while the resource is paused or its release has failed.
func reclaimChildren(ctx context.Context, a *action) error {
	change, err := a.changeTo(ctx, nil)
	if err != nil {
		return err
	}
	return a.applier(change).Reclaim(ctx)
}

// loadOfSameChart returns the latest revision, or a NameConflict if that is of another chart.
func loadOfSameChart(ctx context.Context, a *action) (content, error) {
	stored, err := a.load(ctx, a.History.Latest())
	if owner := a.Identity; err == nil && stored.body.ChartName() != owner.Chart {
		err = status.Failing(status.NameConflict, "Helm release %s is of chart %s, not %s, so %s cannot take it over", owner.Release.Name, stored.body.ChartName(), owner.Chart, annotation.Adopt)
	}
	return stored, err
}

// MarkOrphaned notes that a release has outlived its resource, so that not even its copy is taken over without the annotation adopt.
func (c *Client) MarkOrphaned(ctx context.Context, req Request) Result {
	return c.do(ctx, req, func(a *action) error { return a.store.MarkOrphaned(ctx) })
}

// Adopt makes a release that belongs to no resource this one's, if it is of the same chart. Without the annotation adopt,
// the release must show that it has been the resource's all along: old versions of the SDK did not mark their records.
// InStatus is whether the resource's status names the release. A refusal has the reason NameConflict.
func (c *Client) Adopt(ctx context.Context, req Request, inStatus bool) Result {
	return c.do(ctx, req, func(a *action) error {
		latest, owner := a.History.Latest(), a.Identity
		if manifest.DescribeOwner(latest) != "" {
			return ForeignRelease(owner, a.History)
		}
		stored, err := loadOfSameChart(ctx, a)
		if err != nil {
			return err
		}
		if !a.Controls.Adopt {
			links, err := linksOf(ctx, a, stored.Objects)
			if err != nil {
				return err
			}
			if !links.referenced && (links.unreferenced || !links.marked || !inStatus) {
				return ForeignRelease(owner, a.History)
			}
		}
		return a.store.Claim(ctx)
	})
}

// links is how a release's live objects are tied to the resource.
type links struct {
	// referenced is whether one has an owner reference to it. The rest then says nothing.
	referenced bool
	// unreferenced is whether one that could have such a reference has none, and marked whether one names the resource in annotations.
	unreferenced, marked bool
	// stripped is whether one that an operator wrote has lost its reference. The helm CLI's own objects never had one.
	stripped bool
	// gone is whether one that the garbage collector could take is missing.
	gone bool
}

// showOrphan reports whether the objects were left to outlive the resource. In doubt they were, since that deletes nothing.
func (l links) showOrphan() bool { return !l.referenced && (l.stripped || !l.gone) }

func linksOf(ctx context.Context, a *action, objects []manifest.Object) (found links, err error) {
	for _, obj := range objects {
		live, err := a.client.Children.Get(ctx, obj.Ref)
		switch {
		case err != nil:
			return found, err
		case live == nil:
			found.gone = found.gone || a.Identity.Reaches(obj.Ref) && !obj.Keep && !obj.Is("batch", "Job") // A Job may have expired.
		case a.Identity.IsReferencedBy(live):
			return links{referenced: true}, nil
		case a.Identity.Marks(live):
			found.marked = true
		case a.Identity.Reaches(obj.Ref):
			found.unreferenced = true
			found.stripped = found.stripped || live.Labels[annotation.ChartLabel] != ""
		}
	}
	return found, nil
}

// Disown takes the resource's owner reference off objects that are to outlive it.
func (c *Client) Disown(ctx context.Context, req Request, refs []manifest.Ref) Result {
	return c.do(ctx, req, func(a *action) error { return disown(ctx, a, refs) })
}

func disown(ctx context.Context, a *action, refs []manifest.Ref) error {
	objects := a.applier(apply.Change{})
	for _, ref := range refs {
		if err := objects.Disown(ctx, ref); err != nil {
			return err
		}
	}
	return nil
}

// Orphan takes the resource's owner reference off the whole release, so that it outlives the resource.
// The records go last: while one of them has the reference, there is work left. In a deletion they are also marked.
func (c *Client) Orphan(ctx context.Context, req Request, isDeleting bool) Result {
	req.Identity.Orphan = true
	return c.do(ctx, req, func(a *action) error {
		refs, err := everythingMade(ctx, a)
		if err == nil {
			err = disown(ctx, a, refs)
		}
		// With no record referenced the work was done before, and an account that has since lost its rights need not check it.
		if a.lostRight(err) && a.History.IsReferenced(a.Identity) {
			return fmt.Errorf("%w. Give the right back, or remove the annotation %s to have the release deleted", err, annotation.DeletionPolicy)
		}
		if err != nil && !a.lostRight(err) {
			return err
		}
		if err := a.store.Claim(ctx); err != nil || !isDeleting {
			return err
		}
		return a.store.MarkOrphaned(ctx)
	})
}

// everythingMade returns the objects of every revision, and the claims that a rollback kept from revisions since pruned.
func everythingMade(ctx context.Context, a *action) ([]manifest.Ref, error) {
	var refs []manifest.Ref
	seen := manifest.Set{}
	for _, stored := range a.History {
		revision, err := a.load(ctx, stored)
		if errors.Is(err, record.ErrDamaged) {
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, obj := range slices.Concat(revision.Objects, revision.HookObjects()) {
			if obj.Name != "" && a.Identity.Reaches(obj.Ref) && !seen.Has(obj.Ref) {
				seen[obj.ID()], refs = obj, append(refs, obj.Ref)
			}
		}
	}
	ofChart := metav1.ListOptions{LabelSelector: annotation.ChartLabel + "=" + a.Identity.Chart}
	claims, err := a.client.Core.PersistentVolumeClaims(a.Identity.Release.Namespace).List(ctx, ofChart)
	if apierrors.IsForbidden(err) {
		return refs, nil // An operator without that right has made none.
	}
	if err != nil {
		return nil, err
	}
	for _, claim := range claims.Items {
		if a.Identity.IsReferencedBy(&claim) {
			refs = append(refs, manifest.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name})
		}
	}
	return refs, nil
}
