package mirror

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// MaxSilence is how long a watch may deliver nothing before it is taken for dead. A kind that does not
// change may get no bookmarks either, so the API server is asked to end each watch a little sooner.
const MaxSilence = 6 * time.Minute

// ErrBehind says that a stream has lost its watch, and is about to list again. Until then it may miss what has happened.
var ErrBehind = errors.New("a watch is being renewed")

// behindPatience is how long that is taken as a matter of course.
const behindPatience = time.Minute

// trust is whether a stream can be believed. A watch that has failed is never resumed, because
// the cluster may meanwhile have been restored to an earlier state, which only a list shows.
type trust struct {
	maxSilence time.Duration

	mu sync.Mutex
	// lost is why the stream is behind, and since when. It is nil while it is not.
	lost  error
	since time.Time
	// endWatch and silence belong to the latest watch.
	endWatch context.CancelFunc
	silence  *time.Timer
}

// lose ends the watch, so that the reflector lists again.
func (t *trust) lose(cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lost == nil {
		t.since = time.Now()
	}
	t.lost = cause
	t.stopWatch()
}

func (t *trust) stopWatch() {
	if t.endWatch != nil {
		t.endWatch()
		t.silence.Stop()
	}
}

func (t *trust) regain() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lost = nil
}

func (t *trust) err() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.lost == nil:
		return nil
	case time.Since(t.since) < behindPatience:
		return ErrBehind
	}
	return fmt.Errorf("a watch has been down since %s: %w", t.since.UTC().Format(time.RFC3339), t.lost)
}

// beginWatch returns the context of a new watch, and false if there has to be a list first.
func (t *trust) beginWatch(ctx context.Context, onSilence func()) (context.Context, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopWatch(); t.lost != nil {
		return nil, false
	}
	ctx, t.endWatch = context.WithCancel(ctx)
	t.silence = time.AfterFunc(t.maxSilence, onSilence)
	return ctx, true
}

func (t *trust) heard() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.silence != nil && t.lost == nil {
		t.silence.Reset(t.maxSilence)
	}
}
