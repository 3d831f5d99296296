package merge

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// Each is an object with %s where a case puts its fields.
const (
	service   = "{apiVersion: v1, kind: Service, spec: {%s}}"
	secret    = "{apiVersion: v1, kind: Secret, %s}"
	account   = "{apiVersion: v1, kind: ServiceAccount, %s}"
	claimKind = "{apiVersion: v1, kind: PersistentVolumeClaim, spec: {%s}}"
	role      = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, %s}"
	policy    = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {%s}}"
	set       = "{apiVersion: apps/v1, kind: StatefulSet, spec: {%s}}"
	pods      = "{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {%s}}}}"
	container = "{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{name: app, %s}]}}}}"
	webhooks  = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, webhooks: [{name: a, %s}]}"
	custom    = "{apiVersion: example.com/v1, kind: Thing, spec: {%s}}"
)

const inContainer = "spec.template.spec.containers[0]."

type mergeCase struct {
	name, kind string
	// before is what we wrote, served is what the server made of that, and edited is what someone else then did.
	before, served, edited string
	// after is the new manifest, and want the object at the end. By default they are before, and the live object.
	after, want      string
	drift, rewritten string
	isRollback       bool
	// writer wrote before, if that was not us, and tracked is what it came to own, if defaults made that more.
	writer, tracked string
}

var upgrades = []mergeCase{
	{name: "a port gains its UDP twin", kind: service, before: "ports: [{name: t, port: 53}]", served: "ports: [{name: t, port: 53, protocol: TCP, nodePort: 30001}]",
		after: "ports: [{name: t, port: 53}, {name: u, port: 53, protocol: UDP}]", want: "ports: [{name: t, port: 53, protocol: TCP, nodePort: 30001}, {name: u, port: 53, protocol: UDP}]"},
	{name: "and loses it", kind: service, before: "ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]", after: "ports: [{port: 53, protocol: TCP}]", want: "ports: [{port: 53, protocol: TCP}]"},
	{name: "a variable is repeated", kind: container, before: "env: [{name: A, value: base}]", after: "env: [{name: A, value: base}, {name: A, value: mine}]", want: "env: [{name: A, value: base}, {name: A, value: mine}]"},
	{name: "and no longer", kind: container, before: "env: [{name: A, value: base}, {name: A, value: mine}]", after: "env: [{name: A, value: base}]", want: "env: [{name: A, value: base}]"},
	{name: "variables change places", kind: container, before: "env: [{name: A}, {name: B}]", after: "env: [{name: B}, {name: A}]", want: "env: [{name: B}, {name: A}]"},
	{name: "a variable goes, and an added one stays", kind: container, before: "env: [{name: A}]", edited: "env: [{name: A}, {name: X}]", after: "image: a", want: "image: a, env: [{name: X}]"},
	{name: "an injected container stays first", kind: pods, before: "containers: [{name: app}]", edited: "containers: [{name: proxy}, {name: app}]",
		after: "containers: [{name: app}, {name: more}]", want: "containers: [{name: proxy}, {name: app}, {name: more}]"},
	{name: "a dropped table goes with its defaults", kind: container, before: "livenessProbe: {exec: {command: [a]}}", served: "livenessProbe: {exec: {command: [a]}, periodSeconds: 10}", after: "image: a", want: "image: a"},
	{name: "a null that did not change", kind: claimKind, before: "storageClassName: null", served: "storageClassName: standard", after: "storageClassName: null, volumeMode: Block", want: "storageClassName: standard, volumeMode: Block"},
	{name: "a value becomes null", kind: claimKind, before: "storageClassName: fast", after: "storageClassName: null", want: " "},
	{name: "a value becomes blank", kind: secret, before: "data: {a: YQ==}", after: "data: {a: ''}", want: "data: {a: ''}"},
	{name: "a blank is dropped", kind: custom, before: "a: 1, b: '', c: null", after: "a: 1", want: "a: 1"},
	{name: "but not once it is filled in", kind: secret, before: "data: {a: '', b: YQ==}", edited: "data: {a: eA==, b: YQ==}", after: "data: {b: YQ==}"},
	{name: "a strategy leaves its defaults behind", kind: set, before: "replicas: 1", served: "replicas: 1, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}",
		after: "replicas: 1, updateStrategy: {type: OnDelete}", want: "replicas: 1, updateStrategy: {type: OnDelete}"},
	{name: "aggregated rules", kind: role, before: "rules: [], aggregationRule: {}", edited: "rules: [{verbs: [get]}], aggregationRule: {}",
		after: "rules: [], aggregationRule: {}, metadata: {labels: {a: b}}", want: "rules: [{verbs: [get]}], aggregationRule: {}, metadata: {labels: {a: b}}"},
	{name: "our annotations go, and not theirs", kind: secret, before: "metadata: {annotations: {a: b}}", edited: "metadata: {annotations: {a: b, x: z}}", after: "metadata: {}", want: "metadata: {annotations: {x: z}}"},
	{name: "a rewrite does not hide an edit of the manifest", kind: container, before: "image: a", served: "image: mirror/a", after: "image: b", want: "image: b"},
	{name: "our data goes, and not theirs", kind: secret, before: "data: {a: YQ==}", edited: "data: {a: YQ==, x: eA==}", after: "type: Opaque", want: "type: Opaque, data: {x: eA==}"},
	{name: "a custom resource gains blanks", kind: custom, before: "a: 1", after: "a: 1, b: '', c: []", want: "a: 1, b: '', c: []"},
	{name: "but not over what a stranger set", kind: custom, before: "a: 1", edited: "a: 1, b: theirs", after: "a: 1, b: ''"},
	{name: "a rollback restores our data", kind: secret, isRollback: true, before: "data: {a: Yg==}", after: "data: {a: YQ==}", want: "data: {a: YQ==}"},
	{name: "and leaves what was rotated", kind: secret, isRollback: true, before: "data: {a: Yg==}", edited: "data: {a: eA==}", after: "data: {a: YQ==}"},
	{name: "a list of a custom resource", kind: custom, before: "items: [a, b], gone: 1", after: "items: [b]", want: "items: [b]"},
}

