package reference

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"context"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/base/valuepath"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// Values is what the sources of a resource give, each laid over those before.
type Values struct {
	Table map[string]any
	// Secrets is the text of each scalar that came from a Secret, and SecretKeys that of each key of a table that did.
	Secrets, SecretKeys []string
}

// ReadValues reads each source. The problem says which is missing or cannot be used, and quotes no data.
func ReadValues(ctx context.Context, reader Reader, from manifest.Owner, sources []annotation.Source, trail *Trail) (Values, *status.Problem) {
	values := Values{Table: map[string]any{}}
	// Each object is read once, so that two of its keys are of one moment.
	objects := map[annotation.Target]Found{}
	for _, source := range sources {
		found, isRead := objects[source.Target]
		if !isRead {
			var err error
			if found, err = reader.Read(ctx, from, source.Target, trail); err != nil {
				return Values{}, problemOf(err, status.ValuesMissing)
			}
			objects[source.Target] = found
		}
		err := values.add(source, found)
		if absence, isAbsent := errors.AsType[absentError](err); isAbsent && !source.Optional {
			return Values{}, status.Waiting(status.ValuesMissing, "Waiting for %s: %s", source, absence)
		} else if err != nil && !isAbsent {
			return Values{}, status.Failing(status.ValuesRefused, "Cannot use %s: %s", source, err)
		}
	}
	return values, nil
}

// problemOf gives a failed read the reason for waiting, unless it has a better one.
func problemOf(err error, waiting status.Reason) *status.Problem {
	problem := status.ProblemOf(err)
	if problem.Reason == status.ReleaseFailed {
		problem.Reason = waiting
	}
	return problem
}

// absentError says that a source is not there, which may change.
type absentError string

func (e absentError) Error() string { return string(e) }

func (v *Values) add(source annotation.Source, found Found) error {
	if found.Live == nil {
		return absentError(found.Absence)
	}
	read := keyOf
	if source.Output != "" {
		read = outputOf
	}
	value, err := read(source, found.Live)
	if err != nil {
		return err
	}
	if source.Kind == "Secret" {
		v.Secrets, v.SecretKeys = append(v.Secrets, redact.Scalars(value)...), append(v.SecretKeys, keysIn(value)...)
	}
	table, isTable := value.(map[string]any)
	if len(source.Path) > 0 {
		table = map[string]any{}
		source.Path.Set(table, value)
	} else if !isTable {
		return errors.New("it is not a table of values, so its entry needs a path")
	}
	valuepath.Overlay(v.Table, table)
	_, err = chart.EncodeValues(v.Table) // Many large sources are refused at the first that is too much.
	return err
}

func keysIn(value any) (keys []string) {
	items, _ := value.([]any)
	for _, item := range items {
		keys = append(keys, keysIn(item)...)
	}
	table, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(table)) {
		keys = append(append(keys, key), keysIn(table[key])...)
	}
	return keys
}

func outputOf(source annotation.Source, live *mirror.Object) (value any, err error) {
	output := gjson.GetBytes(live.JSON, "status.outputs."+gjson.Escape(source.Output))
	switch {
	case output.Type == gjson.Null:
		return nil, absentError("it is not in its status.outputs yet")
	case strings.Contains(output.Raw, redact.Mask):
		return nil, errors.New("it is masked, since it holds Secret data. Refer to the Secret")
	}
	return value, utiljson.Unmarshal([]byte(output.Raw), &value)
}

// keyOf returns the data of a key: as text for a path, and otherwise as the YAML that it holds.
func keyOf(source annotation.Source, live *mirror.Object) (any, error) {
	switch secretType := corev1.SecretType(gjson.GetBytes(live.JSON, "type").Str); {
	case live.Labels["owner"] == "helm" || strings.HasPrefix(string(secretType), "helm.sh/"):
		return nil, errors.New("it is a record of Helm's")
	case secretType == corev1.SecretTypeServiceAccountToken || secretType == corev1.SecretTypeBootstrapToken:
		return nil, errors.New("it is a token for the API server")
	}
	data, err := dataOf(source, live)
	switch {
	case err != nil:
		return nil, err
	case len(source.Path) == 0:
		return parseDocuments(data, source.Kind == "Secret")
	case !utf8.Valid(data):
		return nil, errors.New("it is not UTF-8 text, which values have to be")
	}
	return string(data), nil
}

func dataOf(source annotation.Source, live *mirror.Object) (data []byte, err error) {
	// Only a Secret in a file has stringData.
	plain, encoded := "data.", "binaryData."
	if source.Kind == "Secret" {
		plain, encoded = "stringData.", "data."
	}
	fields := gjson.GetManyBytes(live.JSON, plain+gjson.Escape(source.Key), encoded+gjson.Escape(source.Key))
	switch {
	case fields[0].Type == gjson.String:
		return []byte(fields[0].Str), nil
	case !fields[0].Exists() && !fields[1].Exists():
		return nil, absentError("there is no such key")
	case fields[0].Exists():
		return nil, errors.New("it is not a string: put it in quotes")
	case json.Unmarshal([]byte(fields[1].Raw), &data) != nil:
		return nil, errors.New("it is not base64")
	}
	return data, nil
}

var lineOfError = regexp.MustCompile(`\bline \d+`)

// parseDocuments merges the YAML documents of data in turn. The parser's errors can quote it, so of those for a Secret only the line is told.
func parseDocuments(data []byte, isSecret bool) (map[string]any, error) {
	merged := map[string]any{}
	documents := utilyaml.NewYAMLReader(bufio.NewReader(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop))))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return merged, nil
		}
		if err == nil {
			document, err = yaml.YAMLToJSONStrict(document)
		}
		if err != nil && isSecret {
			err = errors.New(strings.TrimPrefix(lineOfError.FindString(err.Error())+": the parser's message is withheld", ": "))
		}
		if err != nil {
			return nil, fmt.Errorf("it is not valid YAML (%w). For the text as it is, give its entry a path", err)
		}
		var table map[string]any
		if utiljson.Unmarshal(document, &table) != nil {
			return nil, errors.New("it is not a table of values, so its entry needs a path")
		}
		valuepath.Overlay(merged, table)
	}
}
