package eventstore

import (
	"context"
	"fmt"

	"github.com/usher-onboarding/usher/domain"
)

// Apply folds one event into a case. The case of a workflow's first event needs nothing but its id.
func (j *Journal) Apply(ctx context.Context, c domain.Case, r domain.Recorded) (domain.Case, error) {
	contradiction := func(err error) error {
		return &CorruptError{Stream: r.Stream, Version: r.Version, Type: r.Event.EventType(), Code: "contradiction", Detail: err.Error()}
	}
	if c.Workflow.Rules == nil {
		started, ok := r.Event.(domain.WorkflowStarted)
		if !ok {
			return c, contradiction(fmt.Errorf("workflow %s has not started", c.Workflow.ID))
		}
		rules, err := j.Rules(ctx, started)
		if err != nil {
			return c, err
		}
		c = domain.NewCase(c.Workflow.ID, rules)
	}
	c, err := c.Apply(r)
	if err != nil {
		return c, contradiction(err)
	}
	return c, nil
}

// Case folds a workflow and its tasks from the start. It returns domain.ErrNotFound if there is no such workflow.
func (j *Journal) Case(ctx context.Context, id domain.WorkflowID) (domain.Case, error) {
	if !id.Valid() {
		return domain.Case{}, domain.ErrNotFound
	}
	return j.Refresh(ctx, domain.NewCase(id, nil))
}

// Refresh brings a case up to date, reading only what it has not seen.
func (j *Journal) Refresh(ctx context.Context, c domain.Case) (domain.Case, error) {
	// The workflow is read before its tasks, so every result that it cites is there to be found.
	events, err := j.Read(ctx, c.Workflow.ID.Stream(), c.Workflow.Head)
	if err != nil {
		return c, err
	}
	if c.Workflow.Head.Version == 0 && len(events) == 0 {
		return c, domain.ErrNotFound
	}
	for _, t := range c.Tasks {
		if !t.Settled() {
			if c, err = j.foldTask(ctx, c, t.ID); err != nil {
				return c, err
			}
		}
	}
	for _, r := range events {
		if c, err = j.Apply(ctx, c, r); err != nil {
			return c, err
		}
		if requested, ok := r.Event.(domain.StepRequested); ok {
			if c, err = j.foldTask(ctx, c, requested.Task); err != nil {
				return c, err
			}
		}
	}
	return c, nil
}

func (j *Journal) foldTask(ctx context.Context, c domain.Case, id domain.TaskID) (domain.Case, error) {
	events, err := j.Read(ctx, id.Stream(), c.Head(id.Stream()))
	for i := 0; err == nil && i < len(events); i++ {
		c, err = j.Apply(ctx, c, events[i])
	}
	return c, err
}

// RefreshAgent brings an agent up to date. Start from one that has only its ID.
func (j *Journal) RefreshAgent(ctx context.Context, a domain.Agent) (domain.Agent, error) {
	events, err := j.Read(ctx, a.ID.Stream(), a.Head)
	for _, r := range events {
		a = a.Evolve(r.Event)
		a.Head = r.Head
	}
	return a, err
}

// Client folds a client's stream. One that has no records has a zero Head.
func (j *Journal) Client(ctx context.Context, id domain.ClientID) (domain.Client, error) {
	c := domain.Client{ID: id}
	events, err := j.Read(ctx, id.Stream(), domain.Head{})
	for _, r := range events {
		c = c.Evolve(r)
	}
	return c, err
}

// Owner returns the client with whom a workflow is kept and erased: that of its family's first workflow, or the one
// that an inbox item was placed with. Any other family stands as a client of its own id.
func (j *Journal) Owner(ctx context.Context, id domain.WorkflowID) (domain.Client, error) {
	records, err := j.ReadStream(ctx, id.Root().Stream(), 0)
	if err != nil {
		return domain.Client{}, err
	}
	if len(records) == 0 {
		return domain.Client{}, domain.ErrNotFound
	}
	event, err := records[0].Event()
	if err != nil {
		return domain.Client{}, err
	}
	if started, _ := event.(domain.WorkflowStarted); started.Client != "" {
		return j.Client(ctx, started.Client)
	}
	own, err := j.Client(ctx, domain.ClientID(id.Root()))
	if err != nil || own.MergedInto == "" {
		return own, err
	}
	return j.Client(ctx, own.MergedInto)
}
