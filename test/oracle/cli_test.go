//go:build oracle

package oracle

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/cluster"
	"example.com/webapp-operator/test/harness"
)

// A shared release is one that the operator and a helm CLI both work on.
type shared struct {
	*operated
	helm     helmCLI
	chartDir string
}

var stamp = harness.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: stampName}

// newShared marks the test as parallel. The chart has a hook for every action, and any further templates.
func newShared(t *testing.T, program string, more ...template) shared {
	t.Helper()
	t.Parallel()
	inSubchart := plainTemplate("items", "List", false)
	inSubchart.InSubchart = true
	c := append(chart{
		plainWorkload(), inSubchart,
		hookSpec{Name: "job", Kind: "Job", Events: slices.DeleteFunc(slices.Clone(hookEvents), func(e string) bool { return e == "test" })}.template(),
		hookSpec{Name: "check", Kind: "Pod", Events: []string{"test"}}.template(),
	}, more...)
	r := newRecorder(newSpace(t), c)
	dir := r.WriteFiles(c.files())
	return shared{operated: newOperated(r, dir), helm: newHelmCLI(program, r, r.config()), chartDir: dir}
}

// everything returns values that render each template. Most templates differ between odd and even steps.
func (s shared) everything(step int) values {
	v := choose(step, variants{})
	v.Sub.Enabled = true
	for _, t := range s.chart {
		v.Global.Variants[t.Name] = step % len(t.Variants)
	}
	return v
}

func (s shared) expect(what string, got, want any) {
	s.T.Helper()
	if text := cmp.Diff(want, got); text != "" {
		s.T.Errorf("%s, -want +got:\n%s", what, text)
	}
}

// takeHookRuns returns the hooks that have succeeded or failed since the last look at the events.
func (s shared) takeHookRuns() (names []string) {
	for _, e := range s.takeEvents() {
		if e.Verb == succeeded || e.Verb == failed {
			names = append(names, e.Name)
		}
	}
	return names
}

func forEachCLI(t *testing.T, test func(t *testing.T, program string)) {
	t.Helper()
	t.Parallel()
	for _, program := range []string{helm3, helm4} {
		t.Run(program, func(t *testing.T) { test(t, program) })
	}
}

func TestHelmReadsAndTestsOurRelease(t *testing.T) {
	forEachCLI(t, func(t *testing.T, program string) {
		s := newShared(t, program)
		s.take(step{Action: install, Values: s.everything(1)})
		s.take(step{Action: upgrade, Values: s.everything(2), Failure: failure{"post-upgrade", "job"}})
		s.take(step{Action: upgrade, Values: s.everything(3)})

		type listed struct{ Name, Revision, Status, Chart string }
		var releases []listed
		s.Must(json.Unmarshal([]byte(s.helm.run("list", "--output", "json")), &releases))
		s.expect("helm list", releases, []listed{{releaseName, "4", "deployed", "generated-1.0.0"}})

		var history []struct{ Status, Description string }
		s.Must(json.Unmarshal([]byte(s.helm.run("history", releaseName, "--output", "json")), &history))
		var lines []string
		for _, revision := range history {
			summary, _, _ := strings.Cut(revision.Description, ":")
			lines = append(lines, revision.Status+": "+summary)
		}
		s.expect("helm history", lines, []string{
			"superseded: Install complete", `failed: Upgrade "app" failed`, "superseded: Rollback to 1", "deployed: Upgrade complete",
		})

		all := s.helm.run("get", "all", releaseName)
		for _, fragment := range []string{
			"REVISION: 4", "USER-SUPPLIED VALUES:\nglobal:", "COMPUTED VALUES:\nextra:", "# Source: generated/templates/job.yaml",
			"# Source: generated/charts/sub/templates/items.yaml", "NOTES:\nStep 3 of app",
		} {
			if !strings.Contains(all, fragment) {
				t.Errorf("helm get all lacks %q:\n%s", fragment, all)
			}
		}

		s.takeEvents()
		s.helm.run("test", releaseName)
		s.operator.Pass(resource)
		s.await(4, status.Healthy)
		s.expect("the hooks that ran", s.takeHookRuns(), []string{"check"})
		s.expect("the history", s.History(releaseName), "1:superseded 2:failed 3:superseded 4:deployed")
	})
}

