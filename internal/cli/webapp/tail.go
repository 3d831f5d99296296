package webapp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/status"
)

// logLine is one line of a container's log.
type logLine struct {
	Pod       string `json:"pod"`
	Container string `json:"container"`
	Text      string `json:"text"`
}

func (l logLine) String() string { return "[" + l.Pod + "] " + l.Text + "\n" }

// tail prints the logs of a set of pods that may change.
type tail struct {
	*session
	find    podFinder
	options corev1.PodLogOptions
	print   func(logLine) error

	hasPrinted atomic.Bool
}

// containerRun is one start of a container, which has a log of its own.
type containerRun struct {
	pod      types.UID
	restarts int32
}

func (t *tail) hasLog(pod *corev1.Pod) bool {
	state := stateOf(pod, t.options.Container)
	return state.LastTerminationState.Terminated != nil || !t.options.Previous && (state.State.Running != nil || state.State.Terminated != nil)
}

// follow prints what the pods write, and takes in new pods and restarts. Once last is closed it looks
// for pods one more time, and returns when their logs have ended.
func (t *tail) follow(ctx context.Context, last <-chan struct{}) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var streams sync.WaitGroup
	begun, options := map[containerRun]bool{}, t.options
	for isLast := false; ctx.Err() == nil; {
		pods, err := t.find(ctx)
		if err != nil && !status.IsPassing(err) {
			fail(err)
		}
		for _, pod := range pods {
			if run := (containerRun{pod.UID, stateOf(&pod, options.Container).RestartCount}); t.hasLog(&pod) && !begun[run] {
				begun[run] = true
				options := options
				streams.Go(func() { t.stream(ctx, &pod, options, fail) })
			}
		}
		if isLast {
			break
		}
		// What starts from now on is shown whole.
		options.TailLines, options.SinceSeconds = nil, nil
		select {
		case <-last:
			isLast = true
		case <-time.After(pollInterval):
		case <-ctx.Done():
		}
	}
	streams.Wait()
	return context.Cause(ctx)
}

// stream copies one log. Trouble that all logs would have ends them all.
func (t *tail) stream(ctx context.Context, pod *corev1.Pod, options corev1.PodLogOptions, fail func(error)) {
	switch err := t.copy(ctx, pod, options); {
	case err == nil, ctx.Err() != nil, apierrors.IsNotFound(err):
	case apierrors.IsForbidden(err), errors.Is(err, errNoReader):
		fail(err)
	default:
		t.warn("The log of %s broke off: %s", pod.Name, err)
	}
}

var errNoReader = errors.New("cannot write the log")

func (t *tail) copy(ctx context.Context, pod *corev1.Pod, options corev1.PodLogOptions) error {
	stream, err := t.streams.Pods(pod.Namespace).GetLogs(pod.Name, &options).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	for reader := bufio.NewReader(stream); ; {
		text, err := reader.ReadString('\n')
		// The kubelet answers so, and with no error, for a container that it has just removed.
		if text != "" && (err == nil || !strings.HasPrefix(text, "unable to retrieve container logs")) {
			if err := t.print(logLine{pod.Name, options.Container, strings.TrimSuffix(text, "\n")}); err != nil {
				return fmt.Errorf("%w: %w", errNoReader, err)
			}
			t.hasPrinted.Store(true)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
