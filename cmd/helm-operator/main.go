// Command helm-operator reconciles custom resources with Helm releases.
package main

import "example.com/webapp-operator/pkg/operator"

func main() { operator.Main() }
