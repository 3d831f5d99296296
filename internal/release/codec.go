package release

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

	"example.com/webapp-operator/internal/base/status"
)

// A record is a release as JSON, gzipped, in base64. Helm's own codec is private,
// and spends most of an action's time on the best compression.

// sizeMargin leaves room for a record's later writes, which differ by a few words.
const sizeMargin = 4096

var fastCompressors = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // The level is valid.
	return writer
}}

func encode(rel *helmrelease.Release, limit int) ([]byte, error) {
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

func decode(encoded []byte) (*helmrelease.Release, error) {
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
	if rel.Info == nil || rel.Chart == nil || rel.Chart.Metadata == nil || slices.Contains(rel.Hooks, nil) {
		return nil, errors.New("it lacks its status, its chart or a hook")
	}
	return &rel, nil
}
