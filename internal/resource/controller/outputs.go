package controller

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/resource/output"
)

// outputCache is the outputs as they were last worked out.
type outputCache struct {
	output.Result
	// from is a digest of the versions of the objects that they follow from.
	from string
}

// observeOutputs brings the outputs up to date with the children that were just judged.
func observeOutputs(ctx context.Context, outputs []watches.Output, s subject, seen *observed) error {
	cached := &s.cache.outputs
	switch {
	case len(outputs) == 0 || s.cache.deployed == nil && !seen.Resource.Deleting:
		*cached = outputCache{}
		return nil
	case seen.Resource.Deleting || seen.Children.Unread != nil:
		// Others take their values from these, and must not see one go that is only out of sight.
		cached.from, cached.Values = "", s.cache.written.Outputs
		return nil
	}
	objects, versions := []*mirror.Object{s.resource}, []string{s.fingerprint, string(s.cache.deployed.Record), s.resource.ResourceVersion}
	for _, live := range seen.live {
		objects, versions = append(objects, live), append(versions, live.ResourceVersion)
	}
	from := digest.Of(versions...)
	if from == cached.from {
		return nil
	}
	decoded := make([]*unstructured.Unstructured, len(objects))
	for i, obj := range objects {
		var err error
		if decoded[i], err = obj.Unstructured(); err != nil {
			return err
		}
	}
	*cached = outputCache{output.Evaluate(ctx, outputs, decoded[0], decoded[1:], s.cache.secrets()), from}
	return nil
}
