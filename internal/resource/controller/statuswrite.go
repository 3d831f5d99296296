package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
)

func statusJSON(resource *mirror.Object) []byte {
	return []byte(gjson.GetBytes(resource.JSON, "status").Raw)
}

// parseStatus reads a stored status, as far as it has our shape.
func parseStatus(stored []byte) (parsed status.Status) {
	_ = json.Unmarshal(stored, &parsed)
	return parsed
}

// recallStatus takes the stored status for the last one, unless it is just what was kept of our last write.
func (p *pass) recallStatus() {
	m := p.memory
	if m.statusVersion == p.resource.ResourceVersion {
		return
	}
	if stored := statusJSON(p.resource); digest.Of(stored) != m.stored {
		m.status, m.stored = parseStatus(stored), digest.Of(stored)
		m.lastHealthy = max(m.lastHealthy, m.status.LastHealthyRevision)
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
	kept, err := p.stream.write(ctx, p.stream.request(http.MethodPut, p.resource).SubResource("status"), runtime.ContentTypeJSON, resource)
	switch {
	case apierrors.IsConflict(err):
		return release.ErrStale
	case apierrors.IsNotFound(err):
		// The resource is gone, or its CRD has no status subresource.
	case err != nil:
		return fmt.Errorf("write the status: %w", err)
	default:
		m.stored = digest.Of(statusJSON(kept))
		m.statusVersion = kept.ResourceVersion
	}
	p.announceChange(m.status.Ready(), next)
	m.status = next
	return nil
}

// withStatus lays ours over the resource's status, whose other fields are someone else's.
func withStatus(resource *mirror.Object, next status.Status) ([]byte, error) {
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
	return json.Marshal(decoded.Object)
}
