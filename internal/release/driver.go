package release

import (
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
)

// storageDriver is release storage as Helm sees it during one action.
type storageDriver struct{ *run }

func (storageDriver) Name() string { return driver.SecretsDriverName }

// Create is the action's first write, and so where it passes the gate.
func (d storageDriver) Create(_ string, rel *helmrelease.Release) error {
	return d.guard(func() error {
		if err := d.gate(rel); err != nil {
			return err
		}
		if err := d.store.save(d.ctx, rel, &d.note); err != nil {
			return err
		}
		d.release = rel
		return nil
	})
}

// Update writes nothing. Helm supersedes the old revision before it marks the
// new one, which a crash would leave with none deployed, and it ignores errors
// in writing either. The run writes how it ended by itself, in the other order.
func (storageDriver) Update(string, *helmrelease.Release) error { return nil }

// Delete writes nothing, since Helm purges a release even if its uninstall failed.
func (d storageDriver) Delete(key string) (*helmrelease.Release, error) { return d.Get(key) }

func (d storageDriver) Get(key string) (*helmrelease.Release, error) {
	found, _ := d.List(func(rel *helmrelease.Release) bool { return recordName(rel.Name, rel.Version) == key })
	if len(found) == 0 {
		return nil, driver.ErrReleaseNotFound
	}
	return found[0], nil
}

// List gives the revisions that the run has loaded in full, and of the others what their labels say.
func (d storageDriver) List(match func(*helmrelease.Release) bool) ([]*helmrelease.Release, error) {
	var all []*helmrelease.Release
	for _, record := range d.store.history {
		rel := d.store.bodies[record.Revision]
		if rel == nil {
			rel = &helmrelease.Release{
				Name: d.Owner.Release.Name, Namespace: record.Namespace, Version: record.Revision,
				Info: &helmrelease.Info{Status: record.Status},
			}
		}
		all = append(all, rel)
	}
	return slices.DeleteFunc(all, func(rel *helmrelease.Release) bool { return !match(rel) }), nil
}

func (d storageDriver) Query(labels map[string]string) ([]*helmrelease.Release, error) {
	wanted, narrowed := labels[statusLabel]
	found, _ := d.List(func(rel *helmrelease.Release) bool { return !narrowed || rel.Info.Status.String() == wanted })
	if len(found) == 0 {
		return nil, driver.ErrReleaseNotFound
	}
	return found, nil
}
