// Package leadership chooses the one replica that runs the control loop, by a lease in the keys' database.
package leadership

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/usher-onboarding/usher/internal/sleep"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

const (
	leaseName = "control-loop"
	// leaseTime is how long a killed holder goes unreplaced, and how long a live one can do without the database.
	leaseTime = 3 * time.Second
	// margin ends a term early, in case the holder's clock runs slower than the database's.
	margin     = 100 * time.Millisecond
	renewEvery = 500 * time.Millisecond
	// lookEvery is how soon a standby finds the lease free, and how soon a failed renewal is tried again.
	lookEvery = 100 * time.Millisecond
	// queryTimeout leaves time within one lease to try again on another connection.
	queryTimeout = time.Second
)

// Election is one replica's part in the choice.
type Election struct {
	db              *sqldb.DB
	holder, address string
	log             *slog.Logger

	// other is the address of the holder, when that was last seen to be another replica.
	other   atomic.Pointer[string]
	current atomic.Pointer[term]
}

// New returns an election in db, which is of the kind sqldb.Keys. The holder names this replica to operators, and
// need not be unique. The address is where the other replicas can reach it.
func New(db *sqldb.DB, holder, address string, log *slog.Logger) *Election {
	return &Election{db: db, holder: holder, address: address, log: log}
}

// Leader returns the address of the last known holder, with no query. It is empty when none is known, as it is
// between the end of this replica's own term and the sight of a successor.
func (e *Election) Leader() (address string, mine bool) {
	if t := e.current.Load(); t != nil && t.held() {
		return e.address, true
	}
	if other := e.other.Load(); other != nil {
		address = *other
	}
	return address, false
}

// Run campaigns until ctx ends. It calls lead for each term that it wins, and waits for it to return.
//
// The term's context ends when the lease is lost or cannot be renewed in time. held reads the clock, so it is false
// at once in a process that was paused, before the context has ended. Once false it stays false.
//
// The end of ctx does not end a term: lead watches ctx itself, and the lease is renewed while it drains. When lead
// returns, the lease is released.
func (e *Election) Run(ctx context.Context, lead func(term context.Context, held func() bool)) {
	// The id stays until it wins, so a claim whose reply was lost is taken up again.
	id, failing := rand.Text(), false
	for ctx.Err() == nil {
		deadline, won, err := e.campaign(ctx, id)
		if err != nil && !failing && ctx.Err() == nil {
			e.log.Warn("the control loop's lease cannot be read, and will be tried again", "error", err)
		}
		if failing = err != nil; won {
			e.serve(ctx, id, deadline, lead)
			id = rand.Text()
		}
		sleep.For(ctx, lookEvery)
	}
}

// campaign claims the lease if it is free. A standby only reads.
func (e *Election) campaign(ctx context.Context, id string) (deadline time.Time, won bool, err error) {
	now := e.db.NowMicros()
	look, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var address string
	err = e.db.Reader.QueryRowContext(look, "SELECT address FROM leases WHERE name = $1 AND term <> $2 AND expires_us > "+now, leaseName, id).Scan(&address)
	if err == nil {
		e.other.Store(&address)
	}
	if !errors.Is(err, sql.ErrNoRows) {
		return deadline, false, err
	}
	deadline = nextDeadline()
	won, err = e.write(ctx, `INSERT INTO leases VALUES ($1, $2, $3, $4, `+now+` + $5) ON CONFLICT (name) DO UPDATE
		SET term = excluded.term, holder = excluded.holder, address = excluded.address, expires_us = excluded.expires_us
		WHERE leases.term = excluded.term OR leases.expires_us <= `+now, leaseName, id, e.holder, e.address, leaseTime.Microseconds())
	return deadline, won, err
}

// nextDeadline is called before a claim or a renewal is sent, so it falls before the database's own expiry.
func nextDeadline() time.Time { return time.Now().Add(leaseTime - margin) }

// write reports whether a statement changed the lease. The end of ctx does not leave that in doubt.
func (e *Election) write(ctx context.Context, statement string, args ...any) (bool, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), queryTimeout)
	defer cancel()
	result, err := e.db.Writer.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// serve sees one term through.
func (e *Election) serve(ctx context.Context, id string, deadline time.Time, lead func(context.Context, func() bool)) {
	t := beginTerm(ctx, deadline)
	e.other.Store(nil)
	e.current.Store(t)
	renewing := make(chan struct{})
	go func() {
		defer close(renewing)
		e.renew(t, id)
	}()
	if ctx.Err() == nil && t.held() {
		e.log.Info("this replica runs the control loop", "holder", e.holder)
		lead(t.ctx, t.held)
	}
	t.end(errReleased)
	<-renewing
	if _, err := e.write(ctx, "DELETE FROM leases WHERE name = $1 AND term = $2", leaseName, id); err != nil {
		e.log.Warn("the control loop's lease cannot be released, and will run out", "error", err)
	}
}

func (e *Election) renew(t *term, id string) {
	var failure error
	for pause := renewEvery; ; {
		select {
		case <-time.After(pause):
		case <-t.ctx.Done():
			if cause := context.Cause(t.ctx); !errors.Is(cause, errReleased) {
				e.log.Warn("this replica no longer runs the control loop", "error", errors.Join(cause, failure))
			}
			return
		}
		if !t.held() {
			t.end(errExpired)
			continue
		}
		var renewed bool
		deadline := nextDeadline()
		renewed, failure = e.write(t.ctx, "UPDATE leases SET expires_us = "+e.db.NowMicros()+" + $3 WHERE name = $1 AND term = $2", leaseName, id, leaseTime.Microseconds())
		switch pause = renewEvery; {
		case failure != nil:
			pause = lookEvery
		case renewed:
			t.extend(deadline)
		default:
			t.end(errTaken)
		}
	}
}
