package main

import (
	"encoding/json"
	"fmt"
)

// patterns returns what each pattern of the schema asks for, in words, for the commands to put into a refusal.
func patterns(src *source) (_ []byte, err error) {
	titles := map[string]string{}
	transform(src.spec, func(p props) props {
		if p = src.resolve(p); p.Pattern != "" {
			if p.Title == "" || titles[p.Pattern] != "" && titles[p.Pattern] != p.Title {
				err = fmt.Errorf("the pattern %s needs a title, and the same one everywhere", p.Pattern)
			}
			titles[p.Pattern] = p.Title
		}
		return p
	})
	if err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(titles, "", "  ")
	return append(data, '\n'), err
}
