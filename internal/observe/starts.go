package observe

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// Start is how a workflow began. Rules is nil if that, or the rules, cannot be read.
type Start struct {
	At     time.Time
	Client domain.ClientID
	Rules  *domain.Rules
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
func (s *Starts) Note(ctx context.Context, j *eventstore.Journal, r *eventstore.Record, e domain.WorkflowStarted) (start Start, err error) {
	start = Start{At: r.Time, Client: e.Client}
	if start.Rules, err = j.Rules(ctx, e); errors.Is(err, domain.ErrCorrupt) {
		return start, nil // the workflow is parked, with an alert of its own
	} else if err != nil {
		return Start{}, err
	}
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
	e, first, err := Started(ctx, j, id)
	if first == nil {
		return Start{}, err
	}
	return s.Note(ctx, j, first, e)
}

// Started returns the clear part of a workflow's start and its record, which is nil if that cannot be read.
func Started(ctx context.Context, store eventstore.Store, id domain.WorkflowID) (domain.WorkflowStarted, *eventstore.Record, error) {
	records, err := store.ReadStream(ctx, id.Stream(), 0)
	if err == nil && len(records) > 0 {
		event, _ := records[0].Event() // one that cannot be read parks its stream
		if e, readable := event.(domain.WorkflowStarted); readable {
			return e, &records[0], nil
		}
	}
	return domain.WorkflowStarted{}, nil, err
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
