// Package snapshot reads the input of an onboarding's steps.
package snapshot

import (
	"errors"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// AfterIntake returns a task's state, in which Intake is not nil.
func AfterIntake(task agents.Task) (onboarding.State, error) {
	state, err := agents.Read[onboarding.State](task)
	if err == nil && state.Intake == nil {
		err = agents.Permanent("bad_snapshot", errors.New("the snapshot has no intake record: let this step read it in the playbook"))
	}
	return state, err
}