var drifts = []mergeCase{
	{name: "defaults", kind: container, before: "ports: [{containerPort: 80}]", served: "ports: [{containerPort: 80, protocol: TCP}], imagePullPolicy: Always"},
	{name: "zeros that are not stored", kind: pods, before: "hostNetwork: false, nodeName: '', tolerations: [], nodeSelector: {}"},
	{name: "quantities", kind: container, before: "resources: {limits: {cpu: 1000m, memory: 1024Mi}}"},
	{name: "an unknown field", kind: service, before: "nonsense: 1"},
	{name: "blanks for the server", kind: service, before: "clusterIP: '', ports: [{port: 80, protocol: TCP, nodePort: 0}]", served: "clusterIP: 10.0.0.1, ports: [{port: 80, protocol: TCP, nodePort: 30001}]"},
	{name: "a default in a blank that Helm wrote", kind: container, writer: "helm", before: "imagePullPolicy: ''", served: "imagePullPolicy: Always", tracked: "imagePullPolicy: Always"},
	{name: "an edit", kind: container, before: "image: a", edited: "image: b", want: "image: a", drift: inContainer + "image"},
	{name: "a false is removed", kind: container, before: "securityContext: {allowPrivilegeEscalation: false}", edited: "securityContext: {}",
		want: "securityContext: {allowPrivilegeEscalation: false}", drift: inContainer + "securityContext.allowPrivilegeEscalation"},
	{name: "with its table", kind: container, before: "securityContext: {privileged: false}", edited: "image: a", want: "image: a, securityContext: {privileged: false}", drift: inContainer + "securityContext"},
	{name: "a false becomes true", kind: pods, before: "hostNetwork: false", edited: "hostNetwork: true", want: "hostNetwork: false", drift: "spec.template.spec.hostNetwork"},
	{name: "a rule is added to deny-all", kind: policy, before: "ingress: []", edited: "ingress: [{}]", want: "ingress: []", drift: "spec.ingress"},
	{name: "a selector of all is narrowed", kind: policy, before: "podSelector: {}", edited: "podSelector: {matchLabels: {a: b}}", want: "podSelector: {}", drift: "spec.podSelector"},
	{name: "a rule is widened", kind: role, before: "rules: [{verbs: [get]}]", edited: "rules: [{verbs: [get], apiGroups: [a]}]", want: "rules: [{verbs: [get]}]", drift: "rules"},
	{name: "an entry is removed", kind: container, before: "env: [{name: A}, {name: B}]", edited: "env: [{name: B}]", want: "env: [{name: A}, {name: B}]", drift: inContainer + "env[0]"},
	{name: "an entry overrides ours", kind: container, before: "env: [{name: A, value: a}]", edited: "env: [{name: A, value: a}, {name: A, value: x}]", want: "env: [{name: A, value: a}]", drift: inContainer + "env[1]"},
	{name: "a blank variable is set", kind: container, before: "env: [{name: A, value: ''}]", edited: "env: [{name: A, value: x}]", want: "env: [{name: A}]", drift: inContainer + "env[0].value"},
	{name: "an entry is added", kind: container, before: "env: []", edited: "env: [{name: X}]"},
	{name: "a certificate is filled in", kind: secret, before: "data: {tls.crt: ''}", edited: "data: {tls.crt: YQ==}"},
	{name: "a CA bundle is filled in", kind: webhooks, before: "clientConfig: {caBundle: Cg==}", edited: "clientConfig: {caBundle: YQ==}"},
	{name: "a pull secret is appended", kind: account, before: "imagePullSecrets: [{name: a}]", edited: "imagePullSecrets: [{name: a}, {name: x}]"},
	{name: "and ours removed", kind: account, before: "imagePullSecrets: [{name: a}]", edited: "imagePullSecrets: [{name: x}]", want: "imagePullSecrets: [{name: a}, {name: x}]", drift: "imagePullSecrets[0]"},
	{name: "a controller drops a false", kind: custom, before: "a: 1, off: false, table: {none: ''}", edited: "a: 1"},
	{name: "a custom resource is edited", kind: custom, before: "a: 1", edited: "a: 2", want: "a: 1", drift: "spec.a"},
	{name: "a count that was kept for an autoscaler", kind: set, before: "replicas: 5", served: "replicas: 2", want: "replicas: 5", drift: "spec.replicas"},
	{name: "a webhook rewrites", kind: container, before: "image: a", served: "image: mirror/a", rewritten: inContainer + "image"},
}

