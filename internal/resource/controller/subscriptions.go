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
	mu      sync.Mutex
	byTopic map[lookup.Topic]sets.Set[types.NamespacedName]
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
		s.byTopic, s.byKey = map[lookup.Topic]sets.Set[types.NamespacedName]{}, map[types.NamespacedName][]lookup.Topic{}
	}
	for _, topic := range s.byKey[key] {
		if s.byTopic[topic].Delete(key).Len() == 0 {
			delete(s.byTopic, topic)
		}
	}
	delete(s.byKey, key)
	for _, topic := range topics {
		if s.byTopic[topic] == nil {
			s.byTopic[topic] = sets.Set[types.NamespacedName]{}
		}
		s.byTopic[topic].Insert(key)
		s.byKey[key] = topics
	}
}

func (s *subscriptions) in(topic lookup.Topic) []types.NamespacedName {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byTopic[topic].UnsortedList()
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
