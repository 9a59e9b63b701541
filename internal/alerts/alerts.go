// Package alerts tells an operator when something needs one, and when it no longer does. An alert changes its status
// in the transaction that queues word of it for each sink, so neither a restart nor a new leader loses or repeats one.
package alerts

import (
	"context"
	"database/sql"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/metrics"
	"github.com/usher-onboarding/usher/internal/observe"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// The kinds of alert.
const (
	DeadLetter   = "dead_letter"
	SLABreached  = "sla_breached"
	StreamParked = "stream_parked"
	AgentFailed  = "agent_failed"
	ScaleOut     = "scale_out"
	ErrorRate    = "error_rate"
)

// The statuses of an alert. No sink hears of a pending one, whose rule has yet to be broken for long enough.
const (
	pending  = "pending"
	Firing   = "firing"
	Resolved = "resolved"
)

// Alert holds no personal data.
type Alert struct {
	// ID is the same when the alert fires and when it resolves.
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Status string `json:"status"`
	// Time is when the alert took its status.
	Time         time.Time         `json:"time"`
	OnboardingID domain.WorkflowID `json:"onboarding_id,omitempty"`
	TaskID       domain.TaskID     `json:"task_id,omitempty"`
	Stage        string            `json:"stage,omitempty"`
	// Stream is the stream whose later records can resolve the alert.
	Stream domain.Stream `json:"stream,omitempty"`
	Role   string        `json:"role,omitempty"`
	// Text is the member that chat webhooks show.
	Text string `json:"text"`
}

func (a Alert) json() string {
	body, _ := json.Marshal(a) // text and a time always encode
	return string(body)
}

// name tells the alert's row. A rule has one row for each role, so that two replicas cannot both fire it.
func (a Alert) name() string {
	if a.Role != "" {
		return a.Kind + " " + a.Role
	}
	return a.ID
}

func (a Alert) resolved(at time.Time, text string) Alert {
	a.Status, a.Time, a.Text = Resolved, at, "Resolved: "+text
	return a
}

// Config is what a Sender needs.
type Config struct {
	Store eventstore.Store
	// DB holds the checkpoint, the open alerts and the outbox.
	DB    *sqldb.DB
	Sinks Sinks
	Rules Rules
	// Read gives the figures that the rules watch.
	Read func() metrics.Reading
	Log  *slog.Logger
}

// Sender raises, resolves and sends the alerts of one log.
type Sender struct {
	Config
	outlets []outlet
}

// New returns a sender.
func New(cfg Config) *Sender {
	cfg.Rules = cfg.Rules.withDefaults()
	return &Sender{Config: cfg, outlets: cfg.Sinks.outlets(cfg.Log)}
}

// Run works until the context ends. A sink that fails holds up no other.
func (s *Sender) Run(ctx context.Context) {
	var wg sync.WaitGroup
	defer wg.Wait()
	for _, o := range s.outlets {
		wg.Go(func() {
			observe.Persist(ctx, s.Log.With("sink", o.name), "alerts cannot be sent", func(sent func()) error { return s.deliver(ctx, o, sent) })
		})
	}
	wg.Go(func() {
		observe.Persist(ctx, s.Log, "the alerts' rules cannot be applied", func(progress func()) error { return s.watch(ctx, progress) })
	})
	observe.Persist(ctx, s.Log, "the log cannot be followed for alerts", func(progress func()) error { return s.follow(ctx, progress) })
}

// Firing counts, by kind, the alerts that have fired and have yet to resolve. Any replica may call it.
func (s *Sender) Firing(ctx context.Context) (map[string]int, error) {
	counts := map[string]int{DeadLetter: 0, SLABreached: 0, StreamParked: 0, AgentFailed: 0, ScaleOut: 0, ErrorRate: 0}
	type row struct {
		kind string
		n    int
	}
	rows, err := sqldb.Collect(ctx, s.DB.Reader, func(rows *sql.Rows, r *row) error { return rows.Scan(&r.kind, &r.n) },
		"SELECT kind, count(*) FROM alerts WHERE status = $1 GROUP BY kind", Firing)
	for _, r := range rows {
		counts[r.kind] = r.n
	}
	return counts, err
}

func (s *Sender) open(ctx context.Context) ([]Alert, error) {
	return sqldb.Collect(ctx, s.DB.Reader, func(rows *sql.Rows, a *Alert) error {
		var body []byte
		if err := rows.Scan(&body); err != nil {
			return err
		}
		return json.Unmarshal(body, a)
	}, "SELECT body FROM alerts ORDER BY name")
}

func statement(query string, args ...any) sqldb.Statement {
	return sqldb.Statement{SQL: query, Args: args}
}

// change returns the statement that takes an alert from one status to the next. It changes no row if another
// replica has done so. before has no status if the alert is new.
func change(before, after Alert) sqldb.Statement {
	switch {
	case before.Status == "":
		return statement("INSERT INTO alerts VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING", after.name(), after.ID, after.Kind, after.Status, after.json())
	case after.Status == Resolved:
		return statement("DELETE FROM alerts WHERE name = $1 AND id = $2 AND status = $3", before.name(), before.ID, before.Status)
	}
	return statement("UPDATE alerts SET status = $4, body = $5 WHERE name = $1 AND id = $2 AND status = $3",
		before.name(), before.ID, before.Status, after.Status, after.json())
}
