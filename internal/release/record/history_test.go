package record

import (
	"fmt"
	"strings"
	"testing"

	"example.com/webapp-operator/internal/cluster/mirror"
)

// historyOf takes a status for each revision. A trailing ! marks an attempt that wrote to no object, and a trailing * one at other inputs.
// A trailing = marks a scaling of the revision before it.
func historyOf(statuses string) History {
	var history History
	for i, status := range strings.Fields(statuses) {
		status, untouched := strings.CutSuffix(status, "!")
		status, isOther := strings.CutSuffix(status, "*")
		status, isScaling := strings.CutSuffix(status, "=")
		note := &Note{Touched: !untouched, Inputs: fmt.Sprint(isOther)}
		if isScaling {
			note.Deploy = history[i-1].Deploy()
		}
		history = append(history, &Record{Object: &mirror.Object{}, Revision: i + 1, Status: Status(status), Note: note})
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
		if next, applied, clean := h.NextAction(), revisions(h.Applied()), h.IsClean(); next != c.next || applied != c.applied || clean != c.clean {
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
		{"deployed failed* failed! failed", 1, 1, "[3]"},
		{"superseded superseded deployed=", 2, 3, "[2]"},
		{"superseded superseded deployed=", 2, 2, "[]"},
		{"superseded superseded superseded= deployed=", 2, 2, "[3]"},
	} {
		if got := revisions(historyOf(c.statuses).surplus(c.limit, c.lastHealthy)); got != c.want {
			t.Errorf("%+v: the surplus is %s", c, got)
		}
	}
}

func TestOnlyTheNewestRevisionStaysDeployedOrPending(t *testing.T) {
	history := History{{Status: Deployed}, {Status: "pending-upgrade"}, {Status: Deployed}, {Status: "pending-upgrade"}}
	for i, want := range []Status{Superseded, Failed, Deployed, "pending-upgrade"} {
		if got := history.settledStatus(history[i]); got != want {
			t.Errorf("revision %d is to be %s, want %s", i+1, got, want)
		}
	}
}
