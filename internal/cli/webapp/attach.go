package webapp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
)

// A container starts before anything can attach to it, and what it writes until then is only in its log.

// exitPatience is how long the status of a pod may lag behind the end of its command.
const exitPatience = 15 * time.Second

// attach returns when the command has ended. To be too late for one that is quick is no error.
func (s *session) attach(ctx context.Context, pod *corev1.Pod, streams remotecommand.StreamOptions) error {
	options := &corev1.PodAttachOptions{Container: appContainer, Stdin: true, Stdout: streams.Stdout != nil, Stderr: streams.Stderr != nil, TTY: streams.Tty}
	url := s.streams.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("attach").VersionedParams(options, scheme.ParameterCodec).URL()
	modern, err := remotecommand.NewWebSocketExecutor(s.config, http.MethodGet, url.String())
	if err != nil {
		return err
	}
	older, err := remotecommand.NewSPDYExecutor(s.config, http.MethodPost, url)
	if err != nil {
		return err
	}
	executor, err := remotecommand.NewFallbackExecutor(modern, older, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	if err != nil {
		return err
	}
	// Only a raw command has its own standard error. It waits to be attached to, so an error there means lost output.
	if err = executor.StreamWithContext(ctx, streams); err == nil || streams.Stderr == nil && s.endsSoon(ctx, pod) {
		return nil
	}
	return fmt.Errorf("attach to the pod: %w", err)
}

func (s *session) endsSoon(ctx context.Context, pod *corev1.Pod) bool {
	ctx, cancel := context.WithTimeout(ctx, exitPatience)
	defer cancel()
	return s.pollPod(ctx, pod, func(live *corev1.Pod) (bool, error) { return stateOf(live, appContainer).State.Terminated != nil, nil }) == nil
}

// attachPipes takes all output from the log, and attaches only the input.
func (s *session) attachPipes(ctx context.Context, pod *corev1.Pod, stdin io.Reader) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		if err := s.attach(ctx, pod, remotecommand.StreamOptions{Stdin: stdin}); err != nil {
			fail(err)
		}
	}()
	log, err := s.streams.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: appContainer, Follow: true}).Stream(ctx)
	if err == nil {
		defer log.Close()
		_, err = io.Copy(s.out, log)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// attachRaw attaches all streams, and then sends the line for which the command waits.
func (s *session) attachRaw(ctx context.Context, pod *corev1.Pod, stdin io.Reader) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	err := s.attach(ctx, pod, remotecommand.StreamOptions{Stdin: io.MultiReader(strings.NewReader("\n"), stdin), Stdout: checkedOutput{s.out, fail}, Stderr: s.err})
	return cmp.Or(context.Cause(ctx), err)
}

// checkedOutput tells of a write that failed. Client-go would drop the rest of the stream, and return no error.
type checkedOutput struct {
	to   io.Writer
	fail func(error)
}

func (c checkedOutput) Write(data []byte) (int, error) {
	n, err := c.to.Write(data)
	if err != nil {
		c.fail(err)
	}
	return n, err
}

// attachTerminal attaches, and then puts the log before what comes from there.
func (s *session) attachTerminal(ctx context.Context, pod *corev1.Pod, stdin *os.File) error {
	_ = s.write(s.err, "Running in the pod "+pod.Name+". If you expect a prompt and see none, press Enter.\n")
	state, err := term.MakeRaw(int(stdin.Fd()))
	if err != nil {
		return err
	}
	defer term.Restore(int(stdin.Fd()), state) //nolint:errcheck // The terminal may be gone.

	output := &heldOutput{to: s.out}
	catchUp := sync.OnceFunc(func() {
		log, _ := s.streams.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: appContainer}).Do(ctx).Raw() // The terminal works without.
		output.release(log)
	})
	defer catchUp()
	attached, cancel := context.WithCancel(ctx)
	defer cancel()
	sizes := &terminalSizes{ctx: attached, terminal: stdin, onAttach: catchUp}
	return s.attach(attached, pod, remotecommand.StreamOptions{Stdin: stdin, Stdout: output, Tty: true, TerminalSizeQueue: sizes})
}

// terminalSizes tells the container of each new size of the terminal.
type terminalSizes struct {
	ctx      context.Context
	terminal *os.File
	// onAttach is called when a size is asked for, which is the only sign that the streams are open.
	onAttach func()
	last     remotecommand.TerminalSize
}

func (t *terminalSizes) Next() *remotecommand.TerminalSize {
	go t.onAttach()
	for {
		width, height, err := term.GetSize(int(t.terminal.Fd()))
		if size := (remotecommand.TerminalSize{Width: uint16(width), Height: uint16(height)}); err == nil && size != t.last {
			t.last = size
			return &size
		}
		if !sleep(t.ctx, podPoll) {
			return nil
		}
	}
}

// heldOutput keeps back what a terminal is sent until what came before it has been shown.
type heldOutput struct {
	mu       sync.Mutex
	to       io.Writer
	held     []byte
	released bool
}

func (h *heldOutput) Write(data []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.released {
		return h.to.Write(data)
	}
	h.held = append(h.held, data...)
	return len(data), nil
}

// release writes the log, and then what was held, without the lines that both have.
func (h *heldOutput) release(log []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// The runtime may have taken the carriage returns out of the log.
	log = bytes.ReplaceAll(bytes.ReplaceAll(log, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
	shared, end := 0, 0
	for line := range bytes.Lines(h.held) {
		if end += len(line); bytes.HasSuffix(log, h.held[:end]) {
			shared = end
		}
	}
	_, _ = h.to.Write(append(log, h.held[shared:]...)) // The next write fails too.
	h.held, h.released = nil, true
}
