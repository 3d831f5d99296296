package release

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/client-go/dynamic"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release/record"
)

// renderer renders one resource.
type renderer struct {
	Desired
	// lookupClient is nil if lookups are to find nothing.
	lookupClient dynamic.Interface
	// secrets is all that has to be masked, and lookedUp the part of it that lookups brought.
	secrets, lookedUp *redact.Secrets
	// earlierReads is what the latest revision looked up.
	earlierReads []lookup.Read
	// parsed is objects whose documents need not be read again.
	parsed []manifest.Object
}

func newRenderer(desired Desired, lookups dynamic.Interface, earlier []lookup.Read) renderer {
	r := renderer{Desired: desired, lookupClient: lookups, secrets: &redact.Secrets{}, lookedUp: &redact.Secrets{}, earlierReads: earlier}
	desired.Values.Sources.AddSecretsTo(r.secrets)
	return r
}

// rendering is what a render gave, and what it depended on. Those are known even if it failed.
type rendering struct {
	content
	output  chart.Output
	lookups *lookup.Recorder
}

// position is where a revision stands in its release, as templates can tell.
type position struct {
	revision  int
	isUpgrade bool
}

// positionIn returns that of the next revision. For Helm, an install is revision 1 even after failed ones.
func positionIn(history record.History) position {
	if history.NextAction() == record.Install {
		return position{revision: 1}
	}
	return position{history.Latest().Revision + 1, true}
}

func (r renderer) render(ctx context.Context, apis *discovery.Snapshot, at position) (out rendering, err error) {
	out.lookups = &lookup.Recorder{Client: r.lookupClient, APIs: apis, Owner: r.Identity, Secrets: r.lookedUp, Salt: r.Values.Salt, Earlier: r.earlierReads}
	out.lookups.ProbesPodSecurity = r.Chart.ReadsPodSecurity()
	if r.Values.Err != nil {
		return out, r.Values.Err
	}
	name := r.Identity.Release
	in := chart.Input{Name: name.Name, Namespace: name.Namespace, Revision: at.revision, IsUpgrade: at.isUpgrade, Values: r.Values.JSON, APIs: apis}
	if r.lookupClient != nil {
		in.Lookups = out.lookups
	}
	out.output, err = r.Chart.Render(ctx, r.Executor, in)
	r.secrets.AddAll(r.lookedUp)
	out.output.Asked.NoteMissing(out.lookups.MissingKinds())
	if err != nil && status.ProblemOf(err).Reason != status.RenderLimitExceeded {
		err = cmp.Or(out.lookups.Failure(), err)
	}
	if err != nil {
		return out, err
	}
	body := record.NewBody(name, out.output)
	body.Sources = r.Values.Sources
	body.NoteCopies(r.lookedUp)
	if out.content, err = r.parse(body, apis); err != nil {
		return out, err
	}
	return out, out.Ambiguity
}

// orAwaitNext turns the chart's refusal of the values into a wait, if the chart that a rollout is bringing accepts them.
func (r renderer) orAwaitNext(ctx context.Context, apis *discovery.Snapshot, at position, refusal error) error {
	if problem := status.ProblemOf(refusal); r.Next == nil || problem.Reason != status.ReleaseFailed || !problem.Stalled {
		return refusal
	}
	next := r
	next.Chart = r.Next
	if _, err := next.render(ctx, apis, at); err != nil {
		return refusal
	}
	return status.Waiting(status.AwaitingChart, "This spec needs version %s of the chart, whose rollout has not reached this resource. Version %s refuses it: %s",
		r.Next.Version(), r.Chart.Version(), refusal)
}

func (r renderer) parse(body *record.Body, apis *discovery.Snapshot) (content, error) {
	revision, err := body.Parse(apis.IsClusterScoped, r.parsed...)
	if err != nil {
		// The error may quote a Secret that could not be parsed.
		for _, text := range append(body.HookTexts(), body.Manifest()) {
			r.secrets.Manifest(text)
		}
	}
	return content{Revision: revision, body: body}, err
}

// reads returns the lookups that are inputs of the release. Those of its own objects are not.
func (r rendering) reads() []lookup.Read {
	if r.Revision == nil {
		return r.lookups.Reads()
	}
	return r.lookups.Reads(slices.Concat(r.Objects, r.HookObjects())...)
}

// Previewer renders resources without writing anything. Its zero value works offline, as helm template does.
type Previewer struct {
	// APIs, if set, is what the chart sees as capabilities.
	APIs *discovery.Snapshot
	// Lookups, if set, answers the chart's lookups. It needs APIs.
	Lookups dynamic.Interface
	// Latest is the number of the release's newest revision, or 0 for a first install.
	Latest int
	// Reads is what that revision looked up.
	Reads []lookup.Read
	// Deployed is the revision that serves, if one does and it is at hand.
	Deployed *record.Body
}

// Preview is what a resource renders to.
type Preview struct {
	*record.Revision
	Body *record.Body
	// Output has the text that Helm would store.
	Output chart.Output
	// Secrets knows the Secret data that the render saw or made.
	Secrets *redact.Secrets
	// SawCluster is whether a lookup found anything, and LookupFailed whether one was the cause of an error.
	SawCluster, LookupFailed bool
}

// Render returns the preview, as far as it got, and an error that holds no Secret data.
func (p Previewer) Render(ctx context.Context, desired Desired) (preview Preview, err error) {
	if p.APIs == nil {
		if p.APIs, err = chart.OfflineAPIs("", nil); err != nil {
			return preview, err
		}
	}
	r := newRenderer(desired, p.Lookups, p.Reads)
	out := rendering{lookups: &lookup.Recorder{}}
	if err = desired.Values.refusal(); err == nil {
		err = desired.Values.admit(ctx, content{body: p.Deployed}, false)
	}
	if err == nil {
		at := position{p.Latest + 1, p.Latest > 0}
		if out, err = r.render(ctx, p.APIs, at); err != nil {
			err = r.orAwaitNext(ctx, p.APIs, at, err)
		}
	}
	r.secrets.AddCredentials(out.output.Values)
	if out.Revision != nil {
		out.AddSecretsTo(r.secrets)
	}
	preview = Preview{out.Revision, out.body, out.output, r.secrets, out.lookups.SawData(), out.lookups.Failure() != nil}
	if err == nil {
		return preview, nil
	}
	problem := status.ProblemOf(err)
	problem.Message = r.secrets.Text(problem.Message)
	return preview, problem
}

// Objects returns what the resource renders to now, with what it finds in the cluster. While a reference is missing, the deployed values stand in.
func (c *Client) Objects(ctx context.Context, desired Desired, history record.History) (objects manifest.Set, err error) {
	result := c.do(ctx, Request{Desired: desired, History: history}, func(a *action) error {
		if a.Values.Missing != nil {
			deployed, err := a.load(ctx, history.Deployed())
			if err != nil {
				return err
			}
			a.renderer.Values.JSON, a.renderer.Values.Err = encodePart(deployed.body.Values()), nil
		}
		rendered, err := a.renderer.render(ctx, a.client.Children.APIs.Snapshot(), position{history.Latest().Revision + 1, true})
		if rendered.Revision != nil {
			a.seen, objects = append(a.seen, rendered.Revision), manifest.SetOf(rendered.Objects)
		}
		return err
	})
	return objects, result.Err
}
