package app

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/rulebook"
	"github.com/usher-onboarding/usher/projections"
)

// Reader is the document pipeline with no server. It runs the real engine on a temporary folder, which goes with it.
type Reader struct {
	engine  *Engine
	mu      sync.Mutex
	resting map[domain.WorkflowID]chan struct{}
	closers
}

// NewReader starts the pipeline. Of the settings it takes only the policy, the model and those for documents.
func NewReader(ctx context.Context, given config.Config, log *slog.Logger) (_ *Reader, err error) {
	r := &Reader{resting: map[domain.WorkflowID]chan struct{}{}}
	defer func() {
		if err != nil {
			err = errors.Join(err, r.Close())
		}
	}()
	cfg := config.Default()
	cfg.Documents, cfg.Model, cfg.Agents.Roles = given.Documents, given.Model, config.DocumentRoles
	rules, err := rulebook.LoadAll(given.Playbook, given.Policy)
	if err = errors.Join(err, CheckRoles(cfg)); err != nil {
		return nil, err
	}
	if cfg.Data, err = os.MkdirTemp("", "usher-doc-"); err != nil {
		return nil, err
	}
	r.closers = append(r.closers, func() error { return os.RemoveAll(cfg.Data) })
	storage, err := OpenStorage(ctx, cfg, Create)
	if err := keep(&r.closers, storage, err); err != nil {
		return nil, err
	}
	if r.engine, err = NewEngine(ctx, storage, cfg, rules, (&builtIns{cfg: cfg}).start, log); err != nil {
		return nil, err
	}
	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	var g errgroup.Group
	g.Go(func() error { return r.engine.Run(running) })
	g.Go(func() error {
		_ = storage.Journal.Follow(running, "", r.hear) // it ends with the context
		return nil
	})
	r.closers = append(r.closers, func() error {
		stop(agents.ErrAbandon)
		return g.Wait()
	})
	return r, nil
}

func (r *Reader) hear(records []eventstore.Record) error {
	for i := range records {
		if kind := records[i].Type; kind == (domain.WorkflowEnded{}).EventType() || kind == (domain.TaskReferred{}).EventType() {
			r.rest(records[i].Workflow, true)
		}
	}
	return nil
}

// rest returns the channel that is signalled when a document no longer runs, whether that or its reader comes first.
func (r *Reader) rest(id domain.WorkflowID, reached bool) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.resting[id] == nil {
		r.resting[id] = make(chan struct{}, 1)
	}
	if reached && len(r.resting[id]) == 0 {
		r.resting[id] <- struct{}{}
	}
	return r.resting[id]
}

// Read returns a document once it has ended or needs a person. It may be called concurrently.
func (r *Reader) Read(ctx context.Context, file commands.Upload) (projections.Document, error) {
	id, err := r.engine.Commands.StartDocument(ctx, commands.StartDocument{Upload: file, By: "operator"})
	if err != nil {
		return projections.Document{}, err
	}
	select {
	case <-r.rest(id, false):
	case <-ctx.Done():
		return projections.Document{}, ctx.Err()
	}
	c, err := r.engine.Commands.Case(ctx, id)
	if err != nil {
		return projections.Document{}, err
	}
	return r.engine.Views.Document(ctx, c)
}
