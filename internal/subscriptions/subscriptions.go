// Package subscriptions keeps webhook subscriptions, and delivers the feed to them: at least once, and in order
// within each workflow.
package subscriptions

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/subscriptions/wire"
	"github.com/usher-onboarding/usher/projections"
)

const (
	// maxSubscriptions bounds the leader's work, since each follows the log by itself.
	maxSubscriptions = 100
	maxURLBytes      = 2000
	maxDescription   = 200
)

// Config is what subscriptions need.
type Config struct {
	// DB is the keys' database.
	DB        *sqldb.DB
	Journal   *eventstore.Journal
	Views     *projections.Views
	Addresses guard.Addresses
	// Timeout bounds one attempt, and defaults to 15 s.
	Timeout time.Duration
	// The pause after a failure doubles from FirstRetry (1 s) to MaxRetry (10 min).
	FirstRetry, MaxRetry time.Duration
	// Sandbox marks every event as coming from one.
	Sandbox bool
	Log     *slog.Logger
}

// Service manages subscriptions on any replica, and delivers on the one that calls Run.
type Service struct {
	cfg    Config
	client *http.Client
	// changed tells Run of a change made in this process. It finds those of others by polling.
	changed chan struct{}
}

// Open returns the service. Call it before anything is appended, so that it can tell a log that was restored.
func Open(ctx context.Context, cfg Config) (*Service, error) {
	cfg.Timeout, cfg.MaxRetry = cmp.Or(cfg.Timeout, 15*time.Second), cmp.Or(cfg.MaxRetry, max(10*time.Minute, cfg.FirstRetry))
	cfg.FirstRetry = cmp.Or(cfg.FirstRetry, min(time.Second, cfg.MaxRetry))
	s := &Service{cfg: cfg, client: cfg.Addresses.Client(cfg.Timeout), changed: make(chan struct{}, 1)}
	if err := s.fitToLog(ctx); err != nil {
		return nil, fmt.Errorf("open the subscriptions: %w", err)
	}
	return s, nil
}

// Create stores a subscription, and returns it with its secret.
func (s *Service) Create(ctx context.Context, req wire.SubscriptionRequest, by string) (wire.Subscription, error) {
	r := row{id: eventstore.NewID(), terms: wire.Terms{
		URL: strings.TrimSpace(req.URL), Description: req.Description, Personal: req.Personal,
		FeedFilter: projections.FeedFilter{Types: req.Types, Workflow: req.Workflow, Family: req.Family},
		CreatedBy:  by, CreatedAt: time.Now().UTC().Truncate(time.Microsecond),
	}}
	err := s.check(r.terms)
	if err == nil {
		r.progress.Read, err = s.cfg.Views.FeedPosition(ctx, *cmp.Or(req.After, new(projections.FeedEnd)))
	}
	if err != nil {
		return wire.Subscription{}, err
	}
	// It is described first, so that no failure can leave a subscription whose secret nobody was given.
	made, err := s.describe(ctx, r)
	if err != nil {
		return wire.Subscription{}, err
	}
	err = s.change(ctx, "INSERT INTO subscriptions SELECT $1, $2, 0, $3 WHERE (SELECT count(*) FROM subscriptions) < $4",
		r.id, asJSON(r.terms), asJSON(r.progress), maxSubscriptions)
	if errors.Is(err, domain.ErrNotFound) {
		err = &domain.Refusal{Code: "too_many_subscriptions", Message: fmt.Sprintf("there are %d subscriptions already: delete one", maxSubscriptions)}
	}
	if err != nil {
		return wire.Subscription{}, err
	}
	made.Secret = "whsec_" + base64.StdEncoding.EncodeToString(s.secret(r.id))
	s.cfg.Log.Info("a subscription was made", "subscription", r.id, "personal", r.terms.Personal)
	return made, nil
}

func (s *Service) secret(id string) []byte {
	secret := s.cfg.Journal.MAC("subscription", id)
	return secret[:]
}

