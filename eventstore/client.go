package eventstore

import (
	"context"

	"github.com/usher-onboarding/usher/domain"
)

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
