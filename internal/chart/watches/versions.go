package watches

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/webapp-operator/internal/base/expression"
	"example.com/webapp-operator/internal/base/valuepath"
	"example.com/webapp-operator/internal/chart/versions"
)

type olderEntry struct {
	Version string       `json:"version"`
	Fields  []fieldEntry `json:"fields"`
}

type fieldEntry struct {
	From string          `json:"from"`
	To   string          `json:"to"`
	Up   celText         `json:"up"`
	Down celText         `json:"down"`
	Type expression.Type `json:"type"`
}

func parseOlderVersions(entries []olderEntry, into *versions.Kind) error {
	for i, e := range entries {
		key, older := fmt.Sprintf("olderVersions[%d]", i), versions.Older{Name: e.Version}
		err := cmp.Or(
			require(len(validation.IsDNS1035Label(e.Version)) == 0, fmt.Sprintf("%s: version is %q, but must be a name such as v1", key, e.Version)),
			require(!into.Has(into.Chart.GroupKind().WithVersion(e.Version)), fmt.Sprintf("%s: the watch has version %s already", key, e.Version)),
		)
		if err != nil {
			return err
		}
		for j, written := range e.Fields {
			key := fmt.Sprintf("%s.fields[%d]", key, j)
			field, err := written.toField(key)
			if err != nil {
				return err
			}
			overlaps := func(other versions.Field) bool { return other.From.Overlaps(field.From) || other.To.Overlaps(field.To) }
			if earlier := slices.IndexFunc(older.Fields, overlaps); earlier >= 0 {
				return fmt.Errorf("%s: its from or its to overlaps that of fields[%d]; to split or join values, map the table that holds them", key, earlier)
			}
			older.Fields = append(older.Fields, field)
		}
		into.Older = append(into.Older, older)
	}
	return nil
}

func (e fieldEntry) toField(key string) (field versions.Field, err error) {
	field.Type = e.Type
	err = cmp.Or(
		require(e.From != "" || e.To != "", key+": from or to is required"),
		require((e.Up == "") == (e.Down == ""), key+": up and down go together, since resources are converted both ways"),
		require(e.Up == "" || e.From != "" && e.To != "", key+": up and down need both from and to"),
		checkType(key+".type", e.Type),
		parsePath(key+".from", e.From, &field.From),
		parsePath(key+".to", e.To, &field.To),
	)
	if err != nil || e.Up == "" {
		return field, err
	}
	if field.Up, err = e.Up.compile(key+".up", expression.Any, versions.Variable); err == nil {
		field.Down, err = e.Down.compile(key+".down", e.Type, versions.Variable)
	}
	return field, err
}

// parsePath leaves into empty if text is.
func parsePath(key, text string, into *valuepath.Path) (err error) {
	if text == "" {
		return nil
	}
	if *into, err = valuepath.Parse(text); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}
