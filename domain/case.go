package domain

import (
	"fmt"
	"slices"
	"time"
)

// Case is a workflow with its tasks and its state: all that any decision about it needs. It is a value that is
// never changed in place, so it can be shared between goroutines.
type Case struct {
	Workflow Workflow
	// Tasks holds the task of each of the workflow's requests, in the same order.
	Tasks []*Task
	// State is the fold of the deltas, in the order in which the workflow accepted them.
	State State
	// Erased says that the client has been erased. The state is then empty, and all clear facts remain.
	Erased bool

	// inputs holds, for each open request, the state at the time it was made.
	inputs []State
}

// NewCase returns the case of a workflow that has no events yet.
func NewCase(id WorkflowID, rules *Rules) Case { return Case{Workflow: Workflow{ID: id, Rules: rules}} }

// Head returns the last record that the case has seen of one of its streams.
func (c Case) Head(stream Stream) Head {
	if kind, id := stream.Split(); kind == KindTask {
		if _, task := c.Task(TaskID(id)); task != nil {
			return task.Head
		}
		return Head{}
	}
	return c.Workflow.Head
}

// Task returns a task and its request, or nils if the workflow never made that request.
func (c Case) Task(id TaskID) (*Request, *Task) {
	if i := c.Workflow.index(id); i >= 0 {
		return c.Workflow.Requests[i], c.Tasks[i]
	}
	return nil, nil
}

// Apply returns the case after a record of the workflow's stream or of a task's. A task's records come after its
// request, and before the record that accepts its result. An error means that the history contradicts itself.
func (c Case) Apply(r Recorded) (Case, error) {
	if want := c.Head(r.Stream).Version + 1; r.Version != want {
		return c, fmt.Errorf("version %d follows version %d", r.Version, want-1)
	}
	if r.Erased {
		c.State, c.Erased = State("{}"), true
	}
	if kind, id := r.Stream.Split(); kind == KindTask {
		i := c.Workflow.index(TaskID(id))
		if i < 0 {
			return c, fmt.Errorf("workflow %s never requested this task", c.Workflow.ID)
		}
		task := c.Tasks[i].Evolve(r.Event)
		task.Head, task.UpdatedAt = r.Head, r.Time
		c.Tasks = slices.Clone(c.Tasks)
		c.Tasks[i] = &task
		return c, nil
	}
	var err error
	switch e := r.Event.(type) {
	case WorkflowStarted:
		if !r.Erased {
			c.State = State(e.Sealed.Delta)
		}
	case WorkflowAmended:
		c.State = c.State.Apply(State(e.Sealed.Delta))
	case StepRequested:
		if c.Workflow.Rules.steps[e.Step] == nil && e.Purpose != PurposeOverdue {
			return c, fmt.Errorf("the playbook has no step %q", e.Step)
		}
		c.Tasks, c.inputs = append(slices.Clip(c.Tasks), c.newTask(e)), append(slices.Clip(c.inputs), c.State)
	case StepAccepted:
		c, err = c.observe(e.Task, e.Result)
	case StepFailed:
		c, err = c.observe(e.Task, e.Result)
	case StepClosed:
		c, err = c.observe(e.Task, e.Result)
	}
	c.Workflow = c.Workflow.Evolve(r.Event, r.Time)
	c.Workflow.Head = r.Head
	return c, err
}

// newTask holds an undo back for as long as an agent that was given up could still do what is being undone.
func (c Case) newTask(e StepRequested) *Task {
	task := &Task{ID: e.Task}
	for i, r := range c.Workflow.Requests {
		if e.Undo && !r.Undo && r.Step == e.Step {
			task.Wait.Until = later(task.Wait.Until, c.Tasks[i].effectsUntil)
		}
	}
	return task
}

func (c Case) observe(id TaskID, cited Hash) (Case, error) {
	i := c.Workflow.index(id)
	if i < 0 || !c.Workflow.Requests[i].open() || !c.Tasks[i].Settled() || c.Tasks[i].Head.Hash != cited {
		return c, fmt.Errorf("it cites a result that stream %s does not end with", id.Stream())
	}
	if result := c.Tasks[i].Result; result != nil {
		r := c.Workflow.Requests[i]
		if r.Purpose == PurposeWork && !r.Undo && result.Facts.By == "" && c.Workflow.Rules.steps[r.Step].Overwrites {
			c.State = c.State.without(c.Workflow.Rules.Grant(r.StepRequested).Writes)
		}
		c.State = c.State.Apply(result.Delta)
	}
	c.inputs = slices.Clone(c.inputs)
	c.inputs[i] = nil
	return c, nil
}

