package plan

import "time"

// Two operators whose selectors overlap would undo each other's revisions. So a release stays with the operator that
// last wrote it, for as long as that one lives. The other finds out by asking, in a condition of the resource, which the first answers.
const (
	// answerTime outlasts a change of leader.
	answerTime = 30 * time.Second
	// askAgainAfter is how long an answer holds. One that is twice as old shows that the other operator has gone.
	askAgainAfter = 5 * time.Minute
)

// Question is the state of that condition.
type Question int

// The states.
const (
	Unasked Question = iota
	Asked
	Answered
)

// Contest is that condition, and since when it has been so.
type Contest struct {
	Question Question
	Since    time.Time
}

// Yield returns what the second operator makes of the condition, and whether it still has to leave the release alone.
func (c Contest) Yield(timer *Timer) (next Question, yields bool) {
	switch {
	case c.Question == Asked && timer.Passed(c.Since.Add(answerTime)):
		return Unasked, false
	case c.Question == Unasked, c.Question == Answered && timer.Passed(c.Since.Add(askAgainAfter)):
		timer.Await(timer.Now.Add(answerTime))
		return Asked, true
	}
	return c.Question, true
}

// Answer returns what the operator that serves the release makes of the condition.
func (c Contest) Answer(timer *Timer) Question {
	switch {
	case c.Question == Asked:
		return Answered
	case c.Question == Answered && timer.Passed(c.Since.Add(2*askAgainAfter)):
		return Unasked
	}
	return c.Question
}
