package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validation"

	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/chart/crd"
)

type definer struct {
	kind          crd.Kind
	storeDefaults bool
}

func newCRDCommand() *cobra.Command {
	d := &definer{kind: crd.Kind{StatusManifest: true}}
	cmd := &cobra.Command{
		Use:   "crd CHART --group GROUP --kind KIND",
		Short: "Print a CRD whose spec is a chart's values",
		Long: `Translates the values.schema.json of a chart's folder or archive into a structural CRD, with
the operator's status and printer columns. The CRD accepts whatever Helm accepts: what it cannot
check safely is left open and named in a note. A chart with no schema gets an open spec.`,
		Example: "  helm-operator crd charts/website --group example.com --kind Website --short-name ws",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return d.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&d.kind.Group, "group", "", "API group, such as example.com")
	flags.StringVar(&d.kind.Version, "version", "v1", "API version")
	flags.StringVar(&d.kind.Kind, "kind", "", "Kind, such as Website")
	flags.StringVar(&d.kind.Plural, "plural", "", "Plural name (default the kind's English plural)")
	flags.StringSliceVar(&d.kind.ShortNames, "short-name", nil, "Short name for kubectl")
	flags.BoolVar(&d.kind.ClusterScoped, "cluster-scoped", false, "Make the kind cluster-scoped")
	flags.BoolVar(&d.storeDefaults, "defaults", false, "Copy the schema's defaults, so that they are stored in each resource")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("group"), cmd.MarkFlagRequired("kind")))
	return cmd
}

func (d *definer) run(cmd *cobra.Command, path string) error {
	def, notes, err := d.define(path)
	if err != nil {
		return fmt.Errorf("chart %s: %w", path, err)
	}
	if err := crd.Check(cmd.Context(), def); err != nil {
		return fmt.Errorf("the API server would refuse the CRD: %w", err)
	}
	for _, note := range notes {
		printNote(cmd, "%s", note)
	}
	// Client-side apply keeps a copy of the object in an annotation.
	if encoded, err := json.Marshal(def); err == nil && len(encoded) > validation.TotalAnnotationSizeLimitB {
		printNote(cmd, "the CRD is too large for client-side apply: use kubectl apply --server-side")
	}
	data, err := crd.Marshal(def)
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(data)
	return err
}

func (d *definer) define(path string) (*apiextensionsv1.CustomResourceDefinition, []string, error) {
	loaded, err := chart.Load(path)
	if err != nil {
		return nil, nil, err
	}
	source := loaded.Copy()
	spec, notes, err := crd.SpecSchema(source, d.storeDefaults)
	if err != nil {
		return nil, nil, err
	}
	if source.Schema == nil {
		notes = append(notes, "the chart has no values.schema.json, so the spec is open")
	}
	kind := d.kind
	kind.Spec, kind.Description = spec, source.Metadata.Description
	kind.Spec.Description = cmp.Or(spec.Description, "The values of the chart "+source.Name()+".")
	kind.Plural = cmp.Or(kind.Plural, plural(strings.ToLower(kind.Kind)))
	return crd.Define(kind), notes, nil
}

func plural(noun string) string {
	switch {
	case regexp.MustCompile(`(s|x|z|ch|sh)$`).MatchString(noun):
		return noun + "es"
	case regexp.MustCompile(`[^aeiou]y$`).MatchString(noun):
		return strings.TrimSuffix(noun, "y") + "ies"
	}
	return noun + "s"
}
