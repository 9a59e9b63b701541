package commands

import (
	"cmp"
	"context"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// StartOnboarding takes an application.
type StartOnboarding struct {
	Application    onboarding.Application
	IdempotencyKey string
	By             string
}

// StartOnboarding returns the onboarding's id once its start is durable.
func (s *Service) StartOnboarding(ctx context.Context, cmd StartOnboarding) (domain.WorkflowID, error) {
	state, err := jsonv2.Marshal(onboarding.State{Application: &cmd.Application}, jsonv2.Deterministic(true))
	if err != nil {
		return "", fmt.Errorf("encode the application: %w", err)
	}
	source, priority := cmd.Application.Source.Priority()
	return s.StartWorkflow(ctx, StartWorkflow{
		Rules: s.cfg.Onboarding, State: state, Source: string(source), Priority: priority, Region: cmd.Application.PinnedRegion,
		Tier: cmp.Or(cmd.Application.SLATier, onboarding.StandardTier), NewClient: true,
		IdempotencyKey: cmd.IdempotencyKey, By: cmd.By,
	})
}
