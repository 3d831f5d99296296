package crd

import (
	"maps"
	"slices"
)

// globalKey names the values that Helm copies from a chart into each of its subcharts.
const globalKey = "global"

// place is a position in the values, with all that Helm may merge into it before it validates.
// Where that depends on the values themselves, a place assumes the most.
type place struct {
	path string
	// defaults are the values that may lie under the user's. There can be several: a parent's
	// and its subchart's, or one for each entry of a map.
	defaults []any
	// charts are the charts whose values start here.
	charts []*chartValues
	// inMap is set if the place stands for every entry of a map, or lies inside such a place.
	inMap bool
	// globalDepth is 1 at the `global` of a chart with subcharts, and counts on below it.
	globalDepth int
	// enclosing are the schemas on the way here, by which recursion is noticed.
	enclosing schemas
}

func rootPlace(root *chartValues) place {
	at := place{path: "spec"}
	at.enter(root)
	return at
}

func (p *place) enter(chart *chartValues) {
	p.charts = append(p.charts, chart)
	p.defaults = append(p.defaults, chart.defaults)
	for name := range chart.subcharts {
		p.defaults = append(p.defaults, map[string]any{name: map[string]any{globalKey: map[string]any{}}})
	}
}

func (p place) isRoot() bool { return p.path == "spec" }

func (p place) isSubchart() bool { return len(p.charts) > 0 && !p.isRoot() }

// isSharedGlobal reports whether any field may appear here. Helm copies globals only two levels
// deep, so below that a parent's table receives whatever its subcharts' values hold.
func (p place) isSharedGlobal() bool { return p.globalDepth > 2 }

// chart returns the chart whose values start here, if that is certain.
func (p place) chart() *chartValues {
	if len(p.charts) == 0 || p.inMap {
		return nil
	}
	return p.charts[0]
}

func (p place) subchartsWithSchemas() (names []string) {
	if chart := p.chart(); chart != nil {
		for name, sub := range chart.subcharts {
			if sub.hasSchemas() {
				names = append(names, name)
			}
		}
	}
	return names
}

// defaultKeys returns the fields that defaults may supply, sorted.
func (p place) defaultKeys() (keys []string) {
	for _, value := range p.defaults {
		table, _ := value.(map[string]any)
		keys = slices.AppendSeq(keys, maps.Keys(table))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (p place) field(name string) place {
	field := place{path: p.path + "." + name, inMap: p.inMap, enclosing: p.enclosing}
	if p.globalDepth > 0 {
		field.globalDepth = p.globalDepth + 1
	}
	for _, value := range p.defaults {
		table, _ := value.(map[string]any)
		if value, ok := table[name]; ok {
			field.defaults = append(field.defaults, value)
		}
	}
	for _, chart := range p.charts {
		if sub, ok := chart.subcharts[name]; ok {
			field.enter(sub)
		}
		if name == globalKey && len(chart.subcharts) > 0 {
			field.globalDepth = 1
			field.defaults = append(field.defaults, chart.subchartGlobals()...)
		}
	}
	return field
}

// anyField returns the one place that stands for every entry of a map.
func (p place) anyField() place {
	all := place{path: p.path + "[*]", inMap: true, enclosing: p.enclosing}
	if p.globalDepth > 0 {
		all.globalDepth = p.globalDepth + 1
	}
	for _, name := range append(p.defaultKeys(), globalKey) {
		field := p.field(name)
		all.defaults = append(all.defaults, field.defaults...)
		all.charts = append(all.charts, field.charts...)
		all.globalDepth = max(all.globalDepth, field.globalDepth)
	}
	return all
}

// item returns the place of a list's items. Helm replaces a list whole, so no default reaches them.
func (p place) item() place { return place{path: p.path + "[*]", enclosing: p.enclosing} }
