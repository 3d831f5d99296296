package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/resource"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// run is the state of one action. It holds its context because Helm's
// interfaces pass none. When that ends, every request fails, so the action stops
// without another write and leaves its record pending for a later one to resume.
type run struct {
	Request
	ctx    context.Context
	client *Client
	store  *store
	// gate vets the rendered revision and fills in the note.
	gate func(*helmrelease.Release) error

	lookups *lookup.Recorder
	secrets *redact.Secrets
	parsed  map[string][]manifest.Object
	applier *applier
	hooks   hookState

	// release is the revision being worked on, once it has a record.
	release *helmrelease.Release
	note    Note
	// failure is the first error of a callback. Helm hands errors back as text, or not at all.
	failure error
}

func (c *Client) newRun(ctx context.Context, req Request) *run {
	r := &run{Request: req, ctx: ctx, client: c, secrets: &redact.Secrets{}, parsed: map[string][]manifest.Object{}, hooks: newHookState()}
	r.lookups = &lookup.Recorder{Client: c.Children.Dynamic, APIs: c.Children.APIs.Snapshot(), Owner: req.Owner, Secrets: r.secrets}
	r.applier = &applier{client: c.Children, owner: req.Owner, lookups: r.lookups}
	r.applier.inherited = slices.ContainsFunc(req.History, func(record *Record) bool { return record.Note == nil || record.Note.Attempt == "" })
	return r
}

func (r *run) helmConfig() *action.Configuration {
	return &action.Configuration{
		RESTClientGetter: lookupConfig{config: r.lookups.Config(r.ctx)},
		Releases:         storage.Init(storageDriver{r}),
		KubeClient:       &kubeClient{run: r, built: map[*resource.Info]manifest.Object{}},
		Capabilities:     r.lookups.APIs.Capabilities,
		Log:              discardLog,
	}
}

// discardLog drops Helm's log, which quotes errors that may hold Secret data.
func discardLog(string, ...any) {}

// do runs work and makes its error fit to leave the package.
func (r *run) do(work func() error) error {
	var err error
	if r.store, err = r.client.newStore(r.Owner, r.History); err == nil {
		err = Recovering(r.ctx, work)
	}
	switch {
	case err == nil:
		return nil
	case r.ctx.Err() != nil:
		return r.ctx.Err()
	case errors.Is(err, ErrStale):
		return err
	}
	return r.problem(err)
}

func (r *run) problem(err error) *status.Problem {
	for _, objects := range r.parsed {
		addSecrets(r.secrets, objects)
	}
	r.secrets.AddCredentials(r.Inputs.Values)
	problem := status.ProblemOf(err)
	problem.Message = status.Shorten(r.secrets.Text(problem.Message))
	return problem
}

// guard runs a callback from Helm, which may be on a goroutine of Helm's own.
func (r *run) guard(callback func() error) error {
	err := Recovering(r.ctx, callback)
	r.failure = cmp.Or(r.failure, err)
	return err
}

// Recovering turns a panic into an error, so that one resource cannot end the process.
func Recovering(ctx context.Context, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			// The value may hold anything, so only its type is told.
			err = fmt.Errorf("internal error (%T); the operator's log has the stack", cause)
			logr.FromContextOrDiscard(ctx).Error(err, "Recovered from a panic", "stack", string(debug.Stack()))
		}
	}()
	return work()
}

// cause returns the typed error behind what Helm returned.
func (r *run) cause(helmErr error) error {
	if helmErr == nil {
		return nil
	}
	return cmp.Or(r.failure, r.lookups.Failure(), helmErr)
}

func (r *run) saveNote() error { return r.store.save(r.ctx, r.release, &r.note) }

// touch notes that the release's own objects are about to be written to.
func (r *run) touch() error {
	r.hooks.after = true
	if r.note.Touched {
		return nil
	}
	r.note.Touched = true
	return r.saveNote()
}

// succeed marks the revision as deployed, and only then supersedes the one before.
func (r *run) succeed() (*Revision, error) {
	r.release.Info.Status = helmrelease.StatusDeployed
	r.note.Finished, r.note.Undo, r.note.Touched = time.Now().UTC(), 0, true
	if err := r.saveNote(); err != nil {
		return nil, err
	}
	revision, err := r.load(r.store.history.Latest())
	if err != nil {
		return nil, err
	}
	revision.Manifest = r.statusManifest(r.release)
	_ = r.tidy() // What is left shows in the history, and is tidied and reported by a later pass.
	return revision, nil
}

// fail marks the revision as failed. If a hook may still be running, or the mark
// cannot be written, the revision stays locked and is resumed as if after a crash.
func (r *run) fail(cause error) {
	if r.note.Hook != nil && !isFinal(cause) {
		return
	}
	r.release.SetStatus(helmrelease.StatusFailed, r.problem(cause).Message)
	r.note.Hook = nil
	_ = r.saveNote()
}

// isFinal reports whether err is an answer, rather than trouble in getting one.
func isFinal(err error) bool {
	if _, ok := errors.AsType[*status.Problem](err); ok {
		return true
	}
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return false
	}
	code := refusal.Status().Code
	return code < http.StatusInternalServerError && code != http.StatusConflict && code != http.StatusTooManyRequests
}
