package release

import (
	"context"
	"errors"

	"github.com/go-logr/logr"

	"example.com/webapp-operator/internal/chart/extension"
)

// runCode calls the hooks of an embedding program. As in helm-operator-plugins, one that fails stops nothing.
func (s *sequence) runCode(ctx context.Context, hooks []extension.Hook) {
	for _, run := range hooks {
		err := Recovering(ctx, func() error {
			resource, err := s.Resource.Unstructured()
			if err != nil {
				return err
			}
			return run(ctx, resource, s.target.body.Release())
		})
		if err != nil {
			logr.FromContextOrDiscard(ctx).Error(errors.New(s.redact(err.Error())), "A hook of the program failed", "action", s.note.Action, "revision", s.target.Number)
		}
	}
}
