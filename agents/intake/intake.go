// Package intake is the agent that turns an application, as it was typed, into the record that later steps read.
package intake

import (
	"context"
	"errors"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// New returns the Intake role. It calls no outside service.
func New() agents.Role {
	return agents.Role{Name: onboarding.RoleIntake, Skills: map[string]agents.Skill{onboarding.CanIntake: intake}}
}

func intake(ctx context.Context, task agents.Task) (agents.Result, error) {
	state, err := agents.Read[onboarding.State](task)
	if err != nil {
		return agents.Result{}, err
	}
	if state.Application == nil {
		return agents.Result{}, agents.Permanent("bad_snapshot", errors.New("the step's input has no application"))
	}
	record := Normalise(*state.Application)
	known, err := task.Memory(ctx, memory.Question{Duplicates: &record.Application})
	if err != nil {
		return agents.Result{}, err
	}
	record.Duplicates = known.Duplicates
	result, err := agents.Done(onboarding.State{Intake: &record})
	if len(record.Problems) > 0 {
		result.Flags = []string{onboarding.ReasonIncompleteRecord}
	}
	if len(record.Duplicates) > 0 {
		result.Flags = append(result.Flags, onboarding.ReasonPossibleDuplicate)
	}
	return result, err
}
