//go:build upgrade

package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func (a app) expectEqual(what string, want, got any) {
	a.T.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		a.T.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expectUnchanged compares the resource and its release with their last snapshot.
func (a app) expectUnchanged() {
	a.T.Helper()
	a.expectEqual("the snapshot", a.last, a.snapshot())
}

func (a app) expectNoNewJob() {
	a.T.Helper()
	a.expectEqual("the hooks' Jobs", a.last.Jobs, a.snapshot().Jobs)
}

// withNewRevision returns a history, as Space.History writes it, after one more successful revision.
func withNewRevision(history string) string {
	return fmt.Sprintf("%s %d:deployed", strings.Replace(history, ":deployed", ":superseded", 1), len(strings.Fields(history))+1)
}

// awaitNewerChart waits for the one revision that a newer chart makes, unless the release is held.
func (a app) awaitNewerChart() {
	if a.held {
		return
	}
	a.AwaitHistory(a.name, withNewRevision(a.last.History))
	if a.reason == status.Stopped {
		a.awaitRest(status.Stopped)
	} else {
		a.awaitRest(status.Healthy)
	}
}

// compareUnderNewerChart checks that a hold stands, and that any other release is upgraded with no effect on its pods.
func (a app) compareUnderNewerChart() {
	if a.held {
		a.expectUnchanged()
		return
	}
	now := a.snapshot()
	a.expectEqual("the history", withNewRevision(a.last.History), now.History)
	// A first install that is tried again had no objects to keep.
	if a.last.podTemplate() != nil {
		a.expectEqual("the children's UIDs", a.last.childUIDs(), now.childUIDs())
		a.expectEqual("the pod template", a.last.podTemplate(), now.podTemplate())
		a.expectEqual("the pods", a.last.Pods, now.Pods)
	}
	if a.kind.hooksRunOnce {
		a.expectNoNewJob()
	}
	a.last = now
}

// use takes the resource out of its state, and through repair, an edit and deletion.
func (a app) use() {
	if a.resume != nil {
		a.resume(a)
	}
	history, image := a.History(a.name), a.Field(a.deployment(), imagePath)

	a.Delete(a.service())
	a.AwaitField(a.service(), "spec.ports.0.port", "80")
	a.Patch(a.deployment(), fmt.Sprintf(`{"metadata":{"labels":{%q:"by-hand"}}}`, instanceLabel))
	a.Eventually(func() error {
		return harness.Expect("the Deployment's label", a.Get(a.deployment()).GetLabels()[instanceLabel], a.name)
	})
	a.expectEqual("the image after repairs", image, a.Field(a.deployment(), imagePath))
	a.expectEqual("the history after repairs", history, a.History(a.name))

	a.change(values{"image": editedImage, "podLabels": nil})
	a.awaitImage(editedImage)
	a.AwaitHistory(a.name, withNewRevision(history))

	a.Delete(a.ref)
	a.awaitNothingLeft()
}

func (a app) awaitNothingLeft() {
	a.T.Helper()
	a.AwaitGone(a.ref, a.deployment())
	a.AwaitHistory(a.name, "")
	a.Eventually(func() error {
		if s := a.snapshot(); len(s.Children)+len(s.Jobs)+len(s.Pods) > 0 {
			return fmt.Errorf("the deletion left %v, the Jobs %v and the pods %v", slices.Sorted(maps.Keys(s.Children)), s.Jobs, s.Pods)
		}
		return nil
	})
}
