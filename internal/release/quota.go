package release

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/release/record"
)

// A dry run cannot tell that several objects together exceed a quota. Each retry would run the hooks,
// write half the objects and roll them back. So a retry waits until the quota itself has changed.

// quotaPatience is how long a retry waits for that at most, since a change can go unseen.
const quotaPatience = time.Hour

// refusingQuota returns the quota that caused err. It returns nil if none did, or if it may not be read.
func (c *Client) refusingQuota(ctx context.Context, namespace string, err error) *record.Quota {
	name := child.ExceededQuota(err)
	if name == "" {
		return nil
	}
	live, err := c.Core.ResourceQuotas(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil
	}
	return &record.Quota{Namespace: namespace, Name: name, Refused: c.Clock.Now().UTC(), Hard: digestOfResources(live.Status.Hard)}
}

func digestOfResources(list corev1.ResourceList) string {
	encoded, _ := json.Marshal(list) // Quantities always encode.
	return digest.Of(encoded)
}

// awaitQuota fails as the latest attempt did, if that was rolled back over a quota and nothing has changed since.
func awaitQuota(ctx context.Context, a *action, next *record.Note) error {
	note := a.History.LatestNote()
	if note == nil || note.Quota == nil || note.Action != record.Rollback || note.Inputs != next.Inputs || !sameReads(note.Reads, next.Reads) ||
		note.RetryAsked(a.Controls.RetryAt) || a.client.Clock.Since(note.Quota.Refused) > quotaPatience {
		return nil
	}
	quota := *note.Quota
	live, err := a.client.Core.ResourceQuotas(quota.Namespace).Get(ctx, quota.Name, metav1.GetOptions{})
	if err != nil || digestOfResources(live.Status.Hard) != quota.Hard {
		return nil // The quota is gone or cannot be read, and only an attempt can tell more.
	}
	switch used := digestOfResources(live.Status.Used); quota.Used {
	case used:
	case "":
		if a.client.Clock.Since(quota.Refused) > time.Minute {
			return nil // After a pause or an outage, room may have been made since the rollback.
		}
		amended := *note
		quota.Used, amended.Quota = used, &quota
		if err := a.amend(ctx, &amended); err != nil {
			return err
		}
	default:
		return nil
	}
	return note.Failure
}
