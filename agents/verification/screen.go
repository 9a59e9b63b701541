package verification

import (
	"context"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/snapshot"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// screening asks memory only when there is a hit that could have been cleared.
func (v *verifier) screening(ctx context.Context, task agents.Task, record onboarding.Application) (onboarding.Screening, error) {
	found, err := v.screener.Screen(ctx, record, nil)
	if err != nil || len(found.Hits) == 0 {
		return found, err
	}
	remembered, err := task.Memory(ctx, memory.Question{ClearedHits: true})
	if err != nil || len(remembered.ClearedHits) == 0 {
		return found, err
	}
	return v.screener.Screen(ctx, record, remembered.ClearedHits)
}

// screen checks a client against the sanctions lists, and asks no registry.
func (v *verifier) screen(ctx context.Context, task agents.Task) (agents.Result, error) {
	state, err := snapshot.AfterIntake(task)
	if err != nil {
		return agents.Result{}, err
	}
	found, err := v.screening(ctx, task, state.Intake.Application)
	if err != nil {
		return agents.Result{}, err
	}
	// The lists are written even when empty, or the merge would leave those of an earlier screening.
	type whole struct {
		onboarding.Screening
		Lists    []onboarding.SanctionsList `json:"lists"`
		Screened []onboarding.Subject       `json:"screened"`
		Hits     []onboarding.Hit           `json:"hits"`
	}
	var delta struct {
		Verification struct {
			Sanctions whole `json:"sanctions"`
		} `json:"verification"`
	}
	delta.Verification.Sanctions = whole{found, found.Lists, found.Screened, found.Hits}
	result, err := agents.Done(delta)
	result.Checks, result.Flags = found.Checks(), found.Flags()
	return result, err
}
