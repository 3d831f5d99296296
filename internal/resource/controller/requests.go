package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/record"
)

// The annotations restart-at and rollback-to let those who may edit a resource do what would otherwise take a right to its
// workloads, or to the Secrets that hold its history. Each is removed when it is done, which is the answer to whoever set it.

func restartWork(releases *release.Client, s subject, isOurs bool) work {
	return func(ctx context.Context, req release.Request) (result release.Result) {
		if isOurs {
			result = releases.Restart(ctx, req)
		}
		if result.Err == nil {
			result.Err = answer(ctx, s, annotation.RestartAt)
		}
		return result
	}
}

func recallWork(releases *release.Client, watch *watches.Watch, s subject, isOurs bool) work {
	// A request that was refused for one spec must not overwrite the next, to which there may well be a previous one.
	if shown := s.cache.written; shown.ObservedGeneration != s.resource.Generation && strings.HasPrefix(shown.Ready().Message, annotation.Refusal(annotation.RollbackTo)) {
		return func(ctx context.Context, _ release.Request) release.Result {
			return release.Result{Err: answer(ctx, s, annotation.RollbackTo)}
		}
	}
	var revisions []int
	if number, err := strconv.Atoi(s.desired.Controls.RollbackTo); err == nil {
		revisions = []int{number}
	}
	for _, deploy := range s.cache.written.History {
		if s.desired.Controls.RollbackTo == annotation.Previous && deploy.Outcome == status.OutcomeSucceeded {
			revisions = append(revisions, deploy.Revision)
		}
	}
	return func(ctx context.Context, req release.Request) release.Result {
		if !isOurs {
			req.History = nil
		}
		resource, err := s.resource.Unstructured()
		if err != nil {
			return release.Result{Err: err}
		}
		present, _ := watches.SpecOf(resource) // One that is no table has nothing to keep.
		specOf := func(values map[string]any) map[string]any { return watch.Spec(values, present) }
		return releases.Recall(ctx, req, revisions, present, specOf, func(ctx context.Context, spec map[string]any) error {
			return answer(ctx, s, annotation.RollbackTo, operation{Op: "add", Path: "/spec", Value: spec})
		})
	}
}

// operation is one of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// answer removes a request from the resource, and makes further changes in the same write. It fails if the resource has changed.
func answer(ctx context.Context, s subject, request string, changes ...operation) error {
	patch, err := json.Marshal(append(changes,
		operation{Op: "replace", Path: "/metadata/resourceVersion", Value: s.resource.ResourceVersion},
		operation{Op: "add", Path: "/metadata/annotations", Value: without(s.resource.Annotations, request)},
	))
	if err == nil {
		_, err = s.stream.write(ctx, s.stream.request(http.MethodPatch, s.resource), string(types.JSONPatchType), patch)
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return record.ErrStale
	}
	if err != nil {
		return fmt.Errorf("update the resource: %w", err)
	}
	return nil
}

func without(annotations map[string]string, name string) map[string]string {
	rest := maps.Clone(annotations)
	delete(rest, name)
	return rest
}
