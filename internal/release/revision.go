package release

import (
	"context"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// Revision is the part of a release that is worth keeping in memory.
type Revision struct {
	// Record is the UID of the Secret that it is stored in.
	Record  types.UID
	Number  int
	Objects []manifest.Object
	// Hooks leaves out tests, which the operator never runs.
	Hooks          []manifest.Object
	HasDeleteHooks bool
	// Manifest is for the resource's status, and so is redacted. It is empty if the watch wants none.
	Manifest string
}

// Load reads a revision from its record.
func (c *Client) Load(ctx context.Context, owner manifest.Owner, record *Record) (*Revision, error) {
	r := c.newRun(ctx, Request{Owner: owner, History: History{record}})
	var revision *Revision
	err := r.do(func() (err error) {
		if revision, err = r.load(record); err == nil {
			revision.Manifest = r.statusManifest(r.store.bodies[record.Revision])
		}
		return err
	})
	return revision, err
}

func (r *run) load(record *Record) (*Revision, error) {
	rel, err := r.store.load(r.ctx, record)
	if err != nil {
		return nil, err
	}
	revision, err := r.revisionOf(rel)
	if err != nil {
		return nil, err
	}
	revision.Record = record.UID
	return revision, nil
}

func (r *run) revisionOf(rel *helmrelease.Release) (*Revision, error) {
	objects, err := r.parse(rel.Manifest)
	if err != nil {
		return nil, err
	}
	revision := &Revision{Number: rel.Version, Objects: objects}
	for _, hook := range rel.Hooks {
		if !slices.ContainsFunc(hook.Events, func(event helmrelease.HookEvent) bool { return event != helmrelease.HookTest }) {
			continue
		}
		objects, err := r.parse(hook.Manifest)
		if err != nil {
			return nil, err
		}
		revision.Hooks = append(revision.Hooks, objects...)
	}
	revision.HasDeleteHooks = hasHooks(rel, helmrelease.HookPreDelete) || hasHooks(rel, helmrelease.HookPostDelete)
	return revision, nil
}

// statusManifest knows only the release's own Secrets, so that it comes out the same after a restart.
func (r *run) statusManifest(rel *helmrelease.Release) string {
	if !r.client.Watch.StatusManifest {
		return ""
	}
	return new(redact.Secrets).Manifest(rel.Manifest)
}

func hasHooks(rel *helmrelease.Release, event helmrelease.HookEvent) bool {
	return slices.ContainsFunc(rel.Hooks, func(hook *helmrelease.Hook) bool { return slices.Contains(hook.Events, event) })
}

// parse remembers its results: Helm asks for the same manifest several times.
func (r *run) parse(text string) ([]manifest.Object, error) {
	if objects, ok := r.parsed[text]; ok {
		return objects, nil
	}
	objects, err := manifest.Parse(text, r.Owner.Release.Namespace, r.client.Children.APIs.Snapshot().IsClusterScoped)
	if err != nil {
		r.secrets.Manifest(text)
		return nil, err
	}
	r.parsed[text] = objects
	return objects, nil
}

// Unreachable returns the objects that have to be deleted by name, because no owner reference can link them to the resource.
func (r *Revision) Unreachable(owner manifest.Owner) []manifest.Ref {
	var refs []manifest.Ref
	for _, obj := range slices.Concat(r.Objects, r.Hooks) {
		// Helm never deletes a CRD that is a hook.
		spared := obj.Keep || obj.Name == "" || obj.Hook && obj.Kind == "CustomResourceDefinition"
		if !spared && !owner.Reaches(obj.Ref) {
			refs = append(refs, obj.Ref)
		}
	}
	return refs
}

// Redact masks the data of the revision's Secrets in text.
func (r *Revision) Redact(text string) string {
	var secrets redact.Secrets
	addSecrets(&secrets, r.Objects)
	return secrets.Text(text)
}

func addSecrets(secrets *redact.Secrets, objects []manifest.Object) {
	for _, obj := range objects {
		if !obj.Is("", "Secret") {
			continue
		}
		if secret, err := obj.Unstructured(); err == nil {
			secrets.AddSecret(secret.Object)
		}
	}
}
