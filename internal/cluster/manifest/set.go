package manifest

import (
	"bytes"
	"fmt"
	"slices"
)

// Set holds objects by their identity.
type Set map[ID]Object

// SetOf returns the objects of several lists. Of two with one identity it holds the later.
func SetOf(lists ...[]Object) Set {
	set := Set{}
	for _, obj := range slices.Concat(lists...) {
		set[obj.ID()] = obj
	}
	return set
}

// Has reports whether the set holds the object that ref names, in any API version.
func (s Set) Has(ref Ref) bool {
	_, found := s[ref.ID()]
	return found
}

// Distinct returns each object once. If two of one identity differ it keeps the first,
// and also returns an error: the cluster could never be as both of them say.
func Distinct(objects []Object) (distinct []Object, err error) {
	seen := make(Set, len(objects))
	for _, obj := range objects {
		first, repeated := seen[obj.ID()]
		if !repeated {
			seen[obj.ID()], distinct = obj, append(distinct, obj)
		} else if err == nil && !bytes.Equal(first.JSON, obj.JSON) {
			err = fmt.Errorf("%s is rendered twice, differently: by %s and by %s", obj, first.Template, obj.Template)
		}
	}
	return distinct, err
}
