//go:build soak

package soak

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/webapp-operator/internal/cluster/lease"
	"example.com/webapp-operator/test/cluster"
	"example.com/webapp-operator/test/harness"
)

const leaseName = "soak"

// replicas is the two operators, and what befalls them.
type replicas struct {
	witness   *witness
	operators [2]*harness.Operator
	profiles  [2]string
	// next is when the next thing befalls a process, and thaw ends a freeze.
	next time.Time
	thaw func()

	// mu guards the rest, which the proxies use too.
	mu         sync.Mutex
	random     *rand.Rand
	isFaulty   bool
	befell     map[string]int
	calamities int
}

func newReplicas(u *users, w *witness, random *rand.Rand) *replicas {
	r := &replicas{witness: w, random: random, befell: map[string]int{}, next: time.Now().Add(5 * time.Second)}
	var namespaces []string
	for _, space := range u.spaces {
		namespaces = append(namespaces, space.Namespace)
	}
	for i := range r.operators {
		r.profiles[i] = w.FreeAddress()
		r.operators[i] = w.StartOperator(harness.Config{
			Watches: fmt.Sprintf("[{group: test.example.com, version: v1, kind: Soak, maxHistory: 4, chart: %q}]", filepath.Join(cluster.Root(), "test/soak/testdata/chart")),
			Args:    []string{"--leader-elect", "--leader-election-id", leaseName, "--leader-election-namespace", w.Namespace, "--pprof-bind-address", r.profiles[i]},
			Env:     []string{"WATCH_NAMESPACE=" + strings.Join(namespaces, ",")},
		})
		r.operators[i].Inject(func(request harness.Request) harness.Fault { return r.judge(i, request) })
	}
	return r
}

// judge spares the election, so that the second half keeps its leader.
func (r *replicas) judge(replica int, request harness.Request) harness.Fault {
	if strings.Contains(request.Path, "/leases") {
		return harness.NoFault
	}
	if request.IsWrite() && !strings.Contains(request.Path, "/events") {
		r.witness.sawWrite(replica, request)
	}
	r.mu.Lock()
	name, fault, delay := "", harness.NoFault, time.Duration(0)
	switch lot := r.random.IntN(100); {
	case !r.isFaulty:
	case lot < 2:
		name, fault = "requests refused", harness.FailBefore
	case lot < 4 && !request.Watch:
		name, fault = "requests dropped", harness.Drop
	case lot < 8:
		name, delay = "requests delayed", time.Duration(r.random.IntN(1500))*time.Millisecond
	}
	if name != "" {
		r.befell[name]++
	}
	r.mu.Unlock()
	time.Sleep(delay)
	return fault
}

func (r *replicas) disturbRequests(isFaulty bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isFaulty = isFaulty
}

// disturbProcesses does the next thing to the leader, if it is time, and starts a replica that has ended as a kubelet would.
func (r *replicas) disturbProcesses() {
	if r.revive(); time.Now().Before(r.next) {
		return
	}
	if r.endFreeze() {
		r.next = time.Now().Add(lease.Duration)
		return
	}
	leader := r.operators[r.witness.lastWriter()]
	freeze := func() {
		leader.Freeze()
		r.thaw = leader.Thaw
	}
	calamities := []struct {
		name string
		do   func()
		wait time.Duration
	}{
		{"long freezes", freeze, 25 * time.Second},
		{"terminations", leader.Terminate, 10 * time.Second},
		{"kills", leader.Kill, 25 * time.Second},
		{"short freezes", freeze, 3 * time.Second},
	}
	r.mu.Lock()
	calamity := calamities[r.calamities%len(calamities)]
	r.calamities++
	r.befell[calamity.name]++
	r.mu.Unlock()
	calamity.do()
	r.next = time.Now().Add(calamity.wait)
}

func (r *replicas) endFreeze() (wasFrozen bool) {
	if wasFrozen = r.thaw != nil; wasFrozen {
		r.thaw()
	}
	r.thaw = nil
	return wasFrozen
}

// revive allows for a start that fails, as one does whose first request is refused. The next call tries again.
func (r *replicas) revive() {
	for _, operator := range r.operators {
		if operator.HasEnded() && operator.TryStart() != nil {
			r.mu.Lock()
			r.befell["failed starts"]++
			r.mu.Unlock()
		}
	}
}

// calm lets a freeze last its time, and then ends all trouble.
func (r *replicas) calm() {
	if r.thaw != nil {
		time.Sleep(time.Until(r.next))
	}
	r.endFreeze()
	r.disturbRequests(false)
	for _, operator := range r.operators {
		if operator.HasEnded() {
			operator.Start()
		}
		operator.TakeRequests() // The proxies would otherwise hold them all.
	}
}

func (r *replicas) logs() string { return r.operators[0].Log() + r.operators[1].Log() }

func (r *replicas) tally() map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.befell)
}

// footprint is the size of the leader at rest.
type footprint struct{ Goroutines, Watches, HeapKiB int }

var heapInUse = regexp.MustCompile(`# HeapAlloc = (\d+)`)

// footprint counts only the goroutines that are not those of a connection, which come and go with the pool of idle ones.
func (r *replicas) footprint() footprint {
	leader := r.witness.lastWriter()
	operator := r.operators[leader]
	operator.AwaitIdle(0)
	profile := func(query string) string {
		response, err := http.Get("http://" + r.profiles[leader] + "/debug/pprof/" + query)
		r.witness.Must(err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		r.witness.Must(err)
		return string(text)
	}
	size := footprint{Watches: operator.OpenWatches()}
	for stack := range strings.SplitSeq(profile("goroutine?debug=2"), "\n\n") {
		if !strings.Contains(stack, "net/http.(*persistConn)") {
			size.Goroutines++
		}
	}
	heap, err := strconv.Atoi(heapInUse.FindStringSubmatch(profile("heap?gc=1&debug=1"))[1])
	r.witness.Must(err)
	size.HeapKiB = heap >> 10
	return size
}

// expectFlatSince allows for each resource being unwell at one time and not at the other, which takes two watches of pods.
func (f footprint) expectFlatSince(t *testing.T, first footprint) {
	const goroutinesOfAWatch, spareKiB = 3, 8 << 10
	if f.Watches > first.Watches+*apps || f.Goroutines > first.Goroutines+goroutinesOfAWatch**apps || f.HeapKiB > first.HeapKiB+spareKiB {
		t.Errorf("the leader has grown from %+v to %+v", first, f)
	}
}
