package crd

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/test/cluster"
)

type definition = apiextensionsv1.CustomResourceDefinition

var (
	// Only the tests that need a cluster start one, so fuzzing does not.
	server     *cluster.Cluster
	startOnce  = sync.OnceValue(func() (err error) { server, err = cluster.Start(context.Background(), cluster.Options{}); return err })
	lastNumber atomic.Int32
)

func TestMain(m *testing.M) {
	m.Run()
	if server != nil {
		if err := server.Stop(); err != nil {
			log.Fatal(err)
		}
	}
}

const baseFields = "{size: {type: integer}, colour: {type: string}}"

// fixture is one API group of its own on the shared server.
type fixture struct {
	*testing.T
	group string
	admin *spy
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{T: t, group: fmt.Sprintf("g%d.example.com", lastNumber.Add(1))}
	f.must(startOnce())
	f.admin = f.installer(server.Config)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) define(fields string, edits ...func(*definition)) *definition {
	kind := thing(props{Type: "object"})
	kind.Group = f.group
	f.must(yaml.UnmarshalStrict([]byte(fields), &kind.Spec.Properties))
	def := Define(kind)
	for _, edit := range edits {
		edit(def)
	}
	return def
}

func (f *fixture) ensure(with *spy, def *definition, wantWrite bool) {
	f.Helper()
	if wrote, err := with.Ensure(f.Context(), def, true); err != nil || wrote != wantWrite {
		f.Fatalf("wrote: %t, want %t; error: %v", wrote, wantWrite, err)
	}
}

func (f *fixture) live() *definition {
	def, err := f.admin.definitions.Get(f.Context(), "things."+f.group, metav1.GetOptions{})
	f.must(err)
	return def
}

func (f *fixture) things() dynamic.ResourceInterface {
	return f.admin.objects.Resource(schema.GroupVersionResource{Group: f.group, Version: "v1", Resource: "things"}).Namespace("default")
}

func (f *fixture) store(name string, spec map[string]any) *unstructured.Unstructured {
	f.Helper()
	obj, err := f.things().Create(f.Context(), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": f.group + "/v1", "kind": "Thing", "metadata": map[string]any{"name": name}, "spec": spec,
	}}, metav1.CreateOptions{})
	f.must(err)
	return obj
}

// user returns an installer that may do only these things with CRDs.
func (f *fixture) user(verbs ...string) *spy {
	name := f.group + strings.Join(verbs, "-")
	config, _, err := server.AddUser(name)
	f.must(err)
	user := f.installer(config)
	if len(verbs) == 0 {
		return user
	}
	rbac := kubernetes.NewForConfigOrDie(server.Config).RbacV1()
	_, err = rbac.ClusterRoles().Create(f.Context(), &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{apiextensionsv1.GroupName}, Resources: []string{"customresourcedefinitions"}, Verbs: verbs}},
	}, metav1.CreateOptions{})
	f.must(err)
	_, err = rbac.ClusterRoleBindings().Create(f.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: name}},
	}, metav1.CreateOptions{})
	f.must(err)
	f.await(func(ctx context.Context) bool {
		_, err := user.definitions.Get(ctx, "things."+f.group, metav1.GetOptions{})
		return err == nil
	})
	return user
}

func (f *fixture) await(done func(context.Context) bool) {
	f.Helper()
	f.must(wait.PollUntilContextTimeout(f.Context(), pollInterval, establishTimeout, true, func(ctx context.Context) (bool, error) {
		return done(ctx), nil
	}))
}

// spy is an Installer whose requests and log are kept.
type spy struct {
	*Installer
	next             http.RoundTripper
	requests, writes atomic.Int32
	lines            []string
}

func (s *spy) RoundTrip(request *http.Request) (*http.Response, error) {
	s.requests.Add(1)
	if request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") {
		s.writes.Add(1)
	}
	return s.next.RoundTrip(request)
}

func (f *fixture) installer(config *rest.Config) *spy {
	transport, err := rest.TransportFor(config)
	f.must(err)
	s := &spy{next: transport}
	logger := funcr.New(func(_, line string) { s.lines = append(s.lines, line) }, funcr.Options{})
	s.Installer, err = NewInstaller(&rest.Config{Host: config.Host, Transport: s, QPS: -1}, logger)
	f.must(err)
	return s
}

func (f *fixture) wantLog(s *spy, want string) {
	f.Helper()
	if got := strings.Join(s.lines, "\n"); len(s.lines) != min(len(want), 1) || !strings.Contains(got, want) {
		f.Errorf("logged %q, want %q once", got, want)
	}
}

func versioned(version string) func(*definition) {
	return func(def *definition) { def.Annotations = map[string]string{VersionAnnotation: version} }
}

func TestANewFieldIsStoredAtOnce(t *testing.T) {
	f := newFixture(t)
	var fields []string
	for i := range 5 {
		name := fmt.Sprint("field", i)
		fields = append(fields, name+": {type: string}")
		f.ensure(f.admin, f.define("{"+strings.Join(fields, ", ")+"}"), true)
		stored := f.store(name, map[string]any{name: "kept"})
		if got, _, _ := unstructured.NestedString(stored.Object, "spec", name); got != "kept" {
			t.Fatalf("spec.%s was pruned", name)
		}
	}
}

