package mirror

import (
	"fmt"
	"maps"
	"slices"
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

	mu      sync.RWMutex
	objects map[types.NamespacedName]*Object
	groups  map[types.NamespacedName]map[string]*Object
	// version is how far the watch has come; empty before the first list.
	version string
	// sinceList holds what answers have brought since a list began. It is nil while none is under way.
	sinceList map[types.NamespacedName]bool
	followers map[types.NamespacedName][]*func(*Object)
}

func newStore(query Query, onChange Handler) *store {
	return &store{
		query: query, onChange: onChange,
		objects:   map[types.NamespacedName]*Object{},
		groups:    map[types.NamespacedName]map[string]*Object{},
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

func (s *store) groupsOf(obj *Object) (groups []types.NamespacedName) {
	if s.query.GroupBy != "" {
		groups = append(groups, types.NamespacedName{Namespace: obj.Namespace, Name: obj.Labels[s.query.GroupBy]})
	}
	if s.query.AlsoUnder != nil {
		for _, name := range s.query.AlsoUnder(obj) {
			groups = append(groups, types.NamespacedName{Namespace: obj.Namespace, Name: name})
		}
	}
	return groups
}

// set replaces the entry at key, or removes it if obj is nil.
func (s *store) set(key types.NamespacedName, obj *Object) {
	for _, handler := range s.followers[key] {
		(*handler)(obj)
	}
	if old := s.objects[key]; old != nil {
		delete(s.objects, key)
		for _, group := range s.groupsOf(old) {
			if delete(s.groups[group], key.Name); len(s.groups[group]) == 0 {
				delete(s.groups, group)
			}
		}
	}
	if obj == nil {
		return
	}
	s.objects[key] = obj
	for _, group := range s.groupsOf(obj) {
		if s.groups[group] == nil {
			s.groups[group] = map[string]*Object{}
		}
		s.groups[group][key.Name] = obj
	}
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

func (s *store) get(namespace, name string) *Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.objects[types.NamespacedName{Namespace: namespace, Name: name}]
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
	key, next := keyOf(obj), obj
	s.mu.Lock()
	old := s.objects[key]
	s.version = obj.ResourceVersion
	if !exists {
		next = nil
	}
	if old != nil && newer(old.ResourceVersion, obj.ResourceVersion) {
		next = old
	}
	s.set(key, next)
	s.mu.Unlock()
	if old == nil && next == nil {
		old = obj
	}
	s.onChange(old, next)
	return nil
}

// Replace takes in a list. Handlers hear nothing of the first one.
func (s *store) Replace(items []any, version string) error {
	listed := make(map[types.NamespacedName]*Object, len(items))
	for _, item := range items {
		obj, err := s.trim(item)
		if err != nil {
			return err
		}
		listed[keyOf(obj)] = obj
	}
	var changes [][2]*Object
	s.mu.Lock()
	first := s.version == ""
	for _, key := range slices.Concat(slices.Collect(maps.Keys(listed)), slices.Collect(maps.Keys(s.objects))) {
		old, next := s.objects[key], listed[key]
		if old == next || old != nil && (s.sinceList[key] && newer(old.ResourceVersion, version) || old.isSameAs(next)) {
			continue
		}
		s.set(key, next)
		if next == nil {
			old = new(*old)
			old.Outdated = true
		}
		changes = append(changes, [2]*Object{old, next})
	}
	s.version, s.sinceList = version, nil
	s.mu.Unlock()
	for _, change := range changes {
		if !first {
			s.onChange(change[0], change[1])
		}
	}
	return nil
}
