package annotation

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	defaults := Controls{ProgressDeadline: time.Hour}
	for _, c := range []struct {
		name, value string
		want        Controls
		wantError   string
	}{
		{name: Paused, value: "True", want: Controls{Paused: true, ProgressDeadline: time.Hour}},
		{name: Paused, value: "", want: defaults},
		{name: Paused, value: "yes", want: defaults, wantError: `paused is "yes", but must be "true" or "false"`},
		{name: UpgradeDisableHooks, value: "true", want: Controls{Upgrade: ActionControls{DisableHooks: true}, ProgressDeadline: time.Hour}},
		{name: UpgradeDisableHooks, value: "yes", want: defaults, wantError: `upgrade-disable-hooks is "yes"`},
		{name: ProgressDeadline, value: "0", want: Controls{}},
		{name: ProgressDeadline, value: "5", want: defaults, wantError: "a duration"},
		{name: ReconcilePeriod, value: "-1s", want: defaults, wantError: "a duration"},
		{name: DeletionPolicy, value: "delete", want: defaults},
		{name: DeletionPolicy, value: "orphan", want: Controls{Orphan: true, ProgressDeadline: time.Hour}},
		{name: DeletionPolicy, value: "orfan", want: Controls{Orphan: true, ProgressDeadline: time.Hour}, wantError: `"orphan" or "delete"`},
	} {
		got, err := Parse(map[string]string{c.name: c.value}, defaults)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s=%s:\n%s", c.name, c.value, diff)
		}
		if (err != nil) != (c.wantError != "") || !strings.Contains(fmt.Sprint(err), c.wantError) {
			t.Errorf("%s=%s: the error is %v, want %q", c.name, c.value, err, c.wantError)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"true", "5m", "-1h", "orphan", "Db.a.io/b, Job/c", "- {secret: a, key: b, path: c.d}\n- {resource: Db/e, output: f}", "\xff\n", strings.Repeat("9", 400) + "h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		got, err := Parse(map[string]string{Paused: value, ProgressDeadline: value, DeletionPolicy: value, DependsOn: value, ValuesFrom: value}, Controls{})
		if got.ProgressDeadline < 0 || got.Orphan == (value == "" || value == "delete") || len(fmt.Sprint(err)) > 4096 {
			t.Errorf("%q gives %+v and %v", value, got, err)
		}
	})
}
