package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/test/cluster"
)

// Every chart is served as the same kind, and installed under the same name.
const (
	group       = "corpus.example.com"
	kind        = "Trial"
	namespace   = "corpus"
	releaseName = "demo"
)

// site is a cluster, as a user who works in the namespace sees it.
type site struct {
	*cluster.Cluster
	client     client.Client
	config     *rest.Config
	kubeconfig string
}

// startSite starts a cluster, which the caller stops.
func startSite(ctx context.Context) (*site, error) {
	started, err := cluster.Start(ctx, cluster.Options{Addons: true, AuditUsers: []string{operatorUser}})
	if err != nil {
		return nil, err
	}
	s := &site{Cluster: started}
	if err := s.logIn(ctx); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *site) logIn(ctx context.Context) (err error) {
	if s.config, s.kubeconfig, err = s.AddUser("user", "system:masters"); err != nil {
		return err
	}
	s.config.WarningHandler = rest.NoWarnings{}
	if s.client, err = client.New(s.config, client.Options{}); err != nil {
		return err
	}
	// With --namespace, kubectl would refuse a manifest that has objects in other namespaces.
	if err := s.kubectl(ctx, "", "config", "set-context", "--current", "--namespace="+namespace); err != nil {
		return err
	}
	return s.kubectl(ctx, "", "create", "namespace", namespace)
}

// output runs a program, which is an absolute path or a name in ./bin, and returns its standard output.
func (s *site) output(ctx context.Context, stdin, program string, args ...string) (out []byte, err error) {
	path := program
	if !filepath.IsAbs(path) {
		if path, err = cluster.Program(program); err != nil {
			return nil, err
		}
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{"KUBECONFIG=" + s.kubeconfig, "HOME=" + s.Path("home")}, strings.NewReader(stdin), &stderr
	if out, err = cmd.Output(); err != nil {
		return nil, fmt.Errorf("%s %s: %w: %s", filepath.Base(program), args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

func (s *site) kubectl(ctx context.Context, stdin string, args ...string) error {
	_, err := s.output(ctx, stdin, "kubectl", args...)
	return err
}

// apply is server-side, which keeps nulls and has room for a large CRD.
func (s *site) apply(ctx context.Context, manifests string, flags ...string) error {
	return s.kubectl(ctx, manifests, append([]string{"apply", "--server-side", "-f", "-"}, flags...)...)
}

// finalError is a failure that waiting will not cure.
type finalError struct{ error }

// await polls until check returns nil or a finalError. When time runs out, it returns the last thing that check objected to.
func await(ctx context.Context, check func() error) error {
	var last error
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := check()
		if _, final := errors.AsType[finalError](err); err == nil || final {
			return err
		}
		if ctx.Err() == nil || last == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w", last)
		case <-time.After(pause):
		}
	}
}
