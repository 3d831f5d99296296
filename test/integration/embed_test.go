package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/cluster"
	"example.com/webapp-operator/test/harness"
)

// buildOutside builds examples/hybrid in a module of its own, from where no internal package can be imported.
func (w world) buildOutside() string {
	w.T.Helper()
	const module = "example.com/webapp-operator"
	// With our requirements as its own, the build needs no network.
	goMod := strings.Replace(w.ReadFile("go.mod"), "module "+module, "module example.org/hybrid", 1) +
		"\nrequire " + module + " v0.0.0\nreplace " + module + " => " + cluster.Root() + "\n"
	dir := w.WriteFiles(map[string]string{"go.mod": goMod, "go.sum": w.ReadFile("go.sum"), "main.go": w.ReadFile("examples/hybrid/main.go")})
	build := exec.CommandContext(w.T.Context(), "go", "build", "-C", dir, "-buildvcs=false", "-ldflags=-s -w", "-o", "hybrid")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		w.T.Fatalf("%v: %s", err, out)
	}
	return filepath.Join(dir, "hybrid")
}

func TestHybridExample(t *testing.T) {
	w := newSpace(t)
	w.Apply(w.ReadFile("examples/website/crd.yaml"))
	program := w.buildOutside()
	w.operator = w.StartOperator(harness.Config{Program: program, Args: []string{examplesFlag()}})
	sample := strings.Replace(w.ReadFile("examples/website/sample.yaml"), "replicas: 2", "replicas: 1", 1)
	w.Apply(sample)
	blog, made := website("v1", "blog"), deployment("blog-deploy")
	w.AwaitReason(blog, status.Healthy)

	w.Patch(blog, `{"metadata":{"labels":{"tier":"gold"}}}`)
	w.AwaitReason(blog, status.ReleaseFailed, "must be test or production")
	w.Patch(blog, `{"metadata":{"labels":{"tier":"production"}}}`)
	w.AwaitField(made, "status.readyReplicas", "2")
	w.Delete(made)
	w.awaitEventAbout(blog, "DriftRepaired", "blog-deploy")
	w.AwaitReason(blog, status.Healthy)
	w.operator.Restart()
	w.operator.Pass(blog)
	log := w.operator.Log()
	w.expect("the runs of the pre-hook", strings.Count(log, "About to deploy"), 2)
	w.expect("the runs of the post-hook", strings.Count(log, `"status":"deployed"`), 2)
	w.expectContains("the log", log, `"site":"blog","replicas":2`)

	// What goes back into the spec is the spec, and not what the translator made of it.
	w.Patch(blog, `{"spec":{"image":"nginx:1.28"}}`)
	w.AwaitReason(blog, status.Healthy)
	w.Annotate(blog, annotation.RollbackTo, "2")
	w.AwaitField(blog, "spec", "map[image:nginx:1.27 replicas:1]")

	render := exec.CommandContext(t.Context(), program, "render", examplesFlag(), "-f", "-")
	render.Stdin = strings.NewReader(strings.Replace(sample, "name: blog", "name: blog\n  labels: {tier: production}", 1))
	rendered, err := render.Output()
	w.Must(err)
	w.expectContains("what render prints", string(rendered), "replicas: 2")
}
