package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/Masterminds/semver/v3"
)

// Release is a version of the operator that `make freeze` has recorded.
type Release struct{ Version string }

// Dir returns the folder that holds the release's bundle and source.tar.gz.
func (r Release) Dir() string { return filepath.Join(Root(), "releases", r.Version) }

// Program returns the name of the release's binary in ./bin.
func (r Release) Program() string { return "helm-operator-" + r.Version }

// Releases returns those in releases/, oldest first.
func Releases() ([]Release, error) {
	folders, err := os.ReadDir(filepath.Join(Root(), "releases"))
	if err != nil {
		return nil, err
	}
	versions := make([]*semver.Version, len(folders))
	for i, folder := range folders {
		if versions[i], err = semver.StrictNewVersion(folder.Name()); err != nil {
			return nil, fmt.Errorf("releases/%s: %w", folder.Name(), err)
		}
	}
	var releases []Release
	for _, version := range slices.SortedFunc(slices.Values(versions), (*semver.Version).Compare) {
		releases = append(releases, Release{Version: version.Original()})
	}
	return releases, nil
}
