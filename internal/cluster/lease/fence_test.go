package lease

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// slowLock takes a while over each write.
type slowLock struct {
	resourcelock.Interface
	delay time.Duration
	err   error
}

func (l *slowLock) Identity() string { return "us" }

func (l *slowLock) Update(context.Context, resourcelock.LeaderElectionRecord) error {
	time.Sleep(l.delay)
	return l.err
}

func writePasses(fence *Fence) bool {
	near, far := net.Pipe()
	conn := fence.guard(near)
	go func() { _, _ = io.Copy(io.Discard, far) }()
	time.AfterFunc(time.Millisecond, func() { conn.Close() })
	_, err := conn.Write([]byte("PATCH"))
	conn.Close()
	return err == nil
}

func TestLeaseOfAnotherIsNotGivenUp(t *testing.T) {
	fence := &Fence{Interface: &slowLock{}}
	if err := fence.Update(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: "us", LeaderTransitions: 3}); err != nil {
		t.Fatal(err)
	}
	if fence.Update(t.Context(), resourcelock.LeaderElectionRecord{LeaderTransitions: 4}) == nil {
		t.Error("the write went through")
	}
}

func TestWritesPassOnlyWhileTheLeaseSurelyHolds(t *testing.T) {
	ours := resourcelock.LeaderElectionRecord{HolderIdentity: "us", LeaderTransitions: 3}
	for name, c := range map[string]struct {
		frozen time.Duration
		lock   slowLock
		then   *resourcelock.LeaderElectionRecord
		want   bool
	}{
		"just renewed":                {want: true},
		"frozen":                      {frozen: Validity},
		"frozen, and renewed":         {frozen: time.Hour, then: &ours, want: true},
		"frozen, and refused":         {frozen: time.Hour, then: &ours, lock: slowLock{err: errors.New("conflict")}},
		"frozen during the renewal":   {then: &ours, lock: slowLock{delay: Validity}},
		"given up":                    {then: &resourcelock.LeaderElectionRecord{LeaderTransitions: 3}},
		"taken again after another's": {frozen: time.Hour, then: &resourcelock.LeaderElectionRecord{HolderIdentity: "us", LeaderTransitions: 5}},
	} {
		synctest.Test(t, func(t *testing.T) {
			lock := &slowLock{}
			fence := &Fence{Interface: lock}
			if err := fence.Update(t.Context(), ours); err != nil {
				t.Fatal(err)
			}
			time.Sleep(c.frozen)
			if *lock = c.lock; c.then != nil {
				_ = fence.Update(t.Context(), *c.then) // Some cases are about its failure.
			}
			if got := writePasses(fence); got != c.want {
				t.Errorf("%s: whether a write passes is %t", name, got)
			}
		})
	}
}
