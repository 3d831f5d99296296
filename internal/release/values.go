package release

import (
	"context"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/base/valuepath"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/release/record"
)

// Values is a resource's references, spec and overrides, each laid over the one before.
type Values struct {
	// JSON is canonical, and nil if Err says why the values are refused.
	JSON []byte
	Err  error
	// Digest covers the values, and WithChart the chart too. They have a salt, which is the UID of the
	// release's first resource: values can hold passwords, and a note can be read by more people than a Secret.
	Digest, WithChart, Salt string
	// Scale is a digest of the values that only scale the chart, which those two leave out. It is empty if the chart names none.
	Scale string

	// Missing is why a reference has no value. JSON then has none from any, and is good for scaling alone.
	Missing *status.Problem
	// IsUnsure is whether that may be only trouble in reading it.
	IsUnsure bool
	Sources  record.Sources
	// Admit, if set, holds the values, or only those that scale, to the CRD's rules.
	Admit func(ctx context.Context, serving Serving, scaleOnly bool) error
}

// Serving is the revision that values are to replace. It is zero for an install.
type Serving struct {
	Body *record.Body
	// SpecVersion is the API version that its values are of, if that is known.
	SpecVersion string
}

// refusal returns why the values cannot be rendered at all, or nil.
func (v Values) refusal() error {
	if v.Missing != nil {
		return v.Missing
	}
	return v.Err
}

// Salted returns the values with digests of this salt.
func (v Values) Salted(source *chart.Chart, salt string) Values {
	if v.Err != nil || v.Salt == salt {
		return v
	}
	version := v.JSON
	if source.HasScale() {
		rest, scale := source.SplitScale(v.decode())
		version, v.Scale = encodePart(rest), digest.Of([]byte(salt), encodePart(scale))
	}
	if v.Missing != nil {
		version = nil // No revision stands for half of the values.
	}
	v.Salt, v.Digest, v.WithChart = salt, digest.Of([]byte(salt), version), digest.Of([]byte(salt), []byte(source.Digest), version)
	return v
}

func (v Values) decode() map[string]any {
	values, _ := chart.DecodeValues(v.JSON) // EncodeValues made it.
	return values
}

// encodePart encodes what was taken from values that were within the limits. Past them it is empty, which no render accepts.
func encodePart(values map[string]any) []byte {
	encoded, _ := chart.EncodeValues(values)
	return encoded
}

// areOf reports whether a revision was made from these values, at whatever scale.
func (v Values) areOf(source *chart.Chart, revision content) bool {
	return revision.body.HasValues(encodePart(source.WithScale(v.decode(), revision.body.Values())))
}

// scaleFor returns values that have the resource's scale. While a reference is missing, what the references gave a revision still counts.
func (v Values) scaleFor(revision content) map[string]any {
	values := v.decode()
	if referenced, err := chart.DecodeValues(revision.body.Sources.Scale); v.Missing != nil && err == nil && referenced != nil {
		valuepath.Overlay(referenced, values)
		return referenced
	}
	return values
}

// admit is Admit, if there is one.
func (v Values) admit(ctx context.Context, deployed content, scaleOnly bool) error {
	if v.Admit == nil {
		return nil
	}
	return v.Admit(ctx, Serving{deployed.body, deployed.specVersion}, scaleOnly)
}
