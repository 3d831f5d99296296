package release

import (
	"context"
	"encoding/json"

	"example.com/webapp-operator/internal/base/annotation"
)

// Restart rolls the pods of the deployed revision's workloads, as the annotation restart-at asks, and makes no revision.
// With the same request, it does nothing a second time.
func (c *Client) Restart(ctx context.Context, req Request) Result {
	return c.do(ctx, req, func(a *action) error {
		stored := a.History.Deployed()
		if stored == nil {
			return nil
		}
		deployed, err := a.load(ctx, stored)
		if err != nil {
			return err
		}
		stamp, _ := json.Marshal(map[string]string{annotation.RestartedAt: a.Controls.RestartAt}) // Strings always encode.
		patch := []byte(`{"spec":{"template":{"metadata":{"annotations":` + string(stamp) + `}}}}`)
		for _, obj := range deployed.Objects {
			if !obj.IsWorkload() {
				continue
			}
			live, err := a.client.Children.Find(ctx, obj.Ref)
			if err == nil && live != nil && a.Identity.Owns(live) {
				_, err = a.client.Children.Patch(ctx, obj.Ref, patch)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