func TestHelmUpgradesAndRollsBackOurRelease(t *testing.T) {
	forEachCLI(t, func(t *testing.T, program string) {
		s := newShared(t, program)
		s.take(step{Action: install, Values: s.everything(1)})
		s.take(step{Action: upgrade, Values: s.everything(2)})
		uid := s.Field(workloadRef, "metadata.uid")
		s.Annotate(resource, annotation.Paused, "true")
		s.operator.Pass(resource)
		s.takeEvents()

		s.Must(s.helm.deploy(upgrade, s.chartDir, s.everything(3)))
		s.operator.Pass(resource)
		s.expect("the step after helm upgrade", s.Field(stamp, "data.step"), "3")
		s.helm.run("rollback", releaseName, "1")
		s.operator.Pass(resource)
		s.expect("the step after helm rollback", s.Field(stamp, "data.step"), "1")
		s.expect("the hooks that ran", s.takeHookRuns(), slices.Repeat([]string{"job"}, 4))

		s.Annotate(resource, annotation.Paused, "")
		s.await(5, status.Healthy)
		s.expect("the step after the pause", s.Field(stamp, "data.step"), "2")
		s.expect("the history", s.History(releaseName), "1:superseded 2:superseded 3:superseded 4:superseded 5:deployed")
		s.expect("the Deployment's UID", s.Field(workloadRef, "metadata.uid"), uid)

		s.take(step{Action: uninstall})
		for _, obj := range liveObjects(s.Space) {
			t.Errorf("%s %s outlived the resource", obj.GetKind(), obj.GetName())
		}
	})
}

func TestAdoptingAReleaseOfHelm4ChangesNothing(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"fixed output": "fixed", "random output": "{{ randAlpha 20 }} ", "output with the revision": "r{{ .Release.Revision }} ",
	} {
		t.Run(name, func(t *testing.T) {
			password := template{Name: "password", Variants: []string{simpleObject("Secret", "password", "", text)}}
			s := newShared(t, helm4, password)
			secret := harness.Ref{APIVersion: "v1", Kind: "Secret", Name: password.Name}
			s.Must(s.helm.deploy(install, s.chartDir, s.everything(1)))
			s.Must(s.helm.deploy(upgrade, s.chartDir, s.everything(2)))
			before := s.Field(secret, "data.text")
			s.takeEvents()

			s.setSpec(s.everything(2), map[string]string{annotation.Adopt: "true"})
			s.await(2, status.Healthy)
			s.operator.Restart()
			s.operator.Pass(resource)
			s.expect("the history", s.History(releaseName), "1:superseded 2:deployed")
			s.expect("the hooks that ran", s.takeHookRuns(), []string(nil))
			s.expect("the password", s.Field(secret, "data.text"), before)
			s.expect("the Deployment's owner", s.Field(workloadRef, "metadata.ownerReferences.0.name"), releaseName)

			s.take(step{Action: upgrade, Values: s.everything(3)})
			s.expect("the step after an upgrade", s.Field(stamp, "data.step"), "3")
		})
	}
}

func TestHelmTestLeavesAHoldStanding(t *testing.T) {
	forEachCLI(t, func(t *testing.T, program string) {
		t.Parallel()
		for name, f := range map[string]failure{
			"deadline": {}, "pre-upgrade": {"pre-upgrade", "job"}, "post-upgrade": {"post-upgrade", "job"}, "post-install": {"post-install", "job"},
		} {
			for _, operator := range []string{"up", "down"} {
				t.Run(name+"/operator "+operator, func(t *testing.T) { testHold(newShared(t, program), f, operator == "down") })
			}
		}
	})
}

// testHold has a hook fail, or else a rollout miss its deadline, and runs `helm test`.
func testHold(s shared, f failure, isDown bool) {
	bad := step{Action: install, Values: s.everything(2), Failure: f}
	bad.Values.Stuck = f.Hook == ""
	if f.Event != "post-install" {
		s.take(step{Action: install, Values: s.everything(1)})
		bad.Action = upgrade
	}
	s.take(bad)
	held, _ := s.Status(resource)
	history, live := s.History(releaseName), s.Field(stamp, "data.step")
	s.takeEvents()

	if isDown {
		s.operator.Kill()
	}
	s.helm.run("test", releaseName)
	if isDown {
		s.operator.Start()
	}
	s.operator.Pass(resource)
	s.expect("the hooks that ran", s.takeHookRuns(), []string{"check"})
	s.expect("the history", s.History(releaseName), history)
	s.expect("the live step", s.Field(stamp, "data.step"), live)
	if !s.T.Failed() {
		s.AwaitReason(resource, status.Reason(held.Ready().Reason))
	}
}

func TestHelm4UpgradesAnAutoscaledWebApp(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	deploy := func(verb string, version int) {
		s.Run(helm4, verb, workloadName, filepath.Join(cluster.Root(), "helm-charts/webapp"),
			"--set", fmt.Sprintf("image=web:%d,replicas=2,autoscaling.maxReplicas=5", version))
	}
	deploy("install", 1)
	// An autoscaler writes to the scale subresource, and so comes to own the field.
	s.Run("kubectl", "scale", "deployment", workloadName, "--replicas=4")
	deploy("upgrade", 2)
	s.Must(harness.Expect("the image", s.Field(workloadRef, "spec.template.spec.containers.0.image"), "web:2"))
	s.Must(harness.Expect("the count", s.Field(workloadRef, "spec.replicas"), "4"))
}
