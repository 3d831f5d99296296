package crd

import (
	"strings"
	"testing"
)

const head = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"

func list(items ...string) string {
	var text strings.Builder
	text.WriteString("apiVersion: v1\nkind: List\nitems:\n")
	for _, item := range items {
		text.WriteString("- " + strings.ReplaceAll(item, "\n", "\n  ") + "\n")
	}
	return text.String()
}

var streams = map[string]struct{ text, want, wantErr string }{
	"several":         {text: "# licence\n---\n" + head + "metadata: {name: a}\n---\n\n---\n" + head + "metadata: {name: b}\n", want: "a b"},
	"empty":           {text: "# nothing\n"},
	"other":           {text: head + "metadata: {name: a}\n---\napiVersion: v1\nkind: Secret\n", wantErr: `document 2: kind "Secret"`},
	"lists":           {text: list(head+"metadata: {name: a}", list(head+"metadata: {name: b}")) + "---\n" + list(), want: "a b"},
	"other in a list": {text: list("apiVersion: v1\nkind: Secret"), wantErr: `item 1: kind "Secret" of "v1" is not a CustomResourceDefinition`},
	"beta":            {text: strings.Replace(head, "v1", "v1beta1", 1), wantErr: `of "apiextensions.k8s.io/v1beta1" is not`},
	"nameless":        {text: head, wantErr: "metadata.name is missing"},
	"broken":          {text: head + "spec: [", wantErr: "document 1: "},
}

func TestParse(t *testing.T) {
	for name, c := range streams {
		t.Run(name, func(t *testing.T) {
			defs, err := Parse([]byte(c.text))
			var names []string
			for _, def := range defs {
				names = append(names, def.Name)
			}
			if strings.Join(names, " ") != c.want || (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
				t.Errorf("got %q and error %v, want %q and %q", names, err, c.want, c.wantErr)
			}
		})
	}
}
