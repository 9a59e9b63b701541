package alerts

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
	"github.com/usher-onboarding/usher/internal/metrics"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

const pagerPath = "/v2/enqueue"

// rig is a log, with a webhook and a pager on loopback. The sender runs on a fake clock, which stands still during a request.
type rig struct {
	*testing.T
	journal    *eventstore.Journal
	db         *sqldb.DB
	url, pager string
	log        strings.Builder

	mu           sync.Mutex
	status       int
	tried, taken []Alert
	paged        []string
	reading      metrics.Reading
}

func withRig(t *testing.T, test func(*rig)) {
	r := &rig{status: http.StatusOK}
	server := httptest.NewServer(r)
	server.Config.SetKeepAlivesEnabled(false) // an idle connection would keep the fake clock from moving
	defer server.Close()
	r.url, r.pager = server.URL+"/secret-path", server.URL+pagerPath
	synctest.Test(t, func(t *testing.T) {
		r.T = t
		dir := t.TempDir()
		log, err := sqlite.OpenLog(t.Context(), filepath.Join(dir, "log.db"))
		require.NoError(t, err)
		defer log.Close()
		keys, err := sqlite.OpenKeys(t.Context(), filepath.Join(dir, "keys.db"))
		require.NoError(t, err)
		defer keys.Close()
		r.db, err = sqldb.OpenSQLite(t.Context(), filepath.Join(dir, "keys.db"), sqldb.Keys)
		require.NoError(t, err)
		defer r.db.Close()
		r.journal, err = eventstore.NewJournal(t.Context(), log, keys, nil)
		require.NoError(t, err)
		test(r)
	})
}

func (r *rig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if req.URL.Path == pagerPath {
		body, _ := io.ReadAll(req.Body)
		r.paged = append(r.paged, string(body))
		w.WriteHeader(http.StatusAccepted)
		return
	}
	var a Alert
	assert.NoError(r, json.NewDecoder(req.Body).Decode(&a))
	if r.tried = append(r.tried, a); r.status == http.StatusOK {
		r.taken = append(r.taken, a)
	}
	if r.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "600")
	}
	w.WriteHeader(r.status)
}

func (r *rig) answer(status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = status
}

func (r *rig) seen() (tried, taken []Alert) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.tried), slices.Clone(r.taken)
}

// start runs a sender until the function that it returns is called.
func (r *rig) start(webhook string) (stop func()) {

	sender := New(Config{
		Store: r.journal, DB: r.db, Sinks: Sinks{Webhook: Webhook(webhook), Pager: PagerDuty(r.pager, "sample-key", "https://usher.example")},
		Log: slog.New(slog.NewTextHandler(&r.log, nil)), Read: func() metrics.Reading {
			r.mu.Lock()
			defer r.mu.Unlock()
			return r.reading
		},
	})
	ctx, cancel := context.WithCancel(r.Context())
	var wg sync.WaitGroup
	wg.Go(func() { sender.Run(ctx) })
	synctest.Wait()
	return func() {
		synctest.Wait()
		cancel()
		wg.Wait()
	}
}

func (r *rig) write(stream domain.Stream, events ...domain.Event) {
	var head domain.Head
	records, err := r.journal.ReadStream(r.Context(), stream, 0)
	require.NoError(r, err)
	if len(records) > 0 {
		head = records[len(records)-1].Head()
	}
	require.NoError(r, r.journal.Write(r.Context(), stream, head, eventstore.Origin{Time: time.Now(), Workflow: "w1"}, events...))
	synctest.Wait()
}

// breach raises an alert for each workflow.
func (r *rig) breach(ids ...domain.WorkflowID) {
	for _, id := range ids {
		r.write(id.Stream(), domain.SLABreached{Stage: "end"})
	}
}

// requireTaken names the workflows of the alerts that the webhook has accepted.
func (r *rig) requireTaken(want ...string) {
	r.Helper()
	_, taken := r.seen()
	var got []string
	for _, a := range taken {
		got = append(got, strings.Fields(a.Text)[1])
	}
	require.Equal(r, want, got)
}

func TestWhatRaisesAnAlert(t *testing.T) {
	withRig(t, func(r *rig) {
		defer r.start(r.url)()
		r.write("task-w1.verify", domain.TaskAssigned{}, domain.TaskDeadLettered{Code: "timeout", Failures: 4})
		r.write("workflow-w1", domain.SLAAtRisk{Stage: "end"}, domain.SLABreached{Stage: "end"})
		r.write("incident-1", domain.StreamParked{Stream: "workflow-w1", Version: 3, Reason: "hash_mismatch"})
		r.write("agent-intake-001", domain.AgentMoved{To: domain.Idle}, domain.AgentMoved{To: domain.Failed})
		_, taken := r.seen()
		var got []string
		for _, a := range taken {
			got = append(got, a.Kind+": "+a.Text)
		}
		require.Equal(r, []string{
			"dead_letter: Task w1.verify was dead-lettered (timeout). Failed attempts: 4.",
			"sla_breached: Onboarding w1 has missed its deadline for stage end.",
			"stream_parked: Stream workflow-w1 is parked at event 3 (hash_mismatch).",
			"agent_failed: Agent intake-001 has failed its health checks, and its tasks go to others.",
		}, got)
		require.Equal(r, domain.WorkflowID("w1"), taken[0].OnboardingID)
	})
}

