package record

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	helmchart "helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"

	"example.com/webapp-operator/internal/base/status"
)

// A note of this format has to read the same in every later version.
const storedNote = `{"format":1,"action":"rollback","inputs":"i","capabilities":"c",` +
	`"reads":[{"group":"g","version":"v1","resource":"things","namespace":"ns","name":"a","content":"x","versions":"y"}],` +
	`"retryAt":"now","manifest":"m","hooks":"h","podTemplates":"p","attempt":"a","hook":{"apiVersion":"batch/v1","kind":"Job","namespace":"ns","name":"j","key":"k"},` +
	`"doneHooks":["pre-upgrade/app/templates/job.yaml"],"touched":true,"finished":"2030-01-01T00:00:00Z","failure":{"reason":"RolledBack","message":"why","stalled":true},"undo":3}`

func TestStoredNoteReadsWhole(t *testing.T) {
	note := parseNote(storedNote)
	if note == nil || !note.Held() {
		t.Fatalf("the note reads as %+v", note)
	}
	if diff := cmp.Diff(storedNote, note.encode()); diff != "" {
		t.Error(diff)
	}
	if parseNote(`{"format":2}`) != nil {
		t.Error("a note of an unknown format was believed")
	}
}

func TestRecordThatUnpacksPastTheLimitIsNeitherWrittenNorRead(t *testing.T) {
	if _, _, err := encode(bodyWith(strings.Repeat("a", maxPlainSize)), nil, corev1.MaxSecretSize); err == nil || status.ProblemOf(err).Reason != status.ReleaseTooLarge {
		t.Errorf("writing gave %v", err)
	}
	zeros := make([]byte, maxPlainSize+1)
	if _, err := decode(deflated{}.gzip(fastDeflate(zeros, true), zeros)); err == nil || !strings.Contains(err.Error(), "unpacks to more than") {
		t.Errorf("reading gave %v", err)
	}
}

func TestRecordThatIsCutShortIsNoPassingTrouble(t *testing.T) {
	encoded, _, _ := encode(bodyWith(""), nil, corev1.MaxSecretSize)
	_, err := decode(encoded[:len(encoded)-12])
	if err == nil || !status.ProblemOf(damaged("record", err)).Stalled {
		t.Errorf("it gives %v, which is not taken to last", err)
	}
}

func FuzzCodec(f *testing.F) {
	for _, seed := range []string{"", "e30=", "H4sI", "kind: A\n", storedNote} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if body, err := decode([]byte(text)); err == nil && body.release.Info == nil {
			t.Errorf("%q decodes to a release without a status", text)
		}
		encoded, _, err := encode(bodyWith(text), parseNote(text), corev1.MaxSecretSize)
		if err != nil {
			return
		}
		if body, err := decode(encoded); err != nil || string(body.release.Chart.Schema) != text {
			t.Errorf("%q does not survive its record: %v", text, err)
		}
	})
}

func bodyWith(schema string) *Body {
	return &Body{release: &helmrelease.Release{Version: 3, Info: &helmrelease.Info{}, Chart: &helmchart.Chart{Metadata: &helmchart.Metadata{}, Schema: []byte(schema)}}}
}

func TestOnlyTheBodyOfAFailureHoldsItsNote(t *testing.T) {
	for name, c := range map[string]struct {
		note *Note
		want bool
	}{"held": {parseNote(storedNote), true}, "deployed": {&Note{}, false}, "someone else's": {nil, false}} {
		encoded, _, err := encode(bodyWith(""), c.note, corev1.MaxSecretSize)
		if err != nil {
			t.Fatal(err)
		}
		body, err := decode(encoded)
		if err != nil || body.NoteCopy().Held() != c.want || body.release.Chart.Files != nil {
			t.Errorf("%s: the copy is %+v, the chart's files %v, and the error %v", name, body.NoteCopy(), body.release.Chart.Files, err)
		}
	}
}
