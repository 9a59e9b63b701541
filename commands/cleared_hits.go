package commands

import (
	"context"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// clearedKeys is the sealed delta of domain.HitsCleared.
type clearedKeys struct {
	Keys []string `json:"keys"`
}

// clearHits remembers the hits that a person saw as they approved.
func (s *Service) clearHits(ctx context.Context, c domain.Case, by string) error {
	var screening onboarding.Screening
	if err := jsonv2.Unmarshal(c.State.At("verification.sanctions"), &screening); err != nil || len(screening.Hits) == 0 {
		return nil //nolint:nilerr // a team's own agent may raise the flag and list no hits
	}
	var cleared clearedKeys
	for _, hit := range screening.Hits {
		cleared.Keys = append(cleared.Keys, hit.Key)
	}
	delta, err := jsonv2.Marshal(cleared)
	if err != nil {
		return err
	}
	return s.tellClient(ctx, c.Workflow, by, domain.HitsCleared{By: by, Sealed: domain.Sealed{Delta: delta}}, func(domain.Event) bool { return false })
}

// ClearedHits returns the keys of the sanctions hits that people have cleared for a client.
func (s *Service) ClearedHits(ctx context.Context, client domain.ClientID) (keys []string, err error) {
	events, err := s.journal.Read(ctx, client.Stream(), domain.Head{})
	for _, r := range events {
		if e, ok := r.Event.(domain.HitsCleared); ok && !r.Erased {
			var cleared clearedKeys
			if err := jsonv2.Unmarshal(e.Sealed.Delta, &cleared); err != nil {
				return nil, err
			}
			keys = append(keys, cleared.Keys...)
		}
	}
	return keys, err
}
