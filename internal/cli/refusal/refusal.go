// Package refusal puts into words what the API server holds against a WebApp.
package refusal

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"sync"
)

//go:embed patterns.json
var patternsJSON []byte

// titles says for each pattern of the CRD what a value must be. hack/schemagen makes it.
var titles = sync.OnceValue(func() (titles map[string]string) {
	_ = json.Unmarshal(patternsJSON, &titles) // A test reads it.
	return titles
})

var (
	mismatch   = regexp.MustCompile(`\S+ in body should match '(.*)'$`)
	noReplicas = regexp.MustCompile(`(^|\s)spec\.replicas in body should be greater than or equal to 1$`)
)

// Explain returns one cause of a refusal, with a sentence in place of a pattern.
func Explain(cause string) string {
	if match := mismatch.FindStringSubmatchIndex(cause); match != nil {
		if title := titles()[cause[match[2]:match[3]]]; title != "" {
			return cause[:match[0]] + "must be " + title
		}
	}
	return noReplicas.ReplaceAllString(cause, "${1}must be at least 1: to run no pods, set spec.stopped")
}
