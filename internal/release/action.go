package release

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/go-logr/logr"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/apply"
	"example.com/webapp-operator/internal/release/hook"
	"example.com/webapp-operator/internal/release/record"
)

// action is what the steps of one call share: the release's records, and the Secret data that they have seen.
type action struct {
	Request
	client   *Client
	store    *record.Store
	renderer renderer
	// seen holds each revision that was parsed. Its Secrets are looked at only if there is something to redact.
	seen   []*record.Revision
	result Result
}

// content is one revision, as it is stored and as objects.
type content struct {
	*record.Revision
	body *record.Body
	// specVersion is that of its note, once it has been loaded from a record.
	specVersion string
}

// do runs work, and makes its result fit to leave the package.
func (c *Client) do(ctx context.Context, req Request, work func(*action) error) Result {
	stream, err := c.records(req.Identity.Release.Namespace)
	if err != nil {
		return Result{Err: err}
	}
	// From here on, every child and every lookup is reached as the resource's account, if it has one.
	c = new(*c)
	c.Children = c.Children.For(req.Identity)
	a := &action{
		Request: req, client: c, store: record.NewStore(c.Core, stream, c.Operator, req.Identity, req.History, c.Clock),
		renderer: newRenderer(req.Desired, c.Children.Dynamic, req.History.Reads()),
	}
	c.Children.Redact, a.renderer.parsed = a.redact, req.Parsed
	switch err := Recovering(ctx, func() error { return work(a) }); {
	case err == nil:
	case ctx.Err() != nil:
		a.result.Err = ctx.Err()
	case errors.Is(err, mirror.ErrBehind):
		a.result.Err = mirror.ErrBehind
	case errors.Is(err, record.ErrStale):
		a.result.Err = record.ErrStale
	default:
		a.result.Err = a.problemOf(err)
	}
	for i, notice := range a.result.Notices {
		a.result.Notices[i].Message = a.redact(notice.Message)
	}
	return a.result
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

func (a *action) redact(text string) string { return a.secrets().Text(text) }

// masked returns a problem that was found in the cluster, and may be nil, without the Secret data that this action has seen.
func (a *action) masked(problem *status.Problem) *status.Problem {
	if problem == nil {
		return nil
	}
	return &status.Problem{Reason: problem.Reason, Message: a.secrets().LongText(problem.Message), Stalled: problem.Stalled}
}

func (a *action) secrets() *redact.Secrets {
	for _, revision := range a.seen {
		revision.AddSecretsTo(a.renderer.secrets)
	}
	a.seen = nil
	if values, err := chart.DecodeValues(a.Values.JSON); err == nil {
		a.renderer.secrets.AddCredentials(values)
	}
	return a.renderer.secrets
}

func (a *action) problemOf(err error) *status.Problem {
	problem := status.ProblemOf(err)
	problem.Message = status.Shorten(a.redact(problem.Message))
	return problem
}

func (a *action) load(ctx context.Context, stored *record.Record) (content, error) {
	body, err := a.store.Load(ctx, stored)
	if err != nil {
		return content{}, err
	}
	loaded, err := a.parse(body)
	if err == nil {
		loaded.Record, loaded.Scale, loaded.specVersion = stored.UID, stored.Scale(), stored.SpecVersion()
	}
	return loaded, err
}

func (a *action) parse(body *record.Body) (content, error) {
	parsed, err := a.renderer.parse(body, a.client.Children.APIs.Snapshot())
	if err == nil {
		a.seen = append(a.seen, parsed.Revision)
	}
	return parsed, err
}

// changeTo returns the change from the revisions whose objects may be in the cluster to target.
func (a *action) changeTo(ctx context.Context, target *record.Revision) (apply.Change, error) {
	change := apply.Change{Target: target, Shipped: a.shipped}
	for _, stored := range a.History.Applied() {
		loaded, err := a.load(ctx, stored)
		switch {
		case err != nil:
			return change, err
		case stored.IsDeployed():
			change.Deployed, change.Unfinished = loaded.Revision, unfinishedScaling(stored)
		default:
			change.Unfinished = append(change.Unfinished, loaded.Revision)
		}
	}
	return change, nil
}

func (a *action) shipped() manifest.Set { return Shipped(a.Desired, a.client.Children.APIs.Snapshot()) }

func (a *action) applier(change apply.Change) *apply.Applier {
	children := a.client.Children
	children.OnUnknownField = func(ref manifest.Ref, warning string) {
		a.result.Notices = append(a.result.Notices, Notice{"UnknownField", fmt.Sprintf("The API server dropped a field of %s: %s", ref, warning)})
	}
	return apply.New(children, a.Identity, change)
}

// hookRunner returns the runner of the hooks of objects' target, which keeps its progress in note.
func (a *action) hookRunner(objects *apply.Applier, body *record.Body, note *record.Note) *hook.Runner {
	return &hook.Runner{
		Waiter: hook.Waiter{Client: a.client.Children, OnWait: a.OnWait},
		Pods:   a.client.Core, Clock: a.client.Clock, Owner: a.Identity, Objects: objects, Timeout: a.client.HookTimeout,
		History: a.History, Body: body, Note: note, Redact: a.redact,
		Save: func(ctx context.Context) error { return a.store.Save(ctx, body, note) },
	}
}

func ignoreDamage(err error) error {
	if errors.Is(err, record.ErrDamaged) {
		return nil
	}
	return err
}
