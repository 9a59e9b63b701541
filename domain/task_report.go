package domain

import (
	"fmt"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/domain/message"
)

const (
	// A deferral lasts at least minDeferral, so that no task can spin, and at most maxDeferral, so that one wrong
	// clock cannot pause a capability for good.
	minDeferral = 200 * time.Millisecond
	maxDeferral = time.Hour
)

// ReportTask is an agent's report, read and masked. Make one with NewReportTask.
type ReportTask struct {
	Task    TaskID
	Agent   AgentID
	Attempt int
	// BadChecksum says that the delta arrived damaged.
	BadChecksum bool
	// Draft is the stored file of a manual step's draft.
	Draft *File
	At    time.Time

	outcome    message.Outcome
	facts      Facts
	delta      State
	failure    message.Failure
	retryAt    time.Time
	text       string
	costMicros int64
}

// NewReportTask masks all text in a report that has passed its schema, and flags payment data in the delta.
func NewReportTask(r message.Report) (ReportTask, error) {
	c := ReportTask{
		Task: TaskID(r.TaskID), Agent: AgentID(r.SourceAgent), Attempt: r.Lease.Attempt,
		outcome: r.Outcome, retryAt: r.RetryAt.Truncate(time.Microsecond), costMicros: message.Micros(r.CostUSD),
		facts: Facts{Confidence: r.Confidence, Scores: r.Scores, Checks: r.Checks, Flags: r.Flags},
	}
	masked, payment, err := mask.JSON(r.State)
	if err != nil {
		return c, fmt.Errorf("mask the delta: %w", err)
	}
	if payment && !slices.Contains(r.Flags, ReasonPaymentData) {
		c.facts.Flags = append(slices.Clip(r.Flags), ReasonPaymentData)
	}
	if r.Error != nil {
		c.failure = *r.Error
		c.text, _ = mask.Text(r.Error.Detail)
	}
	if r.Outcome == message.Manual && r.Manual != nil {
		c.text, _ = mask.Text(r.Manual.Text)
	}
	c.delta, err = NewState(masked)
	return c, err
}

// decide returns no events for a report that has been taken before. A report that is refused may still end its
// attempt, so there can be both events and a refusal.
func (c ReportTask) decide(t Task, x terms) ([]Event, error) {
	switch {
	case t.heldBy(c.Agent, c.Attempt):
	case slices.Contains(t.expired, c.Attempt):
		return nil, refuse(RefusedLate, "the lease on task %s ended before this report came", t.ID)
	case c.Attempt < t.Attempt || c.Attempt == t.Attempt && t.Lease == nil:
		return nil, nil
	default:
		return nil, refuse(RefusedNotHolder, "agent %s does not hold task %s", c.Agent, t.ID)
	}
	events, refusal := c.outcomeOf(t, x)
	if c.costMicros > 0 {
		events = slices.Insert(events, 0, Event(TaskCharged{Attempt: c.Attempt, CostMicros: c.costMicros}))
	}
	return events, refusal
}

func (c ReportTask) outcomeOf(t Task, x terms) ([]Event, error) {
	if c.BadChecksum {
		return c.reject(t, x, RefusedChecksum, message.ErrChecksum.Error())
	}
	grant := x.rules.Grant(x.request)
	if path, found := c.delta.Outside(grant.Writes); found {
		return c.reject(t, x, RefusedOutsidePaths, fmt.Sprintf("step %s may write %v, and the delta touches %.200s", x.request.Step, grant.Writes, path))
	}
	switch c.outcome {
	case message.Completed:
		return []Event{TaskCompleted{Agent: c.Agent, Attempt: c.Attempt, Facts: c.facts, Sealed: sealDelta(c.delta)}}, nil
	case message.Manual:
		if t.Closed {
			return []Event{c.deferral(reasonNoLongerNeeded, true)}, nil
		}
		if x.rules.Policy.Advisory {
			return c.giveUp(t, ReasonManualStep), nil
		}
		referred := x.referral(append([]string{ReasonManualStep}, x.rules.Policy.guarded(c.facts.Flags)...)...)
		referred.Agent, referred.Sealed = c.Agent, sealDelta(c.delta)
		referred.Sealed.Text, referred.Sealed.File = c.text, c.Draft
		return []Event{referred}, nil
	case message.Deferred, message.Declined:
		return []Event{c.deferral(c.failure.Code, c.outcome == message.Declined)}, nil
	case message.Failed:
	}
	if c.failure.Permanent && !t.Closed {
		if x.rules.Playbook.ShortLadder {
			return c.giveUp(t, c.failure.Code), nil
		}
		referred := x.referral(ReasonPermanentError, c.failure.Code)
		if x.request.Undo {
			referred.Reasons = append(referred.Reasons, ReasonUndoFailed)
		}
		referred.Agent, referred.Sealed.Text = c.Agent, c.text
		return []Event{referred}, nil
	}
	return c.fail(t, x, c.failure.Code, c.text), nil
}

func (c ReportTask) deferral(code string, declined bool) TaskDeferred {
	wait := min(max(c.retryAt.Sub(c.At), minDeferral), maxDeferral)
	return TaskDeferred{Agent: c.Agent, Attempt: c.Attempt, Code: code, Until: c.At.Add(wait), Declined: declined}
}

func (c ReportTask) fail(t Task, x terms, code, detail string) []Event {
	retry, deadLetter := t.afterFailure(x, code, c.At)
	failed := AttemptFailed{Agent: c.Agent, Attempt: c.Attempt, Code: code, Retry: retry, Sealed: Sealed{Text: detail}}
	return append([]Event{failed}, deadLetter...)
}

// giveUp ends the task with no further attempt.
func (c ReportTask) giveUp(t Task, code string) []Event {
	return []Event{
		AttemptFailed{Agent: c.Agent, Attempt: c.Attempt, Code: code, Sealed: Sealed{Text: c.text}},
		TaskDeadLettered{Code: code, Failures: t.Failures + 1},
	}
}

func (c ReportTask) reject(t Task, x terms, code, why string) ([]Event, error) {
	return c.fail(t, x, code, why), &Refusal{Code: code, Message: why}
}
