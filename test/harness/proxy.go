package harness

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// Request is one request of the operator's.
type Request struct {
	Method, Path string
	Watch        bool
	DryRun       bool
	// Replaces is whether the request overwrites its object, rather than merging with it.
	Replaces bool
	// Accept tells a request for metadata from one for whole objects.
	Accept string
	Query  url.Values
	// As is the user that it impersonates.
	As string
}

// IsWrite reports whether the request can change anything.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet && !r.DryRun }

func (r Request) String() string { return r.Method + " " + r.Path }

// Fault is what becomes of a request.
type Fault int

// The faults.
const (
	NoFault Fault = iota
	// FailBefore answers with an error, and the API server never sees the request.
	FailBefore
	// FailAfter lets the request take effect, and answers with an error all the same.
	FailAfter
	// Expire answers as the API server does when what a list or a watch was to go on from has been compacted.
	Expire
	// Drop cuts the connection, after the request has taken effect.
	Drop
)

// Proxy stands between the operator and the API server, to count and to break requests.
type Proxy struct {
	server  *httptest.Server
	forward *httputil.ReverseProxy

	watches atomic.Int32

	mu       sync.Mutex
	requests []Request
	inject   func(Request) Fault
}

func newProxy(config *rest.Config) (*Proxy, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	p := &Proxy{forward: &httputil.ReverseProxy{
		Rewrite:   func(req *httputil.ProxyRequest) { req.SetURL(target) },
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	}}
	p.server = httptest.NewServer(p)
	return p, nil
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	query := req.URL.Query()
	request := Request{
		Method: req.Method, Path: req.URL.Path, Watch: query.Has("watch"), DryRun: query.Has("dryRun"),
		Replaces: req.Method == http.MethodPut || req.Header.Get("Content-Type") == string(types.JSONPatchType),
		Accept:   req.Header.Get("Accept"), Query: query, As: req.Header.Get("Impersonate-User"),
	}
	p.mu.Lock()
	p.requests = append(p.requests, request)
	inject := p.inject
	p.mu.Unlock()

	if request.Watch {
		p.watches.Add(1)
		defer p.watches.Add(-1)
	}
	fault := NoFault
	if inject != nil {
		fault = inject(request)
	}
	switch fault {
	case NoFault:
		p.forward.ServeHTTP(w, req)
		return
	case Expire:
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		w.WriteHeader(http.StatusGone)
		fmt.Fprint(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}`)
		return
	case Drop:
		p.forward.ServeHTTP(httptest.NewRecorder(), req)
		panic(http.ErrAbortHandler)
	case FailAfter:
		p.forward.ServeHTTP(httptest.NewRecorder(), req)
	}
	http.Error(w, "injected fault", http.StatusInternalServerError)
}

// Inject has decide judge each request from now on. It may block, and is called concurrently.
func (p *Proxy) Inject(decide func(Request) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inject = decide
}

// FailWhen keeps each request that matches from the API server, until the next Inject.
func (p *Proxy) FailWhen(matches func(Request) bool) {
	p.Inject(func(r Request) Fault {
		if matches(r) {
			return FailBefore
		}
		return NoFault
	})
}

// OpenWatches returns how many there are now.
func (p *Proxy) OpenWatches() int { return int(p.watches.Load()) }

// TakeRequests returns the requests since the last call.
func (p *Proxy) TakeRequests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.requests
	p.requests = nil
	return taken
}

// TakeWrites is TakeRequests, for those that can change something.
func (p *Proxy) TakeWrites() []Request {
	return slices.DeleteFunc(p.TakeRequests(), func(r Request) bool { return !r.IsWrite() })
}
