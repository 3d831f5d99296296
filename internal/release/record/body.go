// Package record reads and writes a release's history, in the Secrets and the format that the helm CLI uses.
//
// One revision is seen at three depths. A Record is the metadata of its Secret, which a watch
// supplies for free, and holds our Note. A Body is all that Helm stores, the chart included, and
// takes a request to read, unless it is the deployed one and has been seen before. A Revision is the objects and hooks of a body, and is small enough to keep.
package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	helmchart "helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/chart"
)

// Status is the state of a revision, as helm history shows it.
type Status = helmrelease.Status

// The statuses that the operator tells apart.
const (
	Deployed     = helmrelease.StatusDeployed
	Failed       = helmrelease.StatusFailed
	Superseded   = helmrelease.StatusSuperseded
	Uninstalling = helmrelease.StatusUninstalling
	Uninstalled  = helmrelease.StatusUninstalled
)

// Body is a revision as Helm stores it.
type Body struct {
	Sources Sources

	release *helmrelease.Release
	// noteCopy is the note that was stored within the body, if there was one.
	noteCopy *Note
	// copied is where text holds the data of Secrets that were looked up.
	copied []redact.Span
}

// NewBody returns the body of a rendered chart.
func NewBody(name types.NamespacedName, out chart.Output) *Body {
	return &Body{release: &helmrelease.Release{
		Name: name.Name, Namespace: name.Namespace, Chart: out.Chart, Config: out.Values,
		Manifest: out.Manifest, Hooks: out.Hooks, Info: &helmrelease.Info{Notes: out.Notes},
	}}
}

// Copy returns a body with the same content, for a rollback to it.
func (b *Body) Copy() *Body {
	release := *b.release
	release.Info, release.Hooks = &helmrelease.Info{Notes: b.release.Info.Notes}, nil
	for _, hook := range b.release.Hooks {
		release.Hooks = append(release.Hooks, new(*hook))
	}
	return &Body{Sources: b.Sources, release: &release, copied: b.copied}
}

// Release returns a copy of the revision in Helm's own type. Only its chart is shared.
func (b *Body) Release() *helmrelease.Release {
	release := b.Copy().release
	release.Info, release.Config, release.Labels = new(*b.release.Info), chart.CopyValues(b.release.Config), maps.Clone(b.release.Labels)
	return release
}

// Rescaled returns the body of the same revision with other values, and the manifest that goes with them.
func (b *Body) Rescaled(values map[string]any, manifest string, lookedUp *redact.Secrets) *Body {
	secrets := &redact.Secrets{}
	secrets.AddAll(lookedUp)
	for _, text := range b.copiedTexts() {
		secrets.Add(text)
	}
	scaled := b.Copy()
	scaled.release.Config, scaled.release.Manifest, scaled.release.Info = values, manifest, new(*b.release.Info)
	scaled.copied = secrets.Find(scaled.text())
	return scaled
}

// WithoutChart returns a copy that has only the chart's metadata, and no values.
func (b *Body) WithoutChart() *Body {
	slim := b.Copy()
	slim.release.Chart, slim.release.Config = &helmchart.Chart{Metadata: b.release.Chart.Metadata}, nil
	return slim
}

// Begin makes the body that of a revision whose action starts now. Latest is the revision before, or nil.
func (b *Body) Begin(action Action, number int, latest *Body, description string, now time.Time) {
	info := b.release.Info
	b.release.Version, info.FirstDeployed, info.LastDeployed = number, helmtime.Time{Time: now}, helmtime.Time{Time: now}
	if latest != nil && action != Install {
		info.FirstDeployed = latest.release.Info.FirstDeployed
	}
	if latest != nil && action == Upgrade {
		b.release.Labels = latest.release.Labels
	}
	b.SetStatus(Status("pending-"+action), description)
}

// BeginUninstall marks the body as that of a release whose removal starts now.
func (b *Body) BeginUninstall(now time.Time) {
	b.release.Info.Deleted = helmtime.Time{Time: now}
	b.SetStatus(Uninstalling, "Deletion in progress (or silently failed)")
}

// SetStatus sets the status, and the description unless that is empty.
func (b *Body) SetStatus(status Status, description string) {
	b.release.SetStatus(status, cmp.Or(description, b.release.Info.Description))
}

// NoteCopy returns the copy of the note that the body holds, or nil.
func (b *Body) NoteCopy() *Note { return b.noteCopy }

// Name returns the release's.
func (b *Body) Name() string { return b.release.Name }

// Manifest returns the text of the objects.
func (b *Body) Manifest() string { return b.release.Manifest }

// Values returns what the revision was made from.
func (b *Body) Values() map[string]any { return b.release.Config }

// ChartName returns the name in the chart's Chart.yaml.
func (b *Body) ChartName() string { return b.release.Chart.Name() }

