package controller

import (
	"strconv"
	"testing"
)

func TestStepsInFlightAreBoundedButShutNoNamespaceOut(t *testing.T) {
	var steps inFlight
	steps.add("busy", maxInNamespace)
	steps.add("modest", 1)
	if !steps.isFull("busy") || steps.isFull("modest") {
		t.Error("one namespace's limit does not hold for that namespace alone")
	}
	for i := range maxInFlight {
		steps.add(strconv.Itoa(i), 1)
	}
	if !steps.isFull("modest") || steps.isFull("idle") {
		t.Error("the limit of all does not hold for just those namespaces that have a step")
	}
	if steps.add("modest", -1); steps.isFull("modest") {
		t.Error("a step that has ended still counts")
	}
}
