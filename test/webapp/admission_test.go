package webapp

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func repeated(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func containerCPU(container string) string {
	return "{type: ContainerResource, containerResource: {name: cpu, container: " + container + ", target: {type: Utilization, averageUtilization: 5}}}"
}

const (
	cpu      = "resources: {requests: {cpu: 1}}, "
	scratch  = "{name: v, mountPath: /v, emptyDir: {}}"
	anyHost  = "expose: {hosts: [a.example.com], "
	tcpCheck = "tcpSocket: {port: http}"
)

// refusals maps a spec to what its refusal must say.
var refusals = map[string]string{
	"image: null":         "spec.image: Required",
	"image: 'nginx: 1'":   "must be one image reference",
	`image: "a\u00a0"`:    "must be one image reference",
	"replicas: 0":         "spec.replicas: Invalid value: 0",
	"replicas: three":     "spec.replicas: Invalid value",
	"replica: 3":          "spec.replica",
	"port: 65536":         "spec.port",
	"healthPath: healthz": "spec.healthPath",

	"extraPorts: [{name: a, port: 1}, {name: a, port: 2}]": "spec.extraPorts[1]: Duplicate",
	"extraPorts: [{name: a, port: 1}, {name: b, port: 1}]": "port numbers must be unique",
	"extraPorts: [{name: http, port: 1}]":                  "belong to the Service's main port",
	"port: 8080, extraPorts: [{name: a, port: 80}]":        "belong to the Service's main port",
	"port: 8080, extraPorts: [{name: a, port: 8080}]":      "must differ from port",

	"env: [{name: A}, {name: A}]": "spec.env[1]: Duplicate",
	"env: [{name: A, value: 1}]":  "spec.env[0].value",
	"env: [{name: A, value: a, valueFrom: {secretKeyRef: {name: s, key: k}}}]":  "set value or valueFrom",
	"env: [{name: A, valueFrom: {}}]":                                           "set exactly one of configMapKeyRef",
	"envFrom: [{prefix: A}]":                                                    "set exactly one of configMapRef",
	"resources: {limits: {memory: 1GB}}":                                        "spec.resources.limits.memory",
	"resources: {limits: {cpu: true}}":                                          "spec.resources.limits.cpu",
	"resources: {limits: {cpu: {}}}":                                            "spec.resources.limits.cpu",
	"resources: {limits: {cpu: -1}}":                                            "spec.resources.limits.cpu",
	"files: [{path: /a}]":                                                       "set exactly one of content",
	"files: [{path: /a, content: a, secretKeyRef: {name: s, key: k}}]":          "set exactly one of content",
	"files: [{path: a, content: a}]":                                            "spec.files[0].path",
	"files: [{path: /a/../b, content: a}]":                                      "spec.files[0].path",
	"files: [{path: /a, content: a}, {path: /a, content: b}]":                   "spec.files[1]: Duplicate",
	"files: [{path: /v, content: a}], volumes: [" + scratch + "]":               "cannot have the same path",
	"volumes: [{name: v, mountPath: /v}]":                                       "set exactly one of emptyDir",
	"volumes: [" + scratch + ", {name: w, mountPath: /v, emptyDir: {}}]":        "mount paths must be unique",
	"volumes: [{name: webapp-files, mountPath: /v, emptyDir: {}}]":              "webapp-files belongs",
	"sidecars: [{name: app, image: a}]":                                         "the name app belongs",
	"sidecars: [{name: a, image: a}], initContainers: [{name: a, image: a}]":    "cannot have the same name",
	"sidecars: [{name: a, image: a, volumeMounts: [{name: v, mountPath: /v}]}]": "must name entries of volumes",

	"healthPath: /, probes: {readiness: {" + tcpCheck + "}}":     "set healthPath or probes.readiness",
	"probes: {liveness: {periodSeconds: 1}}":                     "set exactly one of httpGet",
	"probes: {liveness: {" + tcpCheck + ", grpc: {port: 1}}}":    "set exactly one of httpGet",
	"probes: {startup: {" + tcpCheck + ", successThreshold: 2}}": "must be 1",
	"migration: {image: a}":                                      "spec.migration.command: Required",
	"rollout: {maxSurge: 0}":                                     "cannot both be zero",
	"rollout: {maxSurge: 0%, maxUnavailable: 0}":                 "cannot both be zero",
	"rollout: {maxUnavailable: 101%}":                            "spec.rollout.maxUnavailable",
	"rollout: {strategy: Recreate, maxSurge: 1}":                 "do not apply to Recreate",
	cpu + "replicas: 3, autoscaling: {maxReplicas: 2}":           "maxReplicas must be at least replicas",
	"autoscaling: {maxReplicas: 2}":                              "needs resources.requests.cpu",
	"resources: {limits: {memory: 1Gi}}, autoscaling: {maxReplicas: 2, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 5}}}]}": "needs resources.requests.cpu",

	anyHost + "path: /}":                              "set exactly one of ingress and gateway",
	anyHost + "ingress: {}, gateway: {name: g}}":      "set exactly one of ingress and gateway",
	anyHost + "ingress: {}, path: /a//b}":             "spec.expose.path",
	"expose: {hosts: ['https://a.com'], ingress: {}}": "spec.expose.hosts[0]",
	"security: {profile: Restricted, runAsUser: 0}":   "cannot run as user 0",
	"serviceAccount: {name: a, annotations: {b: c}}":  "set name or annotations",
	"podLabels: {app.kubernetes.io/instance: other}":  "cannot set the selector labels",
	"podLabels: {'a b': c}":                           "keys must have the form",

	"probes: {readiness: {httpGet: {port: web}}}":                                 "a probe's port must be",
	"extraPorts: [{name: a, port: 1}], probes: {startup: {tcpSocket: {port: b}}}": "a probe's port must be",
	"podLabels: {job-name: a}":                                                    "cannot set a Job's labels",
	"podLabels: {batch.kubernetes.io/controller-uid: a}":                          "cannot set a Job's labels",
	"autoscaling: {maxReplicas: 2, metrics: [" + containerCPU("app") + "]}":       "needs resources.requests.cpu",

	"volumes: [" + scratch + ", {name: w, mountPath: /v/, emptyDir: {}}]":                                                              "more than a trailing slash",
	"volumes: [" + scratch + "], sidecars: [{name: a, image: a, volumeMounts: [{name: v, mountPath: /v/}, {name: v, mountPath: /v}]}]": "more than a trailing slash",

	"workers: [{name: canary, command: [a]}]":             "the name canary is reserved",
	"schedules: [{name: a, cron: nightly, command: [a]}]": "spec.schedules[0].cron",

	// An author gains nothing beyond the chart's own objects and settings.
	"extraObjects: []": "spec.extraObjects",
	"volumes: [{name: v, mountPath: /v, hostPath: {path: /data}}]":                     "spec.volumes[0].hostPath",
	"sidecars: [{name: a, image: a, securityContext: {privileged: true}}]":             "spec.sidecars[0].securityContext",
	"probes: {liveness: {tcpSocket: {port: 1, host: localhost}}}":                      "spec.probes.liveness.tcpSocket.host",
	"podAnnotations: {container.apparmor.security.beta.kubernetes.io/app: unconfined}": "AppArmor",
	anyHost + "ingress: {annotations: {helm.sh/hook: pre-delete}}}":                    "belong to the operator",

	"env: [" + repeated(1025, "{name: V%d}") + "]":                                         "spec.env: Too many",
	"args: [" + strings.Repeat("a", 131073) + "]":                                          "spec.args[0]: Too long",
	"files: [" + repeated(2, "{path: /%d, content: "+strings.Repeat("é", 57345)+"}") + "]": "may total 224 KiB",
	"podAnnotations: {" + repeated(2, "k%d: "+strings.Repeat("a", 12288)) + "}":            "may total 24 KiB",
}

// verdicts returns what the API server and the offline validator hold against a WebApp.
func verdicts(t *testing.T, obj *unstructured.Unstructured) map[string]error {
	t.Helper()
	_, err := client.Resource(webApps).Namespace("default").Create(t.Context(), obj, dryRun)
	return map[string]error{"the API server": err, "the offline validator": validator.Admit(t.Context(), obj.DeepCopy()).ToAggregate()}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for fields, want := range refusals {
		for judge, err := range verdicts(t, parse(t, document(fields))) {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.200s\n%s says: %.500v\nwant: %s", fields, judge, err, want)
			}
		}
	}
}

