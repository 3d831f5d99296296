package record

import "testing"

func FuzzNote(f *testing.F) {
	for _, seed := range []string{
		`{"format":1,"finished":"2026-01-01T00:00:00+24:00"}`, `{"format":1,"configArrived":"2026-01-01T00:00:00+24:00"}`,
		`{"format":1,"quota":{"refused":"2026-01-01T00:00:00+24:00"}}`,
		"", "null", `{"format":2}`, `{"format":1,"hook":{},"failure":{},"quota":{},"reads":[{}],"apis":{"":true}}`,
		`{"format":1,"action":"rollback","undo":-1,"finished":"0000-01-01T00:00:00+23:59","operator":{"name":"a"},"salt":"\ud800"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		note := parseNote(text)
		if note == nil {
			return
		}
		// A note that is read gets written again, and must not be lost on the way.
		if again := parseNote(note.encode()); again == nil || again.encode() != note.encode() {
			t.Errorf("%q is written as %q, which reads as %+v", text, note.encode(), again)
		}
	})
}