func TestMerge(t *testing.T) {
	builtIn := applyconfigurations.NewTypeConverter(scheme.Scheme)
	for _, c := range append(upgrades, drifts...) {
		t.Run(c.name, func(t *testing.T) {
			before, after := c.object(t, c.before), c.object(t, cmp.Or(c.after, c.before))
			live, managed := c.live(t, builtIn)
			untouched := live.DeepCopy()
			result, err := Merge(Input{Previous: []*unstructured.Unstructured{before}, Desired: after, Live: live, Managed: managed, Manager: "ours", IsRollback: c.isRollback})
			must(t, err)
			if diff := gocmp.Diff(untouched, live); diff != "" {
				t.Errorf("the merge changed its input:\n%s", diff)
			}
			if got := strings.Join(Fields(result.Drift), " "); got != c.drift {
				t.Errorf("the drift is %q, want %q", got, c.drift)
			}
			if got := strings.Join(Fields(result.Rewritten), " "); got != c.rewritten {
				t.Errorf("rewritten is %q, want %q", got, c.rewritten)
			}
			if c.want == "" || result.Patch == nil {
				if c.want != "" || result.Patch != nil {
					t.Errorf("the patch is %q, want the object to end as %q", result.Patch, c.want)
				}
				return
			}
			if diff := gocmp.Diff(stored(c.object(t, c.want)).Object, stored(patched(t, live, result.Patch)).Object); diff != "" {
				t.Errorf("after %s (-want +got):\n%s", result.Patch, diff)
			}
		})
	}
}

