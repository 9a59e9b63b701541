package observe

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/sleep"
)

const (
	firstPause = 2 * time.Second
	maxPause   = time.Minute
)

// Persist runs work again after each failure, with growing pauses, until the context ends. The work calls progress
// to make the next pause short again.
func Persist(ctx context.Context, log *slog.Logger, trouble string, work func(progress func()) error) {
	for backoff := firstPause; ctx.Err() == nil; backoff = min(2*backoff, maxPause) {
		err := work(func() { backoff = firstPause })
		if ctx.Err() != nil {
			return
		}
		log.Error(trouble+", and will be tried again", "error", err)
		pause := backoff
		if deferral, ok := errors.AsType[*guard.Deferral](err); ok {
			pause = time.Until(deferral.Until)
		}
		sleep.For(ctx, pause)
	}
}
