//go:build oracle

package oracle

import "testing"

// An example is a scenario that shows some of the intended differences, whatever the seeds.
type example struct {
	scenario
	Shows []difference
}

func TestExamples(t *testing.T) {
	t.Parallel()
	for name, example := range examples() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			used := compare(t, example.scenario)
			for _, id := range example.Shows {
				if !used[id] {
					t.Errorf("helm and the operator did not differ by %q", id)
				}
			}
		})
	}
}

type variants = map[string]int

func choose(step int, chosen variants) values {
	v := values{Step: step}
	v.Global.Variants = chosen
	return v
}

func (v values) stuck() values {
	v.Stuck = true
	return v
}

func (v values) refused() values {
	v.Refused = true
	return v
}

func plainWorkload() template {
	return template{Name: workloadName, Variants: []string{workload("replicas: null", "", "")}}
}

func examples() map[string]example {
	return map[string]example{"failed upgrades": failedUpgrades(), "hooks": leftHooks(), "patches": patches()}
}

func failedUpgrades() example {
	return example{
		Shows: []difference{marks, automaticRollback, claimsStay, failureText, noteFile, sameSpec, leftovers},
		scenario: scenario{
			Chart: chart{
				plainWorkload(), claimTemplate(), plainTemplate("config", "ConfigMap", false),
				hookSpec{Name: "up", Kind: "Job", Events: []string{"pre-upgrade", "post-upgrade"}}.template(),
				hookSpec{Name: "down", Kind: "Pod", Events: []string{"pre-rollback", "post-rollback"}}.template(),
			},
			Steps: []step{
				{Action: install, Values: choose(1, variants{"web": 0, "config": 0, "down": 0})},
				{Action: upgrade, Values: choose(2, variants{"web": 0, "claim": 0, "up": 0}), Failure: failure{"post-upgrade", "up"}},
				{Action: reapply},
				{Action: upgrade, Values: choose(4, variants{"web": 0, "config": 1, "up": 1}).stuck()},
				{Action: upgrade, Values: choose(5, variants{"web": 0, "up": 0}), Failure: failure{"pre-upgrade", "up"}},
				{Action: uninstall},
			},
		},
	}
}

func leftHooks() example {
	all := func(variant int) variants { return variants{"secret": variant, "account": variant, "job": variant} }
	return example{
		Shows: []difference{hookExists, hookReturns, hooksGo, failedDelete},
		scenario: scenario{
			Chart: chart{
				hookSpec{Name: "secret", Kind: "Secret", Events: []string{"pre-install"}}.template(),
				hookSpec{Name: "account", Kind: "ServiceAccount", Events: []string{"pre-install", "pre-upgrade"}, Policies: []string{onFailure}}.template(),
				hookSpec{Name: "job", Kind: "Job", Events: []string{"post-install", "post-upgrade", "pre-delete", "post-delete"}, Policies: []string{onFailure}}.template(),
			},
			Steps: []step{
				{Action: install, Values: choose(1, all(0))},
				{Action: upgrade, Values: choose(2, all(1))},
				{Action: uninstall, Failure: failure{"pre-delete", "job"}},
				{Action: uninstall, Retry: true},
				{Action: install, Values: choose(5, all(1))},
				{Action: uninstall, Failure: failure{"post-delete", "job"}},
			},
		},
	}
}

func patches() example {
	return example{
		Shows: []difference{repeatedKeys, unchangedBlank, keptList, dryRun, kustomization},
		scenario: scenario{
			HasKustomization: true,
			Chart: chart{
				plainWorkload(), plainTemplate("kept", "List", true),
				serviceTemplate([]string{sequence(portTCP), sequence(portTCP, portUDP)}, true, func() string { return "" }),
			},
			Steps: []step{
				{Action: install, Values: choose(1, variants{"web": 0, "dns": 0, "kept": 0})},
				{Action: upgrade, Values: choose(2, variants{"web": 0, "dns": 1}), ScaleTo: 2},
				{Action: upgrade, Values: choose(3, variants{"web": 0, "dns": 1}).refused()},
			},
		},
	}
}
