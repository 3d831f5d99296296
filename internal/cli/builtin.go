package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/watches"
)

var webApp = schema.GroupKind{Group: "myapp.example.com", Kind: "WebApp"}

// lookAfterBuiltInCRD installs the WebApp CRD, or warns if the cluster's is older than this binary.
func lookAfterBuiltInCRD(ctx context.Context, installer *crd.Installer, file *watches.File, install bool) error {
	// Parsing the CRD takes time and memory that an operator for other kinds need not spend.
	if !slices.ContainsFunc(file.Watches, func(w *watches.Watch) bool { return w.GVK.GroupKind() == webApp }) {
		if install {
			return errors.New("--install-crds installs the WebApp CRD, but the watches file does not serve that kind")
		}
		return nil
	}
	definitions, err := builtInDefinitions()
	if err != nil {
		return err
	}
	if !install {
		installer.WarnIfOutdated(ctx, definitions[0])
		return nil
	}
	_, err = installer.Ensure(ctx, definitions[0], true)
	// The CRD that is there still works, so running apps are better served by going on.
	if crd.IsLeftAlone(err) {
		logr.FromContextOrDiscard(ctx).Error(err, "Keeping the installed CRD")
		return nil
	}
	return err
}
