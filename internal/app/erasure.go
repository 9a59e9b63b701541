package app

import (
	"context"
	"errors"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/config"
)

const (
	erasurePoll  = 200 * time.Millisecond
	erasureRetry = 5 * time.Second
	// Retention is looked at ten times in its shortest period, within these bounds.
	minRetentionPoll = time.Second
	maxRetentionPoll = time.Hour
)

// eraser is the leader's duty of carrying out erasures. It keeps nothing, so whoever leads next takes up its work.
type eraser struct {
	*Engine
	staff *builtIns
}

func (e eraser) run(ctx context.Context) {
	for wait := time.Duration(0); pause(ctx, wait); {
		due, err := e.Views.DueErasures(ctx)
		if err == nil {
			err = e.Commands.FinishErasures(ctx, due, e.scrub)
		}
		if wait = erasurePoll; err != nil && ctx.Err() == nil {
			e.log.Error("an erasure is held up, and will be tried again", "error", err)
			wait = erasureRetry
		}
	}
}

func (e eraser) scrub(ctx context.Context, families []domain.WorkflowID) error {
	if box := e.staff.sandbox.Load(); box != nil {
		if err := box.Forget(families); err != nil {
			return err
		}
	}
	return errors.Join(e.Operations.Scrub(ctx), e.Views.Scrub(ctx))
}

// periods returns the retention periods that are set, by status. What belongs to no client has the empty one.
func periods(r config.Retention) map[domain.Status]time.Duration {
	set := map[domain.Status]time.Duration{}
	for status, period := range map[domain.Status]domain.Duration{domain.Completed: r.Completed, domain.Rejected: r.Rejected, domain.Cancelled: r.Cancelled, "": r.Unattached} {
		if period > 0 {
			set[status] = time.Duration(period)
		}
	}
	return set
}

// expire is the duty of asking for the erasures that retention calls for.
func (e *Engine) expire(ctx context.Context) {
	set, poll := periods(e.cfg.Retention), maxRetentionPoll
	for _, period := range set {
		poll = max(min(poll, period/10), minRetentionPoll)
	}
	for ok := len(set) > 0; ok; ok = pause(ctx, poll) {
		for status, period := range set {
			if err := e.expireSince(ctx, status, time.Now().Add(-period)); err != nil && ctx.Err() == nil {
				e.log.Error("a retention period could not be applied to all, and will be again", "error", err)
			}
		}
	}
}

func (e *Engine) expireSince(ctx context.Context, status domain.Status, since time.Time) (failure error) {
	for after := domain.ClientID(""); ; {
		expired, err := e.Views.Expired(ctx, status, since, after)
		if err != nil || len(expired) == 0 {
			return errors.Join(failure, err)
		}
		for _, after = range expired {
			// A refusal is for a hold that has only now been placed.
			if err := e.Commands.ExpireClient(ctx, after); err != nil && !errors.As(err, new(*domain.Refusal)) {
				failure = err
			}
		}
	}
}
