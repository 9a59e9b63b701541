package projections

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
)

// provisioningStep is the step whose end makes a client provisioned.
const provisioningStep = "grant_access"

// The figures of kpi_workflows. An onboarding that is not completed is counted under its status.
const (
	figureStarted     = "started"
	figureProvisioned = "provisioned"
	figureCompleted   = string(domain.Completed)
	figureDocuments   = "documents"
	figureCost        = "cost"
)

// tally is what one batch adds to the KPIs. What a record adds follows from it and the records before it alone, so
// the sums do not depend on where batches end, or on which process applies them.
type tally struct {
	tasks     map[taskCell]*taskCounts
	workflows map[workflowCell]sum
}

type taskCell struct {
	hour                 int64
	playbook, step, role string
}

type taskCounts struct{ ended, completed, firstPass, escalated, retries, attempts, errors int64 }

type workflowCell struct {
	hour   int64
	figure string
	bin    int
}

// sum counts some values and adds them up.
type sum struct{ n, total int64 }

func (s sum) plus(other sum) sum { return sum{s.n + other.n, s.total + other.total} }

// binEdges holds the longest time of each bin. Each is a quarter above the last, and both targets are among them.
var binEdges = func() (edges []time.Duration) {
	for i := -64.0; i <= 32; i++ {
		edges = append(edges, time.Duration(float64(provisioningTarget)*math.Pow(float64(endToEndTarget/provisioningTarget), i/8)).Round(time.Millisecond))
	}
	return edges
}()

func binOf(d time.Duration) int {
	bin, _ := slices.BinarySearch(binEdges, d)
	return bin
}

func (u *update) measure(ctx context.Context, r *eventstore.Record, event domain.Event) error {
	if e, first := event.(domain.WorkflowStarted); first {
		if _, err := u.starts.Note(ctx, u.journal, r, e); err != nil {
			return err
		}
	} else if !tallied(event) {
		return nil
	}
	start, err := u.starts.Of(ctx, u.journal, r.Workflow)
	if err != nil || start.Rules == nil {
		return err
	}
	if observe.Task(r) != "" {
		return u.measureTask(ctx, r, event, start)
	}
	return u.measureWorkflow(ctx, r, event, start)
}

func tallied(event domain.Event) bool {
	switch e := event.(type) {
	case domain.WorkflowEnded, domain.TaskCharged, domain.TaskDeadLettered:
		return true
	case domain.StepAccepted:
		return e.Task.Step() == provisioningStep
	case domain.StepRequested:
		return e.Purpose == domain.PurposeReview || e.Purpose == domain.PurposeEscalation
	}
	verdict, _ := observe.Judge(event)
	return verdict != observe.Unjudged
}

func (u *update) measureTask(ctx context.Context, r *eventstore.Record, event domain.Event, start observe.Start) error {
	switch e := event.(type) {
	case domain.TaskCharged:
		if start.Rules.Playbook.Name == document.Name {
			u.tally.add(r, figureCost, 0, e.CostMicros)
		}
		return nil
	case domain.TaskDeadLettered:
		if !document.IsFault(e.Code) {
			counts := u.tally.of(r, start, observe.Task(r))
			counts.ended++
			counts.retries += int64(e.Failures - 1)
		}
		return nil
	}
	counts := u.tally.of(r, start, observe.Task(r))
	counts.attempts++
	if verdict, _ := observe.Judge(event); verdict == observe.Failed {
		counts.errors++
	}
	done, completed := event.(domain.TaskCompleted)
	if _, referred := event.(domain.TaskReferred); !completed && !referred {
		return nil
	}
	var task domain.Task
	if done.Attempt != 1 && r.Version > 2 { // only then can there have been a failure
		events, err := observe.Before(ctx, u.journal, r)
		if err != nil {
			return err
		}
		for _, before := range events {
			task = task.Evolve(before.Event)
		}
	}
	counts.ended++
	counts.retries += int64(task.Failures)
	if !completed {
		counts.escalated++
	} else if counts.completed++; task.Failures == 0 {
		counts.firstPass++
	}
	return nil
}

