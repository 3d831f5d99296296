// Package input reads Kubernetes objects from whatever `kubectl -f` takes: files,
// folders and standard input, holding YAML or JSON documents or Lists.
package input

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const (
	maxFileMiB = 64
	// sniffLength is how far the decoder looks for the brace that starts JSON.
	sniffLength = 4096
)

// Extensions are those of the files that are read from a folder.
var Extensions = []string{"yaml", "yml", "json"}

// Object is an object and the file that it came from.
type Object struct {
	*unstructured.Unstructured
	File string
}

// String names the file and the object, to start a message with.
func (o Object) String() string {
	escaped := strconv.Quote(strings.TrimSpace(o.GetKind() + " " + o.GetName())) // Neither has been validated.
	return o.File + ": " + escaped[1:len(escaped)-1]
}

// Prepare makes an object what a user would apply, also if it came from `kubectl get`.
func (o Object) Prepare(namespaceFlag, defaultNamespace string) error {
	metadata, _ := o.Object["metadata"].(map[string]any)
	for _, field := range []string{"name", "namespace"} {
		if _, isText := metadata[field].(string); !isText && metadata[field] != nil {
			return fmt.Errorf("metadata.%s: %v is not a string: put it in quotes", field, metadata[field])
		}
	}
	if o.GetName() == "" {
		return errors.New("metadata.name: Required value")
	}
	if own := o.GetNamespace(); own != "" && namespaceFlag != "" && own != namespaceFlag {
		return fmt.Errorf("metadata.namespace: %q differs from --namespace %q", own, namespaceFlag)
	}
	o.SetNamespace(cmp.Or(o.GetNamespace(), namespaceFlag, defaultNamespace))
	for _, field := range []string{"uid", "resourceVersion", "managedFields"} {
		delete(metadata, field)
	}
	delete(o.Object, "status")
	return nil
}

// Read returns the objects of files and folders, in order. The path "-" stands for stdin.
// A file that cannot be read adds to the error, and the others are still returned.
func Read(paths []string, recursive bool, stdin io.Reader) ([]Object, error) {
	var objects []Object
	var errs []error
	collect := func(found []Object, err error) {
		objects, errs = append(objects, found...), append(errs, err)
	}
	for _, path := range paths {
		if path == "-" {
			collect(Decode("stdin", stdin))
			continue
		}
		files, err := expand(path, recursive)
		collect(nil, err)
		for _, file := range files {
			collect(readFile(file))
		}
	}
	return objects, errors.Join(errs...)
}

func expand(path string, recursive bool) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case entry.IsDir() && name != "." && !recursive:
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains(Extensions, strings.TrimPrefix(filepath.Ext(name), ".")):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: the folder has no .yaml, .yml or .json file", path)
	}
	return files, err
}

func readFile(path string) ([]Object, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Decode(path, file)
}

// Decode returns the objects of one file, with Lists replaced by their items.
func Decode(file string, content io.Reader) ([]Object, error) {
	text, err := readText(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	var objects []Object
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), sniffLength)
	for n := 1; ; n++ {
		found, err := decodeNext(decoder)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: document %d: %w", file, n, err)
		}
		for _, obj := range found {
			objects = append(objects, Object{obj, file})
		}
	}
}

// readText takes UTF-8, and UTF-16 with a byte order mark, which is what PowerShell writes.
func readText(content io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), maxFileMiB<<20+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileMiB<<20 {
		return nil, fmt.Errorf("larger than %d MiB", maxFileMiB)
	}
	n := 0
	for line := range bytes.Lines(text) {
		if n++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", n)
		}
	}
	return text, nil
}

func decodeNext(decoder *utilyaml.YAMLOrJSONDecoder) ([]*unstructured.Unstructured, error) {
	var raw json.RawMessage
	if err := decoder.Decode(&raw); err != nil || len(raw) == 0 {
		return nil, err
	}
	var document any
	if err := utiljson.Unmarshal(raw, &document); err != nil || document == nil { // This decoder keeps integers whole.
		return nil, err
	}
	return flatten(document)
}

func flatten(document any) ([]*unstructured.Unstructured, error) {
	fields, ok := document.(map[string]any)
	if !ok {
		return nil, errors.New("not an object with apiVersion and kind")
	}
	obj := &unstructured.Unstructured{Object: fields}
	if obj.GetAPIVersion() == "" || obj.GetKind() == "" {
		return nil, errors.New("apiVersion or kind is missing")
	}
	items, isList := fields["items"].([]any)
	if !isList || !strings.HasSuffix(obj.GetKind(), "List") {
		return []*unstructured.Unstructured{obj}, nil
	}
	var objects []*unstructured.Unstructured
	for i, item := range items {
		found, err := flatten(item)
		if err != nil {
			return nil, fmt.Errorf("items[%d]: %w", i, err)
		}
		objects = append(objects, found...)
	}
	return objects, nil
}
