package tracing

import (
	"context"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
	"github.com/usher-onboarding/usher/internal/sleep"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/traceid"
)

const (
	reader = "traces"
	// maxAge is how long after its end a span is still worth sending.
	maxAge = 24 * time.Hour
	// maxSpans bounds one request. A batch of half as many records says that more are waiting.
	maxSpans = 1000
)

const (
	workflowKey = attribute.Key("usher.workflow_id")
	taskKey     = attribute.Key("usher.task_id")
	agentKey    = attribute.Key("usher.agent_id")
	roleKey     = attribute.Key("usher.role")
	attemptKey  = attribute.Key("usher.attempt")
	purposeKey  = attribute.Key("usher.purpose")
	outcomeKey  = attribute.Key("usher.outcome")
	reasonsKey  = attribute.Key("usher.reasons")
)

// Begin starts the traces of a log that has had none at its end, so that a collector is not sent its history.
func Begin(ctx context.Context, store eventstore.Store, db *sqldb.DB) error {
	head, err := store.Head(ctx)
	if err != nil {
		return err
	}
	return (&observe.Checkpoint{DB: db, Reader: reader}).Begin(ctx, head)
}

// Follow sends the spans of workflows, tasks and attempts as the log records their ends, until the context ends.
// Its checkpoint in db carries it through restarts and the collector's outages.
func (t *Tracer) Follow(ctx context.Context, journal *eventstore.Journal, db *sqldb.DB) {
	observe.Persist(ctx, t.log, "traces cannot be sent", func(progress func()) error {
		checkpoint := observe.Checkpoint{DB: db, Reader: reader}
		after, err := checkpoint.Resume(ctx, journal)
		if err != nil {
			return err
		}
		h := &history{attempts: observe.Attempts{Journal: journal}}
		h.tracer = t.provider(&h.made).Tracer(scope)
		return journal.Follow(ctx, after, func(records []eventstore.Record) error {
			for i := range records {
				if err := h.see(ctx, &records[i]); err != nil {
					return err
				}
			}
			for spans := range slices.Chunk(h.made, maxSpans) {
				// A collector that refuses some spans has taken the others, and would refuse those again.
				if err := t.exporter.ExportSpans(ctx, spans); err != nil && !strings.Contains(err.Error(), "partial success") {
					return err
				}
			}
			h.made = nil
			if err := checkpoint.Move(ctx, records[len(records)-1].Position); err != nil {
				return err
			}
			if progress(); len(records) < maxSpans/2 {
				sleep.For(ctx, flushEvery)
			}
			return nil
		})
	})
}

// history makes spans of records.
type history struct {
	tracer    trace.Tracer
	made      gathered
	attempts  observe.Attempts
	requested observe.Memo[domain.TaskID, request]
}

type request struct {
	domain.StepRequested
	at time.Time
}

// span is one that has ended. The root's parent is zero.
type span struct {
	name       string
	id, parent trace.SpanID
	kind       trace.SpanKind
	start      time.Time
	failed     bool
}

func (h *history) see(ctx context.Context, r *eventstore.Record) error {
	if time.Since(r.Time) > maxAge {
		return nil
	}
	if r.Stream == r.Workflow.Stream() {
		if err := h.seeWorkflow(ctx, r); err != nil {
			return err
		}
	}
	a, ended, err := h.attempts.See(ctx, r)
	if !ended {
		return err
	}
	attributes := []attribute.KeyValue{
		taskKey.String(string(a.Task)), agentKey.String(string(a.Agent)), roleKey.String(a.Role), attemptKey.Int(a.Number),
		outcomeKey.String(strings.TrimPrefix(r.Type, "task.")),
	}
	if a.Code != "" {
		attributes = append(attributes, reasonsKey.StringSlice([]string{a.Code}))
	}
	h.add(ctx, r, span{
		name: "attempt " + a.Task.Step(), id: traceid.Attempt(a.Task, a.Number), parent: traceid.Span(r.Stream),
		kind: trace.SpanKindProducer, start: a.Start, failed: a.Verdict == observe.Failed,
	}, attributes...)
	return nil
}

func (h *history) seeWorkflow(ctx context.Context, r *eventstore.Record) error {
	event, _ := r.Event() // one that cannot be read parks its stream
	switch e := event.(type) {
	case domain.StepRequested:
		h.requested.Put(e.Task, request{e, r.Time})
	case domain.StepAccepted:
		if e.Facts.Decision != "" {
			return h.addTask(ctx, r, e.Task, string(e.Facts.Decision))
		}
		return h.addTask(ctx, r, e.Task, "completed")
	case domain.StepFailed:
		return h.addTask(ctx, r, e.Task, deadLettered)
	case domain.StepClosed:
		return h.addTask(ctx, r, e.Task, "withdrawn")
	case domain.WorkflowEnded:
		start, err := h.attempts.Starts.Of(ctx, h.attempts.Journal, r.Workflow)
		if err != nil || start.Rules == nil {
			return err
		}
		s := span{name: start.Rules.Playbook.Name, id: traceid.Span(r.Stream), start: start.At, failed: e.Status == domain.GivenUp}
		if root := r.Workflow.Root(); root != r.Workflow {
			s.parent = traceid.Span(root.Stream())
		}
		h.add(ctx, r, s, outcomeKey.String(string(e.Status)))
	}
	return nil
}

const deadLettered = "dead_lettered"

func (h *history) addTask(ctx context.Context, r *eventstore.Record, task domain.TaskID, outcome string) error {
	req, known := h.requested[task]
	if delete(h.requested, task); !known {
		events, err := observe.Before(ctx, h.attempts.Journal, r)
		for _, before := range events {
			if e, ok := before.Event.(domain.StepRequested); ok && e.Task == task {
				req, known = request{e, before.Time}, true
			}
		}
		if err != nil || !known {
			return err
		}
	}
	h.add(ctx, r, span{name: req.Step, id: traceid.Span(task.Stream()), parent: traceid.Span(r.Stream), start: req.at, failed: outcome == deadLettered},
		taskKey.String(string(task)), purposeKey.String(string(req.Purpose)), reasonsKey.StringSlice(req.Reasons), outcomeKey.String(outcome))
	return nil
}

// add makes a span that ends with a record.
func (h *history) add(ctx context.Context, r *eventstore.Record, s span, attributes ...attribute.KeyValue) {
	id := traceid.Trace(r.Workflow)
	ctx = context.WithValue(ctx, givenIDs{}, ids{id, s.id})
	if s.parent.IsValid() {
		ctx = trace.ContextWithSpanContext(ctx, trace.NewSpanContext(trace.SpanContextConfig{TraceID: id, SpanID: s.parent}))
	}
	_, made := h.tracer.Start(ctx, s.name, trace.WithTimestamp(s.start), trace.WithSpanKind(s.kind),
		trace.WithAttributes(append(attributes, workflowKey.String(string(r.Workflow)))...))
	if s.failed {
		made.SetStatus(codes.Error, "")
	}
	made.End(trace.WithTimestamp(r.Time))
}

// gathered is a span processor that keeps its spans for its owner, who must know whether they were sent.
type gathered []sdk.ReadOnlySpan

func (g *gathered) OnEnd(s sdk.ReadOnlySpan)                 { *g = append(*g, s) }
func (*gathered) OnStart(context.Context, sdk.ReadWriteSpan) {}
func (*gathered) Shutdown(context.Context) error             { return nil }
func (*gathered) ForceFlush(context.Context) error           { return nil }