// Snapshot returns what the holder of an open task may read. It is the same for every attempt.
func (c Case) Snapshot(id TaskID) State {
	i := c.Workflow.index(id)
	if i < 0 {
		return nil
	}
	return c.inputs[i].Select(c.Workflow.Rules.Grant(c.Workflow.Requests[i].StepRequested).Reads)
}

// Decide answers a command on one of the case's tasks, with events for that task's stream.
func (c Case) Decide(id TaskID, command TaskCommand) ([]Event, error) {
	request, task := c.Task(id)
	if task == nil {
		return nil, refuse(RefusedUnknownTask, "workflow %s has no such task", c.Workflow.ID)
	}
	t := *task
	switch command.(type) {
	case AssignTask, DecideTask, TakeOverTask, CompleteGathering:
		// The task's own stream hears of a withdrawal a moment after the workflow's.
		t.Closed = t.Closed || request.Withdrawn
	}
	return command.decide(t, c.terms(request))
}

func (c Case) terms(r *Request) terms {
	return terms{rules: c.Workflow.Rules, request: r.StepRequested, workflow: &c.Workflow}
}

// Act is events for one stream of a case.
type Act struct {
	Stream Stream
	// Cause is the id of the record that led to them.
	Cause  string
	Events []Event
}

// Lacks returns the next thing, other than an assignment, that the case's history calls for at the given time.
// lost tells whether the agent that took a lease has since failed or restarted.
func (c Case) Lacks(now time.Time, lost func(Lease) Loss) (Act, bool) {
	w := c.Workflow
	if w.Ended != "" {
		return Act{}, false
	}
	for i, r := range w.Requests {
		if t := c.Tasks[i]; r.open() && t.Settled() {
			return Act{w.ID.Stream(), t.Head.ID, w.React(t.Observation(), now)}, true
		}
	}
	for i, r := range w.Requests {
		if t := c.Tasks[i]; r.open() {
			if events := c.taskLacks(r, *t, now, lost); events != nil {
				return Act{t.ID.Stream(), w.Head.ID, events}, true
			}
		}
	}
	if step := w.Unevaluated(); step != nil {
		return Act{w.ID.Stream(), w.Head.ID, w.React(ConditionEvaluated{Step: step.Name, Holds: step.When.Holds(c.State)}, now)}, true
	}
	if input, at := w.Timer(); input != nil && !now.Before(at) {
		return Act{w.ID.Stream(), w.Head.ID, w.React(input, now)}, true
	}
	return Act{}, false
}

func (c Case) taskLacks(r *Request, t Task, now time.Time, lost func(Lease) Loss) []Event {
	switch {
	case r.Withdrawn && !t.Closed:
		return []Event{TaskClosed{}}
	case r.Capability == "" && t.Referral == nil:
		return []Event{c.terms(r).referral(r.Reasons...)}
	case t.Lease != nil && (lost(*t.Lease) != NotLost || !now.Before(t.Lease.Until)):
		events, _ := ExpireLease{Loss: lost(*t.Lease), At: now}.decide(t, c.terms(r))
		return events
	}
	return nil
}

// Due returns the first time after now at which the case needs attention, or the zero time if no clock runs.
func (c Case) Due(now time.Time) time.Time {
	_, due := c.Workflow.Timer()
	for _, t := range c.Tasks {
		var at time.Time
		if t.Lease != nil {
			at = t.Lease.Until
		} else if t.Assignable() {
			at = t.Wait.Until
		}
		if at.After(now) && (due.IsZero() || at.Before(due)) {
			due = at
		}
	}
	return due
}

// Gathering returns the task that waits for the attached files' workflows, or "".
func (c Case) Gathering() TaskID {
	for i, r := range c.Workflow.Requests {
		if r.Capability == GatherDocuments && !r.Withdrawn && c.Tasks[i].Assignable() {
			return r.Task
		}
	}
	return ""
}

// CostMicros returns what the workflow's attempts have reported spending.
func (c Case) CostMicros() (cost int64) {
	for _, t := range c.Tasks {
		cost += t.CostMicros
	}
	return cost
}

// BudgetMicros returns what the next attempt may spend.
func (c Case) BudgetMicros() int64 {
	for i, r := range c.Workflow.Requests {
		if len(c.Tasks[i].expired) > 0 && c.Workflow.Rules.steps[r.Step].Spends {
			return 0
		}
	}
	return max(0, c.Workflow.Start.BudgetMicros-c.CostMicros())
}
