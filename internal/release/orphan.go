package release

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// Orphan cuts the release and its objects loose, so that they outlive the resource.
func (c *Client) Orphan(ctx context.Context, req Request) Result {
	req.Owner.Orphan = true
	r := c.newRun(ctx, req)
	return Result{Err: r.do(func() error {
		refs, err := r.everythingMade()
		if err != nil {
			return err
		}
		for _, ref := range refs {
			live, err := c.Children.Get(ctx, ref)
			if err == nil && live != nil {
				err = r.applier.disown(ctx, ref, live)
			}
			if err != nil {
				return err
			}
		}
		return ignoreDamage(r.claim())
	})}
}

// everythingMade returns the objects of every revision, and the claims that a rollback kept from revisions since pruned.
func (r *run) everythingMade() ([]manifest.Ref, error) {
	var refs []manifest.Ref
	for _, record := range r.History {
		revision, err := r.load(record)
		if errors.Is(err, errDamaged) {
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, obj := range slices.Concat(revision.Objects, revision.Hooks) {
			if obj.Name != "" && !slices.Contains(refs, obj.Ref) {
				refs = append(refs, obj.Ref)
			}
		}
	}
	claims, err := r.client.Core.PersistentVolumeClaims(r.Owner.Release.Namespace).List(r.ctx, metav1.ListOptions{LabelSelector: annotation.ChartLabel + "=" + r.Owner.Chart})
	if apierrors.IsForbidden(err) {
		return refs, nil // An operator without that right has made none.
	}
	if err != nil {
		return nil, err
	}
	for _, claim := range claims.Items {
		if r.Owner.IsReferencedBy(&claim) {
			refs = append(refs, manifest.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name})
		}
	}
	return refs, nil
}