// ChartVersion returns the version there.
func (b *Body) ChartVersion() string { return b.release.Chart.Metadata.Version }

// Started returns when the revision's action began.
func (b *Body) Started() time.Time { return b.release.Info.LastDeployed.UTC().Time }

// HookTexts returns the text of each hook, tests included.
func (b *Body) HookTexts() []string {
	var texts []string
	for _, hook := range b.release.Hooks {
		texts = append(texts, hook.Manifest)
	}
	return texts
}

func (b *Body) text() string { return b.release.Manifest + strings.Join(b.HookTexts(), "") }

// NoteCopies remembers which of these secrets the manifest and the hooks hold. It reports whether that is news.
func (b *Body) NoteCopies(lookedUp *redact.Secrets) bool {
	if len(b.copied) > 0 {
		return false
	}
	b.copied = lookedUp.Find(b.text())
	return len(b.copied) > 0
}

// copies returns the secrets that NoteCopies found, and the values that are credentials.
func (b *Body) copies() []string {
	return append(redact.Credentials(b.release.Config), b.copiedTexts()...)
}

func (b *Body) copiedTexts() (found []string) {
	if len(b.copied) == 0 {
		return nil
	}
	text := b.text()
	for _, span := range b.copied {
		if 0 <= span[0] && span[0] < span[1] && span[1] <= len(text) {
			found = append(found, strings.Clone(text[span[0]:span[1]]))
		}
	}
	return found
}

// HasValues reports whether the revision was made from these encoded values.
func (b *Body) HasValues(encoded []byte) bool { return SameValues(b.release.Config, encoded) }

// SameValues compares the values of a record with encoded ones.
func SameValues(stored map[string]any, encoded []byte) bool {
	var values map[string]any
	return json.Unmarshal(encoded, &values) == nil && sameJSON(stored, values)
}

// IsOf reports whether the revision has a chart's name, version and templates. Its note, where it has one, knows better.
func (b *Body) IsOf(source *chart.Chart) bool {
	byName := func(a, b *chart.File) int { return cmp.Compare(a.Name, b.Name) }
	ours, theirs := slices.SortedFunc(slices.Values(b.release.Chart.Templates), byName), slices.SortedFunc(slices.Values(source.Copy().Templates), byName)
	return b.ChartName() == source.Name() && b.ChartVersion() == source.Version() && sameJSON(ours, theirs)
}

// HasChartOf reports whether two revisions are of the same chart, as far as that can be told: Helm stores no subcharts.
func (b *Body) HasChartOf(other *Body) bool {
	files := func(body *Body) [][]*chart.File {
		byName := func(a, b *chart.File) int { return cmp.Compare(a.Name, b.Name) }
		source := body.release.Chart
		return [][]*chart.File{slices.SortedFunc(slices.Values(source.Templates), byName), slices.SortedFunc(slices.Values(source.Files), byName)}
	}
	ours, theirs := b.release.Chart, other.release.Chart
	return sameJSON(files(b), files(other)) && sameJSON(ours.Metadata, theirs.Metadata) && sameJSON(ours.Values, theirs.Values)
}

// HasSubcharts reports whether a body that was just rendered has any.
func (b *Body) HasSubcharts() bool { return len(b.release.Chart.Dependencies()) > 0 }

// sameJSON compares values as they come back from a record, where every number is a float.
func sameJSON(a, b any) bool {
	encode := func(value any) []byte {
		var stored any
		encoded, _ := json.Marshal(value) // Both were, or are about to be, stored as JSON.
		if json.Unmarshal(encoded, &stored) != nil || stored == nil {
			return []byte("{}")
		}
		encoded, _ = json.Marshal(stored)
		return encoded
	}
	return bytes.Equal(encode(a), encode(b))
}

// Phase is how far a hook has come, as its record tells.
type Phase = helmrelease.HookPhase

// The phases of a hook.
const (
	HookRunning   = helmrelease.HookPhaseRunning
	HookSucceeded = helmrelease.HookPhaseSucceeded
	HookFailed    = helmrelease.HookPhaseFailed
)

// SetHookPhase notes the progress of one of the body's hooks.
func (b *Body) SetHookPhase(hook Hook, phase Phase, now time.Time) {
	stored := b.release.Hooks[hook.index]
	if stored.LastRun.Phase = phase; phase != HookRunning {
		stored.LastRun.CompletedAt = helmtime.Time{Time: now}
		return
	}
	stored.LastRun.StartedAt, stored.LastRun.CompletedAt = helmtime.Time{Time: now}, helmtime.Time{}
	if len(stored.DeletePolicies) == 0 {
		stored.DeletePolicies = []helmrelease.HookDeletePolicy{helmrelease.HookBeforeHookCreation} // Helm stores its default too.
	}
}
