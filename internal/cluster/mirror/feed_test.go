package mirror

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"
)

func TestEqualStreamsShareAWatchUntilTheLastIsClosed(t *testing.T) {
	t.Parallel()
	server := &mute{version: 5}
	source := sourceOf(t, server)
	var heard [2]atomic.Int32
	var streams [2]*Stream
	first, endFirst := context.WithCancel(t.Context())
	defer endFirst()
	for i, ctx := range []context.Context{first, t.Context()} {
		var err error
		if streams[i], err = source.Open(ctx, Query{Resource: things}, func(_, _ *Object) { heard[i].Add(1) }); err != nil {
			t.Fatal(err)
		}
	}
	if streams[0].feed != streams[1].feed || open(t, source.Limited(1<<20)).feed == streams[0].feed {
		t.Fatal("two equal streams must share a feed, and one through another transport must not")
	}
	server.set(func() { server.version = 6 })
	until(t, "both have heard of the change", func() bool { return heard[0].Load() == 1 && heard[1].Load() == 1 })

	endFirst()
	server.set(func() { server.version = 7 })
	until(t, "the second has heard of the next", func() bool { return heard[1].Load() == 2 })
	if streams[0].Err() == nil || streams[1].IsClosed() {
		t.Errorf("the closed stream has the error %v, and whether the other is closed is %t", streams[0].Err(), streams[1].IsClosed())
	}
	streams[1].Close()
	until(t, "the watch has ended", func() bool { return streams[1].lifetime.Err() != nil })
}

func TestListIsStreamedOrElseRead(t *testing.T) {
	t.Parallel()
	const (
		object = `{"type":%q,"object":{"metadata":{"name":"a","resourceVersion":%q}}}` + "\n"
		end    = `{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"40","annotations":{"k8s.io/initial-events-end":"true"}}}}` + "\n"
	)
	added := fmt.Sprintf(object, "ADDED", "30")
	// A list that is read has version 50.
	for name, c := range map[string]struct{ events, want string }{
		"streamed":                {added + end, "30"},
		"and watched from there":  {added + end + fmt.Sprintf(object, "MODIFIED", "41"), "41"},
		"never ended":             {added, "50"},
		"an error":                {added + `{"type":"ERROR","object":{"code":500}}` + "\n", "50"},
		"a change before its end": {added + fmt.Sprintf(object, "DELETED", "31") + end, "50"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stream := open(t, sourceOf(t, &mute{version: 50, streamed: func(w http.ResponseWriter) { fmt.Fprint(w, c.events) }}))
			until(t, "the stream has version "+c.want, func() bool { return stream.Get("", "a") != nil && stream.Get("", "a").ResourceVersion == c.want })
		})
	}
}

func TestOnlyAServerThatDoesNotStreamIsNotAskedAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		streamed     func(http.ResponseWriter)
		isRemembered bool
	}{
		"it refuses the option": {nil, true},
		"it ignores the option": {func(http.ResponseWriter) {}, true},
		"the connection is cut": {func(w http.ResponseWriter) {
			_ = http.NewResponseController(w).Flush() // Without it, the cut just comes sooner.
			panic(http.ErrAbortHandler)
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := sourceOf(t, &mute{version: 50, streamed: c.streamed})
			if !c.isRemembered {
				source.MaxSilence = time.Hour
			}
			open(t, source)
			if _, isRemembered := source.unstreamed.Load(things); isRemembered != c.isRemembered {
				t.Errorf("whether the server is taken not to stream is %t", isRemembered)
			}
		})
	}
}
