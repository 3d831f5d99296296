package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/test/cluster"
)

// measureSecrets installs beside the usual number of unrelated Secrets and ten times that, without a lookup of a Secret and with one.
func measureSecrets(ctx context.Context, o options) error {
	var results table
	for _, secrets := range []int{o.secrets, 10 * o.secrets} {
		log.Printf("  Adding %d Secrets", secrets)
		err := inArena(ctx, secrets, cluster.Options{}, func(a *arena) error {
			for _, lookup := range slices.Repeat([]bool{false, true}, o.fewRuns) {
				t := newTrial(o)
				t.arena, t.workload = a, benchWorkload(lookup)
				if err := t.through(ctx, t.installing, t.peaking, t.removing); err != nil {
					return err
				}
				results.add(fmt.Sprintf("%d Secrets, lookup: %t", secrets, lookup), t.figures)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	results.print(rows...)
	return nil
}

func (t *trial) removing(ctx context.Context) error {
	api := t.dynamic.Resource(benches).Namespace(namespace)
	if err := api.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
		return err
	}
	return until(ctx, func() (bool, error) {
		left, err := api.List(ctx, metav1.ListOptions{Limit: 1})
		return err == nil && len(left.Items) == 0, err
	})
}
