//go:build oracle

package oracle

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first generated case")
	caseCount = flag.Uint64("cases", 12, "how many cases to generate, each with the next seed")
	stepCount = flag.Int("steps", 6, "the steps of each generated case")
)

func TestGeneratedCases(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*caseCount; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("to run this case alone: make test-oracle ARGS='-run TestGeneratedCases -seed %d -cases 1 -steps %d'", seed, *stepCount)
				}
			})
			compare(t, generate(seed, *stepCount))
		})
	}
}

// A comparison takes one scenario through helm 3 and through the operator.
type comparison struct {
	t        *testing.T
	chart    chart
	chartDir string
	helm     helmCLI
	ours     *operated

	// deployed is Helm's deployed revision, and revisions how many it has made since the last uninstall.
	deployed struct {
		revision int
		values   values
	}
	revisions int
	// stayed holds the names of hook objects that outlived an uninstall, and that nothing has replaced since.
	stayed map[string]bool

	mu sync.Mutex
	// command is the one that helm is running.
	command string
	used    map[difference]bool
}

// compare stops the test at the first step after which the two differ. It returns the differences that it had to allow.
func compare(t *testing.T, s scenario) map[difference]bool {
	t.Helper()
	c := &comparison{t: t, chart: s.Chart, stayed: map[string]bool{}, used: map[difference]bool{}}
	theirs := newRecorder(newSpace(t), s.Chart)
	config := theirs.config()
	config.Wrap(c.allowInRequests)
	files := s.Chart.files()
	if s.HasKustomization {
		files["crds/kustomization.yaml"] = "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}"
	}
	c.helm, c.chartDir = newHelmCLI(helm3, theirs, config), theirs.WriteFiles(files)
	c.ours = newOperated(newRecorder(newSpace(t), s.Chart), c.chartDir)
	if s.HasKustomization {
		c.allowKustomization(s.Steps[0])
	}

	reached := 0
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the case, which got to step %d:\n%s", reached, s)
		}
	})
	for _, step := range s.Steps {
		reached++
		want, err := c.takeWithHelm(step)
		c.ours.take(step)
		if err != nil {
			c.allowFailedPatch(step, err)
			break
		}
		c.allowFailedPostDelete(step)
		got := c.ours.snapshot()
		c.allowInSnapshots(step, &want, &got)
		text, err := diff(c.chart, want, got)
		c.ours.Must(err)
		if text != "" {
			t.Fatalf("helm and the operator differ after step %d, %s:\n%s", reached, step, text)
		}
	}
	return c.used
}

// takeWithHelm returns what the operator should do and leave. The error is one of helm's that the step does not call for.
func (c *comparison) takeWithHelm(s step) (snapshot, error) {
	c.t.Helper()
	c.helm.arrange(s.Failure)
	scale(c.helm.Space, s.ScaleTo)
	var err error
	switch {
	case s.Action == reapply:
		c.allow(sameSpec)
	case s.Values.Refused:
		return c.allowRefusal(s), nil
	case s.Action == uninstall:
		err = c.runHelm(s.Failure, "uninstall", releaseName)
		if !s.Failure.isBeforeApply() {
			c.revisions = 0
		}
	default:
		err = c.deployWithHelm(s)
	}
	return c.helm.snapshot(), err
}

func (c *comparison) deployWithHelm(s step) error {
	c.t.Helper()
	c.revisions++
	c.setCommand(string(s.Action))
	if err := c.expect(s.Failure, c.helm.deploy(s.Action, c.chartDir, s.Values)); err != nil || s.Failure.isBeforeApply() {
		return err
	}
	c.allowRepeatedKeys(s.Values)
	c.allowUnchangedBlank(s)
	if !s.fails() {
		c.deployed.revision, c.deployed.values = c.revisions, s.Values
	}
	if !s.rollsBack() {
		return nil
	}
	c.allow(automaticRollback)
	if err := c.runHelm(failure{}, "rollback", releaseName, strconv.Itoa(c.deployed.revision)); err != nil {
		return err
	}
	c.allowRepeatedKeys(c.deployed.values)
	c.revisions++
	c.deployed.revision = c.revisions
	return nil
}

func (c *comparison) runHelm(f failure, args ...string) error {
	c.t.Helper()
	c.setCommand(args[0])
	_, err := c.helm.try("", args...)
	return c.expect(f, err)
}

func (c *comparison) setCommand(command string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.command = command
}

// expect returns helm's error, unless it is that of the hook that was to fail.
func (c *comparison) expect(f failure, err error) error {
	c.t.Helper()
	switch {
	case f.Hook == "":
		return err
	case err == nil:
		c.t.Fatalf("helm succeeded, although %s was to fail at %s", f.Hook, f.Event)
	case strings.Contains(err.Error(), f.Hook+" failed"):
		return nil
	}
	return err
}
