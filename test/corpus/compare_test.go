package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestExpectationAllowsOnlyWhatHelmVaries(t *testing.T) {
	render := func(password, user, settings string) release {
		return release{
			Manifest: fmt.Sprintf("---\n# Source: secret.yaml\ndata: {password: %s, user: %s, file: \"salt=%[1]s\\n%[3]s\"}\n---\n# Source: service.yaml\nport: 80\n", password, user, settings),
			Hooks:    []hook{{Manifest: "name: job", Events: []string{"pre-install"}}},
		}
	}
	edited := func(change func(*release)) release {
		r := render("c", "admin", "debug")
		change(&r)
		return r
	}
	replaced := func(old, with string) release {
		return edited(func(r *release) { r.Manifest = strings.Replace(r.Manifest, old, with, 1) })
	}
	expected := expectation{render("a", "admin", "debug"), render("b", "admin", "debug")}
	for name, c := range map[string]struct {
		got  release
		want string
	}{
		"another random value":       {render("c", "admin", "debug"), ""},
		"a field beside it":          {render("c", "root", "debug"), `secret.yaml is not helm's: .data.user is "root", want "admin"`},
		"a line beside it":           {render("c", "admin", "quiet"), `.data.file line 2 is "quiet"`},
		"the random field is absent": {replaced("password: c, ", ""), ".data is "},
		"white space":                {replaced("port: 80", "port:  80"), "service.yaml is not helm's"},
		"a further line":             {replaced("port: 80", "tls: true\nport: 80"), `line 2 is "tls: true"`},
		"a missing hook":             {edited(func(r *release) { r.Hooks = nil }), "a hook on pre-install is missing"},
		"a further hook":             {edited(func(r *release) { r.Hooks = append(r.Hooks, r.Hooks...) }), "helm does not render a hook"},
		"a hook's event":             {edited(func(r *release) { r.Hooks[0].Events = []string{"post-install"} }), "post-install"},
	} {
		t.Run(name, func(t *testing.T) {
			if err := expected.check(c.got); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
