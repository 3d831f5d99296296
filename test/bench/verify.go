package main

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// fields maps paths in an object to their values.
type fields map[string]string

var children = map[schema.GroupVersionResource]func(name, version string) fields{
	{Group: "apps", Version: "v1", Resource: "deployments"}: func(name, version string) fields {
		return fields{"spec.template.spec.containers.0.image": "app:" + version, "spec.template.spec.serviceAccountName": name}
	},
	{Version: "v1", Resource: "services"}: func(name, _ string) fields {
		return fields{"spec.ports.0.port": "80", `spec.selector.app\.kubernetes\.io/instance`: name}
	},
	{Version: "v1", Resource: "secrets"}: func(name, _ string) fields {
		return fields{"data.password": base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%x", sha256.Sum256([]byte(name))))}
	},
	{Version: "v1", Resource: "serviceaccounts"}: func(string, string) fields { return nil },
	configMaps: func(_, version string) fields { return fields{"data.version": version} },
}

// verify checks that every release has its five children, at this version and of the trial's chart.
func (t *trial) verify(ctx context.Context, version string) error {
	if t.resource == webApps {
		return nil // A WebApp is Running only once its children are.
	}
	for resource, fieldsOf := range children {
		list, err := t.dynamic.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{LabelSelector: "helm.sh/chart=bench-" + t.chartVersion})
		if err != nil {
			return err
		}
		if len(list.Items) != t.releases {
			return fmt.Errorf("there are %d %s of chart version %s, want %d", len(list.Items), resource.Resource, t.chartVersion, t.releases)
		}
		for _, obj := range list.Items {
			encoded, err := obj.MarshalJSON()
			if err != nil {
				return err
			}
			want := fields{"metadata.ownerReferences.#": "1", "metadata.ownerReferences.0.name": obj.GetName()}
			if t.resource == helmReleases {
				want = fields{} // Flux gives its objects no owner.
			}
			maps.Copy(want, fieldsOf(obj.GetName(), version))
			for path, value := range want {
				if got := gjson.GetBytes(encoded, path).String(); got != value {
					return fmt.Errorf("%s/%s has %s %q, want %q", resource.Resource, obj.GetName(), path, got, value)
				}
			}
		}
	}
	return nil
}
