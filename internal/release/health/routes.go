package health

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// GatewayGroup is the Gateway API's.
const GatewayGroup = "gateway.networking.k8s.io"

// Route is an Ingress or an HTTPRoute.
type Route struct {
	status.Routing
	// Hosts and Gateways are those of an HTTPRoute.
	Hosts    []string
	Gateways []Parent
}

// Parent is a Gateway, or some of its listeners.
type Parent struct {
	Kind        string `json:"kind"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	SectionName string `json:"sectionName"`
	Port        int64  `json:"port"`
}

func (r *Route) isWorseThan(other *Route) bool {
	order := []metav1.ConditionStatus{metav1.ConditionTrue, metav1.ConditionUnknown, metav1.ConditionFalse}
	return slices.Index(order, r.Status) > slices.Index(order, other.Status)
}

func routeOf(ref manifest.Ref, live *mirror.Object) *Route {
	accepted := status.Routing{Status: metav1.ConditionTrue, Reason: status.RouteAccepted, Message: ref.String() + " is accepted"}
	switch {
	case ref.Is(GatewayGroup, "HTTPRoute"):
		return httpRoute(ref, live, accepted)
	case !ref.Is("networking.k8s.io", "Ingress"):
		return nil
	case gjson.GetBytes(live.JSON, "status.loadBalancer.ingress.#").Int() > 0:
		return &Route{Routing: accepted}
	}
	// An address is the only sign of acceptance that an Ingress has.
	return &Route{Routing: status.Routing{
		Status: metav1.ConditionUnknown, Reason: "NoAddress", Message: fmt.Sprintf("No controller has given %s an address. If that lasts, check its class", ref),
	}}
}

// conditionReason is what a condition's reason may be.
var conditionReason = regexp.MustCompile(`^[A-Za-z]\w{0,63}$`)

func httpRoute(ref manifest.Ref, live *mirror.Object, accepted status.Routing) *Route {
	var fields struct {
		Spec struct {
			Hostnames  []string `json:"hostnames"`
			ParentRefs []Parent `json:"parentRefs"`
		} `json:"spec"`
		Status struct {
			Parents []struct {
				ParentRef  Parent             `json:"parentRef"`
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"parents"`
		} `json:"status"`
	}
	_ = json.Unmarshal(live.JSON, &fields) // The API server has validated it.
	route := &Route{Hosts: fields.Spec.Hostnames, Routing: status.Routing{
		Status: metav1.ConditionUnknown, Reason: "NoAnswer", Message: fmt.Sprintf("No controller has answered %s. If that lasts, check that its Gateway exists", ref),
	}}
	for _, parent := range fields.Spec.ParentRefs {
		if parent.Namespace = cmp.Or(parent.Namespace, ref.Namespace); cmp.Or(parent.Kind, "Gateway") == "Gateway" {
			route.Gateways = append(route.Gateways, parent)
		}
	}
	for _, parent := range fields.Status.Parents {
		for _, name := range []string{"Accepted", "ResolvedRefs"} {
			switch c := meta.FindStatusCondition(parent.Conditions, name); {
			case c == nil || c.ObservedGeneration != 0 && c.ObservedGeneration != live.Generation:
			case c.Status == metav1.ConditionFalse:
				message := fmt.Sprintf("Gateway %s does not accept %s: %s", parent.ParentRef.Name, ref, cmp.Or(c.Message, c.Reason))
				route.Routing = status.Routing{Status: c.Status, Reason: cmp.Or(conditionReason.FindString(c.Reason), "Refused"), Message: message}
				return route
			case c.Status == metav1.ConditionTrue && name == "Accepted":
				route.Routing = accepted
			}
		}
	}
	return route
}

// Scheme returns https or http, whichever the best of the Gateway's listeners for this parent and host speaks. It is "" if none fits.
func (p Parent) Scheme(gateway []byte, host string) (scheme string) {
	for _, listener := range gjson.GetBytes(gateway, "spec.listeners").Array() {
		hostname := cmp.Or(listener.Get("hostname").Str, host)
		suffix, isWildcard := strings.CutPrefix(hostname, "*")
		switch protocol := listener.Get("protocol").Str; {
		case hostname != host && (!isWildcard || !strings.HasSuffix(host, suffix)):
		case p.SectionName != "" && p.SectionName != listener.Get("name").Str, p.Port != 0 && p.Port != listener.Get("port").Int():
		case protocol == "HTTPS":
			return "https"
		case protocol == "HTTP":
			scheme = "http"
		}
	}
	return scheme
}
