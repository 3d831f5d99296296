package record

import (
	"bytes"
	stdflate "compress/flate"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"
	"weak"

	"github.com/klauspost/compress/flate"
	helmchart "helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
)

// Most of a record is its chart's files, which are the same in every record of that chart. So a record's JSON begins
// with them, and is compressed in two parts: the head once for all records, and the tail for each. Deflate's blocks can
// follow one another, so together they are one ordinary gzip file.
//
//	head: {"chart":{"templates":[…],"schema":"…","files":[…
//	tail: ,our own files],"metadata":{…},"lock":…,"values":{…}},"name":"…",…}

// packed is a release in the form that is kept in memory, where records share their head too.
type packed struct {
	head *head
	tail []byte
}

// head is the files of one chart.
type head struct {
	templates, files []*chart.File
	schema           []byte
	// fast and best compress it, when they are first needed.
	fast, best func() deflated
}

// deflated is the compressed head, with the checksum and the size of its JSON.
type deflated struct {
	data []byte
	crc  uint32
	size int
}

// heads holds a weak pointer to each head in use. They are few, and comparing files is much quicker than hashing them.
var heads struct {
	sync.Mutex
	inUse []weak.Pointer[head]
}

func headOf(templates, files []*chart.File, schema []byte) *head {
	isSame := func(a, b *chart.File) bool { return a.Name == b.Name && bytes.Equal(a.Data, b.Data) }
	heads.Lock()
	defer heads.Unlock()
	for _, known := range heads.inUse {
		if h := known.Value(); h != nil && slices.EqualFunc(h.templates, templates, isSame) && slices.EqualFunc(h.files, files, isSame) && bytes.Equal(h.schema, schema) {
			return h
		}
	}
	h := &head{templates: templates, files: files, schema: schema}
	h.fast = sync.OnceValue(func() deflated { return h.deflate(fastDeflate) })
	h.best = sync.OnceValue(func() deflated { return h.deflate(bestDeflate) })
	heads.inUse = append(slices.DeleteFunc(heads.inUse, func(known weak.Pointer[head]) bool { return known.Value() == nil }), weak.Make(h))
	return h
}

func (h *head) deflate(deflate func(plain []byte, isLast bool) []byte) deflated {
	// Files are strings and bytes, which always encode.
	templates, _ := json.Marshal(h.templates)
	schema, _ := json.Marshal(h.schema)
	plain := slices.Concat([]byte(`{"chart":{"templates":`), templates, []byte(`,"schema":`), schema, []byte(`,"files":`))
	if len(h.files) > 0 {
		files, _ := json.Marshal(h.files)
		plain = append(plain, files[:len(files)-1]...)
	}
	return deflated{deflate(plain, false), crc32.ChecksumIEEE(plain), len(plain)}
}

// split returns the head of a release, and the JSON of its tail.
func split(rel *helmrelease.Release) (*head, []byte, error) {
	source, files := rel.Chart, rel.Chart.Files
	for len(files) > 0 && slices.Contains(ownFiles, files[len(files)-1].Name) {
		files = files[:len(files)-1]
	}
	own, _ := json.Marshal(append([]*chart.File(nil), source.Files[len(files):]...)) // As in deflate.
	switch {
	case len(files) == 0:
	case len(files) == len(source.Files):
		own = []byte("]")
	default:
		own[0] = ','
	}
	restOfChart, chartErr := json.Marshal(struct {
		Metadata *helmchart.Metadata `json:"metadata"`
		Lock     *helmchart.Lock     `json:"lock"`
		Values   map[string]any      `json:"values"`
	}{source.Metadata, source.Lock, source.Values})
	bare := *rel
	bare.Chart = nil
	rest, restErr := json.Marshal(bare)
	if err := errors.Join(chartErr, restErr); err != nil {
		return nil, nil, err
	}
	// The head has opened both objects, so each of these adds its fields to one. Neither is empty.
	restOfChart[0], rest[0] = ',', ','
	return headOf(source.Templates, slices.Clip(files), source.Schema), slices.Concat(own, restOfChart, rest), nil
}