func (u *update) measureWorkflow(ctx context.Context, r *eventstore.Record, event domain.Event, start observe.Start) error {
	t, took := &u.tally, max(0, r.Time.Sub(start.At))
	applied := start.Rules.Playbook.Name == onboarding.Name && r.Workflow == r.Workflow.Root()
	switch e := event.(type) {
	case domain.WorkflowStarted:
		if applied {
			t.add(r, figureStarted, 0, 0)
		}
	case domain.StepRequested:
		w := domain.Workflow{ID: r.Workflow, Rules: start.Rules}
		events, err := observe.Before(ctx, u.journal, r)
		for _, before := range events {
			w = w.Evolve(before.Event, before.Time)
		}
		for _, task := range w.Escalates(e) {
			t.of(r, start, task).escalated++
		}
		return err
	case domain.StepAccepted:
		if !applied {
			break
		}
		first, err := u.provisions(ctx, r, e, start)
		if first {
			t.add(r, figureProvisioned, binOf(took), took.Milliseconds())
		}
		return err
	case domain.WorkflowEnded:
		u.starts.Forget(r.Workflow)
		switch {
		case start.Rules.Playbook.Name == document.Name:
			t.add(r, figureDocuments, 0, 0)
		case applied && e.Status == domain.Completed:
			t.add(r, figureCompleted, binOf(took), took.Milliseconds())
		case applied:
			t.add(r, string(e.Status), 0, 0)
		}
	}
	return nil
}

// provisions reports whether an accepted result of the provisioning step is the first to finish that step.
func (u *update) provisions(ctx context.Context, r *eventstore.Record, e domain.StepAccepted, start observe.Start) (bool, error) {
	// The step's first task, with a result that no policy could doubt, needs no history.
	plain := func(event domain.Event) bool {
		e, _ := event.(domain.StepAccepted)
		f := e.Facts
		return e.Task == domain.TaskID(r.Workflow+"."+provisioningStep) && f.By == "" && f.Confidence == 1 && len(f.Flags)+len(f.Checks)+len(f.Scores) == 0
	}
	if plain(e) {
		return true, nil
	}
	events, err := observe.Before(ctx, u.journal, r)
	if err != nil {
		return false, err
	}
	w := domain.Workflow{ID: r.Workflow, Rules: start.Rules}
	for _, before := range events {
		if w = w.Evolve(before.Event, before.Time); plain(before.Event) || w.Done(provisioningStep) {
			return false, nil
		}
	}
	return w.Evolve(e, r.Time).Done(provisioningStep), nil
}

func (t *tally) of(r *eventstore.Record, start observe.Start, task domain.TaskID) *taskCounts {
	cell := taskCell{r.Time.Truncate(time.Hour).Unix(), start.Rules.Playbook.Name, indexable(task.Step()), start.Role(task)}
	if t.tasks[cell] == nil {
		t.tasks[cell] = &taskCounts{}
	}
	return t.tasks[cell]
}

func (t *tally) add(r *eventstore.Record, figure string, bin int, value int64) {
	cell := workflowCell{r.Time.Truncate(time.Hour).Unix(), figure, bin}
	t.workflows[cell] = t.workflows[cell].plus(sum{1, value})
}

// writeTally adds each cell to its hour and to its day.
func (u *update) writeTally() {
	dayOf := func(hour int64) int64 { return time.Unix(hour, 0).Truncate(day).Unix() }
	for cell, c := range u.tally.tasks {
		u.exec(`INSERT INTO kpi_tasks AS k VALUES
			('hour', $1, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12), ('day', $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
			ON CONFLICT (period, start_s, playbook, step, role) DO UPDATE SET ended = k.ended + excluded.ended,
			completed = k.completed + excluded.completed, first_pass = k.first_pass + excluded.first_pass,
			escalated = k.escalated + excluded.escalated, retries = k.retries + excluded.retries,
			attempts = k.attempts + excluded.attempts, errors = k.errors + excluded.errors`,
			cell.hour, dayOf(cell.hour), cell.playbook, cell.step, cell.role, c.ended, c.completed, c.firstPass, c.escalated, c.retries, c.attempts, c.errors)
	}
	for cell, s := range u.tally.workflows {
		u.exec(`INSERT INTO kpi_workflows AS k VALUES ('hour', $1, $3, $4, $5, $6), ('day', $2, $3, $4, $5, $6)
			ON CONFLICT (period, start_s, figure, bin) DO UPDATE SET n = k.n + excluded.n, total = k.total + excluded.total`,
			cell.hour, dayOf(cell.hour), cell.figure, cell.bin, s.n, s.total)
	}
}
