package apply

import (
	"errors"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
)

func answer(code int32, reason metav1.StatusReason, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Reason: reason, Message: message}}
}

func forbidden(message string) error {
	return answer(http.StatusForbidden, metav1.StatusReasonForbidden, message)
}

func unprocessable(message string) error {
	return answer(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, message)
}

func object(apiVersion, kind, name, content string) manifest.Object {
	return manifest.Object{Ref: manifest.Ref{APIVersion: apiVersion, Kind: kind, Name: name}, JSON: []byte(content)}
}

func TestCauseOf(t *testing.T) {
	service, custom := object("v1", "Service", "a", "").Ref, object("example.com/v1", "Thing", "a", "").Ref
	for name, c := range map[string]struct {
		ref    manifest.Ref
		err    error
		want   cause
		reason status.Reason
	}{
		"a missing right":   {service, forbidden(`services "a" is forbidden: User "op" cannot patch resource "services"`), certain, status.Forbidden},
		"an escalation":     {service, forbidden(`roles "a" is forbidden: user "op" (groups=["a"]) is attempting to grant RBAC permissions not currently held`), ruled, status.Forbidden},
		"a webhook's 403":   {service, forbidden(`admission webhook "a.example.com" denied the request: no`), ruled, status.ReleaseFailed},
		"a quota":           {service, forbidden(`services "a" is forbidden: exceeded quota: q, requested: services=1`), ruled, status.ReleaseFailed},
		"a policy":          {service, unprocessable(`services "a" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request`), ruled, status.ReleaseFailed},
		"validation":        {service, unprocessable(`spec.ports: Required value`), invalid, status.ReleaseFailed},
		"a CRD's schema":    {custom, unprocessable(`spec.size: Unsupported value`), ruled, status.ReleaseFailed},
		"a port":            {service, unprocessable(`nodePort: Invalid value: 30001: provided port is already allocated`), taken, status.ReleaseFailed},
		"a namespace":       {service, answer(http.StatusNotFound, metav1.StatusReasonNotFound, `namespaces "new" not found`), missing, status.ReleaseFailed},
		"a webhook is down": {service, apierrors.NewInternalError(errors.New(`failed calling webhook "a"`)), missing, status.ReleaseFailed},
		"no answer":         {service, errors.New("connection refused"), certain, status.ReleaseFailed},
		"a name conflict":   {service, status.Failing(status.NameConflict, "theirs"), certain, status.NameConflict},
	} {
		if got, reason := causeOf(c.ref, c.err), status.ProblemOf(c.err).Reason; got != c.want || reason != c.reason {
			t.Errorf("%s: the cause is %d and the reason %s, want %d and %s", name, got, reason, c.want, c.reason)
		}
	}
}

func TestWhatAnEarlierWriteMayClear(t *testing.T) {
	const before, relabelled, changed = `{"metadata":{"v":1},"spec":1}`, `{"metadata":{"v":2},"spec":1}`, `{"metadata":{"v":1},"spec":2}`
	refused := object("v1", "Service", "b", changed)
	for name, c := range map[string]struct {
		kind, content string
		cause         cause
		want          bool
	}{
		"a quota is raised":              {"ResourceQuota", changed, ruled, true},
		"a quota only gets a label":      {"ResourceQuota", relabelled, ruled, false},
		"a namespace gets a label":       {"Namespace", relabelled, ruled, true},
		"a ConfigMap rules nothing":      {"ConfigMap", changed, ruled, false},
		"another Service gives up share": {"Service", changed, ruled, true},
		"another Service gives up port":  {"Service", changed, taken, true},
		"no other Service changes":       {"ConfigMap", changed, taken, false},
		"nothing makes a bad one valid":  {"ResourceQuota", changed, invalid, false},
	} {
		var earlier outlook
		first := object("v1", c.kind, "a", c.content)
		earlier.add(first, []manifest.Object{object("v1", c.kind, "a", before)})
		if got := earlier.mayClear(c.cause, refused.Ref, []manifest.Object{first, refused}); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
