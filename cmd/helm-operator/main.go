// Command helm-operator reconciles custom resources with Helm releases.
package main

import (
	"os"

	"example.com/webapp-operator/internal/cli"
)

func main() { os.Exit(cli.Main()) }