func TestDroppedKeyedListIsRemovedAndNotEmptied(t *testing.T) {
	c := mergeCase{kind: custom}
	live := c.object(t, "a: 1, items: [{name: x}]")
	managed := `[{"manager":"ours","fieldsV1":{"f:spec":{"f:a":{},"f:items":{"k:{\"name\":\"x\"}":{}}}}}]`
	result, err := Merge(Input{Previous: []*unstructured.Unstructured{live}, Desired: c.object(t, "a: 1"), Live: live, Managed: []byte(managed), Manager: "ours"})
	must(t, err)
	if !strings.Contains(string(result.Patch), `"spec":{"items":null}`) {
		t.Errorf("the patch is %s", result.Patch)
	}
}

func TestOnlyAPatchThatReplacesAListIsConditional(t *testing.T) {
	for after, want := range map[string]bool{"a: 2, list: [x]": false, "a: 1, list: [z]": true} {
		c := mergeCase{kind: custom, before: "a: 1, list: [x]"}
		live := c.object(t, c.before)
		result, err := Merge(Input{Previous: []*unstructured.Unstructured{c.object(t, c.before)}, Desired: c.object(t, after), Live: live})
		must(t, err)
		if strings.Contains(string(result.Patch), `"resourceVersion":"7"`) != want {
			t.Errorf("%s: the patch is %s", after, result.Patch)
		}
	}
}

// live has the API server's own field manager track the case's writes.
func (c mergeCase) live(t *testing.T, builtIn managedfields.TypeConverter) (live *unstructured.Unstructured, managed []byte) {
	converter := builtIn
	if c.kind == custom {
		converter = managedfields.NewDeducedTypeConverter()
	}
	server := managedfieldstest.NewTestFieldManager(converter, c.object(t, c.before).GroupVersionKind())
	must(t, server.Update(stored(c.object(t, cmp.Or(c.tracked, c.before))), cmp.Or(c.writer, "ours")))
	if c.edited != "" {
		must(t, server.Update(stored(c.object(t, c.edited)), "kubectl"))
	}
	managed, err := json.Marshal(server.ManagedFields())
	must(t, err)
	// Admission comes after the fields have been tracked.
	return stored(c.object(t, cmp.Or(c.edited, c.served, c.before))), managed
}

func (c mergeCase) object(t *testing.T, fields string) *unstructured.Unstructured {
	data, err := yaml.YAMLToJSON([]byte(strings.Replace(c.kind, "%s", fields, 1)))
	must(t, err)
	obj := &unstructured.Unstructured{}
	must(t, utiljson.Unmarshal(data, &obj.Object))
	obj.SetName("a")
	obj.SetUID("uid")
	obj.SetResourceVersion("7")
	return obj
}

func stored(obj *unstructured.Unstructured) *unstructured.Unstructured {
	if content, typed := asStored(obj); typed {
		return &unstructured.Unstructured{Object: withoutNulls(content).(map[string]any)}
	}
	return obj
}

func patched(t *testing.T, obj *unstructured.Unstructured, patch []byte) *unstructured.Unstructured {
	data, err := obj.MarshalJSON()
	must(t, err)
	data, err = jsonpatch.MergePatch(data, patch)
	must(t, err)
	result := &unstructured.Unstructured{}
	must(t, result.UnmarshalJSON(data))
	return result
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
