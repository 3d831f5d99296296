// Command hybrid is the operator with Go code of its own, for what no template can say.
//
// It serves the Website example. A translator sizes each site by a label, which a chart cannot see, and two hooks keep a log of deploys.
package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	"github.com/operator-framework/helm-operator-plugins/pkg/hook"
	"github.com/operator-framework/helm-operator-plugins/pkg/values"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/webapp-operator/pkg/operator"
	"example.com/webapp-operator/pkg/operator/helmv3"
)

func main() {
	website := schema.GroupKind{Group: "example.com", Kind: "Website"}
	operator.Main(
		helmv3.WithValueTranslator(website, values.TranslatorFunc(translate)),
		helmv3.WithPreHook(website, hook.PreHookFunc(before)),
		helmv3.WithPostHook(website, hook.PostHookFunc(after)),
	)
}

// translate gives a site whose label tier is production two pods at least.
func translate(_ context.Context, site *unstructured.Unstructured) (chartutil.Values, error) {
	spec, _, err := unstructured.NestedMap(site.Object, "spec")
	if err != nil {
		return nil, err
	}
	tier := site.GetLabels()["tier"]
	if !slices.Contains([]string{"", "test", "production"}, tier) {
		return nil, fmt.Errorf("the label tier is %q, but must be test or production", tier)
	}
	if replicas, _ := spec["replicas"].(int64); tier == "production" {
		spec["replicas"] = max(replicas, 2)
	}
	return spec, nil
}

func before(site *unstructured.Unstructured, merged chartutil.Values, log logr.Logger) error {
	log.Info("About to deploy", "site", site.GetName(), "replicas", merged["replicas"])
	return nil
}

func after(site *unstructured.Unstructured, deployed release.Release, log logr.Logger) error {
	log.Info("Has been deployed", "site", site.GetName(), "revision", deployed.Version, "status", deployed.Info.Status)
	return nil
}
