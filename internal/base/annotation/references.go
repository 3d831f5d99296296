package annotation

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/webapp-operator/internal/base/valuepath"
)

// maxReferences bounds each of the two annotations, since each entry takes a request.
const maxReferences = 32

// Target names an object in the resource's namespace.
type Target struct {
	// Group is empty if it was left out, as it always is for the core group.
	Kind, Group, Name string
}

func (t Target) String() string { return strings.TrimSuffix(t.Kind+"."+t.Group, ".") + "/" + t.Name }

// Key is the same for every spelling of a target.
func (t Target) Key() string { return strings.ToLower(t.Kind) + "/" + t.Name }

// Source is one entry of ValuesFrom.
type Source struct {
	Target
	// Key is one of a Secret or a ConfigMap, and Output one of any other resource. Just one of them is set.
	Key, Output string
	// Path is where the value goes. Without one, it is a table of values.
	Path     valuepath.Path
	Optional bool
}

func (s Source) String() string {
	if s.Output != "" {
		return fmt.Sprintf("output %s of %s", s.Output, s.Target)
	}
	return fmt.Sprintf("key %s of %s", s.Key, s.Target)
}

// Needs returns what has to be there before a deploy: the dependencies, and the resources whose outputs are not optional.
func (c Controls) Needs() []Target {
	needs := slices.Clone(c.DependsOn)
	for _, source := range c.ValuesFrom {
		if source.Output != "" && !source.Optional {
			needs = append(needs, source.Target)
		}
	}
	return needs
}

var targetSyntax = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9-]*)(?:\.([a-z0-9.-]+))?/(.*)$`)

func parseTarget(text string) (Target, error) {
	match := targetSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || len(match[1]) > validation.DNS1035LabelMaxLength || len(match[2]) > validation.DNS1123SubdomainMaxLength || !isName(match[3]) {
		return Target{}, fmt.Errorf("%.64q is not Kind/name or Kind.group/name, for an object in the resource's own namespace", strings.TrimSpace(text))
	}
	return Target{Kind: match[1], Group: match[2], Name: match[3]}, nil
}

func isName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func parseDependsOn(text string) (targets []Target, err error) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if strings.TrimSpace(item) == "" {
			continue
		}
		target, err := parseTarget(item)
		if err != nil {
			return nil, err
		}
		if targets = append(targets, target); len(targets) > maxReferences {
			return nil, fmt.Errorf("it may name %d objects at most", maxReferences)
		}
	}
	return targets, nil
}

// sourceEntry is a Source as written.
type sourceEntry struct {
	Secret    string `yaml:"secret"`
	ConfigMap string `yaml:"configMap"`
	Resource  string `yaml:"resource"`
	Key       string `yaml:"key"`
	Output    string `yaml:"output"`
	Path      string `yaml:"path"`
	Optional  bool   `yaml:"optional"`
}

const sourceExample = "{secret: db, key: password, path: auth.password}"

// goTypes takes the names of Go's types out of the decoder's errors.
var goTypes = strings.NewReplacer(
	"yaml: unmarshal errors:\n  ", "", "\n ", ";", " not found in type annotation.sourceEntry", " is not known",
	"into []annotation.sourceEntry", "as a list of entries such as "+sourceExample, "into annotation.sourceEntry", "as an entry such as "+sourceExample,
	"cannot unmarshal", "cannot read",
)

// parseValuesFrom uses a decoder that keeps a key such as 1.10 or "on" as it was typed.
func parseValuesFrom(text string) (sources []Source, err error) {
	if text == "" {
		return nil, nil
	}
	var entries []sourceEntry
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&entries); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%.300s", goTypes.Replace(err.Error()))
	}
	if second := new(any); decoder.Decode(second) == nil && *second != nil {
		return nil, errors.New("it must be one list, with no --- within it")
	}
	if len(entries) > maxReferences {
		return nil, fmt.Errorf("it may have %d entries at most", maxReferences)
	}
	for i, entry := range entries {
		source, err := entry.toSource()
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		sources = append(sources, source)
	}
	return sources, nil
}

func (e sourceEntry) toSource() (source Source, err error) {
	source = Source{Target: Target{Kind: "Secret", Name: cmp.Or(e.Secret, e.ConfigMap)}, Key: e.Key, Output: e.Output, Optional: e.Optional}
	if e.ConfigMap != "" {
		source.Kind = "ConfigMap"
	}
	switch {
	case len(slices.DeleteFunc([]string{e.Secret, e.ConfigMap, e.Resource}, func(name string) bool { return name == "" })) != 1:
		err = errors.New("it needs just one of secret, configMap and resource")
	case e.Resource != "" && (e.Key != "" || len(validation.IsConfigMapKey(e.Output)) > 0):
		err = errors.New("a resource needs the name of an output, and takes no key")
	case e.Resource != "":
		source.Target, err = parseTarget(e.Resource)
	case !isName(source.Name):
		err = fmt.Errorf("%.64q is not the name of a %s in the resource's own namespace", source.Name, source.Kind)
	case e.Output != "" || len(validation.IsConfigMapKey(e.Key)) > 0:
		err = fmt.Errorf("a %s needs the name of a key, and takes no output", source.Kind)
	}
	if err == nil && e.Path != "" {
		source.Path, err = valuepath.Parse(e.Path)
	}
	return source, err
}

// DependencyKeys returns the key of each of Needs.
func (c Controls) DependencyKeys() (keys []string) {
	for _, target := range c.Needs() {
		keys = append(keys, target.Key())
	}
	return keys
}