func TestNames(t *testing.T) {
	t.Parallel()
	for name, valid := range map[string]bool{
		"a": true, "no": true, strings.Repeat("a", 53): true, strings.Repeat("a", 54): false, "1shop": false, "shop.example": false,
	} {
		obj := parse(t, document("migration: {command: [up]}"))
		obj.SetName(name)
		for judge, err := range verdicts(t, obj) {
			if valid != (err == nil) || err != nil && !strings.Contains(err.Error(), "metadata.name") {
				t.Errorf("%s: %s says: %v", name, judge, err)
			}
		}
		if valid {
			must(t, tryObjects(t, render(t, obj)))
		}
	}
}

func TestWhatPeopleWriteIsAcceptedAndRenders(t *testing.T) {
	t.Parallel()
	for _, fields := range []string{
		"image: registry.example.com:5000/team/app:1.0@sha256:" + strings.Repeat("0", 64),
		"resources: {requests: {cpu: 0.5, memory: 1.5Gi}, limits: {cpu: 2, memory: 2e9, nvidia.com/gpu: 1}}, autoscaling: {maxReplicas: 1}",
		"resources: {limits: {cpu: 500m}}, autoscaling: {maxReplicas: 2}",
		"autoscaling: {maxReplicas: 2, metrics: [{type: Pods, pods: {metric: {name: rps}, target: {type: AverageValue, averageValue: 0.5}}}]}",
		"env: null, args: [], resources: {}, rollout: {}, probes: {}, security: {}, podLabels: {}, scheduling: {affinity: {}}",
		"rollout: {maxSurge: 0, maxUnavailable: 1}",
		"sidecars: [{name: s, image: a, " + cpu + "}], autoscaling: {maxReplicas: 2, metrics: [" + containerCPU("s") + "]}",
		"extraPorts: [{name: a, port: 1}], probes: {readiness: {httpGet: {port: a}}, liveness: {" + tcpCheck + "}, startup: {httpGet: {port: 2}}}",
		"files: [{path: /app/.env, content: ''}], volumes: [{name: v, mountPath: /data/, emptyDir: {}}]",
		"expose: {hosts: ['*.example.com', localhost], path: /a%20b/, ingress: {}}",
		// The limits, all at once.
		"env: [" + repeated(1024, "{name: V%d, value: v}") + "], " +
			"files: [" + repeated(64, "{path: /f%d, content: "+strings.Repeat("a", 3584)+"}") + "], " +
			"volumes: [" + repeated(32, "{name: v%d, mountPath: /v%[1]d, emptyDir: {}}") + "], " +
			"sidecars: [" + repeated(16, "{name: s%d, image: a, volumeMounts: ["+repeated(32, "{name: v31, mountPath: /v%d}")+"]}") + "], " +
			"podAnnotations: {k: " + strings.Repeat("a", 24575) + "}",
	} {
		obj := parse(t, document(fields))
		for judge, err := range verdicts(t, obj) {
			if err != nil {
				t.Fatalf("%.200s\n%s says: %.500v", fields, judge, err)
			}
		}
		if err := tryObjects(t, render(t, obj)); err != nil {
			t.Errorf("%.200s\n%.500v", fields, err)
		}
	}
}
