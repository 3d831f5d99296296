// Demo starts a throwaway cluster, runs the operator on it and walks through the life of a WebApp.
// `make demo` builds and runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"example.com/webapp-operator/test/cluster"
)

func main() {
	once := flag.Bool("once", false, "exit after the walk-through")
	operator := flag.String("operator", "helm-operator", "the operator: a name in ./bin, or an absolute path")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *operator, *once)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, operator string, once bool) (err error) {
	fmt.Println("Starting a real control plane on loopback. Pods are simulated by kwok: no container runs.")
	c, err := cluster.Start(ctx, cluster.Options{Pods: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()

	logFile := c.Path(filepath.Base(operator) + ".log")
	if err := (&tour{cluster: c, operator: operator}).walk(ctx); err != nil {
		if log, readErr := os.ReadFile(logFile); readErr == nil {
			fmt.Fprintf(os.Stderr, "\nThe operator's log:\n%s", log)
		}
		return err
	}
	fmt.Println("\nEvery step worked.")
	if once {
		return nil
	}
	fmt.Printf(`The cluster stays up until Ctrl-C. Its pods are simulated, so logs and run do not work. In another terminal:

  export KUBECONFIG=%q PATH="%s:%s:$PATH"
  kubectl webapp status app-01
  tail -f %q
`, c.Kubeconfig, c.Path(""), filepath.Join(cluster.Root(), "bin"), logFile)
	<-ctx.Done()
	return nil
}
