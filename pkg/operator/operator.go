// Package operator lets a Go program be this operator, with code of its own added.
//
// The program gets every command and flag of helm-operator. Package helmv3 has the options.
package operator

import (
	"os"

	"example.com/webapp-operator/internal/chart/extension"
	"example.com/webapp-operator/internal/cli"
)

// Option adds code to one kind of the watches file. Only the packages of this module make one.
type Option func(extension.Set)

// Main runs the command in os.Args, and exits.
//
// Call it at the start of main. The operator starts copies of the program to render charts in,
// and those run whatever comes before the call too.
func Main(options ...Option) {
	code := extension.Set{}
	for _, add := range options {
		add(code)
	}
	os.Exit(cli.Main(code))
}