func TestAThousandCallersWriteOnce(t *testing.T) {
	f := newFixture(t)
	f.ensure(f.admin, f.define("{size: {type: integer}}"), true)
	operator, def := f.installer(server.Config), f.define(baseFields)
	var callers sync.WaitGroup
	for range 1000 {
		callers.Go(func() {
			if _, err := operator.Ensure(t.Context(), def, true); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	// On a busy machine, the outcome may have expired by now.
	last, _ := operator.outcomes.Load(def.Name)
	last.(*outcome).expires = time.Now().Add(time.Hour)
	before := operator.requests.Load()
	f.ensure(operator, def, false)
	if writes, repeats := operator.writes.Load(), operator.requests.Load()-before; writes != 1 || repeats != 0 {
		t.Errorf("%d writes and %d requests for a repeat, want 1 and 0", writes, repeats)
	}

	restarted := f.installer(server.Config)
	f.ensure(restarted, def, false)
	if got := restarted.requests.Load(); got != 1 {
		t.Errorf("%d requests after a restart, want 1", got)
	}
}

func TestOutcomeThatHasExpiredIsRenewedOnlyForAnUntouchedCRD(t *testing.T) {
	f := newFixture(t)
	def := f.define(baseFields)
	f.ensure(f.admin, def, true)
	operator := f.installer(server.Config)
	f.ensure(operator, def, false)
	last, _ := operator.outcomes.Load(def.Name)

	// Without this client, it could not read the whole CRD.
	whole := operator.definitions
	operator.definitions, last.(*outcome).expires = nil, time.Time{}
	f.ensure(operator, def, false)

	f.ensure(f.admin, f.define("{size: {type: integer}}"), true)
	f.await(func(ctx context.Context) bool {
		cached, err := operator.versions.Get(ctx, def.Name, metav1.GetOptions{ResourceVersion: "0"})
		f.must(err)
		return cached.ResourceVersion != last.(*outcome).version
	})
	operator.definitions, last.(*outcome).expires = whole, time.Time{}
	f.ensure(operator, def, true)
}

func TestCreateNeverReplaces(t *testing.T) {
	f := newFixture(t)
	for i, fields := range []string{"{size: {type: integer}}", baseFields} {
		if wrote, err := f.admin.Ensure(t.Context(), f.define(fields), false); err != nil || wrote != (i == 0) {
			t.Errorf("call %d wrote: %t; error: %v", i, wrote, err)
		}
	}
}

func TestReplacementSparesStoredObjects(t *testing.T) {
	rename := func(def *definition) { def.Spec.Versions[0].Name = "v2" }
	keepV1 := func(def *definition) {
		old := Define(thing(props{Type: "object", XPreserveUnknownFields: new(true)})).Spec.Versions[0]
		old.Storage = false
		def.Spec.Versions = append(def.Spec.Versions, old)
	}
	hideV1 := func(def *definition) { def.Spec.Versions[1].Served = false }
	for name, c := range map[string]struct {
		fields  string
		edits   []func(*definition)
		refusal string
	}{
		"drops an unused field":   {fields: "{size: {type: integer}}"},
		"tightens within the use": {fields: "{size: {type: integer, maximum: 777}}"},
		"adds a storage version":  {fields: baseFields, edits: []func(*definition){rename, keepV1}},
		"prunes":                  {fields: "{colour: {type: string}}", refusal: "it would prune spec.size from the stored Thing default/one"},
		"tightens":                {fields: "{size: {type: integer, maximum: 5}}", refusal: "it would invalidate the stored Thing default/one: spec.size"},
		"changes a type":          {fields: "{size: {type: string}}", refusal: "invalidate the stored Thing default/one: spec.size"},
		"adds a CEL rule":         {fields: "{size: {type: integer, x-kubernetes-validations: [{rule: self < 5}]}}", refusal: "invalidate the stored Thing"},
		"drops a stored version":  {baseFields, []func(*definition){rename}, "it drops version v1"},
		"hides a stored version":  {baseFields, []func(*definition){rename, keepV1, hideV1}, "it stops serving version v1"},
		"prunes by a new version": {"{colour: {type: string}}", []func(*definition){rename, keepV1}, "it would prune spec.size"},
		"is invalid":              {fields: "{size: {}}", refusal: "type: Required value"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.ensure(f.admin, f.define(baseFields), true)
			f.store("one", map[string]any{"size": int64(777)})
			next := f.define(c.fields, c.edits...)
			if c.refusal == "" {
				f.ensure(f.admin, next, true)
				return
			}
			_, err := f.admin.Ensure(t.Context(), next, true)
			if _, ok := errors.AsType[*RefusedError](err); !ok || !strings.Contains(err.Error(), c.refusal) || strings.Contains(err.Error(), "777") {
				t.Errorf("got error %v, want a refusal with %q and no stored value", err, c.refusal)
			}
			if generation := f.live().Generation; generation != 1 {
				t.Errorf("the CRD is at generation %d", generation)
			}
		})
	}
}

func TestARefusalEndsWithItsCause(t *testing.T) {
	f := newFixture(t)
	f.ensure(f.admin, f.define(baseFields), true)
	f.store("one", map[string]any{"colour": "red"})
	next := f.define("{size: {type: integer}}")
	if _, err := f.admin.Ensure(t.Context(), next, true); err == nil {
		t.Fatal("not refused")
	}
	f.must(f.things().Delete(t.Context(), "one", metav1.DeleteOptions{}))
	f.await(func(ctx context.Context) bool {
		wrote, _ := f.admin.Ensure(ctx, next, true)
		return wrote
	})
}

func TestLeavesAloneWhatIsNotItsToReplace(t *testing.T) {
	olm := func(def *definition) { def.Labels = map[string]string{"olm.managed": "true"} }
	all := []string{"get", "create", "update"}
	for name, c := range map[string]struct {
		installed func(*definition)
		verbs     []string
		message   string
	}{
		"OLM's":         {olm, all, "OLM manages it"},
		"a newer one":   {versioned("0.10.0"), all, "the cluster's is newer"},
		"may not read":  {versioned("0.1.0"), nil, "no right"},
		"may not write": {versioned("0.1.0"), []string{"get"}, "no right"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.ensure(f.admin, f.define(baseFields, c.installed), true)
			operator := f.user(c.verbs...)
			f.ensure(operator, f.define("{size: {type: integer}}", versioned("0.9.0")), false)
			f.ensure(operator, f.define("{colour: {type: string}}", versioned("0.9.1")), false)
			f.wantLog(operator, c.message)
			if generation := f.live().Generation; generation != 1 {
				t.Errorf("the CRD is at generation %d", generation)
			}
		})
	}
}

func TestWithoutTheRightToListOnlyAdditionsPass(t *testing.T) {
	f := newFixture(t)
	f.ensure(f.admin, f.define("{size: {type: integer}}", versioned("0.1.0")), true)
	operator := f.user("get", "update")
	f.ensure(operator, f.define(baseFields, versioned("0.2.0")), true)
	operator.lines = nil
	f.ensure(operator, f.define("{size: {type: integer}}", versioned("0.3.0")), false)
	f.ensure(operator, f.define("{size: {type: integer}}", versioned("0.3.1")), false)
	f.wantLog(operator, "cannot list")
	if generation := f.live().Generation; generation != 2 {
		t.Errorf("the CRD is at generation %d", generation)
	}
}

func TestKeepsWhatOthersInjected(t *testing.T) {
	f := newFixture(t)
	bundle, _, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	f.must(err)
	converting := func(bundle []byte) func(*definition) {
		return func(def *definition) {
			def.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
				ConversionReviewVersions: []string{"v1"},
				ClientConfig:             &apiextensionsv1.WebhookClientConfig{Service: &apiextensionsv1.ServiceReference{Namespace: "default", Name: "convert"}, CABundle: bundle},
			}}
		}
	}
	labelled := func(def *definition) { def.Labels = map[string]string{"team": "a"} }
	f.ensure(f.admin, f.define("{size: {type: integer}}", converting(bundle), labelled), true)
	f.ensure(f.admin, f.define(baseFields, converting(nil)), true)
	f.ensure(f.admin, f.define(baseFields, converting([]byte("\n"))), false)
	f.ensure(f.admin, f.define(baseFields), false)
	if live := f.live(); string(conversionClient(live).CABundle) != string(bundle) || live.Labels["team"] != "a" {
		t.Errorf("the CA bundle or the label is gone: %+v, %v", conversionClient(live), live.Labels)
	}
	f.ensure(f.admin, f.define(baseFields, func(def *definition) {
		def.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
	}), true)
}

func TestWarnIfOutdated(t *testing.T) {
	const more = "{size: {type: integer}, colour: {type: string}, shape: {type: string}}"
	for name, c := range map[string]struct {
		fields, version string
		verbs           []string
		warning         string
	}{
		"current":                   {baseFields, "0.2.0", []string{"get"}, ""},
		"newer":                     {"{size: {type: integer}}", "0.1.0", []string{"get"}, ""},
		"lower version":             {baseFields, "0.3.0", []string{"get"}, "older than this operator"},
		"lacks a field":             {more, "0.2.0", []string{"get"}, ".spec.shape"},
		"current, unreadable":       {baseFields, "0.2.0", nil, ""},
		"lacks a field, unreadable": {more, "0.3.0", nil, ".spec.shape"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.ensure(f.admin, f.define(baseFields, versioned("0.2.0")), true)
			operator := f.user(c.verbs...)
			operator.WarnIfOutdated(t.Context(), f.define(c.fields, versioned(c.version)))
			f.wantLog(operator, c.warning)
		})
	}
}
