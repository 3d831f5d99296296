package diff

import (
	"encoding/base64"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/base/redact"
)

func object(kind string, data map[string]string) *unstructured.Unstructured {
	fields := map[string]any{}
	for key, value := range data {
		if kind == "Secret" {
			value = base64.StdEncoding.EncodeToString([]byte(value))
		}
		fields[key] = value
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": "db"}, "data": fields,
	}}
}

func TestFormatShowsWhichSecretsChangeAndNoData(t *testing.T) {
	edit := func(kind string, before, after map[string]string) change {
		return change{refOf(object(kind, nil)), object(kind, before), object(kind, after)}
	}
	got, err := format([]change{
		edit("ConfigMap", map[string]string{"url": "db://old-password@db"}, map[string]string{"url": "db://new-password@db"}),
		edit("Secret",
			map[string]string{"gone": "first-token", "password": "old-password", "same": "unchanged"},
			map[string]string{"new": "second-token", "password": "new-password", "same": "unchanged"}),
	}, &redact.Secrets{})
	want := `--- live/ConfigMap/db
+++ next/ConfigMap/db
# Only masked text differs.
--- live/Secret/db
+++ next/Secret/db
@@ -1,7 +1,7 @@
 apiVersion: v1
 data:
-  gone: '***'
-  password: '*** (before)'
+  new: '***'
+  password: '*** (after)'
   same: '***'
 kind: Secret
 metadata:
`
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
