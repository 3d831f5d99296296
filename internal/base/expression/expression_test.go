package expression

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCompileNamesThePlace(t *testing.T) {
	for text, want := range map[string]string{
		" ":                     "an expression is required",
		"self.a ==":             "line 1, column 10: Syntax error",
		"true &&\n  slef.a":     "line 2, column 3: undeclared reference to 'slef'",
		"'yes'":                 "type string, but must give one of type boolean",
		"self.a.matches('[a-')": "line 1, column 16: invalid matches argument",
	} {
		if _, err := Compile(text, Boolean, "self"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: the error is %v, want %q", text, err, want)
		}
	}
}

func TestValue(t *testing.T) {
	self := map[string]any{"big": int64(1<<62 + 1), "size": "1Gi", "none": nil, "list": []any{int64(1), "a"}, "many": make([]any, 2000)}
	for text, c := range map[string]struct {
		want    any
		absent  bool
		refusal string
	}{
		"self.big":    {want: int64(1<<62 + 1)},
		"self.list":   {want: []any{int64(1), "a"}},
		"{'a': [2u]}": {want: map[string]any{"a": []any{int64(2)}}},
		"3.0 / 2.0":   {want: 1.5},
		"4.0 / 2.0":   {want: int64(2)},
		"self.none":   {},
		"quantity(self.size).add(quantity('1Gi'))":   {want: "2Gi"},
		"semver('1.2.3').minor()":                    {want: int64(2)},
		"duration('90s')":                            {want: "90s"},
		"self.?other.orValue('x')":                   {want: "x"},
		"self.other.deeper":                          {absent: true},
		"self.none.deeper":                           {absent: true},
		"self.?other":                                {},
		"self.list[2]":                               {absent: true},
		"self.list.filter(i, i == 7)[0].a":           {absent: true},
		"self.list.filter(i, i == 7).first()":        {},
		"int(self.size)":                             {refusal: "type conversion error"},
		"1.0 / 0.0":                                  {refusal: "a number that JSON does not have"},
		"b'a'":                                       {refusal: "type bytes"},
		"{1: 2}":                                     {refusal: "keys are not strings"},
		"self.many.all(a, self.many.all(b, a == b))": {refusal: "cost limit exceeded"},
	} {
		compiled, err := Compile(text, Any, "self")
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		got, err := compiled.Value(t.Context(), Variables{"self": self})
		if errors.Is(err, ErrAbsent) != c.absent || !c.absent && (err != nil) != (c.refusal != "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: the error is %v, want %+v", text, err, c)
		} else if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}
}
