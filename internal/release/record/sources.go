package record

import (
	"encoding/json"

	"example.com/webapp-operator/internal/base/redact"
)

// Sources says where a revision's values came from. It is zero if they are just the spec and the overrides.
type Sources struct {
	// Spec is the resource's own, which is what rollback-to writes back.
	Spec json.RawMessage `json:"spec,omitempty"`
	// Scale is the values that only scale the chart, as far as references gave them. It stands in while one of those is missing.
	Scale json.RawMessage `json:"scale,omitempty"`
	// Secrets is the values that came from Secrets. They stay masked after those have changed.
	Secrets []string `json:"secrets,omitempty"`
}

// AddSecretsTo marks the values from Secrets as secret.
func (s Sources) AddSecretsTo(secrets *redact.Secrets) {
	for _, text := range s.Secrets {
		secrets.AddValue(text)
	}
}
