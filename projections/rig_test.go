package projections

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/postgres"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
	"github.com/usher-onboarding/usher/internal/rulebook"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// backEnd is a new, empty place for a log, its keys and its views.
type backEnd struct {
	log   func() (eventstore.Store, error)
	keys  func() (eventstore.Keys, error)
	views func(*eventstore.Journal, ...Option) (*Views, error)
	// logTable opens the log's table, to damage it.
	logTable func() (*sqldb.DB, error)
}

func newSQLite(t testing.TB) backEnd {
	ctx, dir := t.Context(), t.TempDir()
	log := filepath.Join(dir, "log.db")
	return backEnd{
		log:  func() (eventstore.Store, error) { return sqlite.OpenLog(ctx, log) },
		keys: func() (eventstore.Keys, error) { return sqlite.OpenKeys(ctx, filepath.Join(dir, "keys.db")) },
		views: func(j *eventstore.Journal, opts ...Option) (*Views, error) {
			return OpenSQLite(ctx, filepath.Join(dir, "views.db"), j, opts...)
		},
		logTable: func() (*sqldb.DB, error) { return sqldb.OpenSQLite(ctx, log, sqldb.Log) },
	}
}

func newPostgres(t testing.TB, url string) backEnd {
	ctx := t.Context()
	return backEnd{
		log:      func() (eventstore.Store, error) { return postgres.OpenLog(ctx, url) },
		keys:     func() (eventstore.Keys, error) { return postgres.OpenKeys(ctx, url) },
		views:    func(j *eventstore.Journal, opts ...Option) (*Views, error) { return OpenPostgres(ctx, url, j, opts...) },
		logTable: func() (*sqldb.DB, error) { return sqldb.OpenPostgres(ctx, url, sqldb.Log) },
	}
}

// rig records histories as the commands would.
type rig struct {
	testing.TB
	backEnd
	journal *eventstore.Journal
	rules   *domain.Rules
	now     time.Time
}

