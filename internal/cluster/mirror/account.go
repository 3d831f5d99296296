package mirror

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/transport"
)

// As returns a source whose requests impersonate a ServiceAccount. The API server does not look whether
// the account exists, so each request first asks exists, and is refused here if it does not.
func (s Source) As(account types.NamespacedName, exists func() (bool, error)) Source {
	user := serviceaccount.MakeUsername(account.Namespace, account.Name)
	return s.through(existingAccount{user, exists, transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: user}, s.transport())})
}

type existingAccount struct {
	user   string
	exists func() (bool, error)
	next   http.RoundTripper
}

var requestInfo = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// RoundTrip words its refusal as the authoriser would, so that callers treat it as any missing right.
func (a existingAccount) RoundTrip(req *http.Request) (*http.Response, error) {
	switch exists, err := a.exists(); {
	case err != nil:
		return nil, fmt.Errorf("look for the ServiceAccount to act as: %w", err)
	case exists:
		return a.next.RoundTrip(req)
	}
	info, err := requestInfo.NewRequestInfo(req)
	if err != nil {
		return nil, err
	}
	refusal := apierrors.NewForbidden(schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}, info.Name,
		fmt.Errorf("User %q cannot %s resource %q, because that ServiceAccount does not exist", a.user, info.Verb, info.Resource)).ErrStatus //nolint:staticcheck // The authoriser has this capital.
	refusal.APIVersion, refusal.Kind = "v1", "Status"
	body, err := json.Marshal(refusal)
	return &http.Response{
		StatusCode: http.StatusForbidden, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Body: io.NopCloser(bytes.NewReader(body)), Request: req,
	}, err
}
