package watches

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"

	"example.com/webapp-operator/internal/base/expression"
	"example.com/webapp-operator/internal/base/valuepath"
)

// The variables of the expressions in this file.
const (
	SelfVariable     = "self"
	ResourceVariable = "resource"
	ChildrenVariable = "children"
)

// HealthRule replaces the built-in judgement of the objects that it matches.
type HealthRule struct {
	Match
	// Key is where it stands in the watch.
	Key string
	// Failed may be nil.
	Ready, Failed *expression.Expression
}

// HealthRules is in the order of the file.
type HealthRules []HealthRule

// For returns the first rule that matches an object, or nil.
func (rules HealthRules) For(kind schema.GroupKind, name string) *HealthRule {
	if i := slices.IndexFunc(rules, func(rule HealthRule) bool { return rule.Matches(kind, name) }); i >= 0 {
		return &rules[i]
	}
	return nil
}

// Output is one field of status.outputs.
type Output struct {
	Name       string
	Expression *expression.Expression
	Type       expression.Type
	// Column is its heading in kubectl get, if it has one.
	Column, Description string
}

// Default is a field of the spec that admission fills in.
type Default struct {
	Path       valuepath.Path
	Expression *expression.Expression
}

// celText is an expression as written. YAML makes a boolean of an unquoted false, which is the same expression.
type celText string

func (c *celText) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"', 'n':
		return json.Unmarshal(data, (*string)(c))
	case '{', '[':
		return fmt.Errorf("%.64s is not an expression: put it in quotes", data)
	}
	*c = celText(data)
	return nil
}

// compile puts the key before an error.
func (c celText) compile(key string, result expression.Type, variables ...string) (*expression.Expression, error) {
	compiled, err := expression.Compile(string(c), result, variables...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return compiled, nil
}

type healthEntry struct {
	Match
	Ready  celText `json:"ready"`
	Failed celText `json:"failed"`
}

func parseHealth(entries []healthEntry, into *HealthRules) (err error) {
	for i, e := range entries {
		rule := HealthRule{Match: e.Match, Key: fmt.Sprintf("health[%d]", i)}
		if err := e.check(rule.Key); err != nil {
			return err
		}
		if !unicode.IsUpper(rune(e.Kind[0])) {
			return fmt.Errorf("%s: kind is %q, but must be as objects spell it, such as Deployment", rule.Key, e.Kind)
		}
		if rule.Ready, err = e.Ready.compile(rule.Key+".ready", expression.Boolean, SelfVariable); err == nil && e.Failed != "" {
			rule.Failed, err = e.Failed.compile(rule.Key+".failed", expression.Boolean, SelfVariable)
		}
		if err != nil {
			return err
		}
		*into = append(*into, rule)
	}
	return nil
}

type outputEntry struct {
	Expression  celText         `json:"expression"`
	Type        expression.Type `json:"type"`
	Column      string          `json:"column"`
	Description string          `json:"description"`
}

// decodeOutput takes an expression alone, or a table.
func decodeOutput(data json.RawMessage) (e outputEntry, err error) {
	if data[0] != '{' {
		return e, json.Unmarshal(data, &e.Expression)
	}
	unknown, err := strictjson.UnmarshalStrict(data, &e)
	return e, cmp.Or(append(unknown, err)...)
}

// outputName keeps a name usable in a JSONPath and in CEL.
var outputName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]{0,62}$`)

const maxOutputs = 64

func parseOutputs(entries map[string]json.RawMessage, into *[]Output) error {
	if len(entries) > maxOutputs {
		return fmt.Errorf("outputs has %d entries, and the limit is %d", len(entries), maxOutputs)
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		key := "outputs." + name
		e, err := decodeOutput(entries[name])
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		err = cmp.Or(
			require(outputName.MatchString(name), key+": a name is a letter, and then up to 62 letters, digits and underscores"),
			checkType(key+".type", e.Type),
			require(e.Column == "" || e.Type != expression.Array && e.Type != expression.Object, key+": an array or an object cannot be a column"),
		)
		if err != nil {
			return err
		}
		compiled, err := e.Expression.compile(key, e.Type, ResourceVariable, ChildrenVariable)
		if err != nil {
			return err
		}
		*into = append(*into, Output{Name: name, Expression: compiled, Type: e.Type, Column: e.Column, Description: e.Description})
	}
	return nil
}

func checkType(key string, declared expression.Type) error {
	if declared == expression.Any {
		return nil
	}
	return oneOf(key, declared, expression.Types...)
}

func parseDefaults(entries map[string]celText, into *[]Default) error {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		path, err := valuepath.Parse(name)
		if err != nil {
			return fmt.Errorf("defaults: %w", err)
		}
		compiled, err := entries[name].compile("defaults."+name, expression.Any, ResourceVariable)
		if err != nil {
			return err
		}
		*into = append(*into, Default{path, compiled})
	}
	return nil
}
