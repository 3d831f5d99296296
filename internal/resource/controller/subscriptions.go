package controller

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/webapp-operator/internal/cluster/lookup"
)

// subscriptions says which resources to wake for objects that do not name them.
type subscriptions struct {
	mu sync.Mutex
	// byTopic has lists, since nearly every topic has one subscriber, and a set takes ten times the memory.
	byTopic map[lookup.Topic][]types.NamespacedName
	byKey   map[types.NamespacedName][]lookup.Topic
}

// set replaces the topics of a resource.
func (s *subscriptions) set(key types.NamespacedName, topics []lookup.Topic) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Equal(s.byKey[key], topics) {
		return
	}
	if s.byKey == nil {
		s.byTopic, s.byKey = map[lookup.Topic][]types.NamespacedName{}, map[types.NamespacedName][]lookup.Topic{}
	}
	before, after := sets.New(s.byKey[key]...), sets.New(topics...)
	for topic := range before.Difference(after) {
		if s.byTopic[topic] = slices.DeleteFunc(s.byTopic[topic], func(other types.NamespacedName) bool { return other == key }); len(s.byTopic[topic]) == 0 {
			delete(s.byTopic, topic)
		}
	}
	for topic := range after.Difference(before) {
		s.byTopic[topic] = append(s.byTopic[topic], key)
	}
	if s.byKey[key] = topics; len(topics) == 0 {
		delete(s.byKey, key)
	}
}

func (s *subscriptions) in(topic lookup.Topic) []types.NamespacedName {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.byTopic[topic])
}

// add gives a resource a topic beside those it has.
func (s *subscriptions) add(key types.NamespacedName, topic lookup.Topic) {
	s.mu.Lock()
	topics := s.byKey[key]
	s.mu.Unlock()
	if !slices.Contains(topics, topic) {
		s.set(key, append(slices.Clone(topics), topic))
	}
}
