package chart

import (
	"encoding/json"
	"testing"

	"sigs.k8s.io/yaml"
)

func scalable(t *testing.T) (_ *Chart, decode func(string) map[string]any, encode func(map[string]any) string) {
	paths, err := parsePaths("replicas, hpa.max workers[].replicas")
	if err != nil {
		t.Fatal(err)
	}
	decode = func(text string) (values map[string]any) {
		if err := yaml.Unmarshal([]byte(text), &values); err != nil {
			t.Fatal(err)
		}
		return values
	}
	return &Chart{scale: paths}, decode, func(values map[string]any) string { text, _ := json.Marshal(values); return string(text) }
}

func TestSplitScale(t *testing.T) {
	c, decode, encode := scalable(t)
	for values, want := range map[string]string{
		"{image: a}":                             `{"image":"a"} {}`,
		"{image: a, replicas: 2, hpa: {max: 3}}": `{"image":"a"} {"hpa.max":3,"replicas":2}`,
		"{hpa: {max: 3, cpu: 1}}":                `{"hpa":{"cpu":1}} {"hpa.max":3}`,
		"{workers: [{name: q, replicas: 0}]}":    `{"workers":[{"name":"q"}]} {"workers[q].replicas":0}`,
		"{workers: text, hpa: 1}":                `{"hpa":1,"workers":"text"} {}`,
	} {
		if version, scale := c.SplitScale(decode(values)); encode(version)+" "+encode(scale) != want {
			t.Errorf("%s splits into %s %s, want %s", values, encode(version), encode(scale), want)
		}
	}
}

func TestWithScale(t *testing.T) {
	c, decode, encode := scalable(t)
	for _, each := range []struct{ values, others, want string }{
		{"{image: a, replicas: 1}", "{image: b, replicas: 2, hpa: {max: 3, cpu: 1}}", "{image: a, replicas: 2, hpa: {max: 3}}"},
		{"{replicas: 1, hpa: {max: 3}}", "{}", "{}"},
		{
			"{workers: [{name: a, replicas: 1}, {name: gone, replicas: 2}]}", "{workers: [{name: new, replicas: 4}, {name: a, replicas: 3}]}",
			"{workers: [{name: a, replicas: 3}, {name: gone, replicas: 2}]}",
		},
	} {
		if got := encode(c.WithScale(decode(each.values), decode(each.others))); got != encode(decode(each.want)) {
			t.Errorf("%s at the scale of %s is %s, want %s", each.values, each.others, got, each.want)
		}
	}
}

func TestBadScalePathsAreRefused(t *testing.T) {
	for _, text := range []string{"workers[]", "a..b", "workers[0].replicas"} {
		if _, err := parsePaths(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
