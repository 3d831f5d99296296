package manifest

import "testing"

func TestPrimary(t *testing.T) {
	workload := func(name, annotations string) Object {
		return Object{Ref: Ref{APIVersion: "apps/v1", Kind: "Deployment", Name: name}, JSON: []byte(`{"metadata":{"annotations":{` + annotations + `}}}`)}
	}
	service := Object{Ref: Ref{APIVersion: "v1", Kind: "Service", Name: "release"}, JSON: []byte("{}")}
	for want, objects := range map[string][]Object{
		"":        {service},
		"first":   {service, workload("first", ""), workload("second", "")},
		"release": {workload("first", ""), workload("release", "")},
		"marked":  {workload("release", ""), workload("marked", `"myapp.example.com/primary":"true"`)},
	} {
		if got := Primary(objects, "release").Name; got != want {
			t.Errorf("the primary workload is %q, want %q", got, want)
		}
	}
}
