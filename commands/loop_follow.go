package commands

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sleep"
)

const (
	catchUpPage = 1000
	// parkedRetry is how often a parked workflow is read again, so that it goes on by itself once it is mended.
	parkedRetry = time.Minute
)

// load reads the open work and all that has happened since. Until then the loop must not act, because it would
// count each agent's load too low.
func (l *loop) load(ctx context.Context) error {
	workflows, agents, position, err := l.cfg.OpenWork.OpenWork(ctx)
	if err != nil {
		return err
	}
	l.position = position
	for _, id := range workflows {
		l.stale.add(id)
	}
	for _, id := range agents {
		l.staleAgents.add(id)
	}
	if err := l.catchUp(ctx); err != nil {
		return err
	}
	return l.standBy(ctx)
}

// standBy keeps memory and the board true without acting, so that taking over costs no loading.
func (l *loop) standBy(ctx context.Context) error {
	l.served, l.unsent, l.undelivered = nil, nil, nil
	if err := l.reload(ctx); err != nil {
		return err
	}
	now := l.now()
	err := l.dirty.drain(all, func(id domain.WorkflowID) error {
		if c, open := l.memory.get(id); open {
			l.board.Track(c, now)
		} else {
			l.board.Forget(id)
		}
		return nil
	})
	l.backlog.Store(new(l.board.Backlog()))
	return err
}

// takeOver begins a term. The leader before may have stopped anywhere, even between an assignment's append and its
// sending, so every open workflow is attended to and every open lease is sent again.
func (l *loop) takeOver(ctx context.Context, t *term) error {
	if err := l.catchUp(ctx); err != nil {
		return err
	}
	if err := l.standBy(ctx); err != nil {
		return err
	}
	for _, c := range l.memory.all() {
		l.dirty.add(c.Workflow.ID)
		l.unsent = append(l.unsent, openLeases(c)...)
	}
	l.served = t
	return nil
}

// rosterInterval is how often a registry that is kept apart from the log is read.
const rosterInterval = time.Second

// readRoster keeps the board's roster fresh. While the registry cannot be read, the log that it is made from decides.
func (l *loop) readRoster(ctx context.Context) error {
	for failing := false; ; {
		roster, err := l.cfg.Roster(ctx)
		if err != nil {
			if roster = nil; !failing && ctx.Err() == nil {
				l.cfg.Log.Error("the agent registry cannot be read, so dispatch goes by the log", "error", err)
			}
		}
		failing = err != nil
		l.post(func() { l.board.SetRoster(roster) })
		if !sleep.For(ctx, rosterInterval) {
			return nil
		}
	}
}

func (l *loop) catchUp(ctx context.Context) error {
	for {
		records, err := l.journal.ReadAll(ctx, l.position, catchUpPage)
		if err != nil {
			return err
		}
		l.hear(ctx, records)
		if len(records) < catchUpPage {
			return nil
		}
	}
}

// hear folds committed records into memory. Whatever it cannot fold it marks stale, so it never fails.
func (l *loop) hear(ctx context.Context, records []eventstore.Record) {
	for i := range records {
		r := &records[i]
		if r.Position <= l.position {
			continue // a takeover has read ahead of the follower
		}
		l.position = r.Position
		switch kind, id := r.Stream.Split(); kind {
		case domain.KindAgent:
			l.staleAgents.add(domain.AgentID(id))
		case domain.KindClient:
			l.hearClient(r)
		case domain.KindWorkflow, domain.KindTask:
			l.hearCase(ctx, domain.TaskID(id).Workflow(), r)
		}
	}
}

func (l *loop) hearCase(ctx context.Context, id domain.WorkflowID, r *eventstore.Record) {
	first := r.Version == 1 && r.Stream == id.Stream()
	if first && l.unheard[id] {
		delete(l.unheard, id)
		return // it may even have ended since
	}
	c, open := l.memory.get(id)
	if !open {
		if !first {
			return // it has ended, or is parked or stale
		}
		c = domain.NewCase(id, nil)
	}
	head := c.Head(r.Stream)
	if r.Version <= head.Version || l.stale.has[id] {
		return // the loop's own commit, or one that a reload sees
	}
	event, err := l.journal.Next(ctx, head, r)
	if err == nil {
		c, err = l.journal.Apply(ctx, c, event)
	}
	if err != nil {
		l.stale.add(id)
		return
	}
	l.remember(c)
	l.dirty.add(id)
}

// reload reads the stale agents and workflows from the log.
func (l *loop) reload(ctx context.Context) error {
	if len(l.parked) > 0 {
		now := l.now()
		for _, id := range slices.Sorted(maps.Keys(l.parked)) {
			if !now.Before(l.parked[id]) {
				l.stale.add(id)
			}
		}
	}
	if l.staleAgents.len() > 0 {
		if err := l.staleAgents.drain(all, func(id domain.AgentID) error { return l.reloadAgent(ctx, id) }); err != nil {
			return err
		}
		l.agents.Store(new(l.board.Agents()))
	}
	return l.stale.drain(all, func(id domain.WorkflowID) error {
		c, err := l.Case(ctx, id)
		switch corrupt, unreadable := errors.AsType[*eventstore.CorruptError](err); {
		case unreadable:
			return l.park(ctx, id, corrupt)
		case errors.Is(err, domain.ErrNotFound) && l.unheard[id]: // its start was in a turn that failed
			delete(l.unheard, id)
			l.board.Forget(id)
			return nil
		case errors.Is(err, domain.ErrNotFound):
			return l.park(ctx, id, &eventstore.CorruptError{Stream: id.Stream(), Version: 1, Code: "missing_record", Detail: "it is missing"})
		case err != nil:
			return err
		}
		delete(l.parked, id)
		l.remember(c)
		l.dirty.add(id)
		return nil
	})
}

func (l *loop) reloadAgent(ctx context.Context, id domain.AgentID) error {
	known, _ := l.board.Agent(id)
	agent, err := l.journal.RefreshAgent(ctx, known)
	corrupt, unreadable := errors.AsType[*eventstore.CorruptError](err)
	if unreadable {
		err = l.reportParked(ctx, "", corrupt)
	}
	if err != nil {
		return err
	}
	if unreadable || agent.Status == domain.Terminated {
		l.board.RemoveAgent(id)
	} else {
		l.board.SetAgent(agent)
	}
	for _, workflow := range l.board.HeldBy(id) {
		l.dirty.add(workflow)
	}
	return nil
}

// park sets a workflow aside, so that one bad record stops nothing else.
func (l *loop) park(ctx context.Context, id domain.WorkflowID, corrupt *eventstore.CorruptError) error {
	if _, already := l.parked[id]; !already {
		if err := l.reportParked(ctx, id, corrupt); err != nil {
			return err
		}
	}
	l.parked[id] = l.now().Add(parkedRetry)
	l.memory.forget(id)
	l.board.Forget(id)
	return nil
}

func (l *loop) reportParked(ctx context.Context, id domain.WorkflowID, corrupt *eventstore.CorruptError) error {
	l.cfg.Log.Error("a stream is parked until its record is restored", "error", corrupt)
	parked := domain.StreamParked{Stream: corrupt.Stream, Version: corrupt.Version, Reason: corrupt.Code}
	return l.recordIncident(ctx, fmt.Sprint(id, parked), id, parked)
}

// lost tells what has become of the agent that took a lease.
func (l *loop) lost(lease domain.Lease) domain.Loss {
	if agent, alive := l.board.Agent(lease.Agent); alive {
		return agent.Lost(lease)
	}
	return domain.Silent
}
