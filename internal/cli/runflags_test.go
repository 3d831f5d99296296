package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestRunFlags(t *testing.T) {
	t.Setenv("OPERATOR_NAME", "")
	for args, want := range map[string]string{
		"--metrics-addr=:1 --enable-leader-election --leader-election-id=a": ":1 true",
		"--metrics-secure --metrics-require-rbac":                           ":8080 false",
		"--metrics-addr=:1 --metrics-bind-address=:2":                       "only one of --metrics-bind-address and --metrics-addr",
		"--metrics-require-rbac":                                            "needs --metrics-secure",
		"--leader-elect":                                                    "needs --leader-election-id",
		"--webhook-service=webhook":                                         "go together",
		"--max-concurrent-reconciles=0":                                     "at least 1",
		"--webhook-bind-address=9443":                                       "an address such as :9443",
	} {
		var flags runFlags
		set := pflag.NewFlagSet("run", pflag.ContinueOnError)
		set.SetOutput(io.Discard)
		flags.bind(set)
		parseErr, completeErr := set.Parse(strings.Fields(args)), flags.complete(set)
		options := flags.managerOptions()
		_, err := flags.webhookServer()
		if got := fmt.Sprint(options.Metrics.BindAddress, " ", options.LeaderElection, errors.Join(parseErr, completeErr, err)); !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %q", args, got, want)
		}
	}
}
