package proof

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

const (
	// lastWord is how long the signing at the end of a term may hold up a shutdown.
	lastWord = 5 * time.Second
	// refusalPause follows a refusal, since each one reads the whole log.
	refusalPause = 10 * time.Minute
)

// Keep signs at once, at every interval in which the log has grown, and when the context ends. It saves a copy of
// each checkpoint in the folder, if one is named.
func (n Notary) Keep(ctx context.Context, interval time.Duration, folder string, log *slog.Logger) {
	sign := func(ctx context.Context) (refused bool) {
		signed, err := n.Sign(ctx)
		if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			log.Error("the log cannot be signed", "error", err)
		} else if err == nil && folder != "" {
			if err := SaveCopy(folder, signed.Checkpoint); err != nil {
				log.Error("a checkpoint cannot be copied to audit.checkpoint_folder", "error", err)
			}
		}
		return errors.Is(err, ErrInconsistent)
	}
	refused := false
	for ctx.Err() == nil {
		wait := interval
		if refused = sign(ctx); refused {
			wait = max(interval, refusalPause)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	if !refused {
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWord)
		defer cancel()
		sign(ending)
	}
}
