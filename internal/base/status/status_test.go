package status

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestDerive(t *testing.T) {
	deployed := &Release{Name: "app", Revision: 2}
	for _, c := range []struct {
		facts Facts
		want  string
	}{
		{Facts{Available: true, Release: deployed}, "Running: Ready Available Initialized Deployed"},
		{Facts{Problem: Waiting(Progressing, "")}, "Pending: Reconciling Initialized"},
		{Facts{Problem: Waiting(Stopped, ""), Release: deployed}, "Pending: Initialized Deployed"},
		{Facts{Problem: Waiting(Paused, ""), Paused: true}, "Pending: Paused Initialized"},
		{Facts{Problem: Failing(HookFailed, ""), ReleaseError: UpgradeError, Available: true, Release: deployed}, "Failed: Available Stalled Initialized Deployed ReleaseFailed"},
		{Facts{Problem: Failing(Forbidden, ""), Irreconcilable: "why"}, "Failed: Stalled Initialized Irreconcilable"},
	} {
		stale := Status{Conditions: []metav1.Condition{{Type: ConditionStalled, Status: metav1.ConditionTrue}}}
		derived := Derive(c.facts, stale)
		words := []string{string(derived.Phase) + ":"}
		for _, condition := range derived.Conditions {
			if condition.Status == metav1.ConditionTrue {
				words = append(words, condition.Type)
			}
		}
		if got := strings.Join(words, " "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestDeriveKeepsTransitionTimesAndOthersConditions(t *testing.T) {
	first := Derive(Facts{Generation: 1, Now: time.Unix(100, 0), Problem: Waiting(Progressing, "")}, Status{})
	first.Conditions = append(first.Conditions, metav1.Condition{Type: "Theirs"})
	second := Derive(Facts{Generation: 2, Now: time.Unix(200, 0), Problem: Failing(CrashLooping, ""), Available: true}, first)
	available := meta.FindStatusCondition(second.Conditions, ConditionAvailable)
	if ready := second.Ready(); ready.LastTransitionTime.Unix() != 100 || ready.ObservedGeneration != 2 || available.LastTransitionTime.Unix() != 200 {
		t.Errorf("the conditions are %+v", second.Conditions)
	}
	if meta.FindStatusCondition(second.Conditions, "Theirs") == nil {
		t.Error("another controller's condition was dropped")
	}
}

func TestProblemOf(t *testing.T) {
	for want, err := range map[Reason]error{
		ReleaseFailed: errors.New("anything"),
		Forbidden:     apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(`User "operator" cannot get resource "secrets"`)),
		APIMissing:    &meta.NoKindMatchError{},
		NameConflict:  Failing(NameConflict, "taken"),
	} {
		if got := ProblemOf(fmt.Errorf("wrapped: %w", err)); got.Reason != want || !strings.HasPrefix(got.Message, "wrapped") {
			t.Errorf("%v gives %+v, want %s", err, got, want)
		}
	}
}

func TestShortenKeepsBothEnds(t *testing.T) {
	got := Shorten("a" + strings.Repeat("é", maxMessageBytes) + "z")
	if len(got) > maxMessageBytes || !utf8.ValidString(got) || got[0] != 'a' || got[len(got)-1] != 'z' {
		t.Errorf("got %d bytes: %q", len(got), got)
	}
}
