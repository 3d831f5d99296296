package controller

import (
	"sync"

	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/utils/clock"
	"k8s.io/utils/lru"
)

// A namespace may have so many events of successful deploys at once, and gains so many each second.
const (
	deployEventBurst = 25
	deployEventRate  = 1
	// mostAllowances bounds the namespaces that are remembered. One that is forgotten has been quiet the longest, and starts afresh.
	mostAllowances = 256
)

// allowance thins out the events that say no more than that a deploy went well, as status and the log do too.
// In a mass rollout they would be a tenth of all writes, and would bury the warnings.
type allowance struct {
	clock clock.PassiveClock

	mu      sync.Mutex
	buckets *lru.Cache
}

func newAllowance(clock clock.PassiveClock) *allowance {
	return &allowance{clock: clock, buckets: lru.New(mostAllowances)}
}

// take reports whether a namespace may have a further event now.
func (a *allowance) take(namespace string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	entry, _ := a.buckets.Get(namespace)
	bucket, isKnown := entry.(flowcontrol.PassiveRateLimiter)
	if !isKnown {
		bucket = flowcontrol.NewTokenBucketPassiveRateLimiterWithClock(deployEventRate, deployEventBurst, a.clock)
		a.buckets.Add(namespace, bucket)
	}
	return bucket.TryAccept()
}
