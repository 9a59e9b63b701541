package leadership

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/testservice"
)

// opener gives another handle on one test's database.
type opener func() (*sqldb.DB, error)

func runAll(t *testing.T, newDatabase func(*testing.T) opener) {
	for name, test := range map[string]func(*testing.T, opener){
		"DrainsThenHandsOver":     testDrainsThenHandsOver,
		"StoppingReleases":        testStoppingReleases,
		"CutOffHolderStopsFirst":  testCutOffHolderStopsFirst,
		"TakenLeaseEndsTheTerm":   testTakenLeaseEndsTheTerm,
		"RacingClaimsHaveAWinner": testRacingClaimsHaveAWinner,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newDatabase(t))
		})
	}
}

func TestOnSQLite(t *testing.T) {
	runAll(t, func(t *testing.T) opener {
		path := filepath.Join(t.TempDir(), "keys.db")
		return func() (*sqldb.DB, error) { return sqldb.OpenSQLite(t.Context(), path, sqldb.Keys) }
	})
}

func TestOnPostgres(t *testing.T) {
	server := testservice.StartPostgres(t)
	runAll(t, func(t *testing.T) opener {
		url := server.NewDatabase(t)
		return func() (*sqldb.DB, error) { return sqldb.OpenPostgres(t.Context(), url, sqldb.Keys) }
	})
}

// All replicas have one name, which must not let two of them lead.
func newElection(t *testing.T, open opener, address string) *Election {
	db, err := open()
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return New(db, "replica", address, slog.New(slog.DiscardHandler))
}

// tenure is a call of lead, which lasts until its term ends or finish is called.
type tenure struct {
	term   context.Context
	held   func() bool
	finish context.CancelFunc
}

type replica struct {
	*Election
	stop    context.CancelFunc
	tenures chan tenure
}

func start(t *testing.T, open opener, address string) *replica {
	ctx, stop := context.WithCancel(t.Context())
	r, done := &replica{Election: newElection(t, open, address), stop: stop, tenures: make(chan tenure, 100)}, make(chan struct{})
	go func() {
		defer close(done)
		r.Run(ctx, func(term context.Context, held func() bool) {
			work, finish := context.WithCancel(t.Context())
			defer finish()
			r.tenures <- tenure{term, held, finish}
			select {
			case <-work.Done():
			case <-term.Done():
			}
		})
	}()
	t.Cleanup(func() { <-done })
	return r
}

func receive[T any](t *testing.T, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(time.Minute):
		require.FailNow(t, "nothing came")
	}
	return value
}

func (r *replica) requireLeader(t *testing.T, address string, mine bool) {
	t.Helper()
	require.Eventually(t, func() bool {
		a, m := r.Leader()
		return a == address && m == mine
	}, time.Minute, time.Millisecond)
}

func testDrainsThenHandsOver(t *testing.T, open opener) {
	a := start(t, open, "a:1")
	first := receive(t, a.tenures)
	b := start(t, open, "b:1")
	a.requireLeader(t, "a:1", true)
	b.requireLeader(t, "a:1", false)

	a.stop()
	require.Never(t, func() bool { return !first.held() || len(b.tenures) > 0 }, leaseTime+renewEvery, 10*time.Millisecond, "a drain may outlast a lease")
	first.finish()
	receive(t, b.tenures)
	require.False(t, first.held())
	b.requireLeader(t, "b:1", true)
	a.requireLeader(t, "", false)
}

func testStoppingReleases(t *testing.T, open opener) {
	e := newElection(t, open, "a:1")
	leases := func() []string {
		addresses, err := sqldb.Collect(t.Context(), e.db.Reader, sqldb.One[string], "SELECT address FROM leases")
		require.NoError(t, err)
		return addresses
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	e.Run(ctx, func(context.Context, func() bool) {
		stop()
		require.Equal(t, []string{"a:1"}, leases())
	})
	require.Empty(t, leases())
}

func testCutOffHolderStopsFirst(t *testing.T, open opener) {
	a := start(t, open, "a:1")
	first := receive(t, a.tenures)
	b := start(t, open, "b:1")
	require.NoError(t, a.db.Writer.Close())
	receive(t, b.tenures)
	require.False(t, first.held())
	receive(t, first.term.Done())
	require.ErrorIs(t, context.Cause(first.term), errExpired)
	a.requireLeader(t, "b:1", false)
}

func testTakenLeaseEndsTheTerm(t *testing.T, open opener) {
	a := start(t, open, "a:1")
	first := receive(t, a.tenures)
	_, err := a.db.Writer.ExecContext(t.Context(), "UPDATE leases SET term = 'other', address = 'b:1', expires_us = expires_us * 2")
	require.NoError(t, err)
	receive(t, first.term.Done())
	require.ErrorIs(t, context.Cause(first.term), errTaken)
	a.requireLeader(t, "b:1", false) // so its release has spared the other's lease

	_, err = a.db.Writer.ExecContext(t.Context(), "UPDATE leases SET expires_us = 0")
	require.NoError(t, err)
	require.True(t, receive(t, a.tenures).held())
	require.False(t, first.held(), "a new term does not revive an old one")
}

func testRacingClaimsHaveAWinner(t *testing.T, open opener) {
	elections := map[string]*Election{}
	for _, id := range []string{"a", "b", "c", "d"} {
		elections[id] = newElection(t, open, id)
	}
	for range 10 {
		outcomes := make(chan bool, len(elections))
		for id, e := range elections {
			go func() {
				_, won, _ := e.campaign(t.Context(), id)
				outcomes <- won
			}()
		}
		winners := 0
		for range elections {
			if receive(t, outcomes) {
				winners++
			}
		}
		require.Equal(t, 1, winners)
		_, err := elections["a"].db.Writer.ExecContext(t.Context(), "UPDATE leases SET term = 'past', expires_us = 0")
		require.NoError(t, err)
	}
}

func TestPausedHolderKnowsBeforeItsTimerDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		term := beginTerm(t.Context(), nextDeadline())
		defer term.end(errReleased)
		term.expiry.Stop() // a resumed process may run other code before its timers
		require.True(t, term.held())
		time.Sleep(leaseTime - margin)
		require.NoError(t, term.ctx.Err())
		require.False(t, term.held())
		term.extend(nextDeadline())
		require.False(t, term.held(), "a late renewal does not revive it")
	})
}
