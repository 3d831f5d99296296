package crd

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	pollInterval     = 100 * time.Millisecond
	establishTimeout = time.Minute
	publishTimeout   = 10 * time.Second
)

func (i *Installer) awaitEstablished(ctx context.Context, def *apiextensionsv1.CustomResourceDefinition) (version string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, establishTimeout)
	defer cancel()
	for !apihelpers.IsCRDConditionTrue(def, apiextensionsv1.Established) {
		if names := apihelpers.FindCRDCondition(def, apiextensionsv1.NamesAccepted); names != nil && names.Status == apiextensionsv1.ConditionFalse {
			return "", &RefusedError{def.Name, "its names are not accepted: " + names.Message}
		}
		time.Sleep(pollInterval)
		var err error
		if def, err = i.definitions.Get(ctx, def.Name, metav1.GetOptions{}); err != nil {
			return "", fmt.Errorf("wait until it is established: %w", err)
		}
	}
	return def.ResourceVersion, nil
}

// awaitPublished waits until the API server's OpenAPI shows every field. A replaced CRD stays
// Established throughout, and an object written before the server has caught up loses its new fields.
func (i *Installer) awaitPublished(ctx context.Context, def *apiextensionsv1.CustomResourceDefinition) {
	err := wait.PollUntilContextTimeout(ctx, pollInterval, publishTimeout, true, func(ctx context.Context) (bool, error) {
		missing, err := i.unpublishedFields(ctx, def)
		if apierrors.IsForbidden(err) {
			return false, err
		}
		return err == nil && len(missing) == 0, nil
	})
	if err != nil {
		i.log.V(1).Info("Going on without having seen the CRD's schema published", "crd", def.Name, "error", err.Error())
	}
}

// unpublishedFields compares def with the OpenAPI documents, which every user may read.
func (i *Installer) unpublishedFields(ctx context.Context, def *apiextensionsv1.CustomResourceDefinition) ([]string, error) {
	var missing []string
	for _, version := range def.Spec.Versions {
		if !version.Served || version.Schema == nil {
			continue
		}
		published, err := i.publishedSchema(ctx, def.Spec.Group, version.Name, def.Spec.Names.Kind)
		if err != nil {
			return nil, err
		}
		missing = append(missing, missingFields("", *version.Schema.OpenAPIV3Schema, *published)...)
	}
	return missing, nil
}

func (i *Installer) publishedSchema(ctx context.Context, group, version, kind string) (*props, error) {
	raw, err := fetchSchema(ctx, i.discovery.RESTClient(), schema.GroupVersionKind{Group: group, Version: version, Kind: kind})
	if err != nil {
		return nil, err
	}
	published := &props{}
	return published, json.Unmarshal(raw, published)
}

// WarnIfOutdated logs a warning if the cluster's CRD is of a lower version than want or
// lacks some of its fields. It needs no right to read CRDs, and says nothing about an absent one.
func (i *Installer) WarnIfOutdated(ctx context.Context, want *apiextensionsv1.CustomResourceDefinition) {
	var missing []string
	live, err := i.definitions.Get(ctx, want.Name, metav1.GetOptions{})
	older := err == nil && isOlder(live, want)
	if err == nil {
		for _, version := range want.Spec.Versions {
			if have := schemaOf(live, version.Name); have != nil && version.Schema != nil {
				missing = append(missing, missingFields("", *version.Schema.OpenAPIV3Schema, *have)...)
			}
		}
	} else if apierrors.IsForbidden(err) {
		missing, err = i.unpublishedFields(ctx, want)
	}
	switch {
	case err != nil:
		i.log.V(1).Info("Cannot tell whether the installed CRD is current", "crd", want.Name, "error", err.Error())
	case older || len(missing) > 0:
		i.log.Info("WARNING: the installed CRD is older than this operator, and the API server drops the fields that it lacks. "+
			"Apply the operator's CRD, or run with --install-crds", "crd", want.Name, "missingFields", missing)
	}
}
