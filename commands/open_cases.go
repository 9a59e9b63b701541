package commands

import (
	"iter"

	"github.com/usher-onboarding/usher/domain"
)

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
