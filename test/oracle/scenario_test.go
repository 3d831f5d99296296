//go:build oracle

package oracle

import (
	"encoding/json"
	"fmt"
	"strings"
)

// A scenario is a chart and what is done with it.
type scenario struct {
	Chart chart
	Steps []step
	// HasKustomization is whether the chart's crds/ holds an index for kustomize.
	HasKustomization bool
}

type action string

const (
	install   action = "install"
	upgrade   action = "upgrade"
	uninstall action = "uninstall"
	// reapply asks again for what the step before asked for.
	reapply action = "reapply"
)

// A step is one request of a user's. A rollback is none, but the end of an upgrade that goes wrong.
type step struct {
	Action action
	Values values
	// Retry is whether the step repeats the one before, which failed.
	Retry   bool
	Failure failure
	// ScaleTo, if not zero, is a count that someone gives the Deployment first.
	ScaleTo int
}

// A failure names the hook that fails in a step, and the event at which it does. It is empty if none does.
type failure struct{ Event, Hook string }

type values struct {
	Step    int  `json:"step"`
	Stuck   bool `json:"stuck"`
	Refused bool `json:"refused,omitempty"`
	// Extra is merged with a default, of which a null removes a part.
	Extra json.RawMessage `json:"extra,omitempty"`
	Sub   struct {
		Enabled bool `json:"enabled"`
	} `json:"sub"`
	Global struct {
		// Variants chooses a variant for each template that is to be rendered.
		Variants map[string]int `json:"variants"`
	} `json:"global"`
}

func (v values) String() string {
	encoded, _ := json.Marshal(v) // Its types always encode.
	return string(encoded)
}

func (f failure) isBeforeApply() bool { return strings.HasPrefix(f.Event, "pre-") }

func (s step) fails() bool { return s.Failure.Hook != "" || s.Values.Stuck || s.Values.Refused }

func (s step) rollsBack() bool {
	return s.Action == upgrade && s.fails() && !s.Failure.isBeforeApply() && !s.Values.Refused
}

func (s step) String() string {
	text := string(s.Action)
	if s.Retry {
		text += " again"
	}
	if s.Action == install || s.Action == upgrade {
		text += " with " + s.Values.String()
	}
	if s.ScaleTo != 0 {
		text += fmt.Sprintf(", after scaling to %d", s.ScaleTo)
	}
	if s.Failure.Hook != "" {
		text += fmt.Sprintf(", where %s fails at %s", s.Failure.Hook, s.Failure.Event)
	}
	return text
}

func (s scenario) String() string {
	var text strings.Builder
	for _, t := range s.Chart {
		fmt.Fprintf(&text, "# %s\n%s\n", t.path(), t.text())
	}
	for i, step := range s.Steps {
		fmt.Fprintf(&text, "%d. %s\n", i+1, step)
	}
	return text.String()
}
