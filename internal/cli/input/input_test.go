package input

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const (
	plainYAML = "apiVersion: v1\nkind: Thing\nmetadata:\n  name: a\nspec:\n  count: 10000000\n  text: |\n    é\n    ---\n"
	plainJSON = `{"apiVersion": "v1", "kind": "Thing", "metadata": {"name": "a"}, "spec": {"count": 10000000, "text": "é\n---\n"}}`
)

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

var spellings = map[string]struct {
	text  string
	count int
}{
	"YAML":                 {plainYAML, 1},
	"JSON":                 {plainJSON, 1},
	"flow YAML":            {`{apiVersion: v1, kind: Thing, metadata: {name: a}, spec: {count: 10000000, text: "é\n---\n"}}`, 1},
	"CRLF":                 {strings.ReplaceAll(plainYAML+"---\n"+plainYAML, "\n", "\r\n"), 2},
	"BOM":                  {"\ufeff" + plainYAML, 1},
	"BOM before JSON":      {"\ufeff" + plainJSON, 1},
	"BOM before separator": {"\ufeff---\n" + plainYAML, 1},
	"UTF-16 LE":            {utf16(unicode.LittleEndian, plainYAML), 1},
	"UTF-16 BE":            {utf16(unicode.BigEndian, plainJSON), 1},
	"comments and gaps":    {"# head\n---\n\n--- # next\n" + plainYAML + "---\n# nothing\n---\n" + plainYAML + "---\n", 2},
	"JSON stream":          {plainJSON + "\n" + plainJSON, 2},
	"JSON, then YAML":      {plainJSON + "\n---\n" + plainYAML, 2},
	"List":                 {`{"apiVersion": "v1", "kind": "List", "items": [` + plainJSON + "," + plainJSON + "]}", 2},
	"List of one kind":     {"apiVersion: v1\nkind: ThingList\nitems:\n- " + plainJSON, 1},
	"empty List":           {"apiVersion: v1\nkind: List\nitems: []", 0},
	"empty file":           {"", 0},
}

func TestEverySpellingGivesTheSameObject(t *testing.T) {
	want := map[string]any{
		"apiVersion": "v1", "kind": "Thing", "metadata": map[string]any{"name": "a"},
		"spec": map[string]any{"count": int64(10000000), "text": "é\n---\n"},
	}
	for name, c := range spellings {
		t.Run(name, func(t *testing.T) {
			objects, err := Decode("f", strings.NewReader(c.text))
			if err != nil || len(objects) != c.count {
				t.Fatalf("got %d objects and error %v, want %d", len(objects), err, c.count)
			}
			for _, obj := range objects {
				if diff := cmp.Diff(want, obj.Object); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

var faults = map[string]struct{ text, want string }{
	"broken YAML": {plainYAML + "---\nspec:\n\tx: 1", "f: document 2: error converting YAML to JSON: yaml: line 2"},
	"broken JSON": {`{"kind": `, "f: document 1: "},
	"values file": {"image: nginx", "f: document 1: apiVersion or kind is missing"},
	"array":       {"[" + plainJSON + "]", "f: document 1: not an object"},
	"bad item":    {"apiVersion: v1\nkind: List\nitems: [" + plainJSON + ", 7]", "f: document 1: items[1]: not an object"},
	"Latin-1":     {strings.Replace(plainYAML, "é", "\xe9", 1), "f: line 8 is not UTF-8"},
	"bare UTF-16": {utf16(unicode.LittleEndian, plainYAML)[2:], "f: line 1 is not UTF-8"},
	"too large":   {strings.Repeat("#", maxFileMiB<<20+1), "f: larger than 64 MiB"},
}

func TestErrorsSayWhere(t *testing.T) {
	for name, c := range faults {
		t.Run(name, func(t *testing.T) {
			if _, err := Decode("f", strings.NewReader(c.text)); err == nil || !strings.HasPrefix(err.Error(), c.want) {
				t.Errorf("got error %v, want %q", err, c.want)
			}
		})
	}
}

func TestReadPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	files := map[string]string{
		"apps/b.yml": plainYAML, "apps/a.json": plainJSON, "apps/README.md": "prose", "apps/deep/c.yaml": plainYAML,
		"other/d.txt": plainYAML,
	}
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, c := range map[string]struct {
		paths         string
		recursive     bool
		want, wantErr string
	}{
		"folder":              {paths: "apps", want: "apps/a.json apps/b.yml"},
		"recursive":           {paths: "apps/", recursive: true, want: "apps/a.json apps/b.yml apps/deep/c.yaml"},
		"any name, and stdin": {paths: "other/d.txt -", want: "other/d.txt stdin"},
		"missing file":        {paths: "gone.yaml apps/b.yml", want: "apps/b.yml", wantErr: "gone.yaml: no such file"},
		"nothing to read":     {paths: "other", wantErr: "other: the folder has no .yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := Read(strings.Fields(c.paths), c.recursive, strings.NewReader(plainYAML))
			var got []string
			for _, obj := range objects {
				got = append(got, obj.File)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("read %q, want %q", got, c.want)
			}
			if (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
				t.Errorf("got error %v, want %q", err, c.wantErr)
			}
		})
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range spellings {
		f.Add(c.text)
	}
	for _, c := range faults {
		f.Add(c.text[:min(len(c.text), 1000)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := Decode("f", strings.NewReader(text))
		if err != nil && !strings.HasPrefix(err.Error(), "f: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
		for _, obj := range objects {
			if obj.GetKind() == "" || obj.GetAPIVersion() == "" {
				t.Errorf("an object has no type: %v", obj.Object)
			}
			obj.DeepCopy() // It panics on a value that is not JSON.
		}
	})
}
