package chart

import (
	"bytes"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"

	"example.com/webapp-operator/internal/base/digest"
)

// UsesCapabilities reports whether a template asks what the cluster serves.
func (c *Chart) UsesCapabilities() bool { return c.usesAPIVersions || c.usesKubeVersion }

// MayTestFor reports whether a render with these encoded values may ask if an API group is served.
// Helm does not show which APIs a template tests for, so any mention of the group counts.
func (c *Chart) MayTestFor(group string, values []byte) bool {
	return c.usesAPIVersions && (strings.Contains(c.text, group) || bytes.Contains(values, []byte(group)))
}

// CapabilitiesDigest fingerprints the part of caps that a render with these
// encoded values can depend on. Counting every API would upgrade a chart with random
// values for each new CRD, as counting the patch version would for each update of the cluster.
func (c *Chart) CapabilitiesDigest(caps *chartutil.Capabilities, values []byte) string {
	var relevant []string
	if c.usesKubeVersion {
		relevant = append(relevant, caps.KubeVersion.Major, caps.KubeVersion.Minor)
	}
	if c.usesAPIVersions {
		mentioned := map[string]bool{}
		for _, api := range caps.APIVersions {
			group, _, _ := strings.Cut(api, "/")
			if _, known := mentioned[group]; !known {
				mentioned[group] = c.MayTestFor(group, values)
			}
			if mentioned[group] {
				relevant = append(relevant, api)
			}
		}
	}
	if len(relevant) == 0 {
		return ""
	}
	return digest.Of(relevant...)
}
