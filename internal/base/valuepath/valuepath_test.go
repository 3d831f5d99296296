package valuepath

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Path{
		"a": {"a"}, "auth.password": {"auth", "password"}, `labels.example\.com/team`: {"labels", "example.com/team"},
		"": nil, "a..b": nil, ".a": nil, "a.": nil, "env[0].value": nil, "a b": nil, `a\b`: nil,
	} {
		got, err := Parse(text)
		if !slices.Equal(got, want) || (err == nil) != (want != nil) || err == nil && got.String() != text {
			t.Errorf("%q gives %q and %v, want %q", text, []string(got), err, []string(want))
		}
	}
}

func TestSetAndTake(t *testing.T) {
	table := map[string]any{"text": "x", "null": nil}
	if (Path{"text", "a"}).Set(table, 1) || !(Path{"null", "a", "b"}).Set(table, 1) || !(Path{"c", "d"}).Set(table, 2) {
		t.Errorf("only text may be in the way: %v", table)
	}
	if value, found := (Path{"null", "a", "b"}).Take(table); value != 1 || !found {
		t.Errorf("took %v, %t", value, found)
	}
	if _, found := (Path{"text", "a"}).Take(table); found {
		t.Error("took a field of text")
	}
	if diff := cmp.Diff(map[string]any{"text": "x", "c": map[string]any{"d": 2}}, table); diff != "" {
		t.Error(diff)
	}
}
