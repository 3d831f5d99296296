package mirror

import (
	"bytes"
	"encoding/binary"
	"strings"
	"sync"
	"time"
	"weak"

	"github.com/klauspost/compress/s2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// entry is one version of an object, as a store keeps it.
//
// Thousands of releases of one chart have objects that differ in a few words, and that are looked at only when something
// happens to them. So a packed stream compresses each object, with the first that it saw as the dictionary,
// and keeps the unpacked object only while someone uses it.
type entry struct {
	key     types.NamespacedName
	version string
	// plain is set if the stream is not packed, and otherwise packed and dictionary are.
	plain      *Object
	packed     []byte
	dictionary *s2.Dict

	mu         sync.Mutex
	unpacked   weak.Pointer[Object]
	attachment any
}

// GetObjectKind lets the reflector list entries.
func (e *entry) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject returns the entry itself, since its content never changes.
func (e *entry) DeepCopyObject() runtime.Object { return e }

// object returns nil for a nil entry.
func (e *entry) object() *Object {
	if e == nil {
		return nil
	}
	if e.plain != nil {
		return e.plain
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	obj := e.unpacked.Value()
	if obj == nil {
		flat, _ := e.dictionary.Decode(nil, e.packed) // The same dictionary has encoded it.
		obj = unflatten(flat)
		e.unpacked = weak.Make(obj)
	}
	return obj
}

// packer makes the entries of one stream.
type packer struct {
	isOn       bool
	once       sync.Once
	dictionary *s2.Dict
}

func (p *packer) entryOf(obj *Object) *entry {
	e := &entry{key: keyOf(obj), version: obj.ResourceVersion}
	if !p.isOn {
		e.plain = obj
		return e
	}
	flat := flatten(obj)
	p.once.Do(func() {
		sample := make([]byte, min(max(len(flat), s2.MinDictSize), s2.MaxDictSize))
		copy(sample, flat)
		p.dictionary = s2.MakeDict(sample, nil)
	})
	e.dictionary, e.packed, e.unpacked = p.dictionary, bytes.Clone(p.dictionary.Encode(nil, flat)), weak.Make(obj)
	return e
}

// flatten returns the fields of an object, each after its length.
func flatten(obj *Object) (flat []byte) {
	metadata, _ := obj.Marshal() // Metadata always encodes.
	written := binary.AppendVarint(nil, obj.Written.Unix())
	flat = make([]byte, 0, len(metadata)+len(obj.JSON)+len(obj.Managed)+64)
	for _, field := range [][]byte{metadata, obj.JSON, obj.Managed, written, []byte(strings.Join(obj.Managers, "\n"))} {
		flat = append(binary.AppendUvarint(flat, uint64(len(field))), field...)
	}
	return flat
}

func unflatten(flat []byte) *Object {
	next := func() (field []byte) {
		length, start := binary.Uvarint(flat)
		if end := start + int(length); length > 0 {
			field = flat[start:end:end]
		}
		flat = flat[start+len(field):]
		return field
	}
	obj := &Object{}
	_ = obj.Unmarshal(next()) // Marshal has made it.
	obj.JSON, obj.Managed = next(), next()
	if seconds, _ := binary.Varint(next()); seconds != obj.Written.Unix() {
		obj.Written = time.Unix(seconds, 0)
	}
	if managers := next(); managers != nil {
		obj.Managers = strings.Split(string(managers), "\n") // The API server allows only printable characters in them.
	}
	return obj
}
