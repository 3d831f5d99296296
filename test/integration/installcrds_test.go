package integration

import (
	"strings"
	"testing"

	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/test/cluster"
	"example.com/webapp-operator/test/harness"
)

func TestInstallCRDsReplacesAnOlderCRDAndKeepsANewerOne(t *testing.T) {
	t.Parallel()
	const (
		warning = "the installed CRD is older than this operator"
		field   = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/imagePullPolicy"
	)
	// The other tests need the WebApp CRD whole, so this one has an API server to itself.
	own, err := harness.Start(t.Context(), cluster.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := own.Stop(); err != nil {
			t.Error(err)
		}
	})
	w := world{Space: own.NewSpace(t)}
	webApps := harness.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "webapps.myapp.example.com"}
	removeField := func() {
		w.Run("kubectl", "patch", "crd", webApps.Name, "--type=json", "-p", `[{"op": "remove", "path": "`+field+`"}]`)
	}
	hasField := func() bool {
		return w.Run("kubectl", "get", "crd", webApps.Name, "-o", "jsonpath={"+strings.NewReplacer("/0", "[0]", "/", ".").Replace(field)+"}") != ""
	}
	w.Apply(w.ReadFile("config/crd/bases/myapp.example.com_webapps.yaml"))
	removeField()

	// An operator has dealt with the CRD by the time that it is ready.
	w.operator = w.StartOperator(harness.Config{})
	w.expectContains("the log", w.operator.Log(), warning)
	w.expectContains("the log", w.operator.Log(), "spec.imagePullPolicy")
	w.expect("whether the field is there without the flag", hasField(), false)

	w.operator.Config.Args = []string{"--install-crds"}
	w.operator.Restart()
	w.expect("whether the field is there with the flag", hasField(), true)

	removeField()
	w.Annotate(webApps, crd.VersionAnnotation, "999.0.0")
	newer := w.Field(webApps, "metadata.resourceVersion")
	w.operator.Restart()
	w.expectContains("the log", w.operator.Log(), "the cluster's is newer")
	w.expectField(webApps, "metadata.resourceVersion", newer)
}
