package projections

import (
	"context"
	"time"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sleep"
)

func (v *Views) reach(position eventstore.Position) {
	v.mu.Lock()
	defer v.mu.Unlock()
	close(v.moved)
	v.position, v.moved = position, make(chan struct{})
}

// Wait returns when Run has applied everything that the log held at the call.
func (v *Views) Wait(ctx context.Context) error {
	head, err := v.journal.Head(ctx)
	if err != nil {
		return err
	}
	return v.await(ctx, head)
}

func (v *Views) await(ctx context.Context, head eventstore.Position) error {
	for {
		v.mu.Lock()
		position, moved := v.position, v.moved
		v.mu.Unlock()
		if position >= head {
			return nil
		}
		select {
		case v.hurry <- struct{}{}:
		default:
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// current is Wait for an answer that must be whole. It also waits out a rebuild by another process, of which Run
// hears only with the next record.
func (v *Views) current(ctx context.Context) error {
	head, err := v.journal.Head(ctx)
	if err == nil {
		err = v.await(ctx, head)
	}
	for err == nil {
		var stored eventstore.Position
		if stored, err = checkpoint(ctx, v.db.Reader); stored >= head {
			break
		}
		sleep.For(ctx, pace/4)
	}
	return err
}

// settle lets a list show its caller's own commands, unless the views are far behind.
func (v *Views) settle(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, maxLag)
	defer cancel()
	_ = v.Wait(ctx) // lists may lag
}

// Lag returns the age of the oldest record that the views have yet to apply, or zero if there is none.
func (v *Views) Lag(ctx context.Context) (time.Duration, error) {
	applied, err := checkpoint(ctx, v.db.Reader)
	if err != nil {
		return 0, err
	}
	next, err := v.journal.ReadAll(ctx, applied, 1)
	if err != nil || len(next) == 0 {
		return 0, err
	}
	return max(0, time.Since(next[0].Time)), nil
}
