//go:build oracle

package oracle

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/webapp-operator/test/cluster"
)

// A difference is the id of a row in the page's table of intended differences from the helm CLI.
type difference string

const page = "docs/helm.md"

const (
	marks             difference = "marks"
	sameSpec          difference = "same-spec"
	dryRun            difference = "dry-run"
	automaticRollback difference = "rollback"
	claimsStay        difference = "claims-stay"
	keptList          difference = "kept-list"
	repeatedKeys      difference = "repeated-keys"
	unchangedBlank    difference = "blanks"
	hookExists        difference = "hook-exists"
	hookReturns       difference = "hook-returns"
	hooksGo           difference = "hooks-go"
	leftovers         difference = "leftovers"
	failedDelete      difference = "delete-hooks"
	failureText       difference = "failure-text"
	noteFile          difference = "note-file"
	kustomization     difference = "kustomization"
)

var documented = sync.OnceValues(func() (ids []difference, err error) {
	text, err := os.ReadFile(filepath.Join(cluster.Root(), page))
	_, section, _ := strings.Cut(string(text), "\n## Differences\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\|").FindAllStringSubmatch(section, -1) {
		ids = append(ids, difference(row[1]))
	}
	slices.Sort(ids)
	return ids, err
})

// allow notes that an allowance was needed. It fails the test for one that the page does not have.
func (c *comparison) allow(id difference) {
	if ids, err := documented(); err != nil || !slices.Contains(ids, id) {
		c.t.Errorf("%s does not list the difference %q (error: %v)", page, id, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used[id] = true
}

// Each row needs an example, and TestExamples shows that the example needs the allowance. So no row outlives its difference.
func TestThePageListsExactlyTheAllowedDifferences(t *testing.T) {
	allowed := map[difference]bool{}
	for _, example := range examples() {
		for _, id := range example.Shows {
			allowed[id] = true
		}
	}
	ids, err := documented()
	if err != nil {
		t.Fatal(err)
	}
	if text := cmp.Diff(ids, slices.Sorted(maps.Keys(allowed))); text != "" {
		t.Errorf("-%s +allowed:\n%s", page, text)
	}
}
