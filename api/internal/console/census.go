package console

import (
	"slices"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	// undoStage holds the onboardings that are being rejected or cancelled. No step can have its name.
	undoStage = "-undo"
	// nearest is how many deadlines the overview lists.
	nearest = 6
)

// census counts the open onboardings. It reads the control loop's memory, which every replica has, so that no view
// must be written at each step.
type census struct {
	Stages []stage
	tally
	// AtRisk counts those that are near a deadline or past one, and Nearest has the first deadlines to come.
	AtRisk  int
	Nearest []approaching
}

type stage struct {
	Name string
	tally
}

// tally says whom onboardings are waiting for.
type tally struct{ All, Agents, Person, Client int }

func (t *tally) add(status domain.Status) {
	switch t.All++; status {
	case domain.NeedsReview:
		t.Person++
	case domain.WaitingForClient:
		t.Client++
	default:
		t.Agents++
	}
}

type approaching struct {
	ID       domain.WorkflowID
	Name, At string
	Deadline deadline

	of    domain.Case
	clock domain.Clock
}

// stageOf returns the step that an open workflow is waiting for. Of several, that is one that a person has, or else
// the first in the playbook.
func stageOf(c domain.Case) string {
	w := c.Workflow
	if w.Stopping != "" {
		return undoStage
	}
	steps := w.Rules.Playbook.Steps
	first := len(steps)
	for i, r := range w.Requests {
		if r.Ending != domain.StillOpen || r.Purpose == domain.PurposeOverdue {
			continue
		}
		at := slices.IndexFunc(steps, func(s domain.Step) bool { return s.Name == r.Step })
		if at < 0 || steps[at].OnRequestInfo {
			continue
		} else if c.Tasks[i].WithPerson() {
			return r.Step
		}
		first = min(first, at)
	}
	if first == len(steps) { // it is between two steps, or only a question to the client is open
		if i := slices.IndexFunc(steps, func(s domain.Step) bool { return !s.OnRequestInfo && w.StageOpen(s.Name) }); i >= 0 {
			return steps[i].Name
		}
		first = 0
	}
	return steps[first].Name
}

type censusCache struct {
	mu    sync.Mutex
	last  census
	until time.Time
}

// takeCensus spends at most a twentieth of one core on counting, however many people watch.
func (c *console) takeCensus() census {
	c.census.mu.Lock()
	defer c.census.mu.Unlock()
	if began := time.Now(); began.After(c.census.until) {
		c.census.last = c.count()
		if took := time.Since(began); took > time.Millisecond {
			c.census.until = began.Add(20 * took)
		}
	}
	return c.census.last
}

func (c *console) count() (n census) {
	for _, step := range c.Rules.Playbook.Steps {
		if !step.OnRequestInfo {
			n.Stages = append(n.Stages, stage{Name: step.Name})
		}
	}
	for open := range c.Commands.OpenCases() {
		if open.Workflow.Start.Playbook != onboarding.Name {
			continue
		}
		name, status := stageOf(open), open.Status()
		at := slices.IndexFunc(n.Stages, func(s stage) bool { return s.Name == name })
		if at < 0 { // an undo, or a step of an earlier playbook
			at, n.Stages = len(n.Stages), append(n.Stages, stage{Name: name})
		}
		n.Stages[at].add(status)
		n.add(status)
		n.watch(open)
	}
	for i, a := range n.Nearest {
		n.Nearest[i] = approaching{ID: a.of.Workflow.ID, Name: headingOf(a.of, "").Name, At: stageOf(a.of), Deadline: deadlineOf(a.of.Workflow, a.clock)}
	}
	return n
}

// watch keeps a case's next deadline if it is among the nearest.
func (n *census) watch(c domain.Case) {
	w := c.Workflow
	if !w.PausedAt.IsZero() {
		return
	}
	if w.Priority() == domain.PriorityAtRisk {
		n.AtRisk++
	}
	var next *domain.Clock
	for i, clock := range w.Clocks {
		near := len(n.Nearest) < nearest || clock.DueAt.Before(n.Nearest[nearest-1].clock.DueAt)
		if near && (next == nil || clock.DueAt.Before(next.DueAt)) && w.StageOpen(clock.Stage) {
			next = &w.Clocks[i]
		}
	}
	if next != nil {
		at, _ := slices.BinarySearchFunc(n.Nearest, next.DueAt, func(a approaching, t time.Time) int { return a.clock.DueAt.Compare(t) })
		n.Nearest = slices.Insert(n.Nearest, at, approaching{of: c, clock: *next})
		n.Nearest = n.Nearest[:min(len(n.Nearest), nearest)]
	}
}
