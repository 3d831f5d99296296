package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"

	helmchart "helm.sh/helm/v3/pkg/chart"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
)

// deployer returns the work of installing or upgrading: the chart's CRDs first, then the release.
func (r *Reconciler) deployer(resource *mirror.Object) work {
	return func(ctx context.Context, req release.Request) release.Result {
		apis := r.APIs.Snapshot()
		inputs, err := r.inputsOf(resource)
		if err == nil && r.watch.CRDs != watches.Skip {
			err = r.ensureCRDs(ctx, inputs.Values)
		}
		if err == nil && r.APIs.Snapshot() != apis {
			inputs, err = r.inputsOf(resource) // The chart's own CRDs are among its capabilities.
		}
		if err != nil {
			return release.Result{Err: err}
		}
		req.Inputs = inputs
		return r.releases.Deploy(ctx, req)
	}
}

func (r *Reconciler) ensureCRDs(ctx context.Context, values map[string]any) error {
	files, err := r.watch.Chart.CRDs(values)
	if err != nil {
		return err
	}
	for _, file := range files {
		definitions, err := r.parsedCRDs(file.File)
		if err != nil {
			return fmt.Errorf("%s: %w", file.Filename, err)
		}
		for _, definition := range definitions {
			if err := r.ensureCRD(ctx, definition); err != nil {
				return err
			}
		}
	}
	return nil
}

// parsedCRDs parses each file once. CRDs are large, and every resource of the watch shares them.
func (r *Reconciler) parsedCRDs(file *helmchart.File) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	type parser = func() ([]*apiextensionsv1.CustomResourceDefinition, error)
	entry, _ := r.crdFiles.LoadOrStore(file, sync.OnceValues(func() ([]*apiextensionsv1.CustomResourceDefinition, error) {
		return crd.Parse(file.Data)
	}))
	parse, _ := entry.(parser)
	return parse()
}

func (r *Reconciler) ensureCRD(ctx context.Context, definition *apiextensionsv1.CustomResourceDefinition) error {
	_, err := r.CRDs.Ensure(ctx, definition, r.watch.CRDs == watches.CreateReplace)
	if _, refused := errors.AsType[*crd.RefusedError](err); refused {
		return status.Failing(status.CRDRefused, "%s", err)
	}
	if err != nil {
		return err
	}
	for _, version := range definition.Spec.Versions {
		gvk := schema.GroupVersionKind{Group: definition.Spec.Group, Version: version.Name, Kind: definition.Spec.Names.Kind}
		if _, err := r.APIs.Snapshot().Resource(gvk); version.Served && err != nil {
			return r.APIs.Refresh(0)
		}
	}
	return nil
}
