// Package notices tells staff of new cases. It reads the log from a checkpoint, so a case that is still open is told
// of at least once, even if the server stops between the event and the sending.
package notices

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/webhook"
)

const pageSize = 1000

// Sender tells one destination. Each has a checkpoint of its own, so one that fails holds up no other.
type Sender struct {
	// Name names the checkpoint.
	Name string
	Send func(context.Context, Notice) error
	// Every is how long cases gather for one notice.
	Every     time.Duration
	PublicURL string
	Store     eventstore.Store
	DB        *sqldb.DB
	Log       *slog.Logger
}

// Begin puts a new destination's checkpoint at the log's end, so that it is not sent all of history. It does the same
// for one that lies beyond the end, as after a restore.
func (s Sender) Begin(ctx context.Context) error {
	head, err := s.Store.Head(ctx)
	checkpoint := observe.Checkpoint{DB: s.DB, Reader: s.Name}
	if err == nil {
		err = checkpoint.Begin(ctx, head)
	}
	if err == nil {
		_, err = checkpoint.Resume(ctx, s.Store)
	}
	return err
}

// Run sends notices until the context ends.
func (s Sender) Run(ctx context.Context) {
	observe.Persist(ctx, s.Log, "the log cannot be followed for notices", func(progress func()) error {
		checkpoint := observe.Checkpoint{DB: s.DB, Reader: s.Name}
		saved, err := checkpoint.Resume(ctx, s.Store)
		for read, pending := saved, (digest{}); err == nil; {
			if read, err = s.gather(ctx, read, pending); err != nil || read == saved {
				continue
			}
			if progress(); s.tell(ctx, pending) {
				clear(pending)
				saved, err = read, checkpoint.Move(ctx, read)
			}
		}
		return err
	})
}

// gather follows the log for the time between two notices, and then reads to its end, which it returns.
func (s Sender) gather(ctx context.Context, after eventstore.Position, pending digest) (eventstore.Position, error) {
	take := func(records []eventstore.Record) error {
		for i := range records {
			pending.add(&records[i])
			after = records[i].Position
		}
		return nil
	}
	window, cancel := context.WithTimeout(ctx, s.Every)
	defer cancel()
	if err := s.Store.Follow(window, after, take); window.Err() == nil {
		return after, err
	}
	for {
		records, err := s.Store.ReadAll(ctx, after, pageSize)
		if _ = take(records); err != nil || len(records) < pageSize {
			return after, cmp.Or(err, ctx.Err())
		}
	}
}

// tell reports whether no case is left untold.
func (s Sender) tell(ctx context.Context, pending digest) bool {
	if len(pending) == 0 {
		return true
	}
	err := s.Send(ctx, pending.notice(s.PublicURL))
	if err != nil && ctx.Err() == nil {
		s.Log.Error("staff cannot be told of new cases, and it will be tried again", "error", err)
	}
	return err == nil
}

// Webhook returns a Send that posts the one member that Slack, Mattermost and Google Chat all take.
func Webhook(address string) func(context.Context, Notice) error {
	post := webhook.Poster("notify", address, "notify.webhook_url")
	return func(ctx context.Context, n Notice) error {
		body, _ := json.Marshal(struct { // text always encodes
			Text string `json:"text"`
		}{n.Text})
		return post(ctx, body)
	}
}
