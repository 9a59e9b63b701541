package postgres

import (
	"context"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/internal/sleep"
)

// A commit is announced with the name of its writer, but only by a handle that knows of another: waking its own
// listener for nothing costs a lone server some 6% of its rate. So a handle that begins to listen says hello, and the
// others answer. All of this is only a hint, and errors are dropped, because followers also poll.
const (
	channel = "usher_events"
	hello   = "hello "
)

// listen wakes the followers when another process commits.
func (l *Log) listen(ctx context.Context) {
	const pause = 500 * time.Millisecond
	announce := func(payload string) {
		_, _ = l.db.Reader.ExecContext(ctx, "SELECT pg_notify($1, $2)", channel, payload)
	}
	for ctx.Err() == nil {
		_ = l.db.Listen(ctx, channel, func(payload string) {
			switch writer, greets := strings.CutPrefix(payload, hello); {
			case writer == l.writer:
				return
			case writer == "": // it has only now begun to listen
				announce(hello + l.writer)
			case !l.shared.Swap(true) || greets:
				announce(l.writer) // which also stands for the commits that went unannounced
			}
			l.tail.Hint()
		})
		sleep.For(ctx, pause)
	}
}

// announcement returns what a commit announces, or "" for nothing.
func (l *Log) announcement() string {
	if l.shared.Load() {
		return l.writer
	}
	return ""
}
