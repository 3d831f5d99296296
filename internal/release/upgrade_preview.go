package release

import (
	"context"
	"errors"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/release/record"
)

// PreviewUpgrade renders a resource as the successor of the revision that is deployed, and returns that too, or nil. It needs the
// previewer's APIs, and writes nothing. The preview's secrets cover both revisions.
func PreviewUpgrade(ctx context.Context, records record.Reader, previewer Previewer, desired Desired) (deployed *record.Revision, preview Preview, err error) {
	body, reads, err := records.Deployed(ctx, desired.Identity.Release)
	if err != nil {
		return nil, preview, err
	}
	if body != nil {
		if deployed, err = body.Parse(previewer.APIs.IsClusterScoped); err != nil {
			return nil, preview, errors.New("the deployed release's manifest cannot be parsed")
		}
		previewer.Latest, previewer.Reads, previewer.Deployed = deployed.Number, reads, body
	}
	if preview, err = previewer.Render(ctx, desired); body == nil {
		return deployed, preview, err
	}
	// The old values may hold credentials that only the live objects still show.
	preview.Secrets.AddCredentials(body.Values())
	body.Sources.AddSecretsTo(preview.Secrets)
	deployed.AddSecretsTo(preview.Secrets)
	if err != nil {
		problem := status.ProblemOf(err)
		problem.Message, err = preview.Secrets.Text(problem.Message), problem
	}
	return deployed, preview, err
}
