package release

import (
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/chart"
)

// Values is a resource's spec with the overrides laid over it.
type Values struct {
	// JSON is canonical, and nil if Err says why the values are refused.
	JSON []byte
	Err  error
	// Digest covers the values, and WithChart the chart too. They have a salt, which is the UID of the
	// release's first resource: values can hold passwords, and a note can be read by more people than a Secret.
	Digest, WithChart, Salt string
	// Scale is a digest of the values that only scale the chart, which those two leave out. It is empty if the chart names none.
	Scale string
}

// NewValues encodes and digests values.
func NewValues(source *chart.Chart, uid types.UID, values map[string]any) Values {
	encoded, err := chart.EncodeValues(values)
	if err != nil {
		return Values{Err: err}
	}
	return Values{JSON: encoded}.Salted(source, string(uid))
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
