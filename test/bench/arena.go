package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/test/cluster"
)

const (
	namespace = "default"
	// home is the operator's own namespace, where it has one.
	home     = metav1.NamespaceSystem
	user     = "measured"
	patience = 20 * time.Minute
)

var (
	benches     = schema.GroupVersionResource{Group: "test.example.com", Version: "v1", Resource: "benches"}
	definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

// arena is a fresh control plane, with one user whose requests are counted.
type arena struct {
	*cluster.Cluster
	typed      kubernetes.Interface
	dynamic    dynamic.Interface
	kubeconfig string
	// audited is how much of the audit log has been counted.
	audited int64
	// lastCounted names the first few of the requests that were counted last.
	lastCounted []string
}

// inArena starts a control plane for the length of measure. It has no controller unless the options ask for some.
func inArena(ctx context.Context, secrets int, options cluster.Options, measure func(*arena) error) (err error) {
	options.AuditUsers = []string{user}
	started, err := cluster.Start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, started.Stop()) }()
	a := &arena{Cluster: started, typed: kubernetes.NewForConfigOrDie(started.Config), dynamic: dynamic.NewForConfigOrDie(started.Config)}
	if _, a.kubeconfig, err = a.AddUser(user, "system:masters"); err != nil {
		return err
	}
	if err := a.define(ctx, "test/bench/crd.yaml", benches); err != nil {
		return err
	}
	if err := a.addSecrets(ctx, secrets); err != nil {
		return err
	}
	return measure(a)
}

func (a *arena) define(ctx context.Context, file string, resource schema.GroupVersionResource) error {
	text, err := os.ReadFile(filepath.Join(cluster.Root(), file))
	if err != nil {
		return err
	}
	if _, err := a.create(ctx, definitions, string(text)); err != nil {
		return err
	}
	return a.awaitKind(ctx, resource)
}

// create makes an object from its YAML.
func (a *arena) create(ctx context.Context, resource schema.GroupVersionResource, text string) (*unstructured.Unstructured, error) {
	var obj unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		return nil, err
	}
	return a.dynamic.Resource(resource).Namespace(obj.GetNamespace()).Create(ctx, &obj, metav1.CreateOptions{})
}

func (a *arena) awaitKind(ctx context.Context, resource schema.GroupVersionResource) error {
	// The API server delays each create by two seconds while a CRD is less than five seconds old.
	young := time.Now().Add(6 * time.Second)
	return until(ctx, func() (bool, error) {
		_, err := a.dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		return err == nil && time.Now().After(young), nil
	})
}

func (a *arena) addSecrets(ctx context.Context, count int) error {
	return inParallel(count, func(int) error {
		data := make([]byte, 10<<10)
		_, _ = rand.Read(data) // It never fails.
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "unrelated-" + strings.ToLower(rand.Text())}, Data: map[string][]byte{"data": data}}
		_, err := a.typed.CoreV1().Secrets(metav1.NamespacePublic).Create(ctx, secret, metav1.CreateOptions{})
		return err
	})
}

// takeRequests counts the measured user's requests since the last call, a watch when it opens.
func (a *arena) takeRequests() (all, writes float64, err error) {
	file, err := os.Open(a.AuditLog)
	if err != nil {
		return 0, 0, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.NewSectionReader(file, a.audited, math.MaxInt64-a.audited))
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	a.audited, a.lastCounted = a.audited+int64(len(text)), nil
	for line := range bytes.Lines(text) {
		var entry struct{ Verb, Stage, RequestURI string }
		if err := json.Unmarshal(line, &entry); err != nil {
			return 0, 0, err
		}
		if entry.Verb == "watch" && entry.Stage != "ResponseStarted" {
			continue
		}
		if all < 20 {
			a.lastCounted = append(a.lastCounted, entry.Verb+" "+entry.RequestURI)
		}
		if all++; entry.Verb != "get" && entry.Verb != "list" && entry.Verb != "watch" {
			writes++
		}
	}
	return all, writes, err
}

func inParallel(count int, do func(int) error) error {
	var group errgroup.Group
	group.SetLimit(clients)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func until(ctx context.Context, done func() (bool, error)) error {
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(context.Context) (bool, error) { return done() })
}

func nameOf(i int) string { return fmt.Sprintf("app-%05d", i) }
