package mirror

import (
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestPackedObjectComesBackWhole(t *testing.T) {
	at := metav1.NewTime(time.Unix(1700000000, 0))
	metadata := metav1.ObjectMeta{
		Namespace: "ns", Name: "a", UID: "uid", ResourceVersion: "7", Generation: 3, CreationTimestamp: at, DeletionTimestamp: &at,
		Labels: map[string]string{"a": ""}, Annotations: map[string]string{"note": "ü\n"}, Finalizers: []string{"f"},
		OwnerReferences: []metav1.OwnerReference{{Kind: "App", Name: "a", Controller: new(true)}},
	}
	objects := map[string]*Object{
		"empty":                    {},
		"whole":                    {ObjectMeta: metadata, JSON: []byte(`{"a":1}`), Managed: []byte(`[]`)},
		"metadata":                 {ObjectMeta: metadata, Written: at.Time, Managers: []string{"helm", "Go http client"}},
		"larger than a dictionary": {JSON: []byte(strings.Repeat("0123456789", 100_000))},
	}
	for firstName, first := range objects {
		p := &packer{isOn: true}
		p.entryOf(first)
		for name, want := range objects {
			kept := p.entryOf(want)
			kept.unpacked = weak.Pointer[Object]{}
			if diff := cmp.Diff(want, kept.object()); diff != "" {
				t.Errorf("%s, packed against %s (-want +got):\n%s", name, firstName, diff)
			}
		}
	}
}

func TestAttachmentLastsAsLongAsItsVersion(t *testing.T) {
	at := func(version, label string) *Object {
		return &Object{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "uid", ResourceVersion: version, Labels: map[string]string{"a": label}}}
	}
	for name, c := range map[string]struct {
		then func(*store) error
		want any
	}{
		"the echo of the write":             {func(s *store) error { return s.Update(at("5", "x")) }, "body"},
		"an older event":                    {func(s *store) error { return s.Update(at("4", "x")) }, "body"},
		"a list with the same":              {func(s *store) error { return s.Replace([]any{at("5", "x")}, "9") }, "body"},
		"a change":                          {func(s *store) error { return s.Update(at("6", "x")) }, nil},
		"a deletion":                        {func(s *store) error { return s.Delete(at("6", "x")) }, nil},
		"a restore that reuses the version": {func(s *store) error { return s.Replace([]any{at("5", "y")}, "5") }, nil},
	} {
		stream := &Stream{feed: &feed{store: newStore(Query{Selector: labels.Everything(), Packed: true}, func(_, _ *Object) {})}}
		if err := stream.store.Replace(nil, "1"); err != nil {
			t.Fatal(err)
		}
		stream.Put(at("5", "x"))
		stream.Attach(at("5", "x"), "body")
		stream.Attach(at("4", "x"), "an older body")
		if err := c.then(stream.store); err != nil || stream.Attachment(at("5", "x")) != c.want || stream.Attachment(at("6", "x")) != nil {
			t.Errorf("after %s the attachment is %v, want %v; error: %v", name, stream.Attachment(at("5", "x")), c.want, err)
		}
	}
}
