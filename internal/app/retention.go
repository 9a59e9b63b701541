package app

import (
	"context"
	"errors"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/sleep"
)

// Retention is looked at ten times in its shortest period, within these bounds.
const (
	minRetentionPoll = time.Second
	maxRetentionPoll = time.Hour
)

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
	for ok := len(set) > 0; ok; ok = sleep.For(ctx, poll) {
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
