package record

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
)

// A record is a release as JSON, gzipped, in base64. Helm's own codec is private,
// and spends most of an action's time on the best compression.

// sizeMargin leaves room for a record's later writes, which differ by a few words.
const sizeMargin = 4096

var fastCompressors = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // The level is valid.
	return writer
}}

// noteFile is where the body of a failed attempt holds a copy of its note. Whenever Helm writes a record,
// as helm test does, it drops the annotations, and with the note would go the hold on a bad version.
const noteFile = annotation.Note + ".json"

// noteInBody names its revision, since helm rollback copies a chart with all its files.
type noteInBody struct {
	Revision int    `json:"revision"`
	Note     string `json:"note"`
}

// encode returns the data of a record. The note may be nil.
func encode(body *Body, note *Note, limit int) ([]byte, error) {
	if note != nil && note.Failure != nil {
		data, _ := json.Marshal(noteInBody{body.release.Version, note.encode()}) // A number and a string always encode.
		release, source := *body.release, *body.release.Chart
		source.Files = append(slices.Clip(source.Files), &chart.File{Name: noteFile, Data: data})
		release.Chart = &source
		// A record that is nearly full does without the copy.
		if encoded, err := encodeRelease(&release, limit); err == nil {
			return encoded, nil
		}
	}
	return encodeRelease(body.release, limit)
}

func encodeRelease(rel *helmrelease.Release, limit int) ([]byte, error) {
	plain, err := json.Marshal(rel)
	if err != nil {
		return nil, err
	}
	fast, _ := fastCompressors.Get().(*gzip.Writer)
	defer fastCompressors.Put(fast)
	encoded, err := compress(fast, plain)
	if err == nil && len(encoded) > limit {
		best, _ := gzip.NewWriterLevel(nil, gzip.BestCompression)
		encoded, err = compress(best, plain)
	}
	if len(encoded) > limit {
		return nil, status.Failing(status.ReleaseTooLarge,
			"the release takes %d bytes after compression, and its Secret holds %d", len(encoded), corev1.MaxSecretSize-sizeMargin)
	}
	return encoded, err
}

func compress(writer *gzip.Writer, plain []byte) ([]byte, error) {
	var packed bytes.Buffer
	writer.Reset(&packed)
	_, err := writer.Write(plain)
	err = errors.Join(err, writer.Close())
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), err
}

func decode(encoded []byte) (*Body, error) {
	data, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return nil, err
	}
	// Early versions of Helm did not compress.
	if reader, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		if data, err = io.ReadAll(reader); err != nil {
			return nil, err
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
	body := &Body{release: &rel}
	if i := slices.IndexFunc(rel.Chart.Files, func(file *chart.File) bool { return file.Name == noteFile }); i >= 0 {
		var stored noteInBody
		if json.Unmarshal(rel.Chart.Files[i].Data, &stored) == nil && stored.Revision == rel.Version {
			body.noteCopy = parseNote(stored.Note)
		}
		if rel.Chart.Files = slices.Delete(rel.Chart.Files, i, i+1); len(rel.Chart.Files) == 0 {
			rel.Chart.Files = nil
		}
	}
	return body, nil
}
