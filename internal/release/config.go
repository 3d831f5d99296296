package release

import (
	"context"
	"fmt"
	"slices"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release/health"
)

// This file is about the Secrets and ConfigMaps that pods use and the release does not make, and which no rollback can therefore restore.

// missingConfig returns a read of each that the workloads need, and that is missing or lacks a key.
func missingConfig(ctx context.Context, a *action, objects []manifest.Object) (missing []lookup.Read, err error) {
	own, children := manifest.SetOf(objects), a.client.Children
	for _, obj := range objects {
		for _, need := range health.Needs(obj.PodSpec()) {
			if need.Optional || own.Has(need.In(obj.Namespace)) {
				continue
			}
			recorder := lookup.Recorder{Client: children.Dynamic, APIs: children.APIs.Snapshot(), Owner: a.Identity, Secrets: a.renderer.secrets, Salt: a.Values.Salt}
			found, err := recorder.Answer(ctx, lookup.Question{APIVersion: "v1", Kind: need.Kind, Namespace: obj.Namespace, Name: need.Name})
			if status.IsPassing(err) {
				return nil, err
			}
			for _, read := range recorder.Reads() {
				if need.Lack(found) != "" && !slices.Contains(missing, read) {
					missing = append(missing, read)
				}
			}
		}
	}
	return missing, ctx.Err()
}

// describeChangedConfig names what has changed since the target of a rollback was rendered, in sentences that each start with a full stop.
func describeChangedConfig(target []manifest.Object, then, now []lookup.Read) (sentences string) {
	for _, read := range changedConfig(then, now) {
		isUsed := slices.ContainsFunc(target, func(obj manifest.Object) bool {
			return slices.ContainsFunc(health.Needs(obj.PodSpec()), func(need health.Need) bool {
				return need.Kind == configKinds[read.Resource] && need.Name == read.Name && obj.Namespace == read.Namespace
			})
		})
		if sentences += fmt.Sprintf(". %s had changed", nameOfConfig(read)); isUsed {
			sentences += ", and no rollback undoes that: if it is the cause, the old pods will not survive a restart, so correct it now"
		}
	}
	return sentences
}
