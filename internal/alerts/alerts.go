// Package alerts tells an operator of the events that need one. It follows the log, so an alert goes out at least
// once, even if the server stops between the event and the sending.
package alerts

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

const (
	// saveEvery bounds how many quiet records a restart reads again.
	saveEvery  = 20_000
	firstPause = 2 * time.Second
	maxPause   = time.Minute
	deadLetter = "dead_letter"
)

// Alert holds no personal data.
type Alert struct {
	// ID is the id of the event, and the same each time the alert is sent.
	ID           string            `json:"id"`
	Kind         string            `json:"kind"`
	Time         time.Time         `json:"time"`
	OnboardingID domain.WorkflowID `json:"onboarding_id,omitempty"`
	TaskID       domain.TaskID     `json:"task_id,omitempty"`
	// Text is the member that chat webhooks show.
	Text string `json:"text"`
}

// Sink sends one alert somewhere.
type Sink func(context.Context, Alert) error

// Sinks are the places beside the server's log to which alerts go. Any may be nil.
type Sinks struct {
	Webhook, Topic Sink
	// DeadLetters is given only the alerts of dead letters.
	DeadLetters Sink
}

// Sender sends the alerts of one log.
type Sender struct {
	store eventstore.Store
	db    *sqldb.DB
	sinks Sinks
	log   *slog.Logger
}

// New returns a sender that keeps its checkpoints in db.
func New(store eventstore.Store, db *sqldb.DB, sinks Sinks, log *slog.Logger) *Sender {
	if queue := sinks.DeadLetters; queue != nil {
		sinks.DeadLetters = func(ctx context.Context, a Alert) error {
			if a.Kind != deadLetter {
				return nil
			}
			return queue(ctx, a)
		}
	}
	return &Sender{store: store, db: db, sinks: sinks, log: log}
}

// reader follows the log for one destination.
type reader struct {
	// checkpoints holds its own first, and then any that it moves along.
	checkpoints []string
	send        Sink
}

// Run sends alerts, in order, until the context ends. A sink that fails holds up no other.
func (s *Sender) Run(ctx context.Context) {
	var wg sync.WaitGroup
	defer wg.Wait()
	own := reader{[]string{"alerts"}, s.note}
	for name, sink := range map[string]Sink{"alerts-webhook": s.sinks.Webhook, "alerts-topic": s.sinks.Topic, "alerts-dead-letters": s.sinks.DeadLetters} {
		if sink == nil {
			// Its checkpoint keeps up, so that a sink that is set later is not sent all of history.
			own.checkpoints = append(own.checkpoints, name)
		} else {
			wg.Go(func() { s.run(ctx, reader{[]string{name}, sink}) })
		}
	}
	s.run(ctx, own)
}

func (s *Sender) run(ctx context.Context, r reader) {
	for backoff := firstPause; ; backoff = min(2*backoff, maxPause) {
		err := s.follow(ctx, r, func() { backoff = firstPause })
		if ctx.Err() != nil {
			return
		}
		s.log.Error("alerts cannot be sent, and will be tried again", "error", err)
		pause := backoff
		if deferral, ok := errors.AsType[*guard.Deferral](err); ok {
			pause = time.Until(deferral.Until)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (s *Sender) follow(ctx context.Context, r reader, sent func()) error {
	after, err := s.resume(ctx, r)
	if err != nil {
		return err
	}
	unsaved := 0
	return s.store.Follow(ctx, after, func(records []eventstore.Record) error {
		for i := range records {
			alert, raised := alertFor(&records[i])
			if raised {
				if err := r.send(ctx, alert); err != nil {
					return err
				}
				sent()
			}
			if unsaved++; raised || unsaved >= saveEvery {
				if err := s.save(ctx, r, records[i].Position); err != nil {
					return err
				}
				unsaved = 0
			}
		}
		return nil
	})
}

func (s *Sender) resume(ctx context.Context, r reader) (eventstore.Position, error) {
	saved, err := sqldb.Collect(ctx, s.db.Reader, sqldb.One[eventstore.Position], "SELECT position FROM checkpoints WHERE reader = $1", r.checkpoints[0])
	if err != nil || len(saved) == 0 {
		return "", err
	}
	head, err := s.store.Head(ctx)
	if err != nil || saved[0] <= head {
		return saved[0], err
	}
	// The log has been restored from a backup. Unless that is saved now, the next try would skip what comes meanwhile.
	return head, s.save(ctx, r, head)
}

func (s *Sender) save(ctx context.Context, r reader, at eventstore.Position) error {
	for _, name := range r.checkpoints {
		if _, err := s.db.Writer.ExecContext(ctx, `INSERT INTO checkpoints VALUES ($1, $2)
			ON CONFLICT (reader) DO UPDATE SET position = excluded.position`, name, at); err != nil {
			return err
		}
	}
	return nil
}

var alerting = map[string]bool{
	domain.TaskDeadLettered{}.EventType(): true, domain.SLABreached{}.EventType(): true,
	domain.StreamParked{}.EventType(): true, domain.AgentMoved{}.EventType(): true,
}

func alertFor(r *eventstore.Record) (Alert, bool) {
	if !alerting[r.Type] {
		return Alert{}, false
	}
	event, _ := r.Event() // the stream of one that cannot be read is parked, with an alert of its own
	a := Alert{ID: r.ID, Time: r.Time, OnboardingID: r.Workflow}
	switch _, id := r.Stream.Split(); e := event.(type) {
	case domain.TaskDeadLettered:
		if document.IsFault(e.Code) {
			break
		}
		a.TaskID = domain.TaskID(id)
		a.Kind, a.Text = deadLetter, fmt.Sprintf("Task %s was dead-lettered after %d failed attempts (%s).", id, e.Failures, e.Code)
	case domain.SLABreached:
		a.Kind, a.Text = "sla_breached", fmt.Sprintf("Onboarding %s has missed its deadline for stage %s.", id, e.Stage)
	case domain.StreamParked:
		a.Kind, a.Text = "stream_parked", fmt.Sprintf("Stream %s is parked at event %d (%s).", e.Stream, e.Version, e.Reason)
	case domain.AgentMoved:
		if e.To == domain.Failed && e.Reason != domain.ReplicaLost {
			a.Kind, a.Text = "agent_failed", fmt.Sprintf("Agent %s has failed its health checks, and its tasks go to others.", id)
		}
	}
	return a, a.Kind != ""
}

func (s *Sender) note(_ context.Context, a Alert) error {
	s.log.Warn("alert", "kind", a.Kind, "text", a.Text)
	return nil
}
