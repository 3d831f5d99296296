package release

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/release/record"
)

// mostCauses is how many changes the cause of a deploy names.
const mostCauses = 4

// causeOf says what a revision with this note changes against the deployed one. It names fields and objects, and quotes no value.
func causeOf(ctx context.Context, a *action, note *record.Note) (string, error) {
	stored := a.History.Deployed()
	if stored == nil {
		return "install", nil
	}
	deployed, err := a.store.Load(ctx, stored)
	if err != nil {
		return "", err
	}
	// A record has floats for numbers, so its values go the same way as the resource's.
	before, _ := a.Chart.SplitScale(Values{JSON: encodePart(deployed.Values())}.decode())
	after, _ := a.Chart.SplitScale(a.Values.decode())
	changes := changedFields(before, after)
	for i, field := range changes {
		if slices.Contains(a.Values.Sources.Secrets, field) || slices.Contains(deployed.Sources.Secrets, field) {
			changes[i] = redact.Mask
		}
	}
	for _, read := range changedConfig(stored.Note.ContentReads(), note.Reads) {
		changes = append(changes, nameOfConfig(read))
	}
	if chart := stored.Note.ContentChart(); chart != "" && chart != note.Chart || chart == "" && stored.Note != nil && len(changes) == 0 {
		changes = append(changes, "chart")
	}
	if len(changes) > mostCauses {
		changes = append(changes[:mostCauses], "more")
	}
	if len(changes) == 0 {
		return "redeploy", nil
	}
	return strings.Join(changes, ", ") + " changed", nil
}

func changedFields(before, after map[string]any) []string {
	fields := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(fields)
	return slices.DeleteFunc(slices.Compact(fields), func(field string) bool { return reflect.DeepEqual(before[field], after[field]) })
}

var configKinds = map[string]string{"secrets": "Secret", "configmaps": "ConfigMap"}

func nameOfConfig(read lookup.Read) string { return configKinds[read.Resource] + " " + read.Name }

// changedConfig returns the Secrets and ConfigMaps that two renders both looked up by name, and found with other data.
func changedConfig(before, after []lookup.Read) (changed []lookup.Read) {
	for _, read := range after {
		i := slices.IndexFunc(before, func(old lookup.Read) bool { return old.Target == read.Target })
		if i < 0 || read.Group != "" || configKinds[read.Resource] == "" || read.Name == "" {
			continue
		}
		// A read of 0.1.0 has no digest of the data alone.
		if old := before[i]; old.Content != read.Content && cmp.Or(old.Data, old.Content) != read.Data {
			changed = append(changed, read)
		}
	}
	return changed
}
