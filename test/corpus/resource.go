package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// resource is the one custom resource of a trial.
type resource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              map[string]any `json:"spec"`
	Status            struct {
		ObservedGeneration int64              `json:"observedGeneration"`
		Conditions         []metav1.Condition `json:"conditions"`
		DeployedRelease    struct {
			Revision int `json:"revision"`
		} `json:"deployedRelease"`
	} `json:"status,omitzero"`
}

func resourceKey() *unstructured.Unstructured {
	key := &unstructured.Unstructured{}
	key.SetAPIVersion(group + "/v1")
	key.SetKind(kind)
	key.SetNamespace(namespace)
	key.SetName(releaseName)
	return key
}

// get returns the live counterpart of an object.
func (s *site) get(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(obj.GroupVersionKind())
	return live, s.client.Get(ctx, client.ObjectKeyFromObject(obj), live)
}

func (s *site) readResource(ctx context.Context) (found resource, err error) {
	live, err := s.get(ctx, resourceKey())
	if err != nil {
		return found, err
	}
	data, err := live.MarshalJSON()
	return found, errors.Join(err, json.Unmarshal(data, &found))
}

// applySpec creates or changes the resource, and checks that the CRD let the spec through unchanged.
func (s *site) applySpec(ctx context.Context, spec map[string]any) error {
	obj := resourceKey()
	obj.Object["spec"] = spec
	manifest, err := obj.MarshalJSON()
	if err != nil {
		return err
	}
	if err := s.apply(ctx, string(manifest)); err != nil {
		return err
	}
	stored, err := s.readResource(ctx)
	if err != nil {
		return err
	}
	if difference := differ("spec", spec, spec, stored.Spec); difference != nil {
		return fmt.Errorf("the API server changed the spec: %w", difference)
	}
	return nil
}

// awaitStatus waits until done accepts the resource. It gives up early if the operator has given up.
func (s *site) awaitStatus(ctx context.Context, done func(resource) bool) (found resource, err error) {
	// The operator retries some failures by itself, so a stall counts only once it has lasted.
	const lasting = 15 * time.Second
	lastHopeful := time.Now()
	err = await(ctx, func() (err error) {
		if found, err = s.readResource(ctx); err != nil {
			return err
		}
		if done(found) {
			return nil
		}
		if !meta.IsStatusConditionTrue(found.Status.Conditions, "Stalled") {
			lastHopeful = time.Now()
		}
		if time.Since(lastHopeful) > lasting {
			return finalError{errors.New(found.describe())}
		}
		return errors.New(found.describe())
	})
	return found, err
}

func (r resource) revision() int { return r.Status.DeployedRelease.Revision }

func (r resource) isReady() bool {
	return r.Status.ObservedGeneration == r.Generation && meta.IsStatusConditionTrue(r.Status.Conditions, "Ready")
}

func (r resource) describe() string {
	ready := meta.FindStatusCondition(r.Status.Conditions, "Ready")
	if ready == nil {
		return "the resource has no condition Ready"
	}
	return fmt.Sprintf("%s at revision %d: %s", ready.Reason, r.revision(), ready.Message)
}
