package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// StartOnboarding takes an application.
type StartOnboarding struct {
	Application onboarding.Application
	Documents   []Upload
	// Untrusted says that anyone could have sent it. It then has no priority, and a person decides.
	Untrusted bool
	// RecordOnly takes an existing client into the records, with no onboarding.
	RecordOnly bool
	// Flags are further reasons for a review.
	Flags          []string
	IdempotencyKey string
	By             string
}

// StartOnboarding returns the onboarding's id once its start is durable.
func (s *Service) StartOnboarding(ctx context.Context, cmd StartOnboarding) (domain.WorkflowID, error) {
	a, rules := cmd.Application, s.cfg.Rules.Onboarding
	if cmd.Untrusted {
		a.Source, a.SLATier, a.PinnedRegion = onboarding.InboundEnquiry, "", ""
		cmd.Flags = append(slices.Clip(cmd.Flags), onboarding.ReasonUntrustedSource)
	}
	if len(cmd.Documents) > onboarding.MaxAttachments {
		return "", errTooManyFiles
	}
	state, err := jsonv2.Marshal(onboarding.State{Application: &a}, jsonv2.Deterministic(true))
	if err != nil {
		return "", fmt.Errorf("encode the application: %w", err)
	}
	source, priority := a.Source.Priority()
	tier := cmp.Or(a.SLATier, onboarding.StandardTier)
	if cmd.RecordOnly {
		rules, priority, tier = s.cfg.Rules.Record, domain.PriorityEnquiry, ""
	}
	return s.StartWorkflow(ctx, StartWorkflow{
		Rules: rules, State: state, Source: string(source), Priority: priority, Region: a.PinnedRegion, Tier: tier, NewClient: true,
		Flags: cmd.Flags, IdempotencyKey: cmd.IdempotencyKey, By: cmd.By, files: cmd.Documents,
		withFiles: func(ctx context.Context, id domain.WorkflowID, start *domain.StartWorkflow) error {
			attached, err := s.attach(ctx, domain.Workflow{ID: id, Start: domain.WorkflowStarted{Priority: priority, Region: a.PinnedRegion}}, cmd.By, cmd.Documents)
			if err == nil {
				start.State, err = jsonv2.Marshal(onboarding.State{Application: &a, Attachments: attached}, jsonv2.Deterministic(true))
			}
			return err
		},
	})
}
