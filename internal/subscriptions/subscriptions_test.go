package subscriptions

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/esdb"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/logcopy"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/subscriptions/wire"
	"github.com/usher-onboarding/usher/internal/testservice/esdbtest"
	"github.com/usher-onboarding/usher/projections"
)

var quiet = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		if closer, ok := any(value).(interface{ Close() error }); ok {
			t.Cleanup(func() { _ = closer.Close() })
		}
		return value
	}
}

// rig is a subscriber, and a keys' database that can be joined to one log after another.
type rig struct {
	testing.TB
	*Service
	keys eventstore.Keys
	db   *sqldb.DB
	url  string

	mu     sync.Mutex
	answer func(http.ResponseWriter, cloudEvent)
	// heard holds the subject of each request.
	heard []string
}

func newLog(t testing.TB) eventstore.Store {
	return must(sqlite.OpenLog(t.Context(), filepath.Join(t.TempDir(), "log.db")))(t)
}

func newRig(t testing.TB) *rig {
	path := filepath.Join(t.TempDir(), "keys.db")
	r := &rig{TB: t, keys: must(sqlite.OpenKeys(t.Context(), path))(t), db: must(sqldb.OpenSQLite(t.Context(), path, sqldb.Keys))(t)}
	subscriber := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var e cloudEvent
		if json.NewDecoder(req.Body).Decode(&e) != nil {
			return // its sender has stopped
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.heard = append(r.heard, e.Subject); r.answer != nil {
			r.answer(w, e)
		}
	}))
	t.Cleanup(subscriber.Close)
	r.url = subscriber.URL
	r.open(newLog(t))
	return r
}

func (r *rig) open(log eventstore.Store) {
	journal := must(eventstore.NewJournal(r.Context(), log, r.keys, nil))(r)
	r.Service = must(Open(r.Context(), Config{
		DB: r.db, Journal: journal, Views: must(projections.OpenSQLite(r.Context(), filepath.Join(r.TempDir(), "views.db"), journal))(r),
		Addresses: must(guard.Allow([]string{"127.0.0.1"}))(r), FirstRetry: time.Hour, Log: quiet,
	}))(r)
}

func (r *rig) write(workflows ...domain.WorkflowID) {
	for _, id := range workflows {
		stream := domain.NewStream(domain.KindIncident, eventstore.NewID())
		require.NoError(r, r.cfg.Journal.Write(r.Context(), stream, domain.Head{}, eventstore.Origin{Time: time.Now(), Workflow: id}, domain.FileRead{}))
	}
}

// deliver runs until the subscription meets a condition, and returns the subjects that were sent, sorted.
func (r *rig) deliver(id string, answer func(http.ResponseWriter, cloudEvent), until func(wire.Subscription) bool) []string {
	r.Helper()
	r.mu.Lock()
	r.answer, r.heard = answer, nil
	r.mu.Unlock()
	ctx, stop := context.WithTimeout(r.Context(), time.Minute)
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	for !until(must(r.Get(r.Context(), id))(r)) && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	late := ctx.Err()
	stop()
	running.Wait()
	require.NoError(r, late)
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(slices.Values(r.heard))
}

func (r *rig) subscribe() string {
	return must(r.Create(r.Context(), wire.SubscriptionRequest{URL: r.url}, "admin"))(r).ID
}

func delivered(n int64) func(wire.Subscription) bool {
	return func(s wire.Subscription) bool { return s.Delivered >= n }
}

func refuse(workflow string, status int) func(http.ResponseWriter, cloudEvent) {
	return func(w http.ResponseWriter, e cloudEvent) {
		if e.Subject == workflow {
			w.WriteHeader(status)
		}
	}
}

