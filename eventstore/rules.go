package eventstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/usher-onboarding/usher/domain"
)

// PublishRules stores a playbook and a policy, unless they are stored already.
func (j *Journal) PublishRules(ctx context.Context, rules *domain.Rules, at time.Time) error {
	if _, stored := j.rules.Load(rules.Hashes()); stored {
		return nil
	}
	for _, d := range rules.Definitions {
		err := j.Write(ctx, definitionStream(d.Hash()), domain.Head{}, Origin{Time: at, Actor: "operator"}, d)
		if _, stored := errors.AsType[*ConflictError](err); err != nil && !stored {
			return fmt.Errorf("store the %s: %w", d.Kind, err)
		}
	}
	j.rules.Store(rules.Hashes(), rules)
	return nil
}

func definitionStream(hash domain.Hash) domain.Stream {
	return domain.NewStream(domain.KindDefinition, hash.String())
}

// Rules returns the playbook and the policy that a workflow pinned.
func (j *Journal) Rules(ctx context.Context, started domain.WorkflowStarted) (*domain.Rules, error) {
	hashes := [2]domain.Hash{started.PlaybookHash, started.PolicyHash}
	if rules, ok := j.rules.Load(hashes); ok {
		return rules.(*domain.Rules), nil
	}
	var definitions [2]domain.DefinitionPublished
	for i, hash := range hashes {
		events, err := j.Read(ctx, definitionStream(hash), domain.Head{})
		if err != nil {
			return nil, err
		}
		if len(events) > 0 {
			definitions[i], _ = events[0].Event.(domain.DefinitionPublished)
		}
		if definitions[i].Hash() != hash {
			return nil, &CorruptError{Stream: definitionStream(hash), Version: 1, Code: "bad_definition", Detail: "it is missing, or not the one that was pinned"}
		}
	}
	rules, err := domain.RestoreRules(definitions[0], definitions[1])
	if err != nil {
		return nil, &CorruptError{Stream: definitionStream(hashes[0]), Version: 1, Code: "bad_definition", Detail: err.Error()}
	}
	j.rules.Store(hashes, rules)
	return rules, nil
}
