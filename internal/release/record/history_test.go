package record

import (
	"fmt"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"example.com/webapp-operator/internal/cluster/mirror"
)

// historyOf takes a status for each revision. A trailing ! marks an attempt that wrote to no object.
func historyOf(statuses string) History {
	var history History
	for i, status := range strings.Fields(statuses) {
		status, untouched := strings.CutSuffix(status, "!")
		history = append(history, &Record{Object: &mirror.Object{}, Revision: i + 1, Status: helmrelease.Status(status), Note: &Note{Touched: !untouched}})
	}
	return history
}

func revisions(history History) string {
	var numbers []int
	for _, record := range history {
		numbers = append(numbers, record.Revision)
	}
	return fmt.Sprint(numbers)
}

func TestHistory(t *testing.T) {
	for _, c := range []struct {
		statuses string
		next     Action
		applied  string
		clean    bool
	}{
		{"", Install, "[]", false},
		{"failed failed!", Install, "[1]", false},
		{"superseded deployed", Upgrade, "[2]", true},
		{"deployed deployed", Upgrade, "[2]", true},
		{"deployed failed! pending-upgrade!", Upgrade, "[1]", true},
		{"deployed failed failed!", Upgrade, "[1 2]", false},
		{"superseded failed", Upgrade, "[1 2]", false},
		{"superseded uninstalled failed", Install, "[3]", false},
	} {
		h := historyOf(c.statuses)
		if next, applied, clean := h.NextAction(), revisions(h.applied()), h.IsClean(); next != c.next || applied != c.applied || clean != c.clean {
			t.Errorf("%q: next is %s, applied %s, clean %t; want %+v", c.statuses, next, applied, clean, c)
		}
	}
}

func TestSurplusSparesWhatIsNeeded(t *testing.T) {
	for _, c := range []struct {
		statuses           string
		limit, lastHealthy int
		want               string
	}{
		{"superseded deployed", 2, 0, "[]"},
		{"superseded superseded superseded deployed", 2, 0, "[1 2]"},
		{"superseded superseded superseded deployed", 2, 1, "[2 3]"},
		{"superseded deployed failed failed", 1, 1, "[3]"},
	} {
		if got := revisions(historyOf(c.statuses).surplus(c.limit, c.lastHealthy)); got != c.want {
			t.Errorf("%+v: the surplus is %s", c, got)
		}
	}
}

// These names are stored with releases, so the text on the right may never change.
func TestName(t *testing.T) {
	for name, want := range map[string]string{
		"app":                                   "app",
		strings.Repeat("a", 53):                 strings.Repeat("a", 53),
		strings.Repeat("a", 43) + ".bcdefghijk": strings.Repeat("a", 43) + "-1789a6dd",
	} {
		if got := Name(name); got != want || chartutil.ValidateReleaseName(got) != nil {
			t.Errorf("Name(%q) is %q, want %q", name, got, want)
		}
	}
}

func TestRecoveringHidesWhatWasThrown(t *testing.T) {
	err := Recovering(t.Context(), func() error { panic("hunter2") })
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error is %v", err)
	}
}
