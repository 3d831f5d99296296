package mirror

import (
	"encoding/json"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
)

const object = `{"metadata":{"name":"a","resourceVersion":"7","managedFields":[{"manager":"m"}]},"data":{"text":"\",\"object\":"}}`

var events = []string{
	`{"type":"ADDED","object":` + object + "}\n",
	`{ "object": ` + object + `, "type": "ADDED" }`,
}

func TestEventKeepsItsObjectButForManagedFields(t *testing.T) {
	for _, line := range events {
		kind, decoded, err := decodeEvent(line)
		obj, _ := decoded.(*Object)
		if err != nil || kind != watch.Added || obj.ResourceVersion != "7" || string(obj.JSON) != strings.Replace(object, `[{"manager":"m"}]`, "null", 1) {
			t.Errorf("%s gives %s, %+v and %v", line, kind, obj, err)
		}
	}
}

func TestErrorEventReachesTheReflectorAsAStatus(t *testing.T) {
	kind, status, err := decodeEvent(`{"type":"ERROR","object":{"kind":"Status","reason":"Expired","code":410}}`)
	if err != nil || kind != watch.Error || !apierrors.IsResourceExpired(apierrors.FromObject(status)) {
		t.Errorf("got %s, %+v and %v", kind, status, err)
	}
}

func FuzzDecodeEvent(f *testing.F) {
	for _, seed := range append([]string{"", "{}", `{"type":"","object":`}, events...) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		_, decoded, err := decodeEvent(line)
		if obj, ok := decoded.(*Object); err == nil && ok && !json.Valid(obj.JSON) {
			t.Errorf("%q leaves %q, which is not JSON", line, obj.JSON)
		}
	})
}
