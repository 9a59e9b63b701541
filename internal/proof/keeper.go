package proof

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

const (
	// lastWord is how long the last signing may hold up a shutdown.
	lastWord = 3 * time.Second
	// refusalPause follows a refusal, since each one reads the whole log.
	refusalPause = 10 * time.Minute
)

// Keeper signs a running server's log.
type Keeper struct {
	Notary   Notary
	Interval time.Duration
	// Folder, if set, gets a copy of each checkpoint.
	Folder string
	Log    *slog.Logger

	led, refused bool
	// ahead holds what has been committed since the last signing.
	ahead *followed
}

// Run signs at once, and then after every interval in which the log has grown, until the context ends.
func (k *Keeper) Run(ctx context.Context) {
	for k.led = true; ctx.Err() == nil; {
		signed, ok := k.sign(ctx)
		wait := k.Interval
		if k.refused {
			wait = max(wait, refusalPause)
		}
		interval, cancel := context.WithTimeout(ctx, wait)
		if ok {
			k.ahead = k.Notary.follow(interval, signed)
		}
		<-interval.Done()
		cancel()
	}
}

// Close signs what the server wrote last, if it has ever led. Call it when Run has returned. A failure is only logged,
// since the next server signs the rest.
func (k *Keeper) Close() error {
	if k.led && !k.refused {
		ctx, cancel := context.WithTimeout(context.Background(), lastWord)
		defer cancel()
		k.sign(ctx)
	}
	return nil
}

func (k *Keeper) sign(ctx context.Context) (signed Signed, ok bool) {
	signed, err := k.Notary.sign(ctx, false, k.ahead)
	k.refused = errors.Is(err, ErrInconsistent)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		k.Log.Error("the log cannot be signed", "error", err)
	} else if err == nil && k.Folder != "" {
		if err := SaveCopy(k.Folder, signed.Checkpoint); err != nil {
			k.Log.Error("a checkpoint cannot be copied to audit.checkpoint_folder", "error", err)
		}
	}
	return signed, err == nil
}
