package commands

import (
	"context"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/usher-onboarding/usher/domain"
)

// shortTerm is the short-term memory: the committed state of every open workflow. Only the control loop writes it.
type shortTerm struct {
	mu    sync.RWMutex
	cases map[domain.WorkflowID]domain.Case
}

func newShortTerm() *shortTerm { return &shortTerm{cases: map[domain.WorkflowID]domain.Case{}} }

func (m *shortTerm) get(id domain.WorkflowID) (domain.Case, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	c, ok := m.cases[id]
	return c, ok
}

// all returns the cases, oldest first.
func (m *shortTerm) all() []domain.Case {
	m.mu.RLock()
	defer m.mu.RUnlock()
	cases := make([]domain.Case, 0, len(m.cases))
	for _, id := range slices.Sorted(maps.Keys(m.cases)) {
		cases = append(cases, m.cases[id])
	}
	return cases
}

// put remembers a case, or forgets it if it has ended.
func (m *shortTerm) put(c domain.Case) {
	if c.Workflow.Ended != "" {
		m.forget(c.Workflow.ID)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cases[c.Workflow.ID] = c
}

func (m *shortTerm) forget(id domain.WorkflowID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.cases, id)
}

// Case returns a workflow as the log has it now, or domain.ErrNotFound. It never lags.
func (s *Service) Case(ctx context.Context, id domain.WorkflowID) (domain.Case, error) {
	if c, ok := s.memory.get(id); ok {
		return s.journal.Refresh(ctx, c)
	}
	return s.journal.Case(ctx, id)
}

// OpenCases yields the workflows that have not ended, in no order, as this replica's control loop last saw them.
func (s *Service) OpenCases() iter.Seq[domain.Case] {
	return func(yield func(domain.Case) bool) {
		m := s.memory
		m.mu.RLock()
		for _, c := range m.cases {
			// A map may change between the steps of a range, so the loop never waits for more than one step.
			m.mu.RUnlock()
			if !yield(c) {
				return
			}
			m.mu.RLock()
		}
		m.mu.RUnlock()
	}
}
