package admission

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/watches"
)

func noCRD(context.Context, schema.GroupVersionKind) (*crd.Validator, error) { return nil, nil }

func versionedWatches(t *testing.T) *watches.File {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}",
		"watches.yaml": `- {group: example.com, version: v2, kind: Thing, chart: ` + dir + `,
  defaults: {web.host: "resource.metadata.name + '.example.com'", size: "int(resource.metadata.?labels.size.orValue('1'))"},
  olderVersions: [{version: v1, fields: [{from: host, to: web.host}, {from: count, to: size, up: int(self), down: string(self)}]}]}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file, err := watches.Open(filepath.Join(dir, "watches.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func thingAs(version, metadata, spec string) []byte {
	return fmt.Appendf(nil, `{"apiVersion":"example.com/%s","kind":"Thing","metadata":{%s}%s}`, version, metadata, spec)
}

func TestMutator(t *testing.T) {
	const named = `"name":"a"`
	mutator := Mutator{versionedWatches(t), noCRD}
	for name, c := range map[string]struct{ version, metadata, spec, old, want string }{
		"no spec":                     {"v2", named, "", "", `[/spec map[size:1 web:map[host:a.example.com]]]`},
		"what is set stays":           {"v2", named, `,"spec":{"size":0,"web":{"host":""}}`, "", `true [] []`},
		"an older version":            {"v1", named, `,"spec":{"count":"3"}`, "", `[/spec/host a.example.com]`},
		"a value that fails":          {"v1", named, `,"spec":{"count":"many"}`, "", `true [] []`},
		"a spec that is replaced":     {"v2", named, `,"spec":{"size":2}`, `,"spec":{"size":1}`, `[/spec/web map[host:a.example.com]]`},
		"a change of metadata":        {"v2", named, `,"spec":{}`, `,"spec":{}`, `true [] []`},
		"a name that is yet to come":  {"v2", `"generateName":"a-"`, `,"spec":{"size":1}`, "", `true [] [spec.web.host gets no default`},
		"an expression that fails":    {"v2", named + `,"labels":{"size":"big"}`, "", "", `false [] [] spec.size: its default cannot be worked out`},
		"a resource in its deletion":  {"v2", named + `,"deletionTimestamp":"2030-01-01T00:00:00Z"`, "", `,"spec":{}`, `true [] []`},
		"a version that is not known": {"v3", named, "", "", `true [] []`},
	} {
		request := admissionv1.AdmissionRequest{
			Kind: metav1.GroupVersionKind{Group: "example.com", Version: c.version, Kind: "Thing"}, Operation: admissionv1.Create,
			Object: runtime.RawExtension{Raw: thingAs(c.version, c.metadata, c.spec)},
		}
		if c.old != "" {
			request.Operation, request.OldObject.Raw = admissionv1.Update, thingAs(c.version, named, c.old)
		}
		response := mutator.Handle(t.Context(), admission.Request{AdmissionRequest: request})
		var patches []any
		for _, patch := range response.Patches {
			patches = append(patches, patch.Path, patch.Value)
		}
		if got := fmt.Sprint(response.Allowed, patches, response.Warnings, " ", cmp.Or(response.Result, &metav1.Status{}).Message); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestConverter(t *testing.T) {
	converter := Converter{versionedWatches(t), noCRD}
	good, odd := thingAs("v1", `"name":"a"`, `,"spec":{"count":"3"}`), thingAs("v1", `"name":"b"`, `,"spec":{"count":"many"}`)
	review := func(version string, objects ...json.RawMessage) string {
		list, _ := json.Marshal(objects)
		return fmt.Sprintf(`{"kind":"ConversionReview","request":{"uid":"7","desiredAPIVersion":"example.com/%s","objects":%s}}`, version, list)
	}
	for body, want := range map[string]string{
		review("v2", odd, good): `"spec":{"size":3}}],"result":{"metadata":{},"status":"Success"}`,
		review("v3", good):      `"status":"Failure","message":"watches.yaml has no version v3 of Thing.example.com"`,
		"{}":                    "not a ConversionReview",
	} {
		answer := httptest.NewRecorder()
		converter.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, crd.ConversionPath, bytes.NewBufferString(body)))
		if !strings.Contains(answer.Body.String(), want) {
			t.Errorf("%s is answered with %s, want %s", body, answer.Body, want)
		}
	}
}
