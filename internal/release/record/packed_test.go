package record

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	helmchart "helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"

	"example.com/webapp-operator/internal/chart"
)

func releaseWith(manifest string, files ...string) *helmrelease.Release {
	source := &helmchart.Chart{
		Metadata: &helmchart.Metadata{Name: "app"}, Lock: &helmchart.Lock{Digest: "d"}, Values: map[string]any{"a": "<b>"}, Schema: []byte("{}"),
		Templates: []*chart.File{{Name: "templates/a.yaml", Data: []byte("a")}},
	}
	for _, name := range files {
		source.Files = append(source.Files, &chart.File{Name: name, Data: []byte(name)})
	}
	return &helmrelease.Release{Name: "app", Version: 2, Info: &helmrelease.Info{Notes: "n"}, Chart: source, Manifest: manifest, Hooks: []*helmrelease.Hook{{Name: "h"}}}
}

func asDecoded(t *testing.T, data []byte, err error) (decoded any) {
	t.Helper()
	if err == nil {
		err = json.Unmarshal(data, &decoded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

// The oracles are the standard library's gzip and Helm's own types.
func TestRecordInTwoPartsIsOneGzipFileOfTheRelease(t *testing.T) {
	for _, files := range [][]string{nil, {"a"}, {"a", "b"}, {noteFile}, {"a", copiedFile, noteFile}, {noteFile, "a"}} {
		t.Run(fmt.Sprint(files), func(t *testing.T) {
			rel := releaseWith("kind: A\n", files...)
			plain, err := json.Marshal(rel)
			want := asDecoded(t, plain, err)
			encoded, kept, err := encodeRelease(rel, corev1.MaxSecretSize)
			if err != nil {
				t.Fatal(err)
			}
			file, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded)))
			if err != nil {
				t.Fatal(err)
			}
			file.Multistream(false) // Not every reader goes on after the first member.
			plain, err = io.ReadAll(file)
			if diff := cmp.Diff(want, asDecoded(t, plain, err)); diff != "" {
				t.Errorf("as it is stored (-want +got):\n%s", diff)
			}
			// A body takes our files out of its chart, which must leave the shared head as it is.
			bodyOf(rel)
			if rel, err = kept.unpack(); err == nil {
				plain, err = json.Marshal(rel)
			}
			if diff := cmp.Diff(want, asDecoded(t, plain, err)); diff != "" {
				t.Errorf("as it is kept (-want +got):\n%s", diff)
			}
		})
	}
}

func TestRecordsShareAHeadOnlyIfTheirChartsHaveTheSameFiles(t *testing.T) {
	var heads []*head
	for _, rel := range []*helmrelease.Release{releaseWith("a", "x"), releaseWith("b", "x", noteFile), releaseWith("a", "y")} {
		kept, err := pack(rel)
		if err != nil {
			t.Fatal(err)
		}
		heads = append(heads, kept.head)
	}
	if heads[0] != heads[1] || heads[0] == heads[2] {
		t.Errorf("the heads are %p, %p and %p, want the first two alone to be the same", heads[0], heads[1], heads[2])
	}
}

func TestReleaseThatFitsWithHelmFitsWithUs(t *testing.T) {
	var text strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&text, "key%d: value%d\n", i*i%977, i%313)
	}
	rel := releaseWith(text.String(), "file")
	rel.Chart.Files[0].Data = []byte(text.String())
	var file bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&file, gzip.BestCompression) // The level is valid.
	if err := json.NewEncoder(writer).Encode(rel); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	helms := base64.StdEncoding.EncodedLen(file.Len())
	fast, _, _ := encodeRelease(rel, corev1.MaxSecretSize)
	encoded, _, err := encodeRelease(rel, helms+sizeMargin/4)
	if err != nil || len(encoded) >= len(fast) {
		t.Fatalf("Helm takes %d bytes, and we take %d, or %d when we try harder; error: %v", helms, len(fast), len(encoded), err)
	}
	if body, err := decode(encoded); err != nil || body.Manifest() != text.String() {
		t.Errorf("it does not read back: %v", err)
	}
}
