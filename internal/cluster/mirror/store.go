package mirror

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Handler hears of a change after the store has taken it in. An addition has
// no old object, and a deletion no next one. It must not block.
type Handler func(old, next *Object)

// store is what the reflector writes to. An object only moves forward in it, whether news comes by the
// watch or with the answer to a request. A list alone can take it back, as a restore of etcd calls for.
type store struct {
	query    Query
	onChange Handler
	packer   packer

	mu      sync.RWMutex
	entries map[types.NamespacedName]*entry
	groups  map[types.NamespacedName][]*entry
	// version is how far the watch has come; empty before the first list.
	version string
	// sinceList holds what answers have brought since a list began. It is nil while none is under way.
	sinceList map[types.NamespacedName]bool
	followers map[types.NamespacedName][]*func(*Object)
}

func newStore(query Query, onChange Handler) *store {
	return &store{
		query: query, onChange: onChange, packer: packer{isOn: query.Packed},
		entries:   map[types.NamespacedName]*entry{},
		groups:    map[types.NamespacedName][]*entry{},
		followers: map[types.NamespacedName][]*func(*Object){},
	}
}

func (s *store) position() string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.version
}

func (s *store) beginList() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sinceList = map[types.NamespacedName]bool{}
}

func (s *store) follow(key types.NamespacedName, handler func(*Object)) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followers[key] = append(s.followers[key], &handler)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.followers[key] = slices.DeleteFunc(s.followers[key], func(other *func(*Object)) bool { return other == &handler }); len(s.followers[key]) == 0 {
			delete(s.followers, key)
		}
	}
}

func keyOf(obj *Object) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.Namespace, Name: obj.Name}
}

// groupsOf returns none for a nil entry.
func (s *store) groupsOf(kept *entry) []types.NamespacedName {
	if s.query.GroupBy == "" || kept == nil {
		return nil
	}
	obj := kept.object()
	groups := []types.NamespacedName{{Namespace: obj.Namespace, Name: obj.Labels[s.query.GroupBy]}}
	if s.query.AlsoUnder != nil {
		for _, name := range s.query.AlsoUnder(obj) {
			if group := (types.NamespacedName{Namespace: obj.Namespace, Name: name}); !slices.Contains(groups, group) {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

// set replaces the entry at key, or removes it if next is nil.
func (s *store) set(key types.NamespacedName, next *entry) {
	for _, handler := range s.followers[key] {
		(*handler)(next.object())
	}
	old := s.entries[key]
	if old == next {
		return
	}
	for _, group := range s.groupsOf(old) {
		at := slices.Index(s.groups[group], old)
		if s.groups[group] = slices.Delete(s.groups[group], at, at+1); len(s.groups[group]) == 0 {
			delete(s.groups, group)
		}
	}
	if s.entries[key] = next; next == nil {
		delete(s.entries, key)
	}
	for _, group := range s.groupsOf(next) {
		group.Name = strings.Clone(group.Name) // It may be a part of a much longer text.
		s.groups[group] = append(s.groups[group], next)
	}
}

func (s *store) entryOf(item any) (*entry, error) {
	if kept, isEntry := item.(*entry); isEntry {
		return kept, nil
	}
	obj, err := s.trim(item)
	if err != nil {
		return nil, err
	}
	return s.packer.entryOf(obj), nil
}

func (s *store) trim(item any) (kept *Object, err error) {
	switch obj := item.(type) {
	case *Object:
		kept = obj
	case metav1.Object:
		kept, err = Trim(obj, s.query.Detail)
	default:
		err = fmt.Errorf("cannot mirror a %T", item)
	}
	if err == nil && kept.Managed != nil && !s.query.ManagedFields {
		kept = new(*kept)
		kept.Managed = nil
	}
	return kept, err
}

func (s *store) get(namespace, name string) *entry {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.entries[types.NamespacedName{Namespace: namespace, Name: name}]
}

// all yields the objects as they were when it was called.
func (s *store) all(namespace string) iter.Seq[*Object] {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []*entry
	for key, kept := range s.entries {
		if namespace == "" || key.Namespace == namespace {
			found = append(found, kept)
		}
	}
	return objectsOf(found)
}

func objectsOf(entries []*entry) iter.Seq[*Object] {
	return func(yield func(*Object) bool) {
		for _, kept := range entries {
			if !yield(kept.object()) {
				return
			}
		}
	}
}

func (s *store) Add(item any) error    { return s.observe(item, true) }
func (s *store) Update(item any) error { return s.observe(item, true) }
func (s *store) Delete(item any) error { return s.observe(item, false) }
func (s *store) Resync() error         { return nil }

func (s *store) observe(item any, exists bool) error {
	obj, err := s.trim(item)
	if err != nil {
		return err
	}
	key := keyOf(obj)
	s.mu.Lock()
	old := s.entries[key]
	next := old
	s.version = obj.ResourceVersion
	switch {
	case old != nil && newer(old.version, obj.ResourceVersion):
	case !exists:
		next = nil
	case !obj.isSameAs(old.object()): // The echo of our own write leaves the entry, and what is attached to it.
		next = s.packer.entryOf(obj)
	}
	s.set(key, next)
	s.mu.Unlock()
	if old == nil && next == nil {
		s.onChange(obj, nil)
	} else {
		s.onChange(old.object(), next.object())
	}
	return nil
}

// Replace takes in a list. Handlers hear nothing of the first one.
func (s *store) Replace(items []any, version string) error {
	listed := make(map[types.NamespacedName]*entry, len(items))
	for _, item := range items {
		kept, err := s.entryOf(item)
		if err != nil {
			return err
		}
		listed[kept.key] = kept
	}
	var changes [][2]*entry
	s.mu.Lock()
	first := s.version == ""
	for _, key := range slices.Concat(slices.Collect(maps.Keys(listed)), slices.Collect(maps.Keys(s.entries))) {
		old, next := s.entries[key], listed[key]
		if old == next || old != nil && (s.sinceList[key] && newer(old.version, version) || old.object().isSameAs(next.object())) {
			continue
		}
		if s.set(key, next); !first {
			changes = append(changes, [2]*entry{old, next})
		}
	}
	s.version, s.sinceList = version, nil
	s.mu.Unlock()
	for _, change := range changes {
		old, next := change[0].object(), change[1].object()
		if next == nil {
			old = new(*old)
			old.Outdated = true
		}
		s.onChange(old, next)
	}
	return nil
}
