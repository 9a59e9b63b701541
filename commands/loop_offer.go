package commands

import (
	"context"
	"errors"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

const (
	// maxOfferedBytes keeps a turn's commit small, however many starts it has. A larger start is appended by its caller.
	maxOfferedBytes = 16 << 10
	// contestPause is how long starts are left to their callers after one has lost the race for its key. Such a start
	// fails its whole turn, so callers who send everything twice could otherwise keep any task from being assigned.
	contestPause = time.Second
)

// offer is a report or a workflow's start on its way through the loop, so that it shares a commit with what follows
// from it.
type offer struct {
	report domain.ReportTask
	start  *change
	// taken is set before done is closed.
	taken bool
	done  chan struct{}
}

// handOver reports whether the loop has made an offer durable. If not, the caller must see to it, and may find that a
// turn that failed has stored some or all of it.
func (l *loop) handOver(ctx context.Context, o *offer) bool {
	select {
	case <-l.ready:
	default:
		return false
	}
	if !l.leading() {
		return false
	}
	o.done = make(chan struct{})
	select {
	case l.offers <- o:
		<-o.done
		return o.taken
	case <-l.stopped:
	case <-ctx.Done():
	}
	return false
}

// takeStart adds a workflow whose id is new, and which the turn then attends to like any other.
func (b *batch) takeStart(o *offer) {
	if b.at.Before(b.contestedUntil) {
		return
	}
	id := o.start.Workflow.ID
	b.changes[id], b.touched = b.begin(o.start.Case, b.at), append(b.touched, id)
	b.appends, b.taken = append(b.appends, o.start.appends...), append(b.taken, o)
	b.unheard[id] = true
	b.dirty.add(id)
}

// noteContest pauses the taking of starts if one of them is why a turn has failed.
func (l *loop) noteContest(err error) {
	if conflict, ok := errors.AsType[*eventstore.ConflictError](err); ok {
		if kind, _ := conflict.Stream.Split(); kind == domain.KindKey {
			l.contestedUntil = l.now().Add(contestPause)
		}
	}
}

// takeReport accepts a plain report. Any other is left to its caller, who reads the log afresh.
func (b *batch) takeReport(ctx context.Context, o *offer) {
	c := b.change(o.report.Task.Workflow())
	if c == nil {
		return
	}
	o.report.At = b.at
	before := c.Case
	if err := c.decide(ctx, string(o.report.Agent), o.report.Task, o.report); err != nil || len(c.appends) == 0 {
		c.Case, c.appends = before, nil
		return
	}
	b.collect(c)
	b.dirty.add(c.Workflow.ID)
	b.taken = append(b.taken, o)
}
