package mirror

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// Source is the cluster that streams read from.
//
// Watch events and the answers to writes are most of what the operator reads.
// The dynamic client would decode each into maps, in several passes, only for
// the mirror to encode it again; so these come as JSON, and stay that.
type Source struct {
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	// MaxSilence is how long a list or a watch may deliver nothing.
	MaxSilence time.Duration

	rest   rest.Interface
	config *rest.Config
	http   *http.Client
	// peers holds each *feed that is open, and shared those that this very source has started.
	peers  *sync.Map
	shared *feeds
	// unstreamed holds each resource whose server has shown that it does not stream lists.
	unstreamed *sync.Map
}

// NewSource returns a source whose clients share one connection.
func NewSource(config *rest.Config, httpClient *http.Client) (Source, error) {
	client, err := rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(config), httpClient)
	if err != nil {
		return Source{}, err
	}
	metadataClient, err := metadata.NewForConfigAndClient(config, httpClient)
	return Source{
		Dynamic: dynamic.New(client), Metadata: metadataClient, MaxSilence: MaxSilence,
		rest: client, config: config, http: httpClient, peers: &sync.Map{}, shared: &feeds{byKey: map[feedKey]*feed{}}, unstreamed: &sync.Map{},
	}, err
}

func (s Source) transport() http.RoundTripper {
	if s.http.Transport == nil {
		return http.DefaultTransport
	}
	return s.http.Transport
}

// through returns the same source with another transport. It shares no feed with this one, which may have other rights.
func (s Source) through(transport http.RoundTripper) Source {
	client := *s.http
	client.Transport = transport
	next, _ := NewSource(s.config, &client) // The same configuration has made s.
	next.MaxSilence, next.peers = s.MaxSilence, s.peers
	return next
}

// Request starts a request to a resource, in a namespace if one is given.
func (s Source) Request(method string, resource schema.GroupVersionResource, namespace string) *rest.Request {
	root := "/apis/" + resource.Group
	if resource.Group == "" {
		root = "/api"
	}
	return s.rest.Verb(method).AbsPath(root, resource.Version).NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource)
}

// List reads the objects of a resource once, for a caller that needs no stream.
func (s Source) List(ctx context.Context, resource schema.GroupVersionResource, namespace string) ([]*Object, error) {
	list, err := s.Dynamic.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	objects := make([]*Object, len(list.Items))
	for i := range list.Items {
		if objects[i], err = Trim(&list.Items[i], Whole); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// Send makes a request with a body, and returns the object that answers it.
func Send(ctx context.Context, request *rest.Request, contentType string, body []byte) (*Object, error) {
	return Fetch(ctx, request.SetHeader("Content-Type", contentType).Body(body))
}

// Fetch makes a request, and returns the object that answers it.
func Fetch(ctx context.Context, request *rest.Request) (*Object, error) {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	answer, _ := result.Raw()
	return decode(string(answer))
}

// decode keeps an object whole, with its managed fields apart, and reads only its metadata.
func decode(data string) (*Object, error) {
	if !gjson.Valid(data) {
		return nil, errors.New("the API server sent an object that is not JSON")
	}
	obj := &Object{}
	if managed := gjson.Get(data, "metadata.managedFields"); managed.Exists() {
		obj.Managed = []byte(managed.Raw)
		data = data[:managed.Index] + "null" + data[managed.Index+len(managed.Raw):]
	}
	obj.JSON = []byte(data)
	if metadata := gjson.Get(data, "metadata"); metadata.Exists() {
		return obj, json.Unmarshal([]byte(metadata.Raw), &obj.ObjectMeta)
	}
	return obj, nil
}

func (s Source) watchWhole(ctx context.Context, query Query, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	body, err := s.Request(http.MethodGet, query.Resource, query.Namespace).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Stream(ctx)
	if err != nil {
		return nil, err
	}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcher(eventDecoder{bufio.NewReader(body), body}, reporter), nil
}

// eventDecoder reads a watch, which the API server writes as one line for each event.
type eventDecoder struct {
	lines *bufio.Reader
	body  io.Closer
}

func (d eventDecoder) Close() { _ = d.body.Close() }

func (d eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	line, err := d.lines.ReadString('\n')
	if err != nil {
		return "", nil, io.EOF // However the connection ended, the reflector resumes from the last event.
	}
	return decodeEvent(line)
}

func decodeEvent(line string) (watch.EventType, runtime.Object, error) {
	event, object := watch.EventType(gjson.Get(line, "type").Str), gjson.Get(line, "object").Raw
	if event == watch.Error {
		var status metav1.Status
		return event, &status, json.Unmarshal([]byte(object), &status)
	}
	obj, err := decode(object)
	return event, obj, err
}
