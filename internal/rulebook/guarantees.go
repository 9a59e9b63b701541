package rulebook

import (
	"fmt"
	"slices"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// checkGuarantees keeps an edit from undoing what every onboarding promises: nobody gets access before approval, and
// no welcome goes out before access.
func checkGuarantees(p domain.Playbook) domain.Faults {
	var faults domain.Faults
	fault := func(message string, place ...string) {
		faults = append(faults, domain.Fault{Place: place, Message: message})
	}
	if p.Name != onboarding.Name {
		fault(fmt.Sprintf("the playbook for onboardings is named %q: write name: %[1]s, or extends: %[1]s", onboarding.Name), "name")
	}
	before := p.Before()
	comesBefore := func(step domain.Step, is func(domain.Step) bool) bool {
		return slices.ContainsFunc(p.Steps, func(s domain.Step) bool { return is(s) && slices.Contains(before[step.Name], s.Name) })
	}
	for _, step := range p.Steps {
		switch step.Capability {
		case onboarding.CanGrantAccess:
			if !comesBefore(step, func(s domain.Step) bool { return s.Approval == domain.ByPolicy }) {
				fault("access must come after a step with approval: policy", "steps", step.Name, "needs")
			}
			for _, other := range p.Steps {
				if other.Capability == onboarding.CanVerify && !slices.Contains(before[step.Name], other.Name) {
					fault(fmt.Sprintf("access must come after %q", other.Name), "steps", step.Name, "needs")
				}
			}
		case onboarding.CanWelcome:
			if !comesBefore(step, func(s domain.Step) bool { return s.Capability == onboarding.CanGrantAccess }) {
				fault("the welcome must come after the step that grants access", "steps", step.Name, "needs")
			}
		}
	}
	return faults
}
