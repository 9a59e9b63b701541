package alerts

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/usher-onboarding/usher/internal/sleep"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

const (
	// outboxPoll is how often a sink looks for what an outgoing leader may have queued.
	outboxPoll    = 30 * time.Second
	shutdownGrace = 2 * time.Second
)

// outlet is a sink with its queue.
type outlet struct {
	name  string
	send  Sink
	takes func(Alert) bool
	wake  chan struct{}
}

func (s Sinks) outlets(log *slog.Logger) (outlets []outlet) {
	add := func(name string, send Sink, takes func(Alert) bool) {
		if send != nil {
			outlets = append(outlets, outlet{name, send, takes, make(chan struct{}, 1)})
		}
	}
	every := func(Alert) bool { return true }
	add("log", func(_ context.Context, a Alert) error {
		if a.Status == Resolved {
			log.Info("resolved", "kind", a.Kind, "id", a.ID, "text", a.Text)
		} else {
			log.Warn("alert", "kind", a.Kind, "id", a.ID, "text", a.Text)
		}
		return nil
	}, every)
	add("webhook", s.Webhook, every)
	add("sns", s.Topic, every)
	add("pagerduty", s.Pager, func(a Alert) bool { return a.Kind == ErrorRate })
	add("dead_letters", s.DeadLetters, func(a Alert) bool { return a.Kind == DeadLetter && a.Status == Firing })
	return outlets
}

// queue returns the statements that put an alert before the sinks that take it.
func (s *Sender) queue(a Alert) (statements []sqldb.Statement) {
	for _, o := range s.outlets {
		if o.takes(a) {
			statements = append(statements, statement(
				"INSERT INTO alert_outbox VALUES ($1, (SELECT coalesce(max(place), 0) + 1 FROM alert_outbox WHERE sink = $1), $2)", o.name, a.json()))
		}
	}
	return statements
}

func (s *Sender) wake() {
	for _, o := range s.outlets {
		select {
		case o.wake <- struct{}{}:
		default:
		}
	}
}

// deliver sends a sink its alerts in order. It repeats one only if the process ends between sending and noting that.
func (s *Sender) deliver(ctx context.Context, o outlet, sent func()) error {
	for {
		var (
			place int64
			body  string
			a     Alert
		)
		err := s.DB.Reader.QueryRowContext(ctx, "SELECT place, body FROM alert_outbox WHERE sink = $1 ORDER BY place LIMIT 1", o.name).Scan(&place, &body)
		if errors.Is(err, sql.ErrNoRows) {
			select {
			case <-o.wake:
			case <-time.After(outboxPoll):
			case <-ctx.Done():
				return nil
			}
			continue
		}
		if err == nil {
			err = json.Unmarshal([]byte(body), &a)
		}
		if err == nil {
			err = s.hand(ctx, o, a, place, body)
		}
		if err != nil {
			return err
		}
		sent()
	}
}

// hand sends an alert, and removes it from the outbox. It outlasts a shutdown by a moment, which would otherwise repeat it.
func (s *Sender) hand(term context.Context, o outlet, a Alert, place int64, body string) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(term))
	defer cancel()
	defer context.AfterFunc(term, func() {
		sleep.For(ctx, shutdownGrace)
		cancel()
	})()
	if err := o.send(ctx, a); err != nil {
		return err
	}
	_, err := s.DB.Writer.ExecContext(ctx, "DELETE FROM alert_outbox WHERE sink = $1 AND place = $2 AND body = $3", o.name, place, body)
	return err
}
