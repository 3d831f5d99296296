package webapp

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"example.com/webapp-operator/test/cluster"
)

func toJSON(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	return string(data)
}

func (s *session) create(spec any) {
	s.Helper()
	webApp := withSpec(spec)
	webApp.SetNamespace(s.namespace)
	s.run(toJSON(s.T, webApp), "kubectl", "create", "-f", "-")
}

func TestSamplesRunAndPlainHelmGivesTheSameObjects(t *testing.T) {
	t.Parallel()
	for _, sample := range []string{"minimal", "typical", "full"} {
		t.Run(sample, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(cluster.Root(), "config", "samples", sample+".yaml")
			text, err := os.ReadFile(path)
			must(t, err)
			webApp := parse(t, string(text))
			name := webApp.GetName()

			operated, plain := newSession(t), newSession(t)
			operated.kubectl("apply", "-f", path)
			plain.run(toJSON(t, webApp.Object["spec"]), "helm", "install", name, "helm-charts/webapp", "-f", "-", "--wait")
			operated.awaitReady(name)
			objects := func(s *session) string {
				text := s.run("", "helm", "get", "manifest", name) + s.run("", "helm", "get", "hooks", name)
				return strings.ReplaceAll(text, s.namespace, "NAMESPACE")
			}
			if diff := cmp.Diff(objects(operated), objects(plain)); diff != "" {
				t.Errorf("-operator +helm:\n%s", diff)
			}
		})
	}
}

func TestPlainHelmRefusesMistakes(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{"replicas=2": "image", "image=a,replicas=0": "/replicas", "image=a,rollout.drain=1": "drain"} {
		if out, err := execute("", "helm", "template", "shop", "helm-charts/webapp", "--set", values); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s gave: %s", values, out)
		}
	}
}

func TestHostileTextReachesThePods(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	all := strings.Join(hostile, "")
	s.create(map[string]any{
		"image": "nginx", "args": hostile,
		"env":   []corev1.EnvVar{{Name: "no", Value: all}},
		"files": []map[string]string{{"path": "/a: b", "content": all}},
	})
	s.awaitReady("shop")
	var pods corev1.PodList
	must(t, json.Unmarshal([]byte(s.kubectl("get", "pods", "-o", "json")), &pods))
	pod, container := pods.Items[0], pods.Items[0].Spec.Containers[0]
	got := slices.Concat(container.Args, []string{
		container.Env[0].Name, container.Env[0].Value, container.VolumeMounts[0].MountPath, pod.Annotations["myapp.example.com/file-0"],
	})
	if diff := cmp.Diff(slices.Concat(hostile, []string{"no", all, "/a: b", all}), got); diff != "" {
		t.Error(diff)
	}
}

// TestGeneratedSpecs shows how far the objects get. This one shows what the operator then says.
func TestGeneratedSpecsAreReleasedOrSayWhyNot(t *testing.T) {
	t.Parallel()
	g := newGenerator(t, *seed+1)
	for i := range 8 {
		spec := g.spec()
		delete(spec, "migration") // Its pod would wait for accounts, claims and nodes that do not exist.
		if i == 0 {
			spec["resources"] = map[string]any{"requests": map[string]any{"cpu": "2"}, "limits": map[string]any{"cpu": "1"}}
		}
		s := newSession(t)
		s.create(spec)
		if tryObjects(t, render(t, withSpec(spec))) == nil {
			s.eventually("^True$", "get", "wa/shop", "-o", `jsonpath={.status.conditions[?(@.type=="Deployed")].status}`)
		} else {
			s.wantMatch(s.awaitReason("ReleaseFailed").Message, lateRefusals.String())
		}
		s.kubectl("delete", "wa/shop")
	}
}

func TestATooLargeReleaseLeavesTheRunningVersion(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.apply("", "--server-side")
	s.awaitReady("shop")

	random, noise := rand.NewChaCha8([32]byte{}), make([]byte, 90_000)
	var env []string
	for i := range 7 {
		_, _ = random.Read(noise) // It never fails.
		env = append(env, fmt.Sprintf("{name: V%d, value: %q}", i, base64.StdEncoding.EncodeToString(noise)))
	}
	s.apply("env: ["+strings.Join(env, ", ")+"]", "--server-side")
	s.wantMatch(s.awaitReason("ReleaseTooLarge").Message, `takes \d+ bytes`)
	s.wantMatch(s.get("wa", "{.status.phase} {.status.readyReplicas} {.status.deployedRelease.revision}"), "^Failed 1 1$")
	s.wantMatch(s.get("deployment", "{..env[*].name}"), "^PORT$")

	s.apply("", "--server-side")
	s.awaitReady("shop")
}
