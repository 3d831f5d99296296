package webapp

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/webapp-operator/internal/base/status"
)

// The logs that a wait shows only add detail, so no trouble with them changes its outcome.

const (
	// lastLines is how much of a failed container's log is shown.
	lastLines = 20
	// logPatience is how long the end of a log is waited for.
	logPatience = 5 * time.Second
)

// migrationLog shows the log of a migration while that runs. A nil one shows none.
type migrationLog struct {
	job status.Log
	// stop shows the rest of the log, and then returns.
	stop    func()
	stopped bool
	tail    *tail
}

func (s *session) followMigration(ctx context.Context, a *app, job status.Log) *migrationLog {
	t := &tail{session: s, find: s.podsOfLog(a, job), options: corev1.PodLogOptions{Container: appContainer, Follow: true}, print: s.printProgress}
	ctx, cancel := context.WithCancel(ctx)
	last := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		if err := t.follow(ctx, last); ctx.Err() == nil {
			s.tellLogTrouble(err)
		}
	})
	return &migrationLog{job: job, tail: t, stop: func() {
		defer cancel()
		defer time.AfterFunc(logPatience, cancel).Stop()
		close(last)
		running.Wait()
	}}
}

func (m *migrationLog) follows(job status.Log) bool { return m != nil && !m.stopped && m.job == job }

func (m *migrationLog) finish() {
	if m != nil && !m.stopped {
		m.stopped = true
		m.stop()
	}
}

func (m *migrationLog) hasShown(job status.Log) bool {
	return m != nil && m.job == job && m.tail.hasPrinted.Load()
}

// showLastLines shows the end of the log that tells most about a failure.
func (w *waiter) showLastLines(ctx context.Context, a *app) {
	log, found := status.LogIn(a.Status.Ready().Message)
	find := w.podsOfLog(a, log)
	switch {
	case !found && a.reason() == status.ProbeFailing:
		find = w.newestPods(a, webSelector(a))
	case !found, w.migration.hasShown(log):
		return
	}
	ctx, cancel := context.WithTimeout(ctx, logPatience)
	defer cancel()
	pods, err := find(ctx)
	if err != nil || len(pods) == 0 {
		w.tellLogTrouble(err)
		return
	}
	pod := slices.MaxFunc(pods, byAge)
	t := &tail{session: w.session, print: w.printProgress}
	options := corev1.PodLogOptions{Container: cmp.Or(log.Container, appContainer), TailLines: new(int64(lastLines)), Previous: log.Previous}
	// Between two starts the kubelet may have only one log of a container, which it then does not call previous.
	if err = t.copy(ctx, &pod, options); options.Previous && !t.hasPrinted.Load() {
		options.Previous = false
		err = t.copy(ctx, &pod, options)
	}
	w.tellLogTrouble(err)
}

func (s *session) printProgress(line logLine) error { return s.write(s.progress(), line.String()) }

func (s *session) tellLogTrouble(err error) {
	if status.LacksRight(err) {
		s.warn("Logs are not shown, since you may not read them. The role webapp-log-reader gives that right")
	} else if err != nil {
		s.warn("The log cannot be shown: %s", err)
	}
}
