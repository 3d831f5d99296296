package harness

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// Plugin is one run of `kubectl webapp`.
type Plugin struct {
	space          *Space
	cmd            *exec.Cmd
	stdout, stderr output
}

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// StartPlugin starts the plugin in the namespace, as the user of a kubeconfig.
func (s *Space) StartPlugin(kubeconfig, stdin string, args ...string) *Plugin {
	s.T.Helper()
	return s.startAs("kubectl-webapp", kubeconfig, stdin, slices.Insert(args, 1, "--namespace", s.Namespace))
}

// StartCommand starts a command of helm-operator's, as the administrator.
func (s *Space) StartCommand(args ...string) *Plugin {
	s.T.Helper()
	return s.startAs("helm-operator", s.Kubeconfig, "", args)
}

func (s *Space) startAs(name, kubeconfig, stdin string, args []string) *Plugin {
	s.T.Helper()
	p := &Plugin{space: s, cmd: exec.CommandContext(s.T.Context(), s.operatorPath(""), args...)}
	p.cmd.Args[0] = name
	// The race detector would otherwise sleep for a second at the exit.
	p.cmd.Env = []string{asOperator + "=1", "HOME=" + s.Path("home"), "KUBECONFIG=" + kubeconfig, "GORACE=atexit_sleep_ms=0"}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = strings.NewReader(stdin), &p.stdout, &p.stderr
	s.Must(p.cmd.Start())
	return p
}

// Output returns all that it has printed so far.
func (p *Plugin) Output() string { return p.stdout.String() + p.stderr.String() }

// AwaitOutput waits until it has printed a text.
func (p *Plugin) AwaitOutput(text string) {
	p.space.T.Helper()
	p.space.Eventually(func() error {
		return Expect("whether "+text+" is in "+p.Output(), strings.Contains(p.Output(), text), true)
	})
}

// Exits waits for its end, checks the exit code and that it has printed each fragment, and returns its standard output.
func (p *Plugin) Exits(code int, fragments ...string) string {
	t := p.space.T
	t.Helper()
	if err := p.cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
		p.space.Must(err)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		t.Fatalf("%q exits with %d, want %d:\n%s", p.cmd.Args, got, code, p.Output())
	}
	for _, fragment := range fragments {
		if !strings.Contains(p.Output(), fragment) {
			t.Errorf("%q does not print %q:\n%s", p.cmd.Args, fragment, p.Output())
		}
	}
	return p.stdout.String()
}