func newRig(t testing.TB, b backEnd) *rig {
	r := &rig{TB: t, backEnd: b, now: noon}
	r.journal = must(eventstore.NewJournal(t.Context(), opened(t, b.log), opened(t, b.keys), nil))(t)
	r.rules = must(rulebook.Load("", ""))(t)
	require.NoError(t, r.journal.PublishRules(t.Context(), r.rules, noon))
	return r
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

// opened opens something, and closes it when the test ends.
func opened[T any](t testing.TB, open func() (T, error)) T {
	t.Helper()
	value := must(open())(t)
	t.Cleanup(func() { require.NoError(t, any(value).(interface{ Close() error }).Close()) })
	return value
}

func (r *rig) openViews(opts ...Option) *Views {
	return opened(r, func() (*Views, error) { return r.views(r.journal, opts...) })
}

// caughtUp opens the views and brings them to the log's end.
func (r *rig) caughtUp() *Views {
	v := r.openViews()
	require.NoError(r, v.CatchUp(r.Context(), nil))
	return v
}

// running opens the views and runs them until the test ends.
func (r *rig) running(log slog.Handler, opts ...Option) *Views {
	v := r.openViews(opts...)
	var wg sync.WaitGroup
	wg.Go(func() { v.Run(r.Context(), slog.New(log)) })
	r.Cleanup(wg.Wait)
	return v
}

func (r *rig) wait(views ...*Views) {
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	for _, v := range views {
		require.NoError(r, v.Wait(ctx))
	}
}

// Write fails the test with whatever is logged to it.
func (r *rig) Write(line []byte) (int, error) {
	r.Errorf("logged: %s", line)
	return len(line), nil
}

func (r *rig) load(id domain.WorkflowID) domain.Case { return must(r.journal.Case(r.Context(), id))(r) }

func (r *rig) write(stream domain.Stream, head domain.Head, workflow domain.WorkflowID, events ...domain.Event) {
	r.Helper()
	require.NoError(r, r.journal.Write(r.Context(), stream, head, eventstore.Origin{Time: r.now, Actor: "sample", Workflow: workflow}, events...))
}

// act records a command's events, and then all that the control loop would add.
func (r *rig) act(c domain.Case, stream domain.Stream, events []domain.Event) {
	r.Helper()
	for act, more := (domain.Act{Stream: stream, Events: events}), true; more; {
		r.write(act.Stream, c.Head(act.Stream), c.Workflow.ID, act.Events...)
		c = r.load(c.Workflow.ID)
		act, more = c.Lacks(r.now, func(domain.Lease) domain.Loss { return domain.NotLost })
	}
}

// sampleDetails takes the company's name as the inside of a JSON string.
func sampleDetails(path, company string) []byte {
	return fmt.Appendf(nil, `{"%s":{"company":{"name":"%s","country":"GB","registration_number":"00000001"},`+
		`"contact":{"name":"Sam Sample","email":"sam@example.com"}}}`, path, company)
}

func (r *rig) start(id domain.WorkflowID, company string) {
	r.apply(id, sampleDetails("application", company))
}

func (r *rig) apply(id domain.WorkflowID, state []byte) {
	require.NoError(r, r.journal.NewKey(r.Context(), id))
	c := domain.NewCase(id, r.rules)
	r.act(c, id.Stream(), must(c.Workflow.Begin(domain.StartWorkflow{
		Client: domain.ClientID("c-" + id), Source: "enquiry", Priority: domain.PriorityEnquiry, Tier: "standard",
		State: state, At: r.now,
	}))(r))
}

func (r *rig) startDocuments(ids ...domain.WorkflowID) {
	rules := must(rulebook.LoadAll("", ""))(r).Document
	require.NoError(r, r.journal.PublishRules(r.Context(), rules, r.now))
	for _, id := range ids {
		require.NoError(r, r.journal.NewKey(r.Context(), id))
		c := domain.NewCase(id, rules)
		r.act(c, id.Stream(), must(c.Workflow.Begin(domain.StartWorkflow{State: []byte(`{"file":{"format":"html"}}`), At: r.now}))(r))
	}
}

func (r *rig) command(id domain.TaskID, command domain.TaskCommand) {
	r.Helper()
	c := r.load(id.Workflow())
	r.act(c, id.Stream(), must(c.Decide(id, command))(r))
}

// assign gives a task to agent a-1, and returns the attempt.
func (r *rig) assign(id domain.TaskID) int {
	_, task := r.load(id.Workflow()).Task(id)
	if task.Wait.Until.After(r.now) {
		r.now = task.Wait.Until
	}
	r.command(id, domain.AssignTask{Agent: "a-1", At: r.now})
	_, task = r.load(id.Workflow()).Task(id)
	return task.Attempt
}

func (r *rig) report(id domain.TaskID, report message.Report) {
	report.SourceAgent, report.Lease.Attempt = "a-1", r.assign(id)
	command := must(domain.NewReportTask(report))(r)
	command.At = r.now
	r.command(id, command)
}

func (r *rig) complete(id domain.TaskID, confidence float64, delta []byte) {
	r.report(id, message.Report{Outcome: message.Completed, Envelope: message.Envelope{Confidence: confidence, State: delta}})
}

func (r *rig) cancel(id domain.WorkflowID, reason string) {
	c := r.load(id)
	r.act(c, id.Stream(), must(c.Workflow.Cancel(domain.CancelWorkflow{By: "manager", Reason: reason, At: r.now}))(r))
}

func (r *rig) register(id domain.AgentID, moves ...domain.AgentStatus) {
	events := []domain.Event{domain.AgentRegistered{Role: "intake", Capabilities: []string{"intake", "verify"}, MaxLoad: 10, Incarnation: 1}}
	for _, to := range moves {
		events = append(events, domain.AgentMoved{To: to, Reason: "sample"})
	}
	r.write(id.Stream(), domain.Head{}, "", events...)
}

// history records w1, which needs a review; w2, which was cancelled; w3, with a dead letter; and w4, with a task
// that agent a-1 holds.
func (r *rig) history() {
	r.register("a-1", domain.Registering, domain.Idle)
	r.register("a-2", domain.Draining, domain.Terminated)
	r.start("w1", "one ltd")
	r.start("w2", "Two Ltd")
	r.complete("w1.intake", 1, sampleDetails("intake", "One Ltd"))
	r.command("w1.documents", domain.CompleteGathering{Facts: domain.Facts{Confidence: 1}, Delta: domain.State("{}")})
	r.complete("w1.verify", 0.5, []byte("{}"))
	r.cancel("w2", "sent twice")
	r.start("w3", "Three Ltd")
	for range 4 {
		r.report("w3.intake", message.Report{Outcome: message.Failed, Error: &message.Failure{Code: "outage"}, Envelope: message.Envelope{State: []byte("{}")}})
	}
	r.start("w4", "Four Ltd")
	r.assign("w4.intake")
}

// all reads a list to its end, in pages of the given size.
func all[T any](t testing.TB, limit int, list func(context.Context, Paging) (Page[T], error)) (items []T) {
	t.Helper()
	for p := (Paging{Limit: limit}); ; {
		page := must(list(t.Context(), p))(t)
		require.LessOrEqual(t, len(page.Items), limit)
		if items, p.After = append(items, page.Items...), page.Next; p.After == "" {
			return items
		}
	}
}

// contents is every list of the views.
type contents struct {
	Onboardings []OnboardingSummary
	Clients     []ClientSummary
	Reviews     []Review
	Agents      []RegisteredAgent
	Audit       []AuditEntry
	DeadLetters []DeadLetter
	Parked      []Parked
}

func (r *rig) contents(v *Views, limit int) contents {
	return contents{
		Onboardings: all(r, limit, func(ctx context.Context, p Paging) (Page[OnboardingSummary], error) { return v.Onboardings(ctx, "", p) }),
		Clients:     all(r, limit, v.Clients),
		Reviews:     all(r, limit, func(ctx context.Context, p Paging) (Page[Review], error) { return v.Reviews(ctx, r.journal, p) }),
		Agents:      all(r, limit, v.Agents),
		Audit:       all(r, limit, func(ctx context.Context, p Paging) (Page[AuditEntry], error) { return v.Audit(ctx, AuditFilter{}, p) }),
		DeadLetters: all(r, limit, func(ctx context.Context, p Paging) (Page[DeadLetter], error) {
			return v.DeadLetters(ctx, r.journal, "", p)
		}),
		Parked: all(r, limit, v.Parked),
	}
}

func pluck[T, F any](items []T, field func(T) F) (fields []F) {
	for _, item := range items {
		fields = append(fields, field(item))
	}
	return fields
}

func (r *rig) eventsOf(v *Views, id domain.WorkflowID) []Event {
	page, _, err := v.History(r.Context(), id, Paging{})
	require.NoError(r, err)
	return page.Items
}