func (s *Service) check(t wire.Terms) error {
	refuse := func(field, message string) error {
		return &domain.Refusal{Code: "bad_subscription", Field: field, Message: message}
	}
	u, err := url.Parse(t.URL)
	switch {
	case err != nil || len(t.URL) > maxURLBytes || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || !isPort(u.Port()):
		return refuse("url", fmt.Sprintf("give an address like https://example.com/usher, of at most %d bytes", maxURLBytes))
	case u.User != nil:
		return refuse("url", "leave the user and the password out: the signature shows who is calling")
	case t.Personal && u.Scheme == "http" && !guard.IsLoopback(u.Hostname()):
		return refuse("url", "personal data is sent only over https")
	case utf8.RuneCountInString(t.Description) > maxDescription:
		return refuse("description", fmt.Sprintf("it has more than %d characters", maxDescription))
	}
	if err := s.cfg.Addresses.CheckHost(u.Hostname()); err != nil {
		return refuse("url", explain(err))
	}
	err = t.Check()
	if refusal, ok := errors.AsType[*domain.Refusal](err); ok {
		refusal.Field = map[string]string{"type": "types", "workflow": "workflow_id"}[refusal.Field]
	}
	return err
}

func isPort(text string) bool {
	n, err := strconv.ParseUint(text, 10, 16)
	return text == "" || err == nil && n > 0
}

// Get returns a subscription, or domain.ErrNotFound.
func (s *Service) Get(ctx context.Context, id string) (wire.Subscription, error) {
	r, err := s.load(ctx, id)
	if err != nil {
		return wire.Subscription{}, err
	}
	return s.describe(ctx, r)
}

// List returns subscriptions, oldest first.
func (s *Service) List(ctx context.Context, p projections.Paging) (projections.Page[wire.Subscription], error) {
	page, limit := projections.Page[wire.Subscription]{Items: []wire.Subscription{}}, cmp.Or(p.Limit, projections.DefaultLimit)
	rows, err := sqldb.Read(ctx, s.cfg.DB, scanRow, selectRows+" WHERE id > $1 ORDER BY id LIMIT $2", sqldb.Text(p.After), limit+1)
	if len(rows) > limit {
		rows, page.Next = rows[:limit], rows[limit-1].id
	}
	for i := 0; err == nil && i < len(rows); i++ {
		var each wire.Subscription
		each, err = s.describe(ctx, rows[i])
		page.Items = append(page.Items, each)
	}
	return page, err
}

func (s *Service) describe(ctx context.Context, r row) (wire.Subscription, error) {
	p := r.progress
	d := wire.Subscription{ID: r.id, Terms: r.terms, Status: "active", Position: p.start(), Failing: p.Failing, Delivered: p.Delivered, LastError: p.LastError}
	next, err := s.cfg.Journal.ReadAll(ctx, eventstore.Position(d.Position), 1)
	if len(next) > 0 {
		d.LagSeconds = max(time.Since(next[0].Time), 0).Round(time.Millisecond).Seconds()
	}
	switch {
	case errors.Is(err, eventstore.ErrBadPosition):
		d.Status, d.LastError, err = "failing", &wire.DeliveryError{Time: time.Now().UTC(), Message: "its position is not of this log: rewind it"}, nil
	case p.Disabled:
		d.Status = "disabled"
	case p.Failing > 0:
		d.Status = "failing"
	}
	return d, err
}

// Rewind has every event after a position sent, whether or not it was before. The position may also lie ahead, and
// nil keeps it. Either way the subscription is enabled, and whatever waits is tried at once.
func (s *Service) Rewind(ctx context.Context, id string, after *string) (wire.Subscription, error) {
	r, err := s.load(ctx, id)
	if err == nil && after != nil {
		r.progress.Behind = nil
		r.progress.Read, err = s.cfg.Views.FeedPosition(ctx, *after)
	}
	if err != nil {
		return wire.Subscription{}, err
	}
	r.progress.Disabled, r.progress.Failing = false, 0
	if err := s.change(ctx, "UPDATE subscriptions SET generation = generation + 1, progress = $2 WHERE id = $1", r.id, asJSON(r.progress)); err != nil {
		return wire.Subscription{}, err
	}
	return s.describe(ctx, r)
}

// Delete ends a subscription, or returns domain.ErrNotFound.
func (s *Service) Delete(ctx context.Context, id string) error {
	return s.change(ctx, "DELETE FROM subscriptions WHERE id = $1", sqldb.Text(id))
}

// change runs a statement, and returns domain.ErrNotFound if it met no row.
func (s *Service) change(ctx context.Context, statement string, args ...any) error {
	result, err := s.cfg.DB.Writer.ExecContext(ctx, statement, args...)
	if err != nil {
		return fmt.Errorf("change a subscription: %w", err)
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
	if n, err := result.RowsAffected(); err != nil || n > 0 {
		return err
	}
	return domain.ErrNotFound
}
