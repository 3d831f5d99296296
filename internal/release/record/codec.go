package record

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/chart"
)

// A record is a release as JSON, gzipped, in base64. Helm's own codec is private,
// and spends most of an action's time on the best compression. See packed.go for ours.

// releaseKey is the key of the Secret that holds it.
const releaseKey = "release"

// sizeMargin leaves room for a record's later writes, which differ by a few words.
const sizeMargin = 4096

// maxPlainSize bounds a record before compression, since a megabyte can unpack to a thousand.
const maxPlainSize = 48 << 20

// noteFile is where a body holds a copy of a note that must not be lost. Whenever Helm writes a record, as helm test
// does, it drops the annotations. With the note would go the hold on a bad version, or the memory of which hooks have run.
const noteFile = annotation.Note + ".json"

// noteInBody names its revision, since helm rollback copies a chart with all its files.
type noteInBody struct {
	Revision int    `json:"revision"`
	Note     string `json:"note"`
}

// copiedFile is where a body says which parts of its text are data of Secrets that the chart looked up.
// Those may have changed by the time that the text is shown. The helm CLI's rollback copies the text and this file together.
const copiedFile = "myapp.example.com/copied.json"

// sourcesFile is where a body holds its Sources. They are as secret as its values, and so are no part of the note.
const sourcesFile = "myapp.example.com/sources.json"

var ownFiles = []string{noteFile, copiedFile, sourcesFile}

// CheckSize fails if the body would not fit a new record.
func (b *Body) CheckSize() error {
	_, _, err := encode(b, nil, corev1.MaxSecretSize-sizeMargin)
	return err
}

// encode returns the data of a record, and the same in the form for memory. The note may be nil.
func encode(body *Body, note *Note, limit int) ([]byte, *packed, error) {
	rel := body.release
	if len(body.copied) > 0 {
		rel = withFile(rel, copiedFile, body.copied)
	}
	if body.Sources.Spec != nil || body.Sources.Scale != nil {
		rel = withFile(rel, sourcesFile, body.Sources)
	}
	// The note of an unfinished action says which hooks have run. An attempt that was interrupted is failed, but has no Failure.
	isUnfinished := rel.Info.Status.IsPending() || rel.Info.Status == Failed || rel.Info.Status == Uninstalling
	// A render, which makes any other note anew, may have to wait for what the resource refers to.
	hasReferences := note != nil && len(note.DependsOn) > 0 || body.Sources.Spec != nil
	if note != nil && (note.Failure != nil || len(note.RanOnce) > 0 || len(note.Deferred) > 0 || note.Canary != nil || isUnfinished || hasReferences) {
		// A record that is nearly full does without the copy.
		if encoded, kept, err := encodeRelease(withFile(rel, noteFile, noteInBody{rel.Version, note.encode()}), limit); err == nil {
			return encoded, kept, nil
		}
	}
	return encodeRelease(rel, limit)
}

func withFile(rel *helmrelease.Release, name string, content any) *helmrelease.Release {
	data, _ := json.Marshal(content) // Numbers and strings always encode.
	rel = new(*rel)
	rel.Chart = new(*rel.Chart)
	rel.Chart.Files = append(slices.Clip(rel.Chart.Files), &chart.File{Name: name, Data: data})
	return rel
}

// takeFile undoes withFile, and reports whether there was such a file to be read.
func takeFile(rel *helmrelease.Release, name string, content any) bool {
	i := slices.IndexFunc(rel.Chart.Files, func(file *chart.File) bool { return file.Name == name })
	if i < 0 {
		return false
	}
	data := rel.Chart.Files[i].Data
	rel.Chart.Files = slices.Concat(rel.Chart.Files[:i], rel.Chart.Files[i+1:]) // A head may share the list.
	return json.Unmarshal(data, content) == nil
}

func decode(encoded []byte) (*Body, error) {
	rel, err := decodeRelease(encoded)
	if err != nil {
		return nil, err
	}
	return bodyOf(rel), nil
}

func decodeRelease(encoded []byte) (*helmrelease.Release, error) {
	data, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return nil, err
	}
	// Early versions of Helm did not compress.
	if reader, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		if data, err = io.ReadAll(io.LimitReader(reader, maxPlainSize+1)); err != nil {
			return nil, err
		}
		if len(data) > maxPlainSize {
			return nil, fmt.Errorf("it unpacks to more than %d bytes", maxPlainSize)
		}
	}
	var rel helmrelease.Release
	if err := json.Unmarshal(data, &rel); err != nil {
		return nil, err
	}
	if rel.Info == nil || rel.Chart == nil || rel.Chart.Metadata == nil || slices.Contains(rel.Hooks, nil) ||
		slices.Contains(rel.Chart.Files, nil) || slices.Contains(rel.Chart.Templates, nil) {
		return nil, errors.New("it lacks its status, its chart, a file or a hook")
	}
	return &rel, nil
}

// bodyOf takes our own files out of a release that was stored.
func bodyOf(rel *helmrelease.Release) *Body {
	body := &Body{release: rel}
	takeFile(rel, copiedFile, &body.copied)
	takeFile(rel, sourcesFile, &body.Sources)
	if stored := new(noteInBody); takeFile(rel, noteFile, stored) && stored.Revision == rel.Version {
		body.noteCopy = parseNote(stored.Note)
	}
	return body
}
