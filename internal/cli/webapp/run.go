package webapp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/release/health"
)

// podPoll is how often a one-off pod is read while someone waits for it.
const podPoll = 250 * time.Millisecond

// exitError passes on the exit code of a command. Without a message, nothing is printed.
type exitError struct {
	code    int
	message string
}

func (e exitError) Error() string { return e.message }
func (e exitError) ExitCode() int { return e.code }

func (p *plugin) runCommand() *cobra.Command {
	var o oneOff
	var startTimeout time.Duration
	cmd := &cobra.Command{
		Use:   "run NAME -- COMMAND [ARG...]",
		Short: "Run a command in a one-off pod of the serving version",
		Long: `The pod has the image, variables, files and account of the version that serves. It gets no traffic,
and is removed afterwards. The exit code is the command's. It needs the rights of the role webapp-runner.`,
		Example:           "  kubectl webapp run shop -- python manage.py shell",
		ValidArgsFunction: p.completeApps,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || cmd.ArgsLenAtDash() != 1 {
				return errors.New("give a name, then --, then the command")
			}
			if o.maxTime <= 0 {
				return errors.New("--max-time must be more than 0")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			s, a, err := p.open(cmd, args[0])
			if err != nil {
				return err
			}
			o.command, o.tty = args[1:], o.tty && !o.raw && isTerminal(cmd.InOrStdin()) && isTerminal(cmd.OutOrStdout())
			return withRole(s.runOneOff(a, o, startTimeout, cmd.InOrStdin()), "webapp-runner")
		},
	}
	cmd.Flags().BoolVarP(&o.tty, "tty", "t", true, "Give the command a terminal, if input and output are one")
	cmd.Flags().BoolVar(&o.raw, "raw", false, "Pass on the output byte for byte, as a dump needs. The image must have sh")
	cmd.Flags().DurationVar(&o.maxTime, "max-time", 24*time.Hour, "How long the pod may run")
	cmd.Flags().DurationVar(&startTimeout, "pod-running-timeout", 5*time.Minute, "How long the pod may take to start")
	return cmd
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (s *session) runOneOff(a *app, o oneOff, startTimeout time.Duration, stdin io.Reader) error {
	// Neither a closed terminal nor a closed pipe may end the plugin before it has removed the pod.
	ctx, stop := signal.NotifyContext(s.ctx, syscall.SIGHUP)
	defer stop()
	signal.Ignore(syscall.SIGPIPE)

	sets, err := s.replicaSets(ctx, a, webSelector(a))
	if err != nil {
		return err
	}
	if len(sets) == 0 {
		return fmt.Errorf("no version of %s has been deployed. See: %s", a.Name, a.command("status"))
	}
	// An interrupt must not hide from us a pod that was made.
	pod, err := s.core.Pods(a.Namespace).Create(context.WithoutCancel(ctx), o.pod(a, servingTemplate(sets)), metav1.CreateOptions{FieldManager: fieldManager})
	if err != nil {
		return err
	}
	defer s.remove(pod)

	switch err = s.awaitStart(ctx, pod, startTimeout); {
	case err != nil:
	case o.tty:
		err = s.attachTerminal(ctx, pod, stdin.(*os.File))
	case o.raw:
		err = s.attachRaw(ctx, pod, stdin)
	default:
		err = s.attachPipes(ctx, pod, stdin)
	}
	if err == nil {
		err = s.awaitExit(ctx, pod)
	}
	if err != nil && ctx.Err() != nil {
		return exitError{code: 130, message: "interrupted, so the pod is removed"}
	}
	return err
}

func (s *session) remove(pod *corev1.Pod) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), cleanupPatience)
	defer cancel()
	if err := s.core.Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		s.warn("The pod %s could not be removed: %s", pod.Name, err)
	}
}

// pollPod reads a pod until check is done with it.
func (s *session) pollPod(ctx context.Context, pod *corev1.Pod, check func(*corev1.Pod) (done bool, err error)) error {
	for {
		live, err := s.core.Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		if err == nil {
			if done, err := check(live); done || err != nil {
				return err
			}
		} else if ctx.Err() == nil && !status.IsPassing(err) {
			return err
		}
		if !sleep(ctx, podPoll) {
			return context.Cause(ctx)
		}
	}
}

func (s *session) awaitStart(ctx context.Context, pod *corev1.Pod, timeout time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the pod %s has not started within --pod-running-timeout", pod.Name))
	defer cancel()
	return s.pollPod(ctx, pod, func(live *corev1.Pod) (bool, error) {
		state := stateOf(live, appContainer).State
		if exit := state.Terminated; exit != nil && !health.MayHaveLog(*live) {
			return true, exitError{code: int(exit.ExitCode), message: "the command cannot be started: " + printable(health.DescribeExit(exit))}
		}
		if state.Running != nil || state.Terminated != nil {
			return true, nil
		}
		if hasEnded(*live) {
			return true, fmt.Errorf("the pod ended before the command could start: %s", printable(whyEnded(live)))
		}
		// Whether a Secret is missing is not ours to read.
		examination := health.Examination{Now: time.Now(), Lacks: func(string, health.Need) string { return "" }}
		if problem := examination.Diagnose([]corev1.Pod{*live}); problem != nil && (problem.Stalled || problem.Reason == status.ConfigMissing) {
			return true, errors.New(printable(status.WithoutLogHint(problem.Message)))
		} else if problem != nil {
			s.warn("%s", problem.Message)
		}
		return false, nil
	})
}

func whyEnded(pod *corev1.Pod) string {
	hasFailed := func(c corev1.ContainerStatus) bool {
		return c.State.Terminated != nil && c.State.Terminated.ExitCode != 0
	}
	if i := slices.IndexFunc(pod.Status.InitContainerStatuses, hasFailed); i >= 0 && pod.Status.Message == "" {
		c := pod.Status.InitContainerStatuses[i]
		return "container " + c.Name + " ended with " + health.DescribeExit(c.State.Terminated)
	}
	return pod.Status.Message
}

// awaitExit returns nil if the command has succeeded.
func (s *session) awaitExit(ctx context.Context, pod *corev1.Pod) error {
	return s.pollPod(ctx, pod, func(live *corev1.Pod) (bool, error) {
		switch exit := stateOf(live, appContainer).State.Terminated; {
		case exit == nil && !hasEnded(*live):
			return false, nil
		case live.Status.Message != "" || exit == nil:
			return true, fmt.Errorf("the pod was ended: %s", printable(live.Status.Message))
		case exit.Reason == "OOMKilled":
			return true, exitError{code: max(1, int(exit.ExitCode)), message: "the command ran out of memory"}
		case exit.ExitCode != 0:
			return true, exitError{code: int(exit.ExitCode)}
		}
		return true, nil
	})
}
