package release

import (
	"testing"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/record"
)

func TestContinueAttempt(t *testing.T) {
	refused, hookFailed := status.Failing(status.ReleaseFailed, "quota"), status.Failing(status.HookFailed, "exit code 1")
	for name, c := range map[string]struct {
		status  record.Status
		last    record.Note
		resumes bool
		retries int
	}{
		"after an interruption":             {status: record.Failed, last: record.Note{Inputs: "same", Attempt: "old"}, resumes: true},
		"after a refusal":                   {status: record.Failed, last: record.Note{Inputs: "same", Attempt: "old", Failure: refused, Retries: 1}, resumes: true, retries: 2},
		"after a rollback with no hooks":    {status: record.Deployed, last: record.Note{Inputs: "same", Attempt: "old", Failure: refused}, resumes: true, retries: 1},
		"after one whose hooks undid ours":  {status: record.Deployed, last: record.Note{Inputs: "same", Failure: refused}, retries: 1},
		"after a hold, which was asked off": {status: record.Failed, last: record.Note{Inputs: "same", Attempt: "old", Failure: hookFailed}},
		"after a success":                   {status: record.Deployed, last: record.Note{Inputs: "same", Attempt: "old"}},
		"with other inputs":                 {status: record.Failed, last: record.Note{Inputs: "other", Attempt: "old"}},
	} {
		c.last.DoneHooks = []string{"pre-upgrade/job"}
		note := &record.Note{Inputs: "same"}
		continueAttempt(note, record.History{{Object: &mirror.Object{}, Revision: 1, Status: c.status, Note: &c.last}}, "salt")
		if note.Attempt == "" || (note.Attempt == "old") != c.resumes || (len(note.DoneHooks) > 0) != c.resumes || note.Retries != c.retries {
			t.Errorf("%s: the note is %+v", name, note)
		}
	}
}
