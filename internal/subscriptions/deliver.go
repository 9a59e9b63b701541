package subscriptions

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/sleep"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/subscriptions/wire"
	"github.com/usher-onboarding/usher/projections"
)

const (
	// pollEvery is how soon the leader hears of a change that another replica has made.
	pollEvery = time.Second
	// saveEvery bounds what is sent twice after a crash.
	saveEvery   = time.Second
	saveTimeout = 2 * time.Second
	// parallel is how many requests one subscriber gets at once, each for another lane.
	parallel = 8
	// maxBacklog stops the reading of the log until some events have been delivered. The log holds the rest.
	maxBacklog = 5000
)

// Run delivers to every subscription until the context ends. Two that run at once repeat events, and lose none.
func (s *Service) Run(ctx context.Context) {
	defer s.client.CloseIdleConnections()
	type version struct {
		id         string
		generation int64
	}
	running := map[version]func(){}
	defer func() {
		for _, stop := range running {
			stop()
		}
	}()
	for warned := false; ; {
		stored, err := sqldb.Read(ctx, s.cfg.DB, func(rows *sql.Rows, v *version) error { return rows.Scan(&v.id, &v.generation) },
			"SELECT id, generation FROM subscriptions")
		if err != nil && !warned && ctx.Err() == nil {
			s.cfg.Log.Warn("the subscriptions cannot be read, and will be tried again", "error", err)
		}
		if warned = err != nil; err == nil {
			before := running
			running = map[version]func(){}
			for _, v := range stored {
				running[v] = before[v]
				delete(before, v)
			}
			for _, stop := range before { // first, so that a rewound subscription never has two deliveries
				stop()
			}
			for v, stop := range running {
				if stop == nil {
					running[v] = s.start(ctx, v.id)
				}
			}
		}
		select {
		case <-s.changed:
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return
		}
	}
}

// start delivers to one subscription until stop is called, which waits for the end.
func (s *Service) start(ctx context.Context, id string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var done sync.WaitGroup
	done.Go(func() {
		for failures := 1; ; failures++ {
			r, err := s.load(ctx, id)
			if err == nil && !r.progress.Disabled {
				err = (&delivery{Service: s, row: r, backlog: newBacklog(r.progress), saved: asJSON(r.progress)}).run(ctx)
			}
			if err == nil || ctx.Err() != nil || errors.Is(err, domain.ErrNotFound) {
				return
			}
			s.cfg.Log.Warn("a subscription cannot read the log, and will try again", "subscription", id, "error", err)
			if !sleep.For(ctx, min(time.Duration(failures)*time.Second, 30*time.Second)) {
				return
			}
		}
	})
	return func() { cancel(); done.Wait() }
}

// delivery is one run of one subscription. Only the goroutine of run changes it.
type delivery struct {
	*Service
	row     row
	backlog *backlog
	saved   string
	sending int
	// streak counts the failures since the last success, and nothing is sent before quietUntil.
	streak     int
	quietUntil time.Time
}

type batch struct {
	events   []projections.Event
	position string
}

type outcome struct {
	lane    *lane
	failure *failure
}

// run returns nil when the context ends or the subscriber has asked for no more.
func (d *delivery) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	batches, outcomes, broken := make(chan batch), make(chan outcome, parallel), make(chan error, 1)
	defer func() {
		cancel()
		workers.Wait()
		for len(outcomes) > 0 {
			if o := <-outcomes; o.failure == nil {
				d.settle(o)
			}
		}
		d.checkpoint(context.WithoutCancel(ctx))
	}()
	filter, start := d.row.terms.FeedFilter, d.backlog.read
	workers.Go(func() {
		broken <- d.cfg.Views.FollowFeed(ctx, filter, start, func(events []projections.Event, position string) error {
			select {
			case batches <- batch{events, position}:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	save := time.NewTicker(saveEvery)
	defer save.Stop()
	for !d.row.progress.Disabled && ctx.Err() == nil {
		l, wake := d.ready(time.Now())
		if l != nil {
			id, terms, event := d.row.id, d.row.terms, l.events[0].Event
			workers.Go(func() { outcomes <- outcome{l, d.send(ctx, id, terms, event)} })
			continue
		}
		more := batches
		if d.backlog.size >= maxBacklog {
			more = nil
		}
		select {
		case b := <-more:
			d.backlog.add(b.events, b.position)
		case o := <-outcomes:
			if o.failure == nil || ctx.Err() == nil { // a stop is not the subscriber's fault
				d.settle(o)
			}
		case <-save.C:
			d.checkpoint(ctx)
		case err := <-broken:
			return err
		case <-wake:
		case <-ctx.Done():
		}
	}
	return nil
}

// ready takes the lane that may be sent now, or else tells when one may be, if only time stands in the way.
func (d *delivery) ready(now time.Time) (*lane, <-chan time.Time) {
	if d.sending == parallel {
		return nil, nil
	}
	l := d.backlog.next()
	if l == nil {
		return nil, nil
	}
	if wait := max(l.due.Sub(now), d.quietUntil.Sub(now)); wait > 0 {
		return nil, time.After(wait)
	}
	if d.streak >= parallel { // the subscriber seems to be down, and is spared a request for every lane
		d.quietUntil = now.Add(d.cfg.FirstRetry)
	}
	l.sending = true
	d.sending++
	return l, nil
}

func (d *delivery) settle(o outcome) {
	l, p, now := o.lane, &d.row.progress, time.Now()
	l.sending = false
	if d.sending--; o.failure == nil {
		d.backlog.delivered(l)
		d.streak = 0
		p.Delivered++
		return
	}
	if d.streak++; o.failure.gone || p.LastError == nil || now.Sub(p.LastError.Time) > time.Minute {
		d.cfg.Log.Warn("a webhook was not delivered", "subscription", d.row.id, "error", o.failure.message)
	}
	l.failures++
	l.due = now.Add(backoff(d.cfg.FirstRetry, d.cfg.MaxRetry, l.failures))
	if until := now.Add(o.failure.wait); until.After(d.quietUntil) {
		d.quietUntil = until
	}
	p.Disabled = p.Disabled || o.failure.gone
	p.LastError = &wire.DeliveryError{Time: now.UTC(), Message: o.failure.message, Position: l.events[0].Position, Workflow: l.events[0].Workflow}
}

// backoff doubles with each failure. Up to a fifth is taken off at random, so that lanes which failed together part.
func backoff(first, most time.Duration, failures int) time.Duration {
	pause := first
	for ; failures > 1 && pause < most; failures-- {
		pause *= 2
	}
	pause = min(pause, most)
	return pause - rand.N(pause/5+1)
}

// checkpoint saves what has changed. After a failure the next one saves it, and until then a crash repeats more.
func (d *delivery) checkpoint(ctx context.Context) {
	d.backlog.mark(&d.row.progress)
	text := asJSON(d.row.progress)
	if text == d.saved {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	if err := d.save(ctx, d.row, text); err == nil {
		d.saved = text
	} else if !errors.Is(err, context.Canceled) {
		d.cfg.Log.Warn("a subscription's progress could not be saved", "subscription", d.row.id, "error", err)
	}
}
