package app

import (
	"context"
	"errors"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/sleep"
)

const (
	erasurePoll  = 200 * time.Millisecond
	erasureRetry = 5 * time.Second
)

// eraser is the leader's duty of carrying out erasures. It keeps nothing, so whoever leads next takes up its work.
type eraser struct {
	*Engine
	staff *builtIns
}

func (e eraser) run(ctx context.Context) {
	for wait := time.Duration(0); sleep.For(ctx, wait); {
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
