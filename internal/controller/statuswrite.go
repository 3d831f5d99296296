package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/webapp-operator/internal/child"
	"example.com/webapp-operator/internal/digest"
	"example.com/webapp-operator/internal/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/status"
)

// storedStatus returns the status in a resource, as far as it has our shape, and a digest of it.
func storedStatus(resource *mirror.Object) (status.Status, string) {
	var raw struct {
		Status json.RawMessage `json:"status"`
	}
	var stored status.Status
	if json.Unmarshal(resource.JSON, &raw) == nil {
		_ = json.Unmarshal(raw.Status, &stored)
	}
	return stored, digest.Of(raw.Status)
}

// recallStatus takes the stored status for the last one, unless it is just what was kept of our last write.
func (p *pass) recallStatus() {
	m := p.memory
	if m.statusVersion == p.resource.ResourceVersion {
		return
	}
	if stored, sum := storedStatus(p.resource); sum != m.stored {
		m.status, m.stored = stored, sum
		m.lastHealthy = max(m.lastHealthy, stored.LastHealthyRevision)
	}
	m.statusVersion = p.resource.ResourceVersion
}

func (p *pass) writeStatus(ctx context.Context, next status.Status) error {
	m := p.memory
	p.metrics.Moved(m.phase, next.Phase)
	m.phase = next.Phase
	if equality.Semantic.DeepEqual(next, m.status) {
		m.status = next // This shares the manifest's text with the deployed revision.
		return nil
	}
	resource, err := withStatus(p.resource, next)
	if err != nil {
		return err
	}
	updated, err := p.stream.api.Namespace(p.resource.Namespace).UpdateStatus(ctx, resource, metav1.UpdateOptions{FieldManager: child.FieldManager})
	switch {
	case apierrors.IsConflict(err):
		return release.ErrStale
	case apierrors.IsNotFound(err):
		// The resource is gone, or its CRD has no status subresource.
	case err != nil:
		return fmt.Errorf("write the status: %w", err)
	default:
		kept, err := mirror.Trim(updated, mirror.Whole)
		if err != nil {
			return err
		}
		p.stream.Put(kept)
		_, m.stored = storedStatus(kept)
		m.statusVersion = kept.ResourceVersion
	}
	p.announceChange(m.status.Ready(), next)
	m.status = next
	return nil
}

// withStatus lays ours over the resource's status, whose other fields are someone else's.
func withStatus(resource *mirror.Object, next status.Status) (*unstructured.Unstructured, error) {
	decoded, err := resource.Unstructured()
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&next)
	if err != nil {
		return nil, err
	}
	merged, _ := decoded.Object["status"].(map[string]any)
	if merged == nil {
		merged = map[string]any{}
	}
	for _, field := range status.OptionalFields {
		delete(merged, field)
	}
	maps.Copy(merged, fields)
	decoded.Object["status"] = merged
	return decoded, nil
}
