package apply

import (
	"strings"
	"testing"

	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release/record"
)

// revisionOf takes names such as "map claim crd". One that ends in ! is a hook.
func revisionOf(names string) *record.Revision {
	revision := &record.Revision{}
	for name := range strings.FieldsSeq(names) {
		name, isHook := strings.CutSuffix(name, "!")
		obj := object("v1", "ConfigMap", name, "")
		switch name {
		case "claim":
			obj.Kind = "PersistentVolumeClaim"
		case "crd":
			obj.APIVersion, obj.Kind = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
		}
		if isHook {
			revision.Hooks = append(revision.Hooks, record.Hook{Objects: []manifest.Object{obj}})
		} else {
			revision.Objects = append(revision.Objects, obj)
		}
	}
	return revision
}

func TestObsolete(t *testing.T) {
	for name, c := range map[string]struct {
		deployed, unfinished, target string
		isRollback                   bool
		want                         string
	}{
		"an upgrade drops objects, the last first": {deployed: "a claim crd b", target: "a", want: "b crd claim"},
		"one becomes a hook":                       {deployed: "a b", target: "a b!"},
		"a failed revision's go too":               {deployed: "a", unfinished: "a b", target: "a", want: "b"},
		"but not its data":                         {deployed: "a", unfinished: "a claim crd", target: "a"},
		"nor does a rollback delete data":          {deployed: "a claim crd b", target: "a", isRollback: true, want: "b"},
	} {
		change := Change{Deployed: revisionOf(c.deployed), Unfinished: []*record.Revision{revisionOf(c.unfinished)}, Target: revisionOf(c.target), IsRollback: c.isRollback}
		var got []string
		for _, obj := range New(child.Client{}, manifest.Owner{}, change).Obsolete() {
			got = append(got, obj.Name)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: obsolete are %q, want %q", name, got, c.want)
		}
	}
}
