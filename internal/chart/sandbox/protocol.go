package sandbox

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/cluster/lookup"
)

// The two sides exchange gobs over the worker's standard input and output. The worker first sends an
// empty report, to say that it is ready. It never talks to the cluster: the parent answers each lookup.

// order is what the parent sends: a job, or the answer to a lookup.
type order struct {
	Job *job
	// Found is the JSON of what was looked up, and Failure why that could not be done.
	Found   []byte
	Failure string
}

type job struct {
	// Files and Input.APIs are left out if the worker has them from its last job.
	Files     []*chart.File
	Input     chart.Input
	CanLookUp bool
	Limits    Limits
}

// report is what the worker sends: a lookup, or the outcome of its job.
type report struct {
	Lookup  *lookup.Question
	Outcome *outcome
}

type outcome struct {
	Text    chart.Text
	Failure string
	// TooLarge is whether the text or the failure was dropped for its size.
	TooLarge bool
	// Memory is what the worker now holds.
	Memory int64
}

func (o outcome) err(limits Limits) error {
	switch {
	case o.TooLarge:
		return &limitError{limit: outputLimit, limits: limits}
	case o.Failure != "":
		return errors.New(o.Failure)
	}
	return nil
}

// exitOutOfMemory is the exit code of a worker that has found itself past its limit.
const exitOutOfMemory = 3

// limit is a key under renderLimits in watches.yaml.
type limit string

const (
	timeLimit   limit = "time"
	memoryLimit limit = "memory"
	outputLimit limit = "output"
)

type limitError struct {
	limit  limit
	limits Limits
	// byLookups is whether they took most of it, and byCluster whether a single one did, which is no fault of the chart's.
	byLookups, byCluster bool
}

func (e *limitError) Error() string {
	size := func(bytes int64) string { return resource.NewQuantity(bytes, resource.BinarySI).String() }
	value := map[limit]string{timeLimit: e.limits.Time.String(), memoryLimit: size(e.limits.Memory), outputLimit: size(e.limits.Output)}[e.limit]
	message := fmt.Sprintf("Rendering the chart with these values exceeded the %s limit of %s (renderLimits.%[1]s in watches.yaml)", e.limit, value)
	if e.byLookups && e.limit == timeLimit {
		message += ". Most of that time went on waiting for lookups"
	} else if e.byLookups {
		message += ". Lookups may bring a sixth of that, and these brought more"
	}
	return message
}

func asProblem(err error) error {
	switch over, isOver := errors.AsType[*limitError](err); {
	case !isOver:
		return err
	case over.byCluster:
		return status.Waiting(status.ReleaseFailed, "The API server did not answer a lookup within the %s that a render has", over.limits.Time)
	}
	return status.Failing(status.RenderLimitExceeded, "%s", err)
}
