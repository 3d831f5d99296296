package controller

import (
	"errors"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/health"
)

// observeScheme gives the URL the scheme of the listener that serves it. The chart's guess stands if the Gateway cannot be read.
func (o *childObserver) observeScheme(s subject, seen *observed) {
	route := seen.health.Route
	// The mirror has the operator's rights, which an account may lack.
	if route == nil || len(route.Gateways) == 0 || s.desired.Identity.Account != "" {
		return
	}
	address, err := url.Parse(seen.health.Primary.Status.URL)
	if err != nil || !slices.Contains(route.Hosts, address.Hostname()) {
		return
	}
	gateways, err := s.children.APIs.Snapshot().AnyVersion(schema.GroupVersionKind{Group: health.GatewayGroup, Version: "v1", Kind: "Gateway"})
	if err != nil {
		return
	}
	scheme := ""
	for _, parent := range route.Gateways {
		stream, err := o.gateways.Stream(gateways.GroupVersionResource, parent.Namespace)
		if errors.Is(err, mirror.ErrBehind) {
			seen.isUnsure = true
			seen.timer.Await(s.now.Add(relistPoll))
		}
		if stream == nil {
			continue
		}
		if gateway := stream.Get(parent.Namespace, parent.Name); gateway != nil {
			scheme = max(scheme, parent.Scheme(gateway.JSON, address.Hostname())) // Of the two, https is the greater.
		}
	}
	if primary := &seen.health.Primary.Status; scheme != "" {
		primary.URL = scheme + primary.URL[len(address.Scheme):]
	}
}
