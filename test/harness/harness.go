// Package harness runs the operator, as a process of its own, against a real
// control plane, and gives each test a namespace to work in.
package harness

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/webapp-operator/internal/cli"
	"example.com/webapp-operator/test/cluster"
)

// asOperator makes a test binary run the operator's main in place of its tests.
// The operator then shares the tests' build, and with it the race detector.
const asOperator = "HARNESS_RUN_OPERATOR"

// Env is a control plane with an administrator's client.
type Env struct {
	*cluster.Cluster
	Client client.WithWatch
}

// Main is a TestMain. It fills env with a control plane whose pods are simulated.
func Main(m *testing.M, env *Env) int {
	if os.Getenv(asOperator) != "" {
		return cli.Main(nil)
	}
	runtimelog.SetLogger(logr.Discard())
	// The tests mostly wait, so more of them fit than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	started, err := Start(context.Background(), cluster.Options{Pods: true})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	*env = *started
	code := m.Run()
	if err := env.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

// Start starts a control plane, which the caller stops.
func Start(ctx context.Context, options cluster.Options) (*Env, error) {
	started, err := cluster.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	admin, err := client.NewWithWatch(started.Config, client.Options{})
	if err != nil {
		return nil, errors.Join(err, started.Stop())
	}
	return &Env{Cluster: started, Client: admin}, nil
}
