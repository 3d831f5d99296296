//go:build oracle

package oracle

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

var (
	hookEvents = []string{
		"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback", "pre-delete", "post-delete", "test",
	}
	hookPolicies = []string{beforeCreation, onSuccess, onFailure}
)

// A generator draws a scenario. The same seed gives the same one.
type generator struct {
	*rand.Rand
	scenario
	// deployed holds the values of the deployed revision, if there is one.
	deployed *values
}

func generate(seed uint64, steps int) scenario {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.drawChart()
	for len(g.Steps) < steps {
		g.add(g.drawStep(len(g.Steps) == steps-1))
	}
	return g.scenario
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// someOf returns each choice with the given chance, in any order.
func (g *generator) someOf(percent int, choices ...string) []string {
	chosen := slices.DeleteFunc(slices.Clone(choices), func(string) bool { return !g.chance(percent) })
	g.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	return chosen
}

// fields returns entries of a flow mapping. Each argument is a key and its possible values, such as "a: 1|null".
func (g *generator) fields(options ...string) string {
	var entries strings.Builder
	for _, option := range g.someOf(60, options...) {
		key, choices, _ := strings.Cut(option, ": ")
		fmt.Fprintf(&entries, "%s: %s, ", key, g.oneOf(strings.Split(choices, "|")...))
	}
	return entries.String()
}

func (g *generator) drawChart() {
	g.Chart = chart{g.drawWorkload(), g.drawService(), g.drawBlanks(), claimTemplate(), releaseTemplate()}
	for i := range 2 + g.IntN(3) {
		t := plainTemplate(fmt.Sprint("object-", i), g.oneOf("ConfigMap", "Secret", "ServiceAccount", "List", "List"), g.chance(40))
		t.InSubchart = !t.Kept && g.chance(40)
		g.Chart = append(g.Chart, t)
	}
	for i := range 3 + g.IntN(4) {
		hook := hookSpec{
			Name: fmt.Sprint("hook-", i), Kind: g.oneOf("Job", "Job", "Pod", "List", "ConfigMap", "Secret", "ServiceAccount"),
			Weight: g.oneOf("", "", "0", "-5", "2", "10", "heavy"), Events: g.someOf(40, hookEvents...),
		}
		if len(hook.Events) == 0 {
			hook.Events = []string{g.oneOf(hookEvents...)}
		}
		if g.chance(70) {
			hook.Policies = g.someOf(50, hookPolicies...)
		}
		t := hook.template()
		t.InSubchart = g.chance(25)
		g.Chart = append(g.Chart, t)
	}
}

func (g *generator) drawWorkload() template {
	choices := []string{"null", "[]", sequence(envA), sequence(envA, envB), sequence(envBlank, envA)}
	repeating := []string{sequence(envA, envAAgain), sequence(envA, envB, envAAgain)}
	envs := []string{g.oneOf(choices...), g.oneOf(choices...), g.oneOf(choices...)}
	repeats := g.chance(30)
	if repeats {
		envs[0] = g.oneOf(repeating...)
	}
	return workloadTemplate(envs, repeats, func(env string) string {
		return workload(
			g.fields("replicas: 1|2|null", "minReadySeconds: 0|null", "strategy: {}|null|{type: RollingUpdate}"),
			g.fields("nodeSelector: {}|null|{kubernetes.io/os: linux}", "tolerations: []|null|[{operator: Exists}]",
				`hostname: ""|null|web`, "automountServiceAccountToken: false|true|null", "securityContext: {}|null|{runAsUser: 0}"),
			g.fields("args: []|null|[a]|[a, b]", `imagePullPolicy: ""|null|Always`, "resources: {}|null|{requests: {cpu: 0.01} }")+env)
	})
}

func (g *generator) drawService() template {
	choices := []string{sequence(portTCP), sequence(portHTTP), sequence(portHTTP, portTCP)}
	ports := []string{g.oneOf(choices...), g.oneOf(choices...)}
	repeats := g.chance(30)
	if repeats {
		ports[0] = g.oneOf(sequence(portTCP, portUDP), sequence(portUDP, portHTTP, portTCP))
	}
	return serviceTemplate(ports, repeats, func() string {
		return g.fields(`clusterIP: ""|null`, `sessionAffinity: ""|null|None`, "selector: {}|null|{app: web}", "externalIPs: []|null")
	})
}

// drawBlanks returns a ConfigMap, which Helm patches by its schema, or a custom resource, which it does not.
func (g *generator) drawBlanks() template {
	t := template{Name: "blanks"}
	isCustom := g.chance(50)
	for range 3 {
		variant := object("v1", "ConfigMap", t.Name, "", "data: "+g.oneOf("null", "{}", `{a: ""}`, "{a: text}", `{a: text, b: ""}`))
		if isCustom {
			variant = object("test.example.com/v1", "Gadget", t.Name, "",
				"spec: {"+g.fields(`text: ""|null|a`, "list: []|null|[a]|[a, a]", "table: {}|null|{a: 1}|{b: 0}", "flag: false|null|true")+"}")
		}
		t.Variants = append(t.Variants, variant)
	}
	return t
}

func (g *generator) add(s step) {
	g.Steps = append(g.Steps, s)
	switch {
	case s.Action == uninstall:
		g.deployed = nil
	case s.Action != reapply && !s.fails():
		g.deployed = &s.Values
	}
}

// last returns the latest step that asked for something new. Before the first, it is as after an uninstall.
func (g *generator) last() step {
	for _, s := range slices.Backward(g.Steps) {
		if s.Action != reapply {
			return s
		}
	}
	return step{Action: uninstall}
}

func (g *generator) drawStep(isLast bool) step {
	last := g.last()
	switch {
	case last.Failure.Event == "pre-delete":
		return step{Action: uninstall, Values: last.Values, Retry: true}
	case last.Action == uninstall:
		return g.mayFail(step{Action: install, Values: g.drawValues(values{})}, 25)
	case g.chance(20) || isLast && g.chance(60):
		return g.drawUninstall(last)
	case g.chance(7):
		return step{Action: reapply}
	case last.fails() && g.chance(30):
		return g.mayFail(step{Action: last.Action, Values: last.Values, Retry: true}, 20)
	case g.deployed == nil:
		// Helm's install does not read the failed revision, so it could not remove what only that one had.
		last.Values.Step = len(g.Steps) + 1
		return g.mayFail(step{Action: install, Values: last.Values}, 20)
	default:
		return g.drawUpgrade(isLast)
	}
}

func (g *generator) drawUninstall(last step) step {
	// Delete hooks come from the latest revision, even if that one failed.
	s := step{Action: uninstall, Values: last.Values}
	if last.rollsBack() {
		s.Values = *g.deployed
	}
	s.Values.Stuck = false
	return g.mayFail(s, 25)
}

func (g *generator) drawUpgrade(isLast bool) step {
	s := g.mayFail(step{Action: upgrade, Values: g.drawValues(*g.deployed)}, 45)
	if !s.fails() {
		// After a refusal the two releases differ for good, so nothing can follow it.
		s.Values.Refused = isLast && len(g.Chart.hooksOf("pre-upgrade", s.Values)) == 0
		s.Values.Stuck = !s.Values.Refused && g.chance(20)
	}
	// Helm 3.19 cannot roll back to an object that the upgrade dropped but that is still there.
	for _, t := range g.Chart {
		if variant, wasChosen := g.deployed.Global.Variants[t.Name]; wasChosen && s.fails() && (t.Kept || t.Name == claimName) {
			s.Values.Global.Variants[t.Name] = variant
		}
	}
	return s
}

// mayFail has one of the step's hooks fail, with the given chance.
func (g *generator) mayFail(s step, percent int) step {
	event := g.oneOf("pre-", "post-", "post-") + strings.Replace(string(s.Action), string(uninstall), "delete", 1)
	hooks := slices.DeleteFunc(g.Chart.hooksOf(event, s.Values), func(t template) bool { return !t.CanFail })
	if len(hooks) > 0 && g.chance(percent) {
		s.Failure = failure{Event: event, Hook: hooks[g.IntN(len(hooks))].Name}
	}
	return s
}

// drawValues changes about half of the earlier choices.
func (g *generator) drawValues(earlier values) values {
	v := values{Step: len(g.Steps) + 1, Extra: json.RawMessage(g.oneOf("", `{"a":null}`, `{"a":"","c":[]}`, `{"c":{"big":12345678}}`, "{}"))}
	v.Sub.Enabled = g.chance(65)
	v.Global.Variants = map[string]int{}
	maps.Copy(v.Global.Variants, earlier.Global.Variants)
	for _, t := range g.Chart {
		switch {
		case earlier.Step > 0 && g.chance(45):
		case t.Name == workloadName || g.chance(60) || t.isHook() && g.chance(70):
			v.Global.Variants[t.Name] = g.IntN(len(t.Variants))
		default:
			delete(v.Global.Variants, t.Name)
		}
	}
	return v
}
