package mirror

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

// mute is an API server whose watches never say anything. They end only if endsWatches is set.
type mute struct {
	mu sync.Mutex
	// version is that of its one object, and refusal a status with which it answers everything.
	version, refusal int
	endsWatches      bool
	// streamed, if set, writes the events of a list that is streamed.
	streamed func(http.ResponseWriter)
	// lists counts the whole ones.
	lists, watches int
}

func (m *mute) set(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *mute) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var version, refusal int
	m.set(func() { version, refusal = m.version, m.refusal })
	w.Header().Set("Content-Type", "application/json")
	switch {
	case refusal != 0:
		w.WriteHeader(refusal)
	case req.URL.Query().Has("sendInitialEvents") && m.streamed == nil:
		w.WriteHeader(http.StatusUnprocessableEntity)
	case req.URL.Query().Has("sendInitialEvents"):
		m.streamed(w)
		fallthrough
	case req.URL.Query().Has("watch"):
		_ = http.NewResponseController(w).Flush() // The test fails without it.
		m.set(func() { m.watches++ })
		ctx := req.Context()
		if m.endsWatches {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, 1100*time.Millisecond) // Client-go takes a shorter watch for a failure.
			defer cancel()
		}
		<-ctx.Done()
	case req.URL.Query().Get("limit") == "1":
		fmt.Fprintf(w, `{"apiVersion":"meta.k8s.io/v1","kind":"PartialObjectMetadataList","metadata":{"resourceVersion":"%d"}}`, version)
	default:
		m.set(func() { m.lists++ })
		fmt.Fprint(w, strings.ReplaceAll(`{"apiVersion":"v1","kind":"List","metadata":{"resourceVersion":"N"},
			"items":[{"apiVersion":"v1","kind":"Thing","metadata":{"name":"a","resourceVersion":"N"}}]}`, "N", fmt.Sprint(version)))
	}
}

func sourceOf(t *testing.T, server *mute) Source {
	listening := httptest.NewServer(server)
	t.Cleanup(listening.Close)
	source, err := NewSource(&rest.Config{Host: listening.URL, QPS: -1}, listening.Client())
	if err != nil {
		t.Fatal(err)
	}
	source.MaxSilence = time.Second
	return source
}

var things = schema.GroupVersionResource{Version: "v1", Resource: "things"}

func open(t *testing.T, source Source) *Stream {
	stream, err := source.Open(t.Context(), Query{Resource: things}, func(_, _ *Object) {})
	if err != nil {
		t.Fatal(err)
	}
	return stream
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func TestSilentWatchIsNoticed(t *testing.T) {
	t.Parallel()
	server := &mute{version: 5}
	stream := open(t, sourceOf(t, server))
	server.set(func() { server.refusal = http.StatusInternalServerError })
	until(t, "the stream says that it is behind", func() bool { return errors.Is(stream.Err(), ErrBehind) })
	server.set(func() { server.version, server.refusal = 6, 0 })
	until(t, "it has the change", func() bool { return stream.Get("", "a").ResourceVersion == "6" && stream.Err() == nil })
}

func TestQuietWatchIsResumedUnlessTimeHasGoneBack(t *testing.T) {
	t.Parallel()
	server := &mute{version: 50, endsWatches: true}
	source := sourceOf(t, server)
	source.MaxSilence = time.Hour
	stream := open(t, source)
	var lists, watches int
	until(t, "the watch has been renewed", func() bool {
		server.set(func() { lists, watches = server.lists, server.watches })
		return watches > 2
	})
	if lists != 1 {
		t.Errorf("there were %d lists, want one", lists)
	}
	server.set(func() { server.version = 7 })
	until(t, "it has gone back", func() bool { return stream.Get("", "a").ResourceVersion == "7" })
}

func TestOneStreamThatFindsARestoreRenewsTheOthers(t *testing.T) {
	t.Parallel()
	server := &mute{version: 50}
	source := sourceOf(t, server)
	open(t, source)
	source.MaxSilence = time.Hour
	unsuspecting, err := source.Open(t.Context(), Query{Resource: things, Namespace: "other"}, func(_, _ *Object) {})
	if err != nil {
		t.Fatal(err)
	}
	server.set(func() { server.version = 7 })
	until(t, "it has gone back", func() bool { return unsuspecting.Get("", "a").ResourceVersion == "7" })
}

func TestStreamOfAKindThatIsGoneIsClosedAndOpenedAgainOnDemand(t *testing.T) {
	t.Parallel()
	server := &mute{version: 5}
	set := sourceOf(t, server).NewSet(t.Context(), Query{}, true, func(schema.GroupResource, *Object, *Object) {})
	first, err := set.Stream(things, "")
	if err != nil {
		t.Fatal(err)
	}
	server.set(func() { server.refusal = http.StatusNotFound })
	until(t, "the stream is closed", first.IsClosed)
	server.set(func() { server.version, server.refusal = 9, 0 })
	if second, err := set.Stream(things, ""); err != nil || second.Get("", "a").ResourceVersion != "9" {
		t.Errorf("the kind has come back, but not its stream: %v", err)
	}
}
