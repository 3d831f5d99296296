// Package helmv3 adds the translators and hooks of helm-operator-plugins to the operator.
//
// Their signatures have Helm v3's types in them, which is why they are apart from package operator.
package helmv3

import (
	"context"

	"github.com/go-logr/logr"
	"github.com/operator-framework/helm-operator-plugins/pkg/hook"
	"github.com/operator-framework/helm-operator-plugins/pkg/values"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/webapp-operator/internal/chart/extension"
	"example.com/webapp-operator/pkg/operator"
)

// WithValueTranslator has translator make the chart's values for each resource of a kind. A kind has one, so a later one replaces it.
//
// The spec that it sees has the resource's references and the watch's overrides merged in. It is called when those, the labels
// or the annotations change, and once in each reconcile period. It is also called by the webhook, render and diff, and for several
// resources at once. So it must not write, and must give the same values for the same input.
func WithValueTranslator(kind schema.GroupKind, translator values.Translator) operator.Option {
	return func(code extension.Set) {
		code.For(kind).Translate = func(ctx context.Context, resource *unstructured.Unstructured) (map[string]any, error) {
			return translator.Translate(ctx, resource)
		}
	}
}

// WithPreHook runs a hook once before each install, upgrade and rollback, and not on every pass as helm-operator-plugins does.
//
// It gets the values with the chart's defaults in them. Changing them has no effect, and an error is only logged.
func WithPreHook(kind schema.GroupKind, preHook hook.PreHook) operator.Option {
	return func(code extension.Set) {
		own := code.For(kind)
		own.Before = append(own.Before, func(ctx context.Context, resource *unstructured.Unstructured, next *release.Release) error {
			merged, err := chartutil.CoalesceValues(next.Chart, next.Config)
			if err != nil {
				return err
			}
			return preHook.Exec(resource, merged, logr.FromContextOrDiscard(ctx))
		})
	}
}

// WithPostHook runs a hook once after each install, upgrade and rollback that has been deployed, and not on every pass.
//
// The release's chart is shared, and must not be changed. An error is only logged.
func WithPostHook(kind schema.GroupKind, postHook hook.PostHook) operator.Option {
	return func(code extension.Set) {
		own := code.For(kind)
		own.After = append(own.After, func(ctx context.Context, resource *unstructured.Unstructured, deployed *release.Release) error {
			return postHook.Exec(resource, *deployed, logr.FromContextOrDiscard(ctx))
		})
	}
}
