package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
)

const (
	// maxPerTurn bounds the workflows that one turn attends to, and so the size of its commit.
	maxPerTurn = 1000
	// maxActs is far more than a sound history can lack at one time.
	maxActs = 2000
)

// batch is the work of one turn.
type batch struct {
	*loop
	at      time.Time
	changes map[domain.WorkflowID]*change
	touched []domain.WorkflowID
	// appends keeps the order across workflows: the report that frees a slot comes before the assignment that fills
	// it, so no prefix shows an agent above its ceiling.
	appends []eventstore.Append
	taken   []*offer
	leases  []lease
}

// turn does one round of work, and commits it as one ordered list. After an error, everything that it touched is
// stale, since any prefix of the list may have survived.
func (l *loop) turn(ctx context.Context, offers []*offer) error {
	l.readMail()
	t := l.term.Load()
	if t == nil || !t.held() {
		return l.standBy(ctx)
	}
	if t != l.served {
		if err := l.takeOver(ctx, t); err != nil {
			return err
		}
	}
	if err := l.reload(ctx); err != nil {
		return err
	}
	b := &batch{loop: l, at: l.now(), changes: map[domain.WorkflowID]*change{}}
	err := b.decide(ctx, offers)
	if err == nil {
		err = l.journal.Append(ctx, b.appends...)
	}
	l.unsent = append(l.unsent, b.leases...)
	l.backlog.Store(new(l.board.Backlog()))
	if err != nil {
		for _, id := range b.touched {
			l.stale.add(id)
		}
		l.noteContest(err)
		return err
	}
	for _, id := range b.touched {
		if c := b.changes[id]; c != nil {
			l.remember(c.Case)
		}
	}
	for _, o := range b.taken {
		o.taken = true
	}
	l.undelivered = nil
	if l.dirty.len() == 0 { // until then, some void leases have yet to be ended
		l.send()
		l.retire(ctx)
	}
	return nil
}

func (b *batch) decide(ctx context.Context, offers []*offer) error {
	for _, o := range offers {
		if o.start != nil {
			b.takeStart(o)
		} else {
			b.takeReport(ctx, o)
		}
	}
	for _, ls := range b.undelivered {
		if err := b.release(ctx, ls); err != nil {
			return err
		}
	}
	for id, due := b.board.PopDue(b.at); due; id, due = b.board.PopDue(b.at) {
		b.dirty.add(id)
	}
	if err := b.dirty.drain(maxPerTurn, func(id domain.WorkflowID) error { return b.attend(ctx, id) }); err != nil {
		return err
	}
	if b.dirty.len() > 0 {
		return nil // the board is not yet true, so nothing is assigned from it
	}
	return b.assign(ctx)
}

// change returns the turn's change to an open workflow, or nil if the workflow is not open.
func (b *batch) change(id domain.WorkflowID) *change {
	if b.changes[id] == nil {
		c, open := b.memory.get(id)
		if !open {
			return nil
		}
		b.changes[id], b.touched = b.begin(c, b.at), append(b.touched, id)
	}
	return b.changes[id]
}

func (b *batch) collect(c *change) {
	b.appends, c.appends = append(b.appends, c.appends...), c.appends[:0]
}

// release ends a lease whose assignment could not be sent, so that its task can go to another agent.
func (b *batch) release(ctx context.Context, ls lease) error {
	c := b.change(ls.task.Workflow())
	if c == nil || !slices.Contains(openLeases(c.Case), ls) {
		return nil
	}
	b.dirty.add(c.Workflow.ID)
	defer b.collect(c)
	return c.decide(ctx, actorOrchestrator, ls.task, domain.ExpireLease{Loss: domain.Unreachable, At: b.at})
}

// attend does all that a workflow's history lacks, short of assigning its tasks.
func (b *batch) attend(ctx context.Context, id domain.WorkflowID) error {
	c := b.change(id)
	if c == nil {
		b.board.Forget(id)
		return nil
	}
	err := b.complete(ctx, c)
	if corrupt, ok := errors.AsType[*eventstore.CorruptError](err); ok {
		delete(b.changes, id)
		return b.park(ctx, id, corrupt)
	}
	b.collect(c)
	return err
}

func (b *batch) complete(ctx context.Context, c *change) (err error) {
	undecidable := func(why any) error {
		return &eventstore.CorruptError{Stream: c.Workflow.ID.Stream(), Version: c.Workflow.Head.Version, Code: domain.ParkedUndecidable, Detail: fmt.Sprint(why)}
	}
	defer func() {
		if p := recover(); p != nil { // a history that the rules did not foresee must not stop the others
			err = undecidable(p)
		}
	}()
	for range maxActs {
		act, lacks := c.Lacks(b.at, b.lost)
		if !lacks {
			if gathered, err := b.gatherDocuments(ctx, c); err != nil {
				return err
			} else if gathered {
				continue
			}
			b.board.Track(c.Case, b.at)
			return nil
		}
		if err := c.add(ctx, actorOrchestrator, act); err != nil {
			return err
		}
	}
	return undecidable("its decisions do not come to rest")
}

func (b *batch) assign(ctx context.Context) error {
	for choice, ok := b.board.Next(b.at); ok; choice, ok = b.board.Next(b.at) {
		c := b.change(choice.Task.Workflow())
		if c == nil {
			return fmt.Errorf("the board holds task %s, and memory does not", choice.Task)
		}
		err := c.decide(ctx, actorOrchestrator, choice.Task, domain.AssignTask{
			Agent: choice.Agent.ID, Incarnation: choice.Agent.Incarnation, Reason: choice.Reason,
			Checksum: message.Checksum(c.Snapshot(choice.Task)), At: b.at,
		})
		if corrupt, ok := errors.AsType[*eventstore.CorruptError](err); ok {
			delete(b.changes, c.Workflow.ID)
			if err := b.park(ctx, c.Workflow.ID, corrupt); err != nil {
				return err
			}
			continue
		} else if err != nil {
			return err
		}
		b.collect(c)
		b.board.Track(c.Case, b.at)
		_, task := c.Task(choice.Task)
		b.leases = append(b.leases, lease{task: task.ID, attempt: task.Attempt, agent: choice.Agent.ID})
	}
	return nil
}
