package api

import (
	"context"
	"time"
)

// recheckEvery is how long a request that is held open can outlast its reason.
const recheckEvery = time.Second

// hold returns the context for a request that stays open. It ends when the server shuts down, when the caller's token
// is revoked, and when any of the conditions no longer holds.
func (s *server) hold(ctx context.Context, conditions ...func(context.Context) bool) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		for {
			select {
			case <-s.Closing:
				return
			case <-ctx.Done():
				return
			case <-time.After(recheckEvery):
			}
			if s.revoked(ctx) {
				return
			}
			for _, holds := range conditions {
				if !holds(ctx) {
					return
				}
			}
		}
	}()
	return ctx, func() {
		cancel()
		<-done
	}
}