func TestACopiedLogIsTakenUpWhereTheOldOneWasLeft(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("before")
	id := r.subscribe()
	r.write("a", "stuck", "b", "stuck", "a")
	heard := r.deliver(id, refuse("stuck", 500), func(s wire.Subscription) bool { return s.Delivered == 3 && s.Failing == 1 })
	assert.Equal(t, []string{"a", "a", "b", "stuck"}, heard)
	r.write("later")

	source, target := r.cfg.Journal.Store, must(esdb.Open(t.Context(), esdbtest.Start(t).URL()))(t)
	must(logcopy.Copy(t.Context(), source, target, nil))(t)
	old := r.db
	r.db = must(sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "keys.db"), sqldb.Keys))(t)
	for _, from := range []*sqldb.DB{old, old, r.db} {
		require.NoError(t, Copy(t.Context(), from, r.db, source, target))
	}
	r.open(target)
	assert.Equal(t, []string{"later", "stuck", "stuck"}, r.deliver(id, nil, delivered(6)))
}

func TestARestoredLogLeavesNoGap(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.subscribe()
	r.write("kept")
	restored := newLog(t)
	must(logcopy.Copy(t.Context(), r.cfg.Journal.Store, restored, nil))(t)
	r.write("lost", "lost")
	r.deliver(id, nil, delivered(3))

	r.open(restored)
	r.write("x", "y", "z")
	assert.Equal(t, []string{"x", "y", "z"}, r.deliver(id, nil, delivered(6)))
}

func TestGoneDisablesUntilARewind(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.subscribe()
	r.write("a", "a")
	assert.Equal(t, []string{"a"}, r.deliver(id, refuse("a", 410), func(s wire.Subscription) bool { return s.Status == "disabled" }))
	assert.Equal(t, "active", must(r.Rewind(t.Context(), id, nil))(t).Status)
	assert.Equal(t, []string{"a", "a"}, r.deliver(id, nil, delivered(2)))
}

func TestRetryAfterPausesTheWholeSubscription(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.answer = func(w http.ResponseWriter, _ cloudEvent) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	d := &delivery{Service: r.Service, backlog: newBacklog(progress{})}
	d.backlog.add([]projections.Event{{Position: "1", Workflow: "a"}, {Position: "2", Workflow: "b"}}, "2")
	l, _ := d.ready(time.Now())
	d.settle(outcome{l, r.send(t.Context(), "id", wire.Terms{URL: r.url}, l.events[0].Event)})
	l, _ = d.ready(time.Now().Add(5 * time.Minute))
	assert.Nil(t, l)
	l, _ = d.ready(time.Now().Add(11 * time.Minute))
	assert.Equal(t, "b", l.name)
}

func TestSubscriptionsAreLimitedAndPaged(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var ids, listed []string
	for range maxSubscriptions {
		ids = append(ids, r.subscribe())
	}
	_, err := r.Create(t.Context(), wire.SubscriptionRequest{URL: r.url}, "admin")
	assert.ErrorContains(t, err, "delete one")
	for page := (projections.Page[wire.Subscription]{Next: "0"}); page.Next != ""; {
		page = must(r.List(t.Context(), projections.Paging{After: page.Next, Limit: 25}))(t)
		for _, s := range page.Items {
			listed = append(listed, s.ID)
		}
	}
	assert.Equal(t, ids, listed)
}

// Nothing here is dialled: a subscription is only checked.
func TestBadSubscriptionsNameTheirField(t *testing.T) {
	s := &Service{}
	for field, all := range map[string][]wire.Terms{
		"url": {
			{}, {URL: "crm.example/usher"}, {URL: "ftp://crm.example"}, {URL: "https://crm.example:99999"}, {URL: "https://me:secret@crm.example"},
			{URL: "http://crm.example", Personal: true}, {URL: "http://127.0.0.1"}, {URL: "http://[::1]:80"}, {URL: "http://localhost"},
		},
		"types":       {{URL: "https://crm.example", FeedFilter: projections.FeedFilter{Types: []string{"task.*", "workflow.end"}}}},
		"workflow_id": {{URL: "https://crm.example", FeedFilter: projections.FeedFilter{Workflow: "Not an id"}}},
	} {
		for _, terms := range all {
			var refusal *domain.Refusal
			require.ErrorAs(t, s.check(terms), &refusal, terms.URL)
			assert.Equal(t, field, refusal.Field, terms.URL)
		}
	}
	assert.NoError(t, s.check(wire.Terms{URL: "HTTPS://crm.example:8443/usher?key=1", Personal: true}))
}
