package controller

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/plan"
)

func statusJSON(resource *mirror.Object) []byte {
	return []byte(gjson.GetBytes(resource.JSON, "status").Raw)
}

// parseStatus reads a stored status, as far as it has our shape.
func parseStatus(stored []byte) (parsed status.Status) {
	_ = utiljson.Unmarshal(stored, &parsed) // This decoder keeps the integers among the outputs whole.
	return parsed
}

// maxResourceBytes is how large the manifest may make a resource. etcd takes half as much again, which leaves room for its spec to grow.
const maxResourceBytes = 1 << 20

// statusManifest is the deployed manifest as status shows it.
type statusManifest struct {
	text string
	// size is that of text as JSON.
	size     int
	tooLarge bool
}

func (m *statusManifest) set(text string) {
	encoded, _ := json.Marshal(text) // A string always encodes.
	m.text, m.size = text, len(encoded)
}

// within returns the text if it fits into so many bytes.
func (m statusManifest) within(room int) (text string, tooLarge bool) {
	if m.tooLarge || m.text != "" && m.size > room {
		return "", true
	}
	return m.text, false
}

func isTooLarge(err error) bool {
	return apierrors.IsRequestEntityTooLargeError(err) || err != nil && (strings.Contains(err.Error(), "request is too large") || strings.Contains(err.Error(), "larger than max"))
}

// writtenStatus is the status that was last written or found.
type writtenStatus struct {
	status.Status
	// stored is a digest of what the API server kept of it. That is less if the CRD prunes some fields.
	stored string
	// version is that of the resource when it was last looked at.
	version           string
	sizeWithoutStatus int
	// phase is the one that the metrics count the resource in.
	phase status.Phase
	// overwritten counts the times that someone else changed Ready.
	overwritten plan.Streak
}

// readStatus takes the resource's status for the last one, unless it is just what was kept of our last write.
func (c *cache) readStatus(resource *mirror.Object, now time.Time) {
	if c.written.version == resource.ResourceVersion {
		return
	}
	stored := statusJSON(resource)
	if sum := digest.Of(stored); sum != c.written.stored {
		ours := c.written.Ready().Message
		if c.written.Status, c.written.stored = parseStatus(stored), sum; c.written.Ready().Message != ours {
			c.written.overwritten = c.written.overwritten.After(now)
		}
		c.lastHealthy = max(c.lastHealthy, c.written.LastHealthyRevision)
	}
	c.written.version, c.written.sizeWithoutStatus = resource.ResourceVersion, len(resource.JSON)-len(stored)
}

// masked returns the conditions without the Secret data that the source of a message has let through.
func masked(conditions []metav1.Condition, c *cache) []metav1.Condition {
	conditions = slices.Clone(conditions)
	secrets := sync.OnceValue(c.secrets)
	for i, condition := range conditions {
		if status.MayQuote(condition) {
			conditions[i].Message = status.Shorten(secrets().LongText(condition.Message))
		}
	}
	return conditions
}

// write is the one way out for status.
func (r reporter) write(ctx context.Context, s subject, next status.Status, isRetry bool) error {
	written := &s.cache.written
	next.Conditions = masked(next.Conditions, s.cache)
	for i, condition := range next.Conditions {
		next.Conditions[i].Message = s.respell(condition.Message)
	}
	r.metrics.Moved(written.phase, next.Phase)
	written.phase = next.Phase
	if equality.Semantic.DeepEqual(next, written.Status) {
		written.Status = next // This shares the manifest's text with the cache.
		return nil
	}
	resource, err := withStatus(s.resource, next)
	if err != nil {
		return err
	}
	kept, err := s.stream.write(ctx, s.stream.request(http.MethodPut, s.resource).SubResource("status"), runtime.ContentTypeJSON, resource)
	switch {
	case apierrors.IsConflict(err):
		return record.ErrStale
	case apierrors.IsNotFound(err):
		// The resource is gone, or its CRD has no status subresource.
	case err != nil:
		return fmt.Errorf("write the status: %w", err)
	default:
		written.stored, written.version = digest.Of(statusJSON(kept)), kept.ResourceVersion
	}
	r.events.statusChanged(s, written.Status, next, isRetry)
	written.Status = next
	return nil
}

// withStatus lays ours over the resource's status, whose other fields are someone else's. It decodes nothing, since a manifest can make that slow.
func withStatus(resource *mirror.Object, next status.Status) ([]byte, error) {
	ours, err := json.Marshal(next)
	if err != nil {
		return nil, err
	}
	fields, merged := gjson.ParseBytes(resource.JSON).Map(), gjson.ParseBytes(ours).Map()
	for key, value := range fields["status"].Map() {
		if _, isOurs := merged[key]; !isOurs && !slices.Contains(status.OptionalFields, key) {
			merged[key] = value
		}
	}
	fields["status"] = gjson.Result{Raw: string(objectOf(merged))}
	return objectOf(fields), nil
}

func objectOf(fields map[string]gjson.Result) []byte {
	object := []byte("{")
	for key, value := range fields {
		object = append(append(append(gjson.AppendJSONString(object, key), ':'), value.Raw...), ',')
	}
	return append(bytes.TrimSuffix(object, []byte(",")), '}')
}
