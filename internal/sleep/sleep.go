// Package sleep is a time.Sleep that a context can cut short.
package sleep

import (
	"context"
	"time"
)

// For waits for a time to pass or the context to end, and reports whether the context is still alive.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
