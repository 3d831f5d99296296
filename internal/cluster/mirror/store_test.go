package mirror

import (
	"errors"
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Each step is a verb and a resource version. "put" is the answer to a request; the rest come from the reflector.
func TestObjectsOnlyMoveForward(t *testing.T) {
	for steps, want := range map[string]string{
		"add 2, put 3":                      "3",
		"put 3, add 2":                      "3",
		"add 4, put 3":                      "4",
		"add 2, delete 3, put 2":            "",
		"add 2, put 4, delete 3":            "4",
		"put 2, delete 3":                   "",
		"add 2, ask 3, put 5, list-empty 4": "5",
		"add 2, put 5, ask 3, list-empty 4": "",
		"add 9, ask 3, list 2":              "2",
		"add 9, ask 3, list 2, put 3":       "3",
		"add 2, list-empty 4":               "",
		"add 2, put-unselected 3":           "2",
		"add 2, put 10, add 9, add 11":      "11",
		"add opaque, add other, put 99":     "other",
	} {
		heard, announced := 0, 0
		selected := labels.Set{"group": "g"}
		stream := &Stream{feed: &feed{store: newStore(Query{Selector: selected.AsSelector(), Detail: Metadata, GroupBy: "group", Packed: true}, func(_, _ *Object) { heard++ })}}
		err := stream.store.Replace(nil, "1")
		for step := range strings.SplitSeq(steps, ", ") {
			verb, version, _ := strings.Cut(step, " ")
			obj := &metav1.ObjectMeta{Namespace: "ns", Name: "a", ResourceVersion: version, Labels: selected}
			switch verb {
			case "put":
				stream.Put(obj)
			case "put-unselected":
				obj.Labels = nil
				stream.Put(obj)
			case "add":
				err, announced = stream.store.Add(obj), announced+1
			case "delete":
				err, announced = stream.store.Delete(obj), announced+1
			case "ask":
				stream.store.beginList()
			case "list":
				err = stream.store.Replace([]any{obj}, version)
			case "list-empty":
				err = stream.store.Replace(nil, version)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		got := ""
		if group := stream.Group("ns", "g"); len(group) == 1 {
			got = group[0].ResourceVersion
		}
		if got != want || (stream.Get("ns", "a") == nil) != (want == "") || heard < announced {
			t.Errorf("%s: the version is %q, want %q; %d of %d events were heard", steps, got, want, heard, announced)
		}
	}
}

func TestOnlyADeletionThatTheWatchMissedIsOutdated(t *testing.T) {
	outdated := map[string]bool{}
	s := newStore(Query{Detail: Metadata}, func(old, _ *Object) { outdated[old.Name] = old.Outdated })
	err := errors.Join(
		s.Replace([]any{&metav1.ObjectMeta{Name: "seen", ResourceVersion: "1"}, &metav1.ObjectMeta{Name: "missed", ResourceVersion: "2"}}, "2"),
		s.Delete(&metav1.ObjectMeta{Name: "seen", ResourceVersion: "3"}),
		s.Replace(nil, "4"),
	)
	if want := map[string]bool{"seen": false, "missed": true}; err != nil || !maps.Equal(outdated, want) {
		t.Errorf("got %v and error %v, want %v", outdated, err, want)
	}
}