// pack returns a release that has been read in the form for memory.
func pack(rel *helmrelease.Release) (*packed, error) {
	head, plain, err := split(rel)
	if err != nil {
		return nil, err
	}
	return &packed{head, fastDeflate(plain, true)}, nil
}

// encodeRelease returns the data of a record, and the same in the form for memory. It compresses harder if that is what makes it fit.
func encodeRelease(rel *helmrelease.Release, limit int) ([]byte, *packed, error) {
	head, plain, err := split(rel)
	if err != nil {
		return nil, nil, err
	}
	if size := head.fast().size + len(plain); size > maxPlainSize {
		return nil, nil, status.Failing(status.ReleaseTooLarge, "the release takes %d bytes before compression, and may take %d", size, maxPlainSize)
	}
	kept := &packed{head, fastDeflate(plain, true)}
	encoded := head.fast().gzip(kept.tail, plain)
	if len(encoded) > limit {
		encoded = head.best().gzip(kept.tail, plain)
	}
	if len(encoded) > limit {
		encoded = head.best().gzip(bestDeflate(plain, true), plain)
	}
	if len(encoded) > limit {
		return nil, nil, status.Failing(status.ReleaseTooLarge,
			"the release takes %d bytes after compression, and its Secret holds %d", len(encoded), corev1.MaxSecretSize-sizeMargin)
	}
	return encoded, kept, nil
}

// gzipHeader says that deflate follows, and nothing else. See RFC 1952.
var gzipHeader = []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff}

// gzip returns the file of the head and a tail, in base64.
func (d deflated) gzip(tail, plainTail []byte) []byte {
	trailer := binary.LittleEndian.AppendUint32(nil, crc32.Update(d.crc, crc32.IEEETable, plainTail))
	trailer = binary.LittleEndian.AppendUint32(trailer, uint32(d.size+len(plainTail)))
	return base64.StdEncoding.AppendEncode(nil, slices.Concat(gzipHeader, d.data, tail, trailer))
}

// unpack returns a release of the caller's own. Only its chart's files are shared.
func (p *packed) unpack() (*helmrelease.Release, error) {
	// If the chart has files, the tail begins in the middle of their list. One empty file stands in for them.
	plain, standIns := bytes.NewBufferString(`{"chart":{"files":`), min(len(p.head.files), 1)
	if standIns > 0 {
		plain.WriteString("[{}")
	}
	if _, err := plain.ReadFrom(flate.NewReader(bytes.NewReader(p.tail))); err != nil {
		return nil, err
	}
	var rel helmrelease.Release
	if err := json.Unmarshal(plain.Bytes(), &rel); err != nil {
		return nil, err
	}
	rel.Chart.Templates, rel.Chart.Schema, rel.Chart.Files = p.head.templates, p.head.schema, slices.Concat(p.head.files, rel.Chart.Files[standIns:])
	return &rel, nil
}

var fastWriters = sync.Pool{New: func() any {
	writer, _ := flate.NewWriter(nil, flate.BestSpeed) // The level is valid.
	return writer
}}

func fastDeflate(plain []byte, isLast bool) []byte {
	writer, _ := fastWriters.Get().(*flate.Writer)
	defer fastWriters.Put(writer)
	return deflateWith(writer, plain, isLast)
}

// bestDeflate is what Helm uses, so that a release which fits there fits here.
func bestDeflate(plain []byte, isLast bool) []byte {
	writer, _ := stdflate.NewWriter(nil, stdflate.BestCompression) // The level is valid.
	return deflateWith(writer, plain, isLast)
}

type deflater interface {
	io.WriteCloser
	Reset(io.Writer)
	Flush() error
}

// deflateWith ends on a whole byte, and ends the stream only if isLast.
func deflateWith(writer deflater, plain []byte, isLast bool) []byte {
	var out bytes.Buffer
	writer.Reset(&out)
	end := writer.Flush
	if isLast {
		end = writer.Close
	}
	// A buffer takes all.
	_, _ = writer.Write(plain)
	_ = end()
	return bytes.Clone(out.Bytes())
}
