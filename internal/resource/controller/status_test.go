package controller

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/mirror"
)

func TestStatusIsLaidOverWhatOthersWrote(t *testing.T) {
	next := status.Status{Phase: "Running"}
	ours, err := json.Marshal(next)
	if err != nil {
		t.Fatal(err)
	}
	const rest, theirs = `"kind":"A","spec":{"n":9007199254740993,"t":"\u003c\n"}`, `"a.\"b\"\u00e9":[{"status":1}]`
	for name, c := range map[string]struct{ before, after string }{
		"no status":          {``, string(ours)},
		"a null":             {`,"status":null`, string(ours)},
		"one of other shape": {`,"status":["x"]`, string(ours)},
		"fields of others":   {`,"status":{"phase":"Failed","deployedRelease":{},` + theirs + `}`, `{` + theirs + `,` + string(ours[1:])},
	} {
		var got, want map[string]any
		written, err := withStatus(&mirror.Object{JSON: []byte(`{` + rest + c.before + `}`)}, next)
		if err != nil || utiljson.Unmarshal(written, &got) != nil || utiljson.Unmarshal([]byte(`{`+rest+`,"status":`+c.after+`}`), &want) != nil {
			t.Fatalf("%s: wrote %s, error: %v", name, written, err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
