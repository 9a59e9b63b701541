package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// ErrBacklogFull says that nothing was stored because too many tasks are waiting. Try again later.
var ErrBacklogFull = errors.New("the backlog is full")

// StartWorkflow starts a workflow of any playbook.
type StartWorkflow struct {
	Rules *domain.Rules
	// State is the first state: a JSON object.
	State    []byte
	Source   string
	Priority domain.Priority
	Region   string
	Tier     string
	// NewClient opens a client's stream for the workflow.
	NewClient bool
	// IdempotencyKey, if set, makes a repeat return the first workflow, and refuses the key for any other State.
	IdempotencyKey string
	By             string
	// Flags are reasons for a review at the first approval by policy.
	Flags []string

	// files are stored once the workflow has an id and a key, by withFiles, which also completes the start.
	files     []Upload
	withFiles func(ctx context.Context, id domain.WorkflowID, start *domain.StartWorkflow) error
}

// StartWorkflow returns the workflow's id once its start is durable.
func (s *Service) StartWorkflow(ctx context.Context, cmd StartWorkflow) (domain.WorkflowID, error) {
	var id domain.WorkflowID
	err := again(func() (err error) {
		id, err = s.start(ctx, cmd)
		return err
	})
	return id, err
}

// start appends the claim, the client's link and the workflow, in that order. After a crash between them, a repeat
// of the command finds the claim and adds the rest.
func (s *Service) start(ctx context.Context, cmd StartWorkflow) (domain.WorkflowID, error) {
	claim, claimed, err := s.claim(ctx, cmd)
	if err != nil {
		return "", err
	}
	linked := false
	if claimed {
		if started, err := s.exists(ctx, claim.Workflow.Stream()); started || err != nil {
			return claim.Workflow, err
		}
		if linked, err = s.exists(ctx, claim.Client.Stream()); err != nil {
			return "", err
		}
	}
	if err := cmp.Or(s.region("pinned_region", cmd.Region), s.admit()); err != nil {
		return "", err
	}
	c := s.begin(domain.NewCase(claim.Workflow, cmd.Rules), s.now())
	start := domain.StartWorkflow{
		Client: claim.Client, Source: cmd.Source, Priority: cmd.Priority, Region: cmd.Region, Tier: cmd.Tier, State: cmd.State, Flags: cmd.Flags, At: c.at,
	}
	events, err := c.Workflow.Begin(start) // before anything is stored, since it may refuse
	if err != nil {
		return "", err
	}
	if err := s.journal.PublishRules(ctx, cmd.Rules, c.at); err != nil {
		return "", err
	}
	if err := s.journal.NewKey(ctx, claim.Workflow); err != nil {
		return "", err
	}
	if len(cmd.files) > 0 {
		if err = cmd.withFiles(ctx, claim.Workflow, &start); err == nil {
			c.at = s.now()
			start.At = c.at
			events, err = c.Workflow.Begin(start)
		}
		if err != nil {
			return "", err
		}
	}
	if cmd.IdempotencyKey != "" && !claimed {
		err = c.open(ctx, cmd.By, s.keyStream(cmd.IdempotencyKey), claim)
	}
	if err == nil && claim.Client != "" && !linked {
		err = c.open(ctx, cmd.By, claim.Client.Stream(), domain.WorkflowLinked{Workflow: claim.Workflow})
	}
	if err == nil {
		err = c.add(ctx, cmd.By, domain.Act{Stream: claim.Workflow.Stream(), Events: events})
	}
	if err != nil {
		return "", err
	}
	if claimed || s.cfg.SerialAppends || len(c.State) > maxOfferedBytes {
		return claim.Workflow, s.journal.Append(ctx, c.appends...)
	}
	return claim.Workflow, s.commitNew(ctx, c)
}

// commitNew makes the start of a workflow with a new id durable, through the control loop if it can.
func (s *Service) commitNew(ctx context.Context, c *change) error {
	if s.handOver(ctx, &offer{start: c}) {
		return nil
	}
	err := s.journal.Append(ctx, c.appends...)
	if is[*eventstore.ConflictError](err) {
		// A turn that failed may have stored it, and deciding again would then start a second workflow.
		if started, err := s.exists(ctx, c.Workflow.ID.Stream()); started || err != nil {
			return err
		}
	}
	return err
}

// startChild starts a workflow whose id is fixed. It returns a *eventstore.ConflictError if that has started already.
func (s *Service) startChild(ctx context.Context, id domain.WorkflowID, rules *domain.Rules, by string, start domain.StartWorkflow) error {
	start.At = s.now()
	c := s.begin(domain.NewCase(id, rules), start.At)
	events, err := c.Workflow.Begin(start)
	if err == nil {
		err = s.journal.PublishRules(ctx, rules, c.at)
	}
	if err == nil {
		err = c.add(ctx, by, domain.Act{Stream: id.Stream(), Events: events})
	}
	if err != nil {
		return err
	}
	return s.journal.Append(ctx, c.appends...)
}

func (s *Service) admit() error {
	waiting := 0
	for _, n := range s.Backlog() {
		waiting += n
	}
	if waiting >= s.cfg.MaxBacklog {
		return ErrBacklogFull
	}
	return nil
}

func (s *Service) exists(ctx context.Context, stream domain.Stream) (bool, error) {
	records, err := s.journal.ReadStream(ctx, stream, 0)
	if err != nil {
		return false, fmt.Errorf("read %s: %w", stream, err)
	}
	return len(records) > 0, nil
}
