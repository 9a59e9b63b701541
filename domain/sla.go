package domain

import (
	"maps"
	"slices"
	"time"
)

// Deadline is the time by which a stage must end.
type Deadline struct {
	Stage  string    `json:"stage"`
	RiskAt time.Time `json:"risk_at"`
	DueAt  time.Time `json:"due_at"`
}

// Clock is a deadline as it stands now, moved by any time spent waiting for the client.
type Clock struct {
	Deadline
	AtRisk bool
	// Missed is set for good at the first breach.
	Missed bool

	// breached is cleared when a person allows more time.
	breached bool
}

func (p Policy) deadlines(tier Tier, start time.Time) []Deadline {
	var list []Deadline
	for _, stage := range slices.Sorted(maps.Keys(tier)) {
		allowed := time.Duration(tier[stage])
		risk := time.Duration(float64(allowed) * p.AtRisk).Truncate(time.Microsecond)
		list = append(list, Deadline{Stage: stage, RiskAt: start.Add(risk), DueAt: start.Add(allowed)})
	}
	return list
}

func startClocks(deadlines []Deadline) []Clock {
	clocks := make([]Clock, len(deadlines))
	for i, d := range deadlines {
		clocks[i].Deadline = d
	}
	return clocks
}

func (w Workflow) withClock(stage string, change func(*Clock)) Workflow {
	w.Clocks = slices.Clone(w.Clocks)
	for i := range w.Clocks {
		if w.Clocks[i].Stage == stage {
			change(&w.Clocks[i])
		}
	}
	return w
}

// rearm gives a stage its time again when its notice leaves the queue, so that every wait stays bounded.
func (w Workflow) rearm(stage string, at time.Time) Workflow {
	if !w.StageOpen(stage) {
		return w
	}
	if !w.PausedAt.IsZero() {
		at = w.PausedAt // resume adds the whole pause
	}
	allowed := time.Duration(w.Rules.Policy.Tiers[w.Start.Tier][stage])
	return w.withClock(stage, func(c *Clock) { c.breached, c.DueAt = false, at.Add(allowed) })
}

func (w Workflow) resume(at time.Time) Workflow {
	paused := at.Sub(w.PausedAt)
	w.Clocks, w.PausedAt = slices.Clone(w.Clocks), time.Time{}
	for i, c := range w.Clocks {
		if w.StageOpen(c.Stage) {
			w.Clocks[i].RiskAt, w.Clocks[i].DueAt = c.RiskAt.Add(paused), c.DueAt.Add(paused)
		}
	}
	return w
}

// StageOpen reports whether a stage has yet to end. The last one runs through an undo, which can stall like any work.
func (w Workflow) StageOpen(stage string) bool {
	switch {
	case w.Ended != "":
		return false
	case stage == StageEnd && w.Stopping == "":
		return !w.finished()
	case stage == StageEnd:
		return slices.ContainsFunc(w.Requests, func(r *Request) bool { return r.open() && r.Purpose != PurposeOverdue }) || w.nextUndo() != nil
	}
	return w.Stopping == "" && !w.Done(stage)
}

// Timer returns the workflow's next timer: the input that it gives, and when. The input is nil if there is none.
func (w Workflow) Timer() (Input, time.Time) {
	var (
		first Input
		when  time.Time
	)
	consider := func(input Input, at time.Time) {
		if first == nil || at.Before(when) {
			first, when = input, at
		}
	}
	for _, r := range w.Requests {
		if r.waitsForClient() && !r.Withdrawn {
			consider(ClientWaitExpired{Task: r.Task}, r.WaitUntil)
			if at, comes := w.nextReminder(r); comes {
				consider(ClientReminderDue{Task: r.Task, Number: r.reminded + 1}, at)
			}
		}
	}
	for _, c := range w.Clocks {
		switch {
		case c.breached || !w.PausedAt.IsZero() || !w.StageOpen(c.Stage):
		case c.AtRisk:
			consider(SLABreached{Stage: c.Stage}, c.DueAt)
		default:
			consider(SLAAtRisk{Stage: c.Stage}, c.RiskAt)
		}
	}
	return first, when
}

// notice puts a missed deadline in the manager's queue, and takes it out again when the stage ends. Work goes on
// meanwhile.
func (w Workflow) notice() []Event {
	for _, c := range w.Clocks {
		if !c.breached {
			continue
		}
		var last *Request
		round := 1
		for _, r := range w.Requests {
			if r.Purpose == PurposeOverdue && r.Step == c.Stage {
				last, round = r, round+1
			}
		}
		switch posted := last != nil && last.open(); {
		case !posted && w.StageOpen(c.Stage):
			return []Event{w.named(StepRequested{Step: c.Stage, Purpose: PurposeOverdue, Round: round, Reasons: []string{ReasonSLABreached}})}
		case posted && !last.Withdrawn && !w.StageOpen(c.Stage):
			return []Event{StepWithdrawn{Task: last.Task, Reason: reasonNoLongerNeeded}}
		}
	}
	return nil
}
