// Package observe gives KPIs, metrics and traces one reading of the log's clear facts.
package observe

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/eventstore"
)

// Verdict is what an attempt says of its agent's work.
type Verdict int

// The verdicts.
const (
	// Unjudged attempts were deferred, declined, lost with their agent, or given a file that cannot be read.
	Unjudged Verdict = iota
	Succeeded
	Failed
)

// Judge returns the verdict on the attempt that an event ends, and its reason code if it has one.
func Judge(event domain.Event) (verdict Verdict, code string) {
	switch e := event.(type) {
	case domain.TaskCompleted:
		if e.Agent != "" {
			return Succeeded, ""
		}
	case domain.AttemptFailed:
		if document.IsFault(e.Code) {
			return Unjudged, e.Code
		}
		return Failed, e.Code
	case domain.LeaseExpired:
		if e.Retry == nil {
			return Unjudged, e.Reason
		}
		return Failed, e.Reason
	case domain.TaskDeferred:
		return Unjudged, e.Code
	case domain.TaskReferred:
		if e.Agent != "" && slices.Contains(e.Reasons, domain.ReasonPermanentError) {
			return Failed, domain.ReasonPermanentError
		} else if e.Agent != "" {
			return Succeeded, domain.ReasonManualStep
		}
	}
	return Unjudged, ""
}

// Task returns the task whose stream holds a record, or "".
func Task(r *eventstore.Record) domain.TaskID {
	if kind, id := r.Stream.Split(); kind == domain.KindTask {
		return domain.TaskID(id)
	}
	return ""
}

// Start is how a workflow began. Rules is nil if that cannot be read.
type Start struct {
	At    time.Time
	Rules *domain.Rules
}

// Role returns the role whose agents do one of the workflow's tasks.
func (s Start) Role(task domain.TaskID) string {
	request := domain.StepRequested{Step: task.Step()}
	if _, named, _ := strings.Cut(string(task), "."+request.Step); strings.HasSuffix(named, "."+string(domain.PurposeRecheck)) {
		request.Purpose = domain.PurposeRecheck
	}
	return s.Rules.Grant(request).Role
}

// Starts remembers how open workflows began, and asks the log about any other. Its answers therefore do not depend
// on which records it was shown. The zero value is ready for use, with one journal.
type Starts struct {
	mu    sync.Mutex
	known Memo[domain.WorkflowID, Start]
}

// Note takes a workflow's first record.
func (s *Starts) Note(ctx context.Context, j *eventstore.Journal, r *eventstore.Record, e domain.WorkflowStarted) (Start, error) {
	rules, err := j.Rules(ctx, e)
	if errors.Is(err, domain.ErrCorrupt) {
		return Start{}, nil // the workflow is parked, with an alert of its own
	} else if err != nil {
		return Start{}, err
	}
	start := Start{At: r.Time, Rules: rules}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known.Put(r.Workflow, start)
	return start, nil
}

// Of returns a workflow's start.
func (s *Starts) Of(ctx context.Context, j *eventstore.Journal, id domain.WorkflowID) (Start, error) {
	s.mu.Lock()
	start, known := s.known[id]
	s.mu.Unlock()
	if known {
		return start, nil
	}
	records, err := j.ReadStream(ctx, id.Stream(), 0)
	if err != nil || len(records) == 0 {
		return Start{}, err
	}
	event, _ := records[0].Event()
	if e, readable := event.(domain.WorkflowStarted); readable {
		return s.Note(ctx, j, &records[0], e)
	}
	return Start{}, nil
}

// Forget drops a workflow that has ended.
func (s *Starts) Forget(id domain.WorkflowID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.known, id)
}

// Memo holds facts that the log can give again. The zero value is empty.
type Memo[K comparable, V any] map[K]V

// maxMemo bounds what is left behind by endings that were never shown.
const maxMemo = 200_000

// Put adds a fact.
func (m *Memo[K, V]) Put(key K, value V) {
	if *m == nil || len(*m) == maxMemo {
		*m = Memo[K, V]{}
	}
	(*m)[key] = value
}

// Before returns the clear parts of the records that precede one in its stream, less any that cannot be read.
func Before(ctx context.Context, store eventstore.Store, r *eventstore.Record) (events []domain.Recorded, err error) {
	records, err := store.ReadStream(ctx, r.Stream, 0)
	for i := range records {
		if event, err := records[i].Event(); err == nil && records[i].Version < r.Version {
			events = append(events, records[i].Recorded(event))
		}
	}
	return events, err
}
