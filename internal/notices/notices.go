// Package notices tells staff of new cases. It reads the log from a checkpoint, so a case that is still open is told
// of at least once, even if the server stops between the event and the sending.
package notices

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

const pageSize = 1000

// Sender tells one destination. Each has a checkpoint of its own, so one that fails holds up no other.
type Sender struct {
	// Name names the checkpoint.
	Name string
	Send func(context.Context, Notice) error
	// Every is the time between two looks at the log, and so the least between two notices.
	Every     time.Duration
	PublicURL string
	Store     eventstore.Store
	DB        *sqldb.DB
	Log       *slog.Logger
}

// Begin puts a new destination's checkpoint at the log's end, so that it is not sent all of history. It does the same
// for one that lies beyond the end, as after a restore.
func (s Sender) Begin(ctx context.Context) error {
	// The checkpoint is read first, so that another replica's progress cannot put it beyond this head.
	saved, err := sqldb.Read(ctx, s.DB, sqldb.One[eventstore.Position], "SELECT position FROM checkpoints WHERE reader = $1", s.Name)
	if err != nil {
		return err
	}
	head, err := s.Store.Head(ctx)
	switch {
	case err == nil && len(saved) == 0:
		_, err = s.DB.Writer.ExecContext(ctx, "INSERT INTO checkpoints VALUES ($1, $2) ON CONFLICT DO NOTHING", s.Name, head)
	case err == nil && saved[0] > head:
		err = s.save(ctx, head)
	}
	return err
}

func (s Sender) save(ctx context.Context, at eventstore.Position) error {
	_, err := s.DB.Writer.ExecContext(ctx, "UPDATE checkpoints SET position = $1 WHERE reader = $2", at, s.Name)
	return err
}

// Run sends notices until the context ends.
func (s Sender) Run(ctx context.Context) {
	r := reading{Sender: s, pending: digest{}}
	for {
		select {
		case <-time.After(s.Every):
		case <-ctx.Done():
			return
		}
		if err := r.turn(ctx); err != nil && ctx.Err() == nil {
			s.Log.Error("staff cannot be told of new cases, and it will be tried again", "error", err)
		}
	}
}

// reading holds the cases between the saved checkpoint and the position read.
type reading struct {
	Sender
	resumed     bool
	saved, read eventstore.Position
	pending     digest
}

func (r *reading) turn(ctx context.Context) error {
	if err := r.resume(ctx); err != nil {
		return err
	}
	for full := true; full; {
		records, err := r.Store.ReadAll(ctx, r.read, pageSize)
		if err != nil {
			return err
		}
		for i := range records {
			r.pending.add(&records[i])
			r.read = records[i].Position
		}
		full = len(records) == pageSize
	}
	if len(r.pending) > 0 {
		if err := r.Send(ctx, r.pending.notice(r.PublicURL)); err != nil {
			return err
		}
		r.pending = digest{}
	}
	if r.read == r.saved {
		return nil
	}
	err := r.save(ctx, r.read)
	if err == nil {
		r.saved = r.read
	}
	return err
}

func (r *reading) resume(ctx context.Context) error {
	if r.resumed {
		return nil
	}
	err := r.DB.Reader.QueryRowContext(ctx, "SELECT position FROM checkpoints WHERE reader = $1", r.Name).Scan(&r.saved)
	r.read, r.resumed = r.saved, err == nil
	return err
}

// Webhook returns a Send that posts the one member that Slack, Mattermost and Google Chat all take.
func Webhook(address string) func(context.Context, Notice) error {
	calls := guard.New("notify", guard.Limits{})
	return func(ctx context.Context, n Notice) error {
		body, err := json.Marshal(struct {
			Text string `json:"text"`
		}{n.Text})
		if err != nil {
			return err
		}
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return err
		}
		req.Header.Set("Content-Type", "application/json")
		reply, err := calls.HTTP(req)
		if err == nil && reply.Status >= http.StatusMultipleChoices {
			return fmt.Errorf("the webhook answered %d: check notify.webhook_url", reply.Status)
		}
		return err
	}
}
