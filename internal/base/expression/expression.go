// Package expression compiles and runs the CEL of watches.yaml, with the libraries and the cost limit of Kubernetes' own rules.
//
// Variables and results are decoded JSON. They have no declared types, so a field's name is not checked until it is read.
package expression

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

// libraries is the version of Kubernetes whose CEL libraries an expression has. It may rise, but never fall.
var libraries = version.MajorMinor(1, 34)

// ErrAbsent says that an expression reads a field or an item that is not there.
var ErrAbsent = errors.New("it is not there yet")

// Expression is compiled CEL. It is safe for concurrent use.
type Expression struct {
	program cel.Program
}

// Variables holds the value of each variable, by its name.
type Variables = map[string]any

// Compile compiles text, which may use the named variables. Its result must be able to have the type. An error has the line and the column.
func Compile(text string, result Type, variables ...string) (*Expression, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("an expression is required")
	}
	var declarations []cel.EnvOption
	for _, name := range variables {
		declarations = append(declarations, cel.Variable(name, cel.DynType))
	}
	env, err := environment.MustBaseEnvSet(libraries).NewExpressionsEnv().Extend(declarations...)
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("line %d, column %d: %s", first.Location.Line(), first.Location.Column()+1, strings.TrimSuffix(first.Message, " (in container '')"))
	}
	if !result.mayBe(ast.OutputType()) {
		return nil, fmt.Errorf("it gives a value of type %s, but must give one of type %s", ast.OutputType(), result)
	}
	program, err := env.Program(ast, cel.InterruptCheckFrequency(celconfig.CheckFrequency))
	return &Expression{program}, err
}

// Value runs the expression. The error wraps ErrAbsent if it needs what is missing. Any error may quote the variables.
func (e *Expression) Value(ctx context.Context, variables Variables) (any, error) {
	result, _, err := e.program.ContextEval(ctx, variables)
	if err == nil {
		return toJSON(result)
	}
	// CEL has only words for these.
	for _, absence := range []string{"no such key", "index out of bounds", "out of range in list size", "optional.none() dereference"} {
		if strings.Contains(err.Error(), absence) {
			return nil, fmt.Errorf("%w (%w)", ErrAbsent, err)
		}
	}
	return nil, err
}

// Holds runs a condition. One that gives a null or an empty optional does not hold.
func (e *Expression) Holds(ctx context.Context, variables Variables) (bool, error) {
	value, err := e.Value(ctx, variables)
	if value == nil {
		return false, err
	}
	return value == true, Boolean.Check(value)
}