func TestWhatResolvesAnAlertAfterARestart(t *testing.T) {
	dead, breach := domain.TaskDeadLettered{Code: "timeout", Failures: 4}, domain.SLABreached{Stage: "end"}
	ended, failed := domain.WorkflowEnded{Status: domain.Cancelled}, domain.AgentMoved{To: domain.Failed}
	// None of these settles a dead letter of verify, or a breach of end.
	idle := []domain.Event{
		domain.StepFailed{Task: "w1.verify"}, domain.StepRequested{Step: "verify", Purpose: domain.PurposeRecheck},
		domain.StepAccepted{Task: "w1.verify.2.recheck"}, domain.StepRequested{Step: "verify", Purpose: domain.PurposeEscalation},
		domain.StepRequested{Step: "welcome", Purpose: domain.PurposeWork}, domain.StepWithdrawn{Task: "w1.grant_access.1.overdue"},
	}
	for _, c := range []struct {
		raisedIn, resolvedIn domain.Stream
		raise                domain.Event
		idle                 []domain.Event
		resolve              domain.Event
		want                 string
	}{
		{"task-w1.verify", "workflow-w1", dead, idle, domain.StepRequested{Task: "w1.verify.3", Step: "verify", Purpose: domain.PurposeWork}, "task w1.verify has been superseded by w1.verify.3."},
		{"task-w1.verify", "workflow-w1", dead, idle, domain.StepAccepted{Task: "w1.verify.5.escalation"}, "a person has dealt with task w1.verify."},
		{"task-w1.verify", "workflow-w1", dead, idle, ended, "w1 has ended as cancelled."},
		{"workflow-w1", "workflow-w1", breach, idle, domain.StepWithdrawn{Task: "w1.end.1.overdue"}, "stage end of w1 is over."},
		{"workflow-w1", "workflow-w1", breach, idle, domain.StepAccepted{Task: "w1.end.1.overdue"}, "a person has dealt with the deadline of w1 for stage end."},
		{"incident-1", "workflow-w1", domain.StreamParked{Stream: "task-w1.verify"}, nil, idle[0], "stream workflow-w1 has moved on."},
		{"agent-a", "agent-a", failed, []domain.Event{domain.AgentMoved{To: domain.Draining}}, domain.AgentRegistered{}, "agent a is back."},
		{"agent-a", "agent-a", failed, nil, domain.AgentMoved{To: domain.Terminated}, "agent a has been retired, and holds no task."},
	} {
		withRig(t, func(r *rig) {
			r.write(c.raisedIn, c.raise)
			for _, event := range c.idle {
				r.write(c.resolvedIn, event)
			}
			r.start(r.url)()
			_, taken := r.seen()
			require.Len(r, taken, 1, c.want)
			defer r.start(r.url)()
			r.write(c.resolvedIn, c.resolve, ended)
			_, taken = r.seen()
			require.Len(r, taken, 2, c.want)
			require.Equal(r, []string{Firing, Resolved, taken[0].ID, "Resolved: " + c.want}, []string{taken[0].Status, taken[1].Status, taken[1].ID, taken[1].Text})
			require.Empty(r, r.paged)
		})
	}
}

func TestARestartNeitherLosesNorRepeats(t *testing.T) {
	withRig(t, func(r *rig) {
		stop := r.start(r.url)
		r.breach("a")
		r.answer(http.StatusBadGateway)
		r.breach("b")
		stop()
		r.breach("c")
		r.answer(http.StatusOK)
		r.start(r.url)()
		r.start(r.url)()
		r.requireTaken("a", "b", "c")
		require.Equal(r, 3, strings.Count(r.log.String(), "msg=alert "))
	})
}

func TestAFailingWebhookIsTriedAgainInOrder(t *testing.T) {
	for status, maxTries := range map[int]int{http.StatusNotFound: 10, http.StatusInternalServerError: 10, http.StatusTooManyRequests: 1} {
		withRig(t, func(r *rig) {
			defer r.start(r.url)()
			r.answer(status)
			r.breach("a", "b")
			time.Sleep(5 * time.Minute)
			synctest.Wait()
			tried, _ := r.seen()
			require.LessOrEqual(r, len(tried), maxTries)
			require.Len(r, slices.Compact(tried), 1, "the same alert, under the same id")
			require.Equal(r, 2, strings.Count(r.log.String(), "msg=alert "), "the server's log has each alert meanwhile, once")
			require.NotContains(r, r.log.String(), "secret-path")

			r.answer(http.StatusOK)
			time.Sleep(6 * time.Minute)
			r.requireTaken("a", "b")
		})
	}
}

func TestANewWebhookIsNotSentHistory(t *testing.T) {
	withRig(t, func(r *rig) {
		r.breach("a")
		r.start("")()
		require.Contains(r, r.log.String(), "Onboarding a has missed")
		r.breach("b")
		r.start(r.url)()
		r.requireTaken("b")
	})
}

func TestALogRestoredBehindTheCheckpoint(t *testing.T) {
	withRig(t, func(r *rig) {
		_, err := r.db.Writer.Exec("INSERT INTO checkpoints VALUES ($1, '0000000000009999')", "alerts")
		require.NoError(r, err)
		r.answer(http.StatusBadGateway)
		defer r.start(r.url)()
		r.breach("a")
		r.answer(http.StatusOK)
		time.Sleep(time.Minute)
		r.requireTaken("a")
	})
}
