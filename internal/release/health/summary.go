package health

import (
	"cmp"
	"time"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// Summary is the health of a whole release.
type Summary struct {
	// Problem is that of the child that is worst off.
	Problem *status.Problem
	Primary Workload
	Serving bool
	GaveUp  bool
	// Watch is the longest that a workload asks for, or nil, and Progressed the last time that one moved.
	Watch      *time.Duration
	Progressed time.Time
	Workers    []status.Worker
	// Route is the one that is worst off, or nil.
	Route *Route
}

// Summarise sums up the children of a release. Primary is zero if it has no workload.
func Summarise(primary manifest.Ref, children []Child) Summary {
	var summary Summary
	for _, child := range children {
		summary.Problem = Worse(summary.Problem, child.Problem)
		if child.Route != nil && (summary.Route == nil || child.Route.isWorseThan(summary.Route)) {
			summary.Route = child.Route
		}
		if child.Workload != nil {
			summary.add(child.Workload, primary)
		}
	}
	summary.Serving = summary.Primary.Serving || primary == manifest.Ref{} && summary.Problem == nil
	return summary
}

func (s *Summary) add(w *Workload, primary manifest.Ref) {
	s.GaveUp = s.GaveUp || w.GaveUp
	if w.Watch != nil {
		s.Watch = new(max(*w.Watch, *cmp.Or(s.Watch, w.Watch)))
	}
	if w.Progressed.After(s.Progressed) {
		s.Progressed = w.Progressed
	}
	if counts := w.Status; w.Ref == primary {
		s.Primary = *w
	} else if w.Process != "" {
		s.Workers = append(s.Workers, status.Worker{Name: w.Process, Replicas: counts.Replicas, ReadyReplicas: counts.ReadyReplicas, UpdatedReplicas: counts.UpdatedReplicas})
	}
}
